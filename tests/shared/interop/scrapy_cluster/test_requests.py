"""Which requests are refused, and which links the others follow."""

import json

import pytest

from hirsel.shared.base.errors import InputError
from hirsel.shared.interop.scrapy_cluster.translation import seed_for
from hirsel.shared.rules.scope import LinkPath, SeedScope
from hirsel.shared.runtime.messages import Uris, decode_uris
from hirsel.shared.runtime.scrapy_messages import ActionRequest, CrawlRequest, decode_request
from hirsel.shared.web.links import Hop

CRAWL = {"url": "http://farm.test/a/", "appid": "app", "crawlid": "c"}
ACTION = {"action": "info", "uuid": "u", "appid": "app", "spiderid": "link"}


def decoded(fields):
    return decode_request(json.dumps(fields).encode())


def test_fields_tell_messages_apart():
    messages = (CRAWL, ACTION, {"url": "http://farm.test/"})
    assert [type(decode_uris(json.dumps(each).encode())) for each in messages] == [
        CrawlRequest,
        ActionRequest,
        Uris,
    ]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"url": "http://farm.test/", "appid": "app"}, "crawlid"),
        (CRAWL | {"appid": "ab"}, "appid"),
        (CRAWL | {"crawlid": "c" * 41}, "crawlid"),
        (CRAWL | {"crawlid": "c\0"}, "crawlid"),
        (CRAWL | {"priority": 0}, "priority"),
        (CRAWL | {"priority": "5"}, "priority"),
        (CRAWL | {"priority": True}, "priority"),
        (CRAWL | {"maxdepth": 4}, "maxdepth"),
        (CRAWL | {"domain_max_pages": 2001}, "domain_max_pages"),
        (CRAWL | {"expires": 10**30}, "expires"),
        (CRAWL | {"depth": 1}, "unknown field `depth`"),
        (CRAWL | {"allow_regex": ["a", "a"]}, "twice"),
        (CRAWL | {"useragent": "abc\n"}, "useragent"),
        (CRAWL | {"cookie": "a=b\r\nHost: x"}, "cookie"),
        (CRAWL | {"attrs": []}, "attrs"),
        (CRAWL | {"attrs": {"a": json.loads("[" * 40 + "]" * 40)}}, "nested"),
        (CRAWL | {"attrs": {"a": "x" * 2**18}}, "bytes at most"),
        (ACTION | {"action": "pause"}, "action"),
        (ACTION | {"action": "stop"}, "crawlid"),
        ({"action": "info", "uuid": "u", "appid": "app"}, "spiderid"),
    ],
)
def test_a_request_of_the_wrong_form_is_refused(fields, cause):
    with pytest.raises(ValueError, match=cause):
        decoded(fields)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"url": "ftp://farm.test/"}, "not an http"),
        ({"spiderid": "goat"}, "one of: link"),
        ({"deny_regex": ["a)(b"]}, "deny_regex"),
        ({"allowed_domains": [""]}, "not a domain"),
        ({"allowed_domains": ["http://farm.test"]}, "not a domain"),
        ({"allowed_domains": [f"{n}.test" for n in range(999)], "allow_regex": list("abc")}, "pairs"),
    ],
)
def test_a_request_that_cannot_be_crawled_is_refused(fields, cause):
    with pytest.raises(InputError, match=cause):
        seed_for(decoded(CRAWL | fields))


@pytest.mark.parametrize(
    ("fields", "followed", "refused"),
    [
        ({}, "http://other.test/x?f=.pdf", "http://farm.test/a/b.PDF?x=1"),
        ({}, "http://farm.zip/", "http://farm.zip/a.zip"),
        ({"deny_extensions": ["html"]}, "http://farm.test/b.pdf", "http://farm.test/b.html"),
        ({"allowed_domains": ["Other.test"]}, "http://www.other.test/", "http://farm.test/a/b"),
        ({"allowed_domains": ["other.test"]}, "http://other.test:81/", "http://another.test/"),
        ({"allow_regex": ["news|blog"]}, "http://x.test/a/blog/1", "http://x.test/shop"),
        ({"allow_regex": ["^https", r"\d$"]}, "http://x.test/1", "http://x.test/https/1/a"),
        ({"allow_regex": ["(?i)(A)\\1"]}, "http://x.test/aa", "http://x.test/ab"),
        ({"allow_regex": ["(?x) n e w s # why"]}, "http://x.test/news/1", "http://x.test/why"),
        (
            {"allow_regex": ["news"], "allowed_domains": ["x.test"]},
            "http://x.test/news",
            "http://y.test/news",
        ),
        ({"allow_regex": ["news"], "deny_regex": ["old"]}, "http://x.test/news", "http://x.test/news/old/1"),
    ],
)
def test_filters_work_as_scrapys_do(fields, followed, refused):
    seed = seed_for(decoded(CRAWL | {"maxdepth": 1} | fields))
    scope = SeedScope(seed.url, seed.settings)
    assert isinstance(scope.follow(followed, Hop.LINK, LinkPath()), LinkPath)
    assert not isinstance(scope.follow(refused, Hop.LINK, LinkPath()), LinkPath)
    assert not isinstance(scope.follow(followed, Hop.LINK, LinkPath(hops=1)), LinkPath)
