"""Exports, as `wacz validate` and ReplayWeb.page see them."""

import gzip
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from surt import surt

from hirsel.shared.curation.exports import wacz
from hirsel.shared.curation.exports.export_files import export
from hirsel.shared.curation.exports.selection import select
from hirsel.shared.runtime.services import open_services
from tests.peers.webrecorder import validate, viewing
from tests.shared.curation.exports.archives import SITE, Filling, Wacz
from tests.support.running import Hirsel
from tests.support.web import prose, response

pytestmark = pytest.mark.peers

PATIENCE = 60_000  # milliseconds; Playwright's own 5,000 are too few on a busy machine
PAGE = """<!doctype html><title>The fold</title><link rel=stylesheet href=/fold.css>
<h1>Counted: %s</h1><img src=/moved.svg>"""
STYLE = response(gzip.compress(b"h1 { color: rgb(1, 2, 3) }"), "text/css", headers=["Content-Encoding: gzip"])
MOVED = response("", status=301, headers=["Location: /ewe.svg"])
EWE = response('<svg xmlns="http://www.w3.org/2000/svg" width="17" height="9"/>', "image/svg+xml")
NOT_MODIFIED = b"HTTP/1.1 304 Not Modified\r\n\r\n"
PARTS = {"/fold.css": STYLE, "/moved.svg": MOVED, "/ewe.svg": EWE}


