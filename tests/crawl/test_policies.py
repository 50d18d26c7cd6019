"""Policies, budgets and priorities at work."""

from itertools import pairwise

from tests.support.cases import Cases
from tests.support.waiting import eventually
from tests.support.web import links, response

case = Cases()


def test_policies(hirsel, web, subtests):
    case.crawl(hirsel, web, subtests)


def spread(web, size=1000):
    """A home page that links to twenty files on each of five other hosts."""
    home, *others = (web.site() for _ in range(6))
    for site in others:
        for n in range(20):
            site.file(f"/{n}", b"x" * size, "application/pdf")
    home.page("/", links(*(site.url(path) for site in others for path in site.routes)))
    return {"url": home.url(), "scope": {"max_hops_off": 1}}, [home, *others]


def pages_asked(sites):
    return sum(
        hit.target not in ("/robots.txt", "/favicon.ico", "/sitemap.xml")
        for site in sites
        for hit in site.hits
    )


@case
def max_items_is_exact_across_hosts(web):
    seed, sites = spread(web)
    crawl = yield {**seed, "policy": {"limits": {"max_items": 33}}}
    assert pages_asked(sites) == 33
    assert crawl.seeds[0]["urls"] == {"fetched": 33, "left": 68}
    assert crawl.outcomes == ["limit"]


@case
def a_limit_that_is_just_met_is_no_limit(web):
    site = web.site()
    site.page("/", links(*site.pages("/1", "/2")))
    crawl = yield {"url": site.url(), "policy": {"limits": {"max_items": 3}}}
    assert crawl.outcomes == ["complete"]


@case
def max_bytes_is_passed_by_one_response_at_most(web):
    seed, sites = spread(web, size=10_000)
    crawl = yield {**seed, "policy": {"limits": {"max_bytes": 100_000}}}
    stored = sum(
        len(each.block) for site in sites for path in site.routes for each in crawl.of(site.url(path))
    )
    assert 100_000 <= stored < 110_100
    assert (crawl.outcomes, crawl.seeds[0]["bytes"]) == (["limit"], stored)


@case
def the_cheapest_goes_first(web):
    site = web.site()
    site.page("/", links(*site.pages("/dear", "/cheap", "/too-dear")))
    rules = [
        {"pattern": "/cheap", "match": "MATCHES", "action": "ADD", "amount": 0.5},
        {"pattern": "/too-", "match": "MATCHES", "action": "MULTIPLY", "amount": 9},
        {"action": "ADD", "amount": 2},
    ]
    yield {"url": site.url(), "policy": {"url_rules": rules, "limits": {"max_cost": 3}}}
    assert [hit.target for hit in site.hits] == [
        "/robots.txt",
        "/",
        "/favicon.ico",
        "/sitemap.xml",
        "/cheap",
        "/dear",
    ]


@case
def a_refused_type_is_hung_up_on(web):
    site = web.site()
    unsent = iter([b"\0" * 65536] * 2000)
    site.routes["/film"] = lambda hit: (
        (yield b"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\n\r\n") or (yield from unsent)
    )
    site.redirect("/moved", *site.pages("/text"))
    site.page("/", links("/film", "/moved"))
    rules = [{"pattern": "^text/", "match": "MATCHES", "save": True}, {"save": False}]
    crawl = yield {"url": site.url(), "policy": {"mime_type_rules": rules}}
    assert crawl.holds(site, "/text")
    assert not crawl.of(site.url("/film")) and next(unsent, None)


@case
def user_agents_come_from_the_pool_and_a_proxy_rule_picks_the_way(web):
    site, proxy = web.site(), web.site()
    site.page("/", links("/far", *site.pages(*(f"/{n}" for n in range(30)))))
    proxy.routes[site.url("/far")] = response("by proxy", "text/plain")
    policy = {
        "user_agents": [{"name": "Ewe/1"}, {"name": "Tup/1"}],
        "proxy_rules": [{"pattern": "/far$", "match": "MATCHES", "proxy_url": proxy.url("")}, {}],
    }
    crawl = yield {"url": site.url(), "policy": policy}
    assert {hit.headers["user-agent"] for hit in site.hits} == {"Ewe/1", "Tup/1"}
    assert crawl.of(site.url("/far"))[0].payload == b"by proxy"


def test_job_limits_cap_the_whole_launch(hirsel, web):
    (first, some), (second, others) = spread(web), spread(web)
    hirsel.crawl([first, second], job_limits={"max_items": 50})
    assert pages_asked([*some, *others]) == 50
    assert hirsel.outcomes() == ["limit", "limit"]


def test_an_urgent_job_overtakes_a_large_one(hirsel, web):
    site = web.site()
    site.page("/large/", links(*site.pages(*(f"/large/{n}" for n in range(1000)))))
    site.page("/urgent/", links(*site.pages("/urgent/1", "/urgent/2")))
    with hirsel.started("crawl", hirsel.job([site.url("/large/")], "large", priority=70, delay=0.05)):
        eventually(lambda: len(site.hits) > 5, 60)
        hirsel.run("crawl", "--detach", hirsel.job([site.url("/urgent/")], "urgent", priority=90, delay=0.05))
        submitted = len(site.hits)
        eventually(lambda: site.asked("/urgent/2"), 60)
    ahead = [hit.target for hit in site.hits[submitted:]]
    # Counted in requests, of which the large job's lease holds a hundred, so that a slow machine passes too.
    assert "/urgent/" not in ahead or ahead.index("/urgent/") <= 2 / 0.05
    assert site.shortest_rest() >= 0.05


