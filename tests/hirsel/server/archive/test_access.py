"""Which captures a rule withholds."""

import pytest

from hirsel.shared.archive.access_rules import RuleCache, Rules, read_rule, remove_rule
from hirsel.shared.base.errors import InputError
from tests.hirsel.server.archive.support import withhold


@pytest.mark.parametrize(
    ("pattern", "url", "withheld"),
    [
        ("https://example.org/a", "http://www.EXAMPLE.org:80/A/", True),
        ("example.org/a?x=1&y=2", "https://example.org/a?y=2&x=1", True),
        ("example.org/a b", "https://example.org/a%20b", True),
        ("bücher.example/ä", "http://xn--bcher-kva.example/%C3%A4", True),
        ("example.org/a", "https://example.org/%61", True),
        ("example.org/a", "https://example.org/a/b", False),
        ("example.org/a", "urn:view:https://example.org/a", True),
        ("example.org/a", "screenshot:https://example.org/a", True),
        ("example.org/a*", "https://example.org/about", True),
        ("example.org/a/*", "https://example.org/about", False),
        ("example.org/a/*", "https://example.org/a/", True),
        ("example.org/a/*", "https://example.org/a/?page=2", True),
        ("example.org/a/*", "https://example.org/b/../a/c", True),
        ("example.org/a?id=1*", "https://example.org/a?id=12", True),
        ("example.org/a?id=1*", "https://example.org/a?id=12&a=b", True),
        ("example.org/a?id=1*", "https://example.org/a?id=2", False),
        ("example.org/*", "https://news.example.org/", False),
        ("*.example.org", "https://example.org/", True),
        ("*.example.org", "https://a.b.example.org:8443/c", True),
        ("https://*.example.org/*", "https://a.example.org/c", True),
        ("*.example.org", "https://examples.org/", False),
        ("*.example.org", "https://example.org.test/", False),
        ("127.0.0.1:8000/*", "http://127.0.0.1:8000/a", True),
        ("127.0.0.1:8000/*", "http://127.0.0.1:8001/a", False),
        ("[::1]:8000/*", "http://[::1]:8000/a", True),
        ("*", "https://example.org/", True),
    ],
)
def test_urls(pattern, url, withheld):
    assert Rules([read_rule(pattern)]).withholds(url, "20260101000000") == withheld


@pytest.mark.parametrize(
    ("timestamp", "withheld"),
    [
        ("20191231235959", False),
        ("20200101000000", True),
        ("20200229235959", True),
        ("20200301000000", False),
    ],
)
def test_both_dates_count_in_full(timestamp, withheld):
    rules = Rules([read_rule("a.test", earliest="2020", latest="2020-02")])
    assert rules.withholds("http://a.test/", timestamp) == withheld


@pytest.mark.parametrize(
    ("pattern", "options"),
    [
        ("", {}),
        ("/private", {}),
        ("not a url", {}),
        ("example.org/*/private", {}),
        ("*.example.org/private", {}),
        ("example.org/\udcff", {}),
        ("example.org", {"match_type": "regex"}),
        ("example.org", {"earliest": "2021", "latest": "2020"}),
        ("example.org", {"earliest": "2021-13"}),
        ("example.org", {"latest": ""}),
        ("example.org", {"until": "31/01/2030"}),
    ],
)
def test_a_rule_that_would_not_do_what_it_seems_to_is_refused(pattern, options):
    with pytest.raises(InputError):
        read_rule(pattern, **options)


def test_a_rule_lapses_in_a_running_server(services):
    assert withhold(services, "a.test", until="2100") == withhold(services, "a.test", until="2100")
    cache = RuleCache()
    with services.db.read() as tx:
        assert cache.current(tx).withholds("http://a.test/", "20260101000000")
        tx.now += 100 * 366 * 86400
        assert not cache.current(tx).withholds("http://a.test/", "20260101000000")


def test_a_running_server_sees_that_an_older_rule_has_gone(services):
    older, cache = withhold(services, "a.test"), RuleCache()
    withhold(services, "b.test")
    assert services.db.query(cache.current).withholds("http://a.test/", "20260101000000")
    services.db.apply(remove_rule, older)
    assert not services.db.query(cache.current).withholds("http://a.test/", "20260101000000")
