"""Politeness and patience, as servers see them."""

import itertools
import socket
from datetime import datetime

from tests.support.cases import Cases
from tests.support.web import Close, links, response

case = Cases()


def test_manners(hirsel, web, subtests):
    case.crawl(hirsel, web, subtests)


def test_max_claimed_sites_crawls_no_more_at_once(laptop, web):
    sites = [web.site() for _ in range(4)]
    for site in sites:
        site.latency = 0.05
        site.page("/", links(*site.pages("/1", "/2", "/3")))
    archive = laptop.crawl([site.url() for site in sites], max_claimed_sites=2)
    assert all(archive.holds(site, *site.routes) for site in sites)
    hits = [hit for site in sites for hit in site.hits]
    assert max(sum(other.started <= hit.started < other.answered for other in hits) for hit in hits) == 2


@case
def robots_txt_is_read_first_archived_and_obeyed(web):
    site = web.site()
    site.file("/robots.txt", "User-agent: hirsel\nDisallow: /no\nCrawl-delay: 0.3\n", "text/plain")
    site.page("/", links(*site.pages("/no", "/yes")))
    crawl = yield site.url()
    assert [hit.target for hit in site.hits] == ["/robots.txt", "/", "/favicon.ico", "/sitemap.xml", "/yes"]
    assert crawl.holds(site, "/robots.txt")
    assert site.shortest_rest() >= 0.3


@case
def robots_txt_is_followed_to_another_host_at_that_hosts_pace(web):
    site, keeper = web.site(), web.site()
    site.redirect("/robots.txt", keeper.url("/rules"))
    keeper.file("/rules", "User-agent: *\nDisallow: /no\n", "text/plain")
    keeper.page("/", links(*keeper.pages("/no")))
    site.page("/", links(*site.pages("/no", "/yes")))
    crawl = yield [site.url(), {"url": keeper.url(), "delay": 0.2}]
    assert crawl.holds(site, "/yes") and crawl.holds(keeper, "/no")
    assert not site.asked("/no")
    assert keeper.shortest_rest() >= 0.2


@case
def a_broken_robots_txt_is_no_permission_unless_it_is_ignored(web):
    obeyed, ignored = web.site(), web.site()
    for site in (obeyed, ignored):
        site.routes["/robots.txt"] = response("", status=500)
        site.page("/")
    crawl = yield [obeyed.url(), {"url": ignored.url(), "ignore_robots": True}]
    assert [hit.target for hit in obeyed.hits] == ["/robots.txt"] * 4
    assert crawl.outcomes == ["failed", "complete"]
    assert "robots.txt" in crawl.seeds[0]["reason"]


@case
def the_longer_of_two_seeds_delays_is_kept_on_both_sides(web):
    site = web.site()
    for section in "ab":
        site.page(f"/{section}/", links(*site.pages(*(f"/{section}/{n}" for n in range(3)))))
    yield [{"url": site.url("/a/"), "delay": 0.25}, site.url("/b/")]
    for before, after in itertools.pairwise(site.hits):
        if "/a/" in before.target + after.target:
            assert after.started - before.answered >= 0.25


@case
def retry_after_holds_the_whole_host_and_the_retry_comes_last(web):
    site = web.site()
    pages = site.pages("/1", "/2", "/3")
    refusal, page = response("", status=429, headers=["Retry-After: 1"]), site.routes["/1"]
    site.routes["/1"] = lambda hit: refusal if site.asked("/1") == 1 else page
    site.page("/", links(*pages))
    crawl = yield site.url()
    assert [hit.target for hit in site.hits[4:]] == ["/1", "/2", "/3", "/1"]
    assert site.hits[5].started - site.hits[4].answered >= 1
    assert [record.status for record in crawl.of(site.url("/1"))] == [429, 200]


@case
def a_host_that_stays_down_fails_together(web):
    site = web.site()
    site.page("/", links(*(f"/{n}" for n in range(200))))
    site.routes["/robots.txt"] = response("", status=404)
    site.fallback = lambda hit: response("", status=503)
    crawl = yield site.url()
    assert len(site.hits) < 15
    assert crawl.seeds[0]["urls"] == {"fetched": 1, "failed": 200}
    assert crawl.outcomes != ["complete"]


@case
def a_refused_connection_is_named(web):
    with socket.socket() as unused:
        unused.bind((web.site().host, 0))
        crawl = yield "http://{}:{}/".format(*unused.getsockname())
    assert crawl.outcomes == ["failed"]
    assert "refused" in crawl.seeds[0]["reason"]


@case
def a_cut_page_is_tried_four_times_and_still_gives_its_links(web):
    site = web.site()
    site.routes["/"] = Close(response(links(*site.pages("/behind")) + "x" * 100)[:-50])
    crawl = yield site.url()
    assert crawl.holds(site, "/behind")
    assert [record.fields["warc-truncated"] for record in crawl.of(site.url())] == ["disconnect"] * 4


@case
def time_limit_stops_one_seed(web):
    site = web.site()
    site.page("/", links(*site.pages(*(f"/{n}" for n in range(100)))))
    crawl = yield {"url": site.url(), "delay": 0.2, "time_limit": 8}
    # The server may be late to read the last request, so its own time for that one proves nothing.
    assert site.hits[-2].answered + 0.2 - site.hits[0].started <= 8
    records = (record for path in site.routes for record in crawl.of(site.url(path)))
    sent = [datetime.fromisoformat(record.fields["warc-date"]).timestamp() for record in records]
    assert max(sent) - min(sent) <= 8
    assert crawl.outcomes == ["limit"]
    assert sum(crawl.seeds[0]["urls"].values()) == 101


@case
def warcprox_meta_names_our_files_and_reaches_no_site(web):
    site = web.site()
    site.page("/")
    crawl = yield {"url": site.url(), "user_agent": "Ewe/1", "warcprox_meta": {"warc-prefix": "flock"}}
    assert crawl.of(site.url())[0].path.name.startswith("flock-")
    assert all(
        hit.headers["user-agent"] == "Ewe/1" and "warcprox-meta" not in hit.headers for hit in site.hits
    )


@case
def a_run_of_bad_pages_does_not_cost_the_good_ones(web):
    site = web.site()
    good = site.pages(*(f"/good/{n}" for n in range(20)))
    site.page("/", links(*(f"/busy/{n}" for n in range(8)), *good))
    site.routes["/robots.txt"] = response("", status=404)
    site.fallback = lambda hit: response("", status=503)
    crawl = yield site.url()
    assert crawl.holds(site, *good)


@case
def absurd_numbers_and_names_harm_nothing(web):
    site, other = web.site(), web.site()
    endless = f"http://{'x' * 4000}.test/"
    site.file("/robots.txt", "User-agent: *\nCrawl-delay: 1e-320\n", "text/plain")
    site.page("/", f'<img src="{endless}">' + links(*site.pages("/1")))
    other.redirect("/robots.txt", endless)
    other.page("/")
    crawl = yield [site.url(), other.url()]
    assert crawl.holds(site, "/1") and crawl.holds(other, "/")


@case
def what_robots_txt_forbids_one_seed_goes_to_another_that_ignores_it(web):
    site = web.site()
    site.file("/robots.txt", "User-agent: *\nDisallow: /shared", "text/plain")
    site.pages("/shared?a&b", "/shared?b&a")
    crawl = yield [site.url("/shared?a&b"), {"url": site.url("/shared?b&a"), "ignore_robots": True}]
    assert crawl.holds(site, "/shared?a&b")