def test_a_daily_crawl_fetches_only_what_is_new(hirsel, web):
    site = web.site()
    style = '<link rel=stylesheet href="/s.css"><link rel=alternate type="application/rss+xml" href="/feed">'
    site.file("/s.css", "p {}", "text/css")

    def publish(*articles, fed):
        site.page("/", style + links(*site.pages(*articles)))
        item = f"<item><link>{site.url(*site.pages(fed))}</link></item>"
        site.file("/feed", f"<rss><channel>{item}</channel></rss>", "application/rss+xml")

    publish("/monday", fed="/brief-1")
    hirsel.crawl([site.url()], recrawl_after="7 days")
    site.hits.clear()
    publish("/monday", "/tuesday", fed="/brief-2")
    hirsel.crawl([site.url()], recrawl_after="7 days")
    assert sorted(hit.target for hit in site.hits) == [
        "/",
        "/brief-2",
        "/favicon.ico",
        "/feed",
        "/robots.txt",
        "/sitemap.xml",
        "/tuesday",
    ]
    assert hirsel.outcomes() == ["complete"]


def chain_of_pages(site, *paths):
    for path, onward in pairwise(paths):
        site.page(path, '<img src="/logo.png">' + links(onward))
    site.pages(paths[-1])
    site.images("/logo.png")


def test_what_lies_behind_a_fresh_page_is_fetched_compared_and_exported(hirsel, web):
    site = web.site()
    chain_of_pages(site, "/", "/a", "/b", "/c", "/d")
    hirsel.crawl([site.url()], recrawl_after="7 days", scope={"max_hops": 2})
    for new in (["/c", "/d"], []):
        site.hits.clear()
        hirsel.crawl([site.url()], recrawl_after="7 days")
        assert sorted(hit.target for hit in site.hits) == [
            "/",
            *new,
            "/favicon.ico",
            "/robots.txt",
            "/sitemap.xml",
        ]
        change = hirsel.report()["since_last"]
        assert (change["urls_new"], change["urls_gone"], hirsel.outcomes()) == (len(new), 0, ["complete"])

    hirsel.run("export", "job", "-o", hirsel.folder / "last.cdxj")
    index = (hirsel.folder / "last.cdxj").read_text()
    assert all(f'"{site.url(path)}"' in index for path in ("/logo.png", "/a", "/d"))


def test_a_fresh_page_keeps_its_warc_and_is_fetched_if_that_is_lost(hirsel, web):
    site = web.site()
    chain_of_pages(site, "/", "/a", "/b")
    hirsel.crawl([site.url("/a")], "first", scope={"covers": "page"})
    (warc,) = hirsel.settings.dir.rglob("*.warc.gz")
    hirsel.crawl([site.url()], recrawl_after="7 days")
    assert (site.asked("/a"), site.asked("/b")) == (1, 1)

    hirsel.run("job", "delete", "first", "--warcs")
    warc.unlink()
    hirsel.crawl([site.url()], recrawl_after="7 days")
    assert (site.asked("/a"), site.asked("/b"), hirsel.outcomes()) == (2, 1, ["complete"])


def test_inverted_robots_and_stripped_parameters_steer_a_crawl(hirsel, web):
    site = web.site()
    site.file("/robots.txt", "User-agent: *\nDisallow: /\nAllow: /open", "text/plain")
    site.page("/", links(*site.pages("/open", "/shut?visit=1", "/shut?visit=2")))
    policy = {"robots_txt": {"usage": "INVERT"}, "url_normalization": {"strip_parameters": ["visit"]}}
    hirsel.crawl([site.url()], policy=policy)
    assert [hit.target for hit in site.hits] == [
        "/robots.txt",
        "/",
        "/favicon.ico",
        "/sitemap.xml",
        "/shut?visit=1",
    ]


def test_broad_crawl_goes_two_links_deep_on_any_host(hirsel, web):
    home, other = web.site(), web.site()
    home.page("/", links(other.url("/1")))
    chain_of_pages(other, "/1", "/2", "/3")
    hirsel.crawl([home.url()], policy="Broad Crawl").holds(other, "/1", "/2")
    assert not other.asked("/3")


def test_a_304_becomes_a_revisit_whose_links_are_followed(hirsel, web):
    site = web.site()
    whole = response(site.html("/", links(*site.pages("/inner"))), headers=['ETag: "v1"'])
    unchanged = b"HTTP/1.1 304 Not Modified\r\n\r\n"
    site.routes["/"] = lambda hit: unchanged if hit.headers.get("if-none-match") == '"v1"' else whole
    for _ in range(2):
        archive = hirsel.crawl([site.url()], conditional=True)
    original, revisit = archive.of(site.url())
    assert (revisit.status, revisit.fields["warc-profile"].rpartition("/")[2]) == (304, "server-not-modified")
    assert revisit.fields["warc-refers-to"] == original.fields["warc-record-id"]
    assert revisit.fields["warc-payload-digest"] == original.fields["warc-payload-digest"]
    assert site.asked("/inner") == 2
    assert hirsel.outcomes() == ["complete"]


def test_the_good_rows_of_a_list_can_run_without_the_bad_and_crawl_delay_can_be_ignored(hirsel, web):
    site = web.site()
    site.file("/robots.txt", "User-agent: *\nCrawl-delay: 3000", "text/plain")
    site.page("/", links(*site.pages("/a")))
    job = hirsel.job([site.url(), "ftp://old.test/"], policy={"robots_txt": {"obey_crawl_delay": False}})
    hirsel.run("crawl", job, status=2)
    assert not site.hits
    assert "ftp://old.test/" in hirsel.run("crawl", job, "--skip-bad").stderr
    hirsel.archive().holds(site, "/", "/a")
