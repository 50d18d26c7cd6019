"""Seeds that move, or are sitemaps or feeds, and sitemaps that nothing names."""

import gzip
import json

from tests.support.cases import Cases
from tests.support.web import Close, links, response

case = Cases()


def test_seed_shapes(hirsel, web, subtests):
    case.crawl(hirsel, web, subtests)


def urlset(*urls):
    return f"<urlset>{''.join(f'<url><loc>{url}</loc></url>' for url in urls)}</urlset>"


def index(*urls):
    return f"<sitemapindex>{''.join(f'<sitemap><loc>{url}</loc></sitemap>' for url in urls)}</sitemapindex>"


@case
def a_notice_that_the_site_has_moved(web):
    site, new = web.site(), web.site()
    site.page("/", f'<meta http-equiv=refresh content="15; url={new.url("/en/home")}">')
    new.page("/en/home", links(*new.pages("/en/news", "/cy/newyddion")))
    assert (yield site.url()).holds(new, "/en/news", "/cy/newyddion")


@case
def a_move_by_way_of_the_new_root(web):
    site, new = web.site(), web.site()
    site.redirect("/", new.url())
    new.redirect("/", "/visit/opening-hours")
    new.page("/visit/opening-hours", links(*new.pages("/borrow")))
    assert (yield site.url()).holds(new, "/borrow")


@case
def an_account_takes_only_its_own_from_the_platforms_sitemap(web):
    site, platform = web.site(), web.site()
    site.redirect("/", platform.url("/@ann"))
    platform.page("/@ann", links("/", "/@anna", *platform.pages("/@ann/1")))
    platform.file("/sitemap.xml", urlset(platform.url("/@bob"), platform.url("/@ann/2")), "text/xml")
    platform.page("/@ann/2")
    assert (yield site.url()).holds(platform, "/@ann/1", "/@ann/2")
    assert not platform.strays()


@case
def an_index_as_the_seed_covers_what_it_lists_and_no_more(web):
    cdn, site = web.site(), web.site()
    cdn.file("/m/all", index(cdn.url("/m/more.xml")), "text/html")
    cdn.file("/m/more.xml", index(cdn.url("/m/1.xml.gz")), "text/xml")
    cdn.file("/m/1.xml.gz", gzip.compress(urlset(site.url("/a")).encode()), "application/gzip")
    for each in (cdn, site):
        each.file("/robots.txt", "Sitemap: /whole.xml", "text/plain")
    site.page("/a", links("/unlisted") + f'<img src="{site.images("/a.png")[0]}">')
    crawl = yield {"url": cdn.url("/m/all"), "sitemaps": False}
    assert crawl.holds(site, "/a", "/a.png") and crawl.outcomes == ["complete"]
    assert not (site.strays() or cdn.strays())


@case
def a_text_sitemap_as_the_seed(web):
    site = web.site()
    site.file("/robots.txt", "Sitemap: /whole.xml", "text/plain")
    site.file("/m/sitemap.txt", site.url(*site.pages("/a")), "text/plain")
    assert (yield site.url("/m/sitemap.txt")).holds(site, "/a")
    assert not site.strays()


@case
def a_feed_as_the_seed(web):
    feeds, site = web.site(), web.site()
    entries = [f'<entry><link href="{site.url(path)}"/></entry>' for path in site.pages("/new", "/old")]
    feeds.file("/ours/1", f'<feed><link rel="next" href="2"/>{entries[0]}</feed>', "application/atom+xml")
    feeds.file("/ours/2", f"<feed>{entries[1]}</feed>", "application/atom+xml")
    assert (yield feeds.url("/ours/1")).holds(site, "/new", "/old")


@case
def the_guess_follows_a_redirect_and_obeys_robots_there(web):
    site, cdn, closed, refusing = (web.site() for _ in range(4))
    for each, host in ((site, cdn), (closed, refusing)):
        each.page("/")
        each.redirect("/sitemap.xml", host.url("/sitemap_index.xml"))
    cdn.file("/sitemap_index.xml", urlset(site.url(*site.pages("/listed"))), "text/xml")
    refusing.file("/robots.txt", "User-agent: *\nDisallow: /", "text/plain")
    crawl = yield [site.url(), closed.url()]
    assert crawl.holds(site, "/listed") and not refusing.strays()
    assert crawl.outcomes == ["complete", "complete"]


@case
def two_seeds_share_one_guess(web):
    site = web.site()
    site.pages("/a/", "/b/")
    site.file("/sitemap.xml", urlset(*map(site.url, site.pages("/a/1", "/b/1"))), "text/xml")
    assert (yield [site.url("/a/"), site.url("/b/")]).holds(site, "/a/1", "/b/1")
    assert site.asked("/sitemap.xml") == 1


@case
def nothing_is_guessed_where_sitemaps_are_off_or_forbidden(web):
    off, forbidden, single = (web.site() for _ in range(3))
    forbidden.file("/robots.txt", "User-agent: *\nDisallow: /*.xml", "text/plain")
    for site in (off, forbidden, single):
        site.page("/")
    crawl = yield [
        {"url": off.url(), "sitemaps": False},
        forbidden.url(),
        {"url": single.url(), "scope": "page"},
    ]
    assert not any(site.asked("/sitemap.xml") for site in (off, forbidden, single))
    assert [(seed["urls"], seed["refused_links"]) for seed in crawl.seeds] == [({"fetched": 1}, {})] * 3


def test_a_guess_that_misses_leaves_no_trace(laptop, web):
    replies = [
        response(links("/ghost")),
        response("", status=302, headers=["Location: /ghost"]),
        *(response(links("/ghost"), status=status) for status in (403, 404, 500, 503)),
        Close(b""),
    ]
    sites = [web.site() for _ in replies]
    for site, reply in zip(sites, replies, strict=True):
        site.page("/", links(*site.pages("/a")))
        site.routes["/sitemap.xml"] = reply
    archive = laptop.crawl([site.url() for site in sites], policy={"limits": {"max_items": 2}})
    for site in sites:
        assert archive.holds(site, "/a") and site.asked("/sitemap.xml") and not site.strays()
        assert not archive.of(site.url("/sitemap.xml"))
    report = laptop.report()
    assert [(seed["outcome"], seed["urls"]) for seed in report["seeds"]] == [("complete", {"fetched": 2})] * 7
    assert "sitemap" not in json.dumps(report).replace('"sitemaps"', "")
    assert "no failure" in laptop.run("why", "job", sites[0].url("/sitemap.xml")).stdout