@pytest.fixture(scope="module")
def chromium():
    """It can reach nothing but loopback."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Chromium is not installed"
    flags = [
        "--disable-background-networking",
        "--disable-component-update",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*",
    ]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=flags) as it,
    ):
        yield it


def assert_valid(path):
    verdict = validate(path)
    assert verdict.returncode == 0 and "succeeded" in verdict.stdout, verdict.stdout + verdict.stderr
    return Wacz(path)


def assert_replays(tab, heading):
    page = tab.frame_locator("iframe").frame_locator("iframe")
    expect(page.locator("h1")).to_have_text(heading, timeout=PATIENCE)
    expect(page.locator("h1")).to_have_css("color", "rgb(1, 2, 3)", timeout=PATIENCE)
    expect(page.locator("img")).to_have_js_property("naturalWidth", 17, timeout=PATIENCE)


def test_a_crawl_replays_and_so_does_a_second_that_is_mostly_revisits(
    embedded_settings, tmp_path, web, chromium
):
    hirsel, site = Hirsel(embedded_settings, tmp_path), web.site()
    site.routes |= {"/": response(PAGE % "twelve" + "<a href=/news>News</a>"), **PARTS}
    exports = {"Lambing": tmp_path / "first.wacz", "Clipping": tmp_path / "second.wacz"}
    for news, path in exports.items():
        site.routes["/news"] = response(PAGE.replace("The fold", news) % news)
        hirsel.crawl([site.url("/")])
        hirsel.run("export", "job", "-o", path)
    site.hits.clear()
    revisited = {each["url"] for each in Wacz(exports["Clipping"]).index if each["mime"] == "warc/revisit"}
    assert revisited >= {site.url(target) for target in ("/", "/fold.css", "/ewe.svg")}
    for news, path in exports.items():
        assert_valid(path)
        with viewing(chromium, web.site(), path, site.url("/")) as tab:
            assert_replays(tab, "Counted: twelve")
            tab.frame_locator("iframe").frame_locator("iframe").get_by_text("News").click()
            assert_replays(tab, f"Counted: {news}")
    with viewing(chromium, web.site(), exports["Clipping"]) as tab:
        for title in ("The fold", "Clipping"):
            expect(tab.frame_locator("iframe").get_by_role("link", name=title)).to_be_visible(
                timeout=PATIENCE
            )
    assert not site.hits


@pytest.mark.parametrize("answer", ["the same", "not modified"])
def test_a_revisit_replays_its_own_original_and_not_a_later_version(
    embedded_settings, tmp_path, web, chromium, answer
):
    home = response(PAGE % "twelve")
    with open_services(embedded_settings) as services:
        with Filling(services) as launch:
            originals = {target: launch.add(target, reply, "E") for target, reply in PARTS.items()}
            originals["/"] = launch.add("/", home, "")
        with Filling(services, date="2026-02-10T12:00:00Z") as launch:
            for target, reply in {"/": home, **PARTS}.items():
                conditional = answer == "not modified" and reply is not MOVED
                launch.add(target, NOT_MODIFIED if conditional else reply, revisit_of=originals[target])
        with Filling(services, date="2026-03-10T12:00:00Z") as launch:
            launch.add("/", response(PAGE % "eleven"), "")
        with services.db.read() as tx:
            selection = select(tx, "flock", earliest="2026-02")
        export(services, selection, tmp_path / "flock.wacz")
    assert_valid(tmp_path / "flock.wacz")
    for timestamp, count in [("20260210120000", "twelve"), ("20260310120000", "eleven")]:
        with viewing(chromium, web.site(), tmp_path / "flock.wacz", f"{SITE}/", timestamp) as tab:
            assert_replays(tab, f"Counted: {count}")


def test_blocks_hide_no_capture_from_the_viewer(embedded_settings, tmp_path, web, chromium, monkeypatch):
    monkeypatch.setattr(wacz, "MOST_LINES_PLAIN", 0)
    monkeypatch.setattr(wacz, "LINES_IN_A_BLOCK", 1)
    # Each is in a folder of its own, between others, so that no block is loaded for a neighbour's sake.
    odd = [
        "a%2Fb",
        "a%41",
        "a%2520b",
        "a/",
        "a//b",
        "a?b=1&b-c=2",
        "a?PHPSESSID=" + "f" * 32,
        "a?b=%2F",
        "%C3%A9",
    ]
    wanted = [f"/{number}/{target}" for number, target in enumerate(odd)] + ["/many?id=59"]
    fillers = [
        "a!",
        "a%26",
        "a%2Fa",
        "a%2Fc",
        "a-",
        "a.b",
        "a/a",
        "a/c",
        "a0",
        "a?a",
        "a?b%2B",
        "a?c",
        "aa",
        "z",
    ]
    others = [f"/{number}/{target}" for number in range(len(odd)) for target in fillers]
    others += [f"/many?id={number}" for number in range(10, 59)]
    script = f"""<h1></h1><script>(async () => {{ const wrong = [];
        for (const url of {wanted}) if (await (await fetch(url)).text() !== url) wrong.push(url);
        document.querySelector('h1').textContent = `Wrong: [${{wrong}}]` }})()</script>"""
    with open_services(embedded_settings) as services:
        with Filling(services) as launch:
            launch.add("/", response(script), "")
            for target in wanted + others:
                launch.add(target, response(target, "text/plain"), "E")
        with services.db.read() as tx:
            selection = select(tx, "flock")
        export(services, selection, tmp_path / "flock.wacz")
    keys = {entry["key"] for entry in assert_valid(tmp_path / "flock.wacz").index}
    assert keys >= {surt(SITE + target) for target in wanted}  # for pywb
    with viewing(chromium, web.site(), tmp_path / "flock.wacz", f"{SITE}/") as tab:
        heading = tab.frame_locator("iframe").frame_locator("iframe").locator("h1")
        expect(heading).to_contain_text("Wrong", timeout=PATIENCE)
        assert heading.text_content() == "Wrong: []"


def test_an_index_in_blocks_replays_and_so_does_a_post(
    embedded_settings, tmp_path, web, chromium, monkeypatch
):
    monkeypatch.setattr(wacz, "MOST_LINES_PLAIN", 0)
    monkeypatch.setattr(wacz, "LINES_IN_A_BLOCK", 2)
    script = """<script>fetch('/count', {method: 'POST', body: new URLSearchParams({of: 'ewes'})})
        .then(reply => reply.text()).then(text => document.querySelector('h1').append(text))</script>"""
    form = b"POST /count HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\n\r\nof="
    with open_services(embedded_settings) as services:
        with Filling(services) as launch:
            for target, reply in {"/": response(PAGE % "" + script), **PARTS}.items():
                launch.add(target, reply)
            for kind, count in [(b"rams", "two"), (b"ewes", "ten"), (b"lambs", "six")]:
                launch.add("/count", response(count, "text/plain"), "E", request=form + kind)
        with services.db.read() as tx:
            selection = select(tx, "flock")
        export(services, selection, tmp_path / "flock.wacz")
    assert "indexes/index.idx" in assert_valid(tmp_path / "flock.wacz").files
    with viewing(chromium, web.site(), tmp_path / "flock.wacz", f"{SITE}/") as tab:
        assert_replays(tab, "Counted: ten")


def test_the_viewer_finds_a_page_by_its_text(embedded_settings, tmp_path, web, chromium):
    with open_services(embedded_settings) as services:
        with Filling(services) as launch:
            for number in range(20):  # more than the megabyte of text that it would read as a text index
                launch.add(f"/{number}", response(f"<title>Filler</title><p>{prose(str(number), 20_000)}"))
            launch.add("/last", response("<title>Lambing</title><p>The gimmers were counted"))
        with services.db.read() as tx:
            selection = select(tx, "flock")
        export(services, selection, tmp_path / "flock.wacz")
    assert_valid(tmp_path / "flock.wacz")
    with viewing(chromium, web.site(), tmp_path / "flock.wacz") as tab:
        viewer = tab.frame_locator("iframe")
        expect(viewer.get_by_role("link", name="Filler").first).to_be_visible(timeout=PATIENCE)
        viewer.get_by_placeholder("Search by Page URL, Title").fill("gimmers")
        expect(viewer.get_by_role("link", name="Filler")).to_have_count(0, timeout=PATIENCE)
        expect(viewer.get_by_role("link", name="Lambing")).to_be_visible(timeout=PATIENCE)
