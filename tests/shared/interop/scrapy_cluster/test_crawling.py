"""Crawl requests from the command line to items, through a running installation."""

import json

from hirsel.shared.runtime.services import open_services
from tests.support.quickly import patiently, querying, team
from tests.support.web import links


def request(url, crawlid, **fields):
    return json.dumps({"url": url, "appid": "farm", "crawlid": crawlid} | fields)


def pages_asked(site):
    return sorted(hit.target for hit in site.hits if hit.target != "/robots.txt")


def test_requests_are_crawled_and_a_crawl_id_remembers(hirsel, web):
    site, other, barred, large = (web.site() for _ in range(4))
    site.page("/", links("/a", "/private", "/b.pdf", other.url(), barred.url()) + '<img src="/i.png">')
    site.page("/a", links(*site.pages("/deep")))
    site.page("/new", links("/a", *site.pages("/newer")))
    site.images("/i.png")
    other.page("/")
    large.page("/", links(*large.pages(*(f"/{name}" for name in "abcdef"))))
    first = request(
        site.url(),
        "c",
        maxdepth=1,
        priority=80,
        allowed_domains=[site.host, other.host],
        deny_regex=["priv"],
        useragent="Collie/1",
        cookie="a=1; b=2",
        attrs={"n": 1},
    )
    hirsel.run("feed", first, request(large.url(), "few", maxdepth=2, domain_max_pages=3))

    def finished(requests):
        return len(query("SELECT 1 FROM crawl_requests")) == requests and not query(
            "SELECT 1 FROM launches WHERE ended_at IS NULL"
        )

    with team(hirsel), querying(hirsel) as query, open_services(hirsel.settings) as services:
        patiently(lambda: finished(2))
        assert pages_asked(site) == ["/", "/a", "/i.png"]
        assert {(hit.headers["user-agent"], hit.headers["cookie"]) for hit in site.hits} == {
            ("Collie/1", "a=1; b=2")
        }
        assert "cookie" not in other.hits[-1].headers
        assert (pages_asked(other), barred.hits, pages_asked(large)) == (["/"], [], ["/", "/a", "/b"])
        assert query("SELECT priority FROM urls WHERE url = :url", url=site.url("/a"))[0][0] == 70

        bad, more = (
            request(site.url(), "c", maxdepth=9),
            request(site.url("/new"), "c", maxdepth=1, attrs={"n": 2}),
        )
        info = json.dumps({"action": "info", "uuid": "u", "appid": "farm", "spiderid": "link"})
        services.broker.publish("uris-to-crawl", [each.encode() for each in (first, bad, more, info)])
        patiently(lambda: finished(3))
        assert pages_asked(site) == ["/", "/a", "/i.png", "/new", "/newer"]
        (parked,) = patiently(lambda: services.broker.parked("uris-to-crawl", 5))
        assert "maxdepth" in parked.reason
        (reply,) = patiently(lambda: services.broker.peek("crawl-replies", 5))
        assert json.loads(reply)["uuid"] == "u"
        items = [json.loads(body) for body in services.broker.peek("crawled-items", 50)]

    ours = {item["url"]: item for item in items if item["crawlid"] == "c"}
    assert {url: (item["appid"], item["attrs"]["n"]) for url, item in ours.items()} == {
        site.url(): ("farm", 1),
        site.url("/a"): ("farm", 1),
        other.url(): ("farm", 1),
        site.url("/new"): ("farm", 2),
        site.url("/newer"): ("farm", 2),
    }
    assert b"Cookie: xxxxx" in hirsel.archive().of(site.url("/a"), "request")[0].block
    assert "domain_max_pages" in hirsel.run("why", "few", large.url("/f")).stdout
    hirsel.run("export", "c", "-o", "c.jsonl")
    exported = map(json.loads, (hirsel.folder / "c.jsonl").read_text().splitlines())
    assert {item["url"]: item for item in exported if item["url"] != site.url("/i.png")} == ours


def test_feed_names_each_bad_line_and_sends_nothing(laptop):
    good = request("http://farm.test/", "c")
    (laptop.folder / "requests.jsonl").write_text(f"{good}\n\n{request('farm', 'c')}\n{{\n")
    refusal = laptop.run("feed", "requests.jsonl", status=2).stderr
    assert [line.partition(": ")[0] for line in refusal.splitlines()] == [
        "requests.jsonl:3",
        "requests.jsonl:4",
    ]
    with open_services(laptop.settings) as services:
        assert services.broker.depth("crawl-requests") == 0
    assert "agents' work" in laptop.run("drain", "uris-to-crawl", status=2).stderr
