"""A crawl takes what the job asks for, and stops there."""

from tests.support.cases import Cases
from tests.support.web import links, response

case = Cases()


def test_scoping(hirsel, web, subtests):
    case.crawl(hirsel, web, subtests)


def sitemap(*urls):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'


@case
def embeds_come_from_anywhere_and_links_from_under_the_seed(web):
    site, other = web.site(), web.site()
    other.images("/font.png")
    other.file("/s.css", "p { background: url(font.png) }", "text/css")
    other.file("/robots.txt", f"Sitemap: {other.url('/map.xml')}", "text/plain")
    site.pages("/news/today", "/shop/")
    stylesheet = f'<link rel=stylesheet href="{other.url("/s.css")}">'
    site.page("/news/", stylesheet + links("today", "/shop/", other.url("/page")))
    crawl = yield site.url("/news/")
    assert crawl.holds(site, "/news/today") and crawl.holds(other, "/s.css", "/font.png")
    assert not (site.asked("/shop/") or other.asked("/page") or other.asked("/map.xml"))
    assert crawl.seeds[0]["refused_links"] == {"out of scope": 2}


@case
def a_shorter_way_found_later_lets_the_crawl_go_deeper(web):
    site, slow = web.site(), web.site()
    slow.page("/short", links(site.url("/target")))
    page = slow.routes["/short"]
    # The short way answers only once the long one has been followed to its end.
    slow.routes["/short"] = lambda hit: page if site.asked("/target") else response("", status=500)
    site.page("/beyond")
    site.page("/target", links("/beyond"))
    site.page("/2", links("/target"))
    site.page("/1", links("/2"))
    site.page("/", links("/1", slow.url("/short")))
    scope = {"max_hops": 3, "accepts": [{"domain": slow.host}]}
    crawl = yield {"url": site.url(), "scope": scope, "retry_delay": 0.4}
    assert crawl.holds(site, "/beyond")
    assert site.asked("/target") == 1


@case
def a_page_that_two_seeds_reach_is_followed_by_both(web):
    narrow, wide = web.site(), web.site()
    wide.page("/only-for-wide")
    wide.page("/shared", links("/only-for-wide"))
    wide.page("/", links("/shared"))
    home = wide.routes["/"]
    wide.routes["/"] = lambda hit: home if wide.asked("/shared") else response("", status=500)
    narrow.page("/", links(wide.url("/shared")))
    crawl = yield [
        {"url": narrow.url(), "scope": {"max_hops_off": 1}},
        {"url": wide.url(), "retry_delay": 0.4},
    ]
    assert crawl.holds(wide, "/only-for-wide")
    assert wide.asked("/shared") == 1


@case
def one_seeds_limit_does_not_cost_another_its_embeds(web):
    capped, whole, pictures = web.site(), web.site(), web.site()
    images = "".join(f'<img src="{pictures.url(path)}">' for path in pictures.images("/1", "/2", "/3"))
    capped.page("/", images)
    whole.page("/", images)
    crawl = yield [{"url": capped.url(), "policy": {"limits": {"max_items": 1}}}, whole.url()]
    assert crawl.holds(pictures, "/1", "/2", "/3")


@case
def a_redirected_seed_adopts_where_it_lands_and_not_the_stops_on_the_way(web):
    site, gate, platform = web.site(), web.site(), web.site()
    site.redirect("/", gate.url("/"), 301)
    gate.redirect("/", platform.url("/ours/"))
    platform.pages("/ours/post", "/ours/listed", "/theirs/")
    platform.page("/ours/", links("post", "/theirs/", gate.url("/other")))
    platform.file("/robots.txt", "Sitemap: /map.xml", "text/plain")
    platform.file("/map.xml", sitemap(platform.url("/ours/listed"), platform.url("/theirs/")), "text/xml")
    crawl = yield site.url()
    assert crawl.holds(platform, "/ours/post", "/ours/listed")
    assert not (platform.asked("/theirs/") or gate.asked("/other"))
    assert crawl.seeds[0]["moved_to"] == [platform.url("/ours/")]


