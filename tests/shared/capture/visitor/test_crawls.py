"""Plain URLs are archived as a first visitor gets them. Each seed of a crawl is one case."""

import json
import os

from tests.shared.capture.browser.conftest import chromium  # noqa: F401
from tests.shared.capture.visitor.shop import ARTICLES, Shop, cookies_of
from tests.support.web import links, response

ENGLISH = ["en"] * 6


def test_a_readers_choice_changes_no_plain_url(hirsel, web):
    cases = {
        "a query": Shop(web.site(), "/?lang=cy"),
        "a redirect home": Shop(web.site(), "/set-language/cy", lands_on="/"),
        "a redirect to a new page": Shop(web.site(), "/set-language/cy", lands_on="/croeso"),
        "a folder": Shop(web.site(), "/cy/hafan"),
        "a currency": Shop(web.site(), "/?currency=EUR", cookie="cur=EUR"),
        "names that say nothing": Shop(web.site(), "/go/7", lands_on="/croeso", cookie="x=2"),
        "a page that says nothing": Shop(web.site(), "/other", cookie="x=2"),
        "a session, by query": Shop(web.site(), "/?lang=cy", in_session=True),
        "a session, by redirect": Shop(web.site(), "/switch_lang?to=cy", lands_on="/croeso", in_session=True),
        "a session that all need": Shop(web.site(), "/cy/hafan", in_session=True, needs_session=True),
        "a session, by a link that says nothing": Shop(
            web.site(), "/go/7", lands_on="/croeso", in_session=True, needs_session=True
        ),
    }
    two_seeds, member = Shop(web.site(), "/cy/", in_session=True), Shop(web.site(), "/?lang=cy")
    late = Shop(web.site(), "/set-language/cy", lands_on=ARTICLES[-1])
    remembered = Shop(web.site(), "/cy/hafan", in_session=True)
    remembered.sessions["ada"] = False
    cases |= {"two seeds": two_seeds, "a login": member, "a login's session": remembered}
    given = json.dumps(
        [{"domain": each.site.host, "name": "visit", "value": "ada"} for each in (member, remembered)]
    )
    seeds = [{"url": two_seeds.site.url("/cy/")}, {"url": late.site.url()}]
    seeds += [{"url": each.site.url(), "cookies": given} for each in cases.values()]

    archive = hirsel.crawl(seeds, dedup=False)

    assert {name: shop.languages(archive, "/", *ARTICLES) for name, shop in cases.items()} == dict.fromkeys(
        cases, ENGLISH
    )
    chosen = {name: shop for name, shop in cases.items() if shop.lands_on != "/"}
    assert {name: shop.languages(archive, shop.lands_on or shop.choose) for name, shop in chosen.items()} == {
        name: ["cy"] for name in chosen
    }
    assert late.languages(archive, *ARTICLES) == ["en"] * 5


def _behind(site, cookie, refusal, entrance):
    """The front is open. `entrance` sets the cookie that the rooms need, and leads to the first of them."""
    name, _, value = cookie.partition("=")

    def room(hit):
        if cookies_of(hit).get(name) != value:
            return refusal(hit)
        return response(site.html(hit.target, links(f"/room/{min(int(hit.target[-1]) + 1, 3)}")))

    site.routes |= dict.fromkeys((f"/room/{n}" for n in range(4)), room)
    site.page("/", links(entrance))
    return site


def test_what_a_site_needs_to_let_anyone_in_is_kept(laptop, web):
    def setting(cookie, markup="", to=None, status=200):
        headers = [f"Set-Cookie: {cookie}; Path=/", *[f"Location: {to}"] * bool(to)]
        return response(markup, status=302 if to else status, headers=headers)

    def forbidden(hit):
        return response("no", status=403)

    def to(location):
        return lambda hit: response("", status=302, headers=[f"Location: {location}"])

    token, first = f"t=a1{os.urandom(8).hex()}", links("/room/0")
    sites = {
        "a gate on an inner page": _behind(
            web.site(), "g=7", lambda hit: setting("g=7", to=hit.target), "/room/0"
        ),
        "a gate of several steps": (steps := _behind(web.site(), "g=7", to("/one"), "/room/0")),
        "a section's own cookie": (section := _behind(web.site(), "g=7", forbidden, "/hall")),
        "one that sends strangers back": (back := _behind(web.site(), "g=7", to("/hall"), "/hall")),
        "a session": (session := _behind(web.site(), token, lambda hit: response("no session"), "/hall")),
        "consent": (consent := _behind(web.site(), "g=7", lambda hit: response("agree first"), "/agree")),
        "a country": (country := _behind(web.site(), "country=gb", to("/"), "/set-country/gb")),
    }
    steps.routes |= {"/one": setting("g=7", to="/two"), "/two": to("/room/0")}
    section.routes["/hall"] = back.routes["/hall"] = setting("g=7", first)
    session.routes["/hall"] = setting(token, first)
    consent.routes["/agree"] = setting("g=7", to="/room/0")
    country.routes["/set-country/gb"] = setting("country=gb", to="/room/0")
    gallery = web.site()
    gallery.page("/", links("/1", "/2"))
    for n in "12":
        gallery.routes[f"/{n}"] = setting(f"key={n}", gallery.html(n, f"<img src=/{n}.png>"))
        gallery.routes[f"/{n}.png"] = lambda hit: response(
            "x", "image/png", 200 if cookies_of(hit).get("key") == hit.target[1] else 404
        )

    archive = laptop.crawl([{"url": site.url()} for site in (*sites.values(), gallery)])

    def last_room(site):
        return any(b"<title>/room/3" in each.block for each in archive.of(site.url("/room/3")))

    assert [name for name, site in sites.items() if not last_room(site)] == []
    assert archive.holds(gallery, "/1.png", "/2.png")


def test_a_scripts_choice_stays_with_its_page_but_consent_is_kept(laptop, web, chromium):  # noqa: F811
    by_cookie, by_request = Shop(web.site(), "/none"), Shop(web.site(), "/set-language/cy", in_session=True)
    scripts = {by_cookie: "document.cookie = 'lang=cy'", by_request: "fetch('/set-lan' + 'guage/cy')"}
    link = "'<a href=/art' + 'icle/0>a</a>'"
    for shop, script in scripts.items():
        # The articles are found only once the script has run.
        front = f"<script>Promise.resolve({script}).then(() => document.body.innerHTML = {link})"
        shop.page = lambda path, is_welsh, usual=shop.page, front=front: (
            f"<body>{front}</script>" if path == "/" else usual(path, is_welsh).replace('href="/set', 'x="')
        )

    banner = web.site()
    reveal = "document.cookie = 'g=7'; this.parentNode.innerHTML = '<a href=/ro' + 'om>room</a>'"
    button = f'<button onclick="{reveal}">Accept all</button>'
    banner.page("/", links("/hall"))
    banner.page(
        "/hall", f"<div id=cookie-banner style='position:fixed;bottom:0'>We use cookies. {button}</div>"
    )
    banner.page("/room")
    seeds = [{"url": shop.site.url(), "render": "seeds"} for shop in scripts]

    archive = laptop.crawl([*seeds, {"url": banner.url(), "render": "always"}])

    assert [shop.languages(archive, *ARTICLES) for shop in scripts] == [["en"] * 5] * 2
    assert by_request.site.asked("/set-language/cy")
    assert [hit.headers.get("cookie") for hit in banner.hits if hit.target == "/room"] == ["g=7"]
