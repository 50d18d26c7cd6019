"""A reader's way from a published collection to a replayed page, and what an archived page can do on the way."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from hirsel.shared.archive import access_rules
from tests.hirsel.console.installation import BACK_ENDS
from tests.hirsel.replay.test_live import IMAGE
from tests.hirsel.room.support import PATIENCE, open_library
from tests.hirsel.server.archive.support import withhold
from tests.support.apps import app_file
from tests.support.waiting import eventually

INSTITUTION = "National Library of Strathmore"
LOGO = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 8"><path d="M0 8V2l4-2 4 2v6H5V4H3v4z"/></svg>'
PHONE = {"width": 320, "height": 640}
MENU = """<a href="/fair">The fair</a> <a href="/lost">Lost</a> <a href="/notes.txt">Notes</a>
          <a href="/frames" target="new">Frames</a> <a href="/price.txt">Prices</a> <a href="/list">List</a>"""
# What a page might try on the banner. Its address is hidden from pywb's rewriting, as an attacker's would be.
FORGERY = """() => {
    const real = document.documentElement.appendChild(document.createElement("iframe")).contentWindow;
    const tries = {
        write: () => (window["to" + "p"].document.querySelector("h1").textContent = "forged"),
        domain: () => {
            Object.getOwnPropertyDescriptor(Document.prototype, "domain").set.call(document, location.hostname);
            return window["to" + "p"].document.title;
        },
        leave: () => (window["to" + "p"].location.href = "about:blank"),
        open: () => real.open("about:blank").document,
    };
    return Object.keys(tries).filter((name) => { try { return tries[name](); } catch { return false; } });
}"""


def write(site, news):
    def page(path, title, markup):
        head = f'<!doctype html><html lang=en><title>{title}</title><link rel=stylesheet href="/look.css">'
        site.file(
            path, f"{head}<nav>{MENU}</nav><main><h1>{title}</h1>{markup}</main>", "text/html; charset=utf-8"
        )

    page("/", "The Glen Gazette", '<p>News of the glen since 1887.</p><img id=lamb src="/lamb.svg" alt="">')
    page("/fair", "The lamb fair", f'<p>{news}</p><script type=module src="/prices.js"></script><p id=price>')
    page("/list", "Prices", '<embed src="/list.pdf">')
    site.file("/list.pdf", "%PDF-1.4", "application/pdf")
    site.file("/prices.js", 'price.textContent = await (await fetch("/price.txt")).text()', "text/javascript")
    site.file("/price.txt", "Ninety pounds", "text/plain")
    site.file("/notes.txt", "Plain notes", "text/plain", ["Ill formed: 1", "X-Accel-Redirect: /internal"])
    site.file(
        "/look.css", "body { font: 2em serif; background: #fdf6e3 } h1 { color: rgb(1, 2, 3) }", "text/css"
    )
    site.file("/lamb.svg", IMAGE, "image/svg+xml")
    site.file(
        "/frames", '<frameset cols="50%,*"><frame src=/menu name=menu><frame src=/ name=body>', "text/html"
    )
    site.file(
        "/menu", '<a href="/fair" target=body>Beside</a> <a href="/fair" target=_top>Over</a>', "text/html"
    )


@pytest.fixture(scope="module", params=BACK_ENDS)
def library(request, tmp_path_factory, pywb):
    (logo := tmp_path_factory.mktemp("logo") / "logo.svg").write_text(LOGO)
    branding = {
        "HIRSEL_INSTITUTION": INSTITUTION,
        "HIRSEL_ROOM_LOGO": str(logo),
        "HIRSEL_ROOM_CONTACT": "a@b.test",
    }
    with open_library(request, tmp_path_factory, **branding) as library:
        site, other = library.site, library.other = library.web.site(), library.web.site()
        other.page("/")
        write(site, "Blackface gimmers <b>fetched</b> a record at the <i>mart</i>. &lt;script&gt;")
        described = {
            "title": "The Glen Gazette",
            "description": "A weekly paper.",
            "subject": "Farming; News",
        }
        blocks = {"blocks": [{"substring": "/lost"}]}
        seeds = [{"url": site.url(), "metadata": described, "render": "seeds"}, other.url()]
        library.start("spring", seeds, scope=blocks)
        library.wait()
        write(site, "The fair is over for the year.")
        library.start("autumn", [{"url": site.url(), "metadata": described}], scope=blocks)
        library.wait()
        about = ["Newspapers and notice boards of the upland parishes, collected since 2019."]
        library.publish(
            library.collect("Local news", "spring", "autumn", description=about, rights=["In copyright"])
        )
        eventually(lambda: any(hit.gone_by for hit in library.staff_find("gimmers")), 120)
        yield library


@pytest.fixture
def page(library, chromium):
    """The test fails if the browser asked anything but the room."""
    expect.set_options(timeout=PATIENCE)
    with chromium.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        asked = []
        context.on("request", lambda request: asked.append(request.url))
        yield context.new_page()
    assert not [url for url in asked if not url.startswith(library.url)]


def check(page, name):
    """With axe-core, at a desk and on a phone. The archived page is not ours to mend."""
    page.evaluate(app_file("axe-core/axe.min.js").decode())
    for size in (PHONE, {"width": 1280, "height": 800}):
        page.set_viewport_size(size)
        found = page.evaluate("axe.run(document, { iframes: false })")["violations"]
        assert not [(each["id"], [node["html"] for node in each["nodes"]]) for each in found], name
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], name
        if folder := os.environ.get("TEST_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"room-{name}-{size['width']}.png"), full_page=True)


def press(page, name, role="link"):
    """Reaches a control with the Tab key, and presses Enter."""
    control = page.get_by_role(role, name=name).first
    expect(control).to_be_visible()
    for _ in range(40):
        page.keyboard.press("Tab")
        if control.evaluate("control => control === document.activeElement"):
            return page.keyboard.press("Enter") if role == "link" else None
    raise AssertionError(f"The keyboard cannot reach {name}")


def archived(page):
    return page.frame_locator("#replay_iframe")


def expect_cited(page, library, path, time):
    address = f"{library.url}/archive/{time}/{library.site.url(path)}"
    expect(page.locator("#citation a")).to_have_text(address)
    expect(page).to_have_url(address)


def test_from_a_collection_through_a_search_to_a_replayed_page(library, page):
    spring, autumn = library.times_of(library.site.url("/fair"))
    page.goto(library.url)
    expect(page.get_by_role("banner")).to_contain_text(INSTITUTION)
    expect(page.locator(".brand img")).to_have_attribute("src", "/logo")
    check(page, "home")
    press(page, "Local news")
    expect(page.locator(".cards img")).to_have_js_property("naturalWidth", 300)
    expect(page.locator(".cards li")).to_have_count(2)
    expect(page.get_by_role("main")).to_contain_text("A weekly paper.")
    check(page, "collection")

    press(page, "Search this collection", "searchbox")
    page.keyboard.type("GIMMERS mart\n")
    expect(page.get_by_role("heading", name="1 page found")).to_be_visible()
    expect(page.locator("mark")).to_have_text(["gimmers", "mart"])
    expect(page.locator(".hits")).to_contain_text(re.compile(r"<script>.*[sS]een.*gone by", re.DOTALL))
    check(page, "search")

    press(page, "The lamb fair")
    expect(archived(page).locator("main")).to_contain_text("Blackface gimmers")
    expect(archived(page).locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
    expect(archived(page).locator("#price")).to_have_text("Ninety pounds")
    expect_cited(page, library, "/fair", spring)
    page.get_by_text("Cite", exact=True).press("Enter")
    page.get_by_role("button", name="Copy the citation").click()
    expect(page.get_by_role("status")).to_have_text("Copied")
    cited = page.evaluate("navigator.clipboard.readText()")
    assert (
        cited.startswith(f"“The lamb fair”. {library.site.url('/fair')}. Archived ") and INSTITUTION in cited
    )
    check(page, "capture")

    press(page, "Later")
    expect(archived(page).locator("main")).to_contain_text("The fair is over")
    expect_cited(page, library, "/fair", autumn)
    press(page, "Timeline")
    expect(page.locator(".year a")).to_have_count(2)
    check(page, "timeline")
    page.goto(f"{library.url}/collections/local-news")
    press(page, "The Glen Gazette")
    expect(page.locator(".record")).to_contain_text("Farming; News")
    check(page, "site")
    page.get_by_label("Search this site").fill("glen")
    page.keyboard.press("Enter")
    expect(page.locator(".hits h3")).to_have_text(["The Glen Gazette"])


def front(library):
    return f"{library.url}/archive/{library.site.url()}"


def test_the_banner_follows_the_reader(library, page):
    def latest(path):
        return library.times_of(library.site.url(path))[-1]

    page.goto(front(library))
    expect(archived(page).locator("#lamb")).to_have_js_property("naturalWidth", 37)
    archived(page).get_by_text("The fair").click()
    expect_cited(page, library, "/fair", latest("/fair"))
    page.evaluate("history.back()")
    expect_cited(page, library, "/", latest("/"))

    archived(page).get_by_text("Frames").click()
    expect_cited(page, library, "/frames", latest("/frames"))
    menu, body = (archived(page).frame_locator(f"[name={name}]") for name in ("menu", "body"))
    menu.get_by_text("Beside").click()
    expect(body.locator("h1")).to_have_text("The lamb fair")
    menu.get_by_text("Over").click()
    expect_cited(page, library, "/fair", latest("/fair"))

    archived(page).get_by_text("Notes").click()  # which is no HTML, and so has no script to say where it is
    expect_cited(page, library, "/notes.txt", latest("/notes.txt"))
    expect(archived(page).locator("body")).to_have_text("Plain notes")

    page.goto(f"{library.url}/archive/mp_/{library.site.url()}")  # as when a link is opened in a new tab
    expect_cited(page, library, "/", latest("/"))
    archived(page).get_by_text("Lost").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("This page is not in the archive")
    expect(page.locator(".hits h3")).to_have_text(["The Glen Gazette"])
    check(page, "missing")


def test_a_withheld_capture_says_so_and_offers_the_others(library, page):
    url = library.site.url("/fair")
    spring, autumn = library.times_of(url)
    rule = withhold(library.services, url, latest=spring)
    assert page.goto(f"{library.url}/archive/{spring}/{url}").status == 451
    expect(page.get_by_role("heading", level=1)).to_have_text("This page has been withheld")
    expect(page.locator(".hits a")).to_have_attribute("href", f"/archive/{autumn}/{url}")
    library.services.db.apply(access_rules.remove_rule, rule)


def test_it_works_without_scripts(library, chromium):
    with chromium.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{library.url}/search?q=glen+1887")
        page.get_by_role("link", name="The Glen Gazette").click()
        archived(page).get_by_text("The fair").click()
        expect(page.get_by_role("heading", level=1)).to_contain_text(
            library.site.url("/fair"), timeout=PATIENCE
        )
        expect(archived(page).locator("h1")).to_have_text("The lamb fair", timeout=PATIENCE)


def test_an_archived_script_cannot_forge_the_banner_or_reach_the_console(library, page):
    page.goto(front(library))
    expect(archived(page).locator("h1")).to_have_text("The Glen Gazette")
    (frame,) = page.main_frame.child_frames
    assert frame.evaluate(FORGERY) == []
    worker = {"Service-Worker": "script"}
    assert (
        library.reader.get(f"/archive/sw_/{library.site.url('/prices.js')}", headers=worker).status_code
        == 403
    )
    policy = library.reader.get(f"/archive/id_/{library.site.url()}").headers["content-security-policy"]
    assert "default-src 'self'" in policy and library.server.said["Console"].split("/")[2] not in library.url

    # To claim another site's address is to be replaced by that site.
    claim = {"room": "arrived", "url": library.other.url(), "at": library.times_of(library.other.url())[0]}
    frame.evaluate("claim => window['to' + 'p'].postMessage(claim, '*')", claim)
    expect(page.get_by_role("heading", level=1)).to_contain_text(library.other.url())
    expect(archived(page).locator("h1")).to_have_count(0)

    with page.context.browser.new_context() as staff:  # the control: nothing guards pywb's own banner
        unguarded = staff.new_page()
        unguarded.goto(library.server.said["Replay"] + library.site.url())
        expect(archived(unguarded).locator("h1")).to_have_text("The Glen Gazette")
        assert unguarded.main_frame.child_frames[0].evaluate("() => !!window['to' + 'p'].document")


def test_behind_a_tls_proxy_every_address_is_the_readers(library):
    proxied = {"Host": "archive.example.org", "X-Forwarded-Proto": "https"}
    for modifier in ("", "mp_/"):
        text = library.reader.get(f"/archive/{modifier}{library.site.url()}", headers=proxied).text
        assert "https://archive.example.org/archive/" in text and "127.0.0.1" not in text.replace(
            library.site.host, ""
        )


def test_an_archived_header_gives_no_orders_to_a_proxy(library):
    answer = library.reader.get(f"/archive/id_/{library.site.url('/notes.txt')}")
    assert answer.text == "Plain notes" and "x-accel-redirect" not in answer.headers


def test_a_pdf_is_kept_out_of_the_sandbox(library, page):
    page.goto(f"{library.url}/archive/{library.site.url('/list')}")
    with page.expect_response(re.compile(r"mp_/.*list\.pdf")) as shown:
        archived(page).get_by_text("Open the PDF document").click()
    assert "sandbox" not in shown.value.header_value("content-security-policy")
    assert shown.value.header_value("x-content-type-options") == "nosniff"


def test_a_path_that_rewriting_missed_leads_into_the_archive(library):
    page = f"{library.url}/archive/2027mp_/{library.site.url('/fair')}"
    answer = library.reader.get("/price.txt", headers={"Referer": page}, follow_redirects=True)
    assert answer.text == "Ninety pounds"
    ranged = library.reader.get(
        f"/archive/id_/{library.site.url('/price.txt')}", headers={"Range": "bytes=7-"}
    )
    assert (ranged.status_code, ranged.text) == (206, "pounds")


@pytest.mark.parametrize(
    ("target", "status"),
    [
        ("/search?q=a&since=soon", 400),
        ("/search?q=%00%ff&page=%C2%B2&site=%00&type=x", 200),
        ("/search?q=a&page=9999", 200),
        ("/collections/%00", 404),
        ("/collections/local-news/site?url=%00", 404),
        ("/timeline?url=javascript:alert(1)", 404),
        ("/archive/", 404),
        ("/archive/http://a.test/%0A", 404),
        ("/archive/99999999999999/http://[", 404),
        ("/archive/2027mp_/*/x", 404),
        ("/archive/2027mp_/%00", 404),
        ("/static/room/..%2fapp.py", 404),
        ("/static/query.js", 404),
    ],
)
def test_a_mistyped_address_gets_a_page_of_the_room(library, target, status):
    answer = library.reader.get(target, headers={"Accept": "text/html"})
    assert (answer.status_code, INSTITUTION in answer.text) == (status, True)