@case
def a_cookie_gate_is_passed_and_a_loop_is_left(web):
    site = web.site()
    bounce = response("", status=302, headers=["Location: /set"])
    site.routes["/set"] = response("", status=302, headers=["Location: /gate", "Set-Cookie: seen=1"])
    inside = response(site.html("/gate"))
    site.routes["/gate"] = lambda hit: inside if hit.headers.get("cookie") == "seen=1" else bounce
    site.redirect("/ping", "/pong")
    site.redirect("/pong", "/ping")
    site.page("/", links("/gate", "/ping"))
    crawl = yield site.url()
    assert crawl.holds(site, "/gate")
    assert site.asked("/ping") == 5


@case
def much_linked_pages_go_first_and_sitemaps_last(web):
    site = web.site()
    site.pages("/rare", "/popular?a&b", "/listed")
    site.page("/", links("/hub") + '<iframe src="/frame"></iframe>')
    site.page("/frame")
    site.page("/hub", links("/rare", "/popular?a&b", "/popular?b&a") + '<img src="/late.png">')
    site.images("/late.png")
    site.file("/robots.txt", "Sitemap: /map.xml", "text/plain")
    site.file("/map.xml", sitemap(site.url("/listed")), "text/xml")
    yield site.url()
    order = [hit.target for hit in site.hits]
    assert order[:6] == ["/robots.txt", "/", "/favicon.ico", "/sitemap.xml", "/frame", "/hub"]
    assert order.index("/late.png") < order.index("/popular?a&b") < order.index("/rare")
    assert order.index("/hub") < order.index("/map.xml") < order.index("/listed")


@case
def sitemaps_obey_the_hop_limit_and_can_be_turned_off(web):
    sites = web.site(), web.site(), web.site()
    for site in sites:
        site.page("/")
        site.page("/listed", links("/deeper"))
        site.file("/robots.txt", "Sitemap: /map.xml", "text/plain")
        site.file("/map.xml", sitemap(site.url("/listed")), "text/xml")
    one_hop, no_hops, off = sites
    crawl = yield [
        {"url": one_hop.url(), "scope": {"max_hops": 1}},
        {"url": no_hops.url(), "scope": {"max_hops": 0}},
        {"url": off.url(), "sitemaps": False},
    ]
    assert crawl.holds(one_hop, "/listed")
    assert not (one_hop.asked("/deeper") or no_hops.asked("/listed") or off.asked("/map.xml"))


@case
def a_name_that_resolves_into_another_private_range_is_refused_unasked(web):
    site = web.site()
    site.page("/", '<img src="http://intranet.test/a.png">')
    seed = f"http://www.library.test:{site.port}/"
    crawl = yield {"url": seed, "resolve": {"www.library.test": site.host, "intranet.test": "10.9.8.7"}}
    assert site.hits[-1].headers["host"] == f"www.library.test:{site.port}"
    assert crawl.seeds[0]["urls"] == {"fetched": 1, "failed": 1}
    assert crawl.outcomes == ["complete"]


@case
def a_seeds_password_goes_to_its_own_site_and_into_no_record(web):
    site, other = web.site(), web.site()
    site.page("/", links(*site.pages("/inner")) + f'<img src="{other.url(*other.images("/a.png"))}">')
    crawl = yield site.url().replace("//", "//reader:s3cret@")
    assert crawl.holds(site, "/", "/inner")
    assert site.hits[-1].headers["authorization"] == "Basic cmVhZGVyOnMzY3JldA=="
    assert not any("authorization" in hit.headers for hit in other.hits)
    stored = str([crawl.seeds, *((each.fields, each.block) for each in crawl.records)])
    assert "s3cret" not in stored and "cmVhZGVyOnMzY3JldA" not in stored


@case
def a_link_seen_again_moves_up_even_within_a_lease(web):
    site = web.site()
    plain = site.pages(*(f"/{n}" for n in range(12)))
    site.page("/hub", links(plain[-1]))
    site.page("/", links("/hub", *plain))
    yield {"url": site.url(), "delay": 0.3}
    order = [hit.target for hit in site.hits]
    assert order.index(plain[-1]) < order.index(plain[-2])
