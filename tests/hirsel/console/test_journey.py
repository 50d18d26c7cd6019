"""A curator's work on a real server, with nothing but the console."""

import html
import zipfile
from base64 import b64encode

from playwright.sync_api import expect

from tests.hirsel.console.support import MARKUP, PHONE
from tests.hirsel.replay.test_live import expect_furnished, furnish
from tests.hirsel.server.archive.support import serve_command
from tests.support.web import links, response

ODD_PATH = "/odd?<b>=&lt;img/src=x/onerror=alert(1)&gt;"
ODD_URL_SHOWN = "/odd?%3Cb%3E=&lt;img/src=x/onerror=alert(1)&gt;"
LOOPBACK = ("--allow-private", "127.0.0.0/8")


def sign_in(curator, hirsel, said):
    curator.sign_in(said["Console"], (hirsel.settings.dir / "token").read_text().strip())


def expect_state(curator, state):
    expect(curator.main.locator(".lead .badge")).to_have_text(state)


def test_from_an_empty_installation_to_a_replayed_page(pywb, curator, hirsel, web):
    site, neighbour = web.site(), web.site()
    furnish(site)
    diary = [neighbour.url(f"/diary/{day}") for day in ("monday", "tuesday", "wednesday")]
    onward = links(html.escape(ODD_PATH), neighbour.url(*neighbour.pages("/about")), *diary)
    fold = site.routes["/"].partition(b"\r\n\r\n")[2].decode()
    site.routes["/"] = response(f"<title>{html.escape(MARKUP)}</title>{fold}{onward}")

    with serve_command(hirsel, *LOOPBACK) as (_, said):
        sign_in(curator, hirsel, said)
        curator.sees("Nothing has been crawled yet")
        expect(curator.page.get_by_role("link", name="Reading room")).to_have_attribute("href", said["Room"])

        # The neighbour's pages stay in the queue for as long as this limit stands.
        curator.visit("rate-limits")
        curator.answer("Limit a host…", {"Host": neighbour.host, "Rest between requests": "1 hour"}, "Save")

        curator.visit("jobs")
        curator.follow("Start your first crawl")
        curator.fill({"Web addresses": site.url(), "Name": f"Job {MARKUP}", "Test an address": diary[0]})
        curator.sees(f"Out of scope {diary[0]}")
        curator.main.get_by_text("This page and those it links to").click()
        curator.sees(f"In scope {diary[0]}")
        curator.main.get_by_text("More settings").click()
        curator.fill({"Rest between requests": "0", "Use a browser": "Never (fastest)"})
        curator.press("Start the crawl")
        expect(curator.page.get_by_role("heading", level=1)).to_have_text(f"Job {MARKUP}")
        job = curator.page.url.partition("#/")[2]

        curator.open_tab("Queue")
        curator.press(f"Block this: {diary[0]}")
        curator.dialog.get_by_text("Its section").click()
        curator.fill({"Reason (optional)": MARKUP})
        curator.press("Block")
        curator.sees("3 URLs pruned")
        expect(curator.row("/diary/monday")).to_have_count(0)
        expect(curator.row("/about")).to_have_count(1)

        curator.open_tab("Hosts")
        expect(curator.row(neighbour.host)).to_contain_text("1 h")
        curator.answer(f"Set pace: {neighbour.host}", {"Rest between requests": "0"}, "Save")
        expect_state(curator, "Finished")
        assert neighbour.asked("/about") == 1 and not neighbour.strays()

        curator.open_tab("History")
        expect(curator.row(f"({MARKUP}); 3 URLs pruned")).to_contain_text("owner")
        curator.open_tab("Captures")
        curator.sees(site.url(ODD_URL_SHOWN))
        curator.press(f"Why: {diary[1]}")
        expect(curator.dialog).to_contain_text("it matches the block")
        curator.page.keyboard.press("Escape")

        curator.fill({"Search addresses and titles": "<b>&amp;"})
        expect(curator.main.locator("tbody tr")).to_have_count(1)
        with curator.page.context.expect_page() as opened:
            curator.follow(MARKUP)
        expect_furnished(opened.value)
        assert opened.value.url.startswith(said["Replay"]) and site.asked("/") == 1
        assert opened.value.evaluate("[opener, sessionStorage.length, document.cookie]") == [None, 0, ""]
        opened.value.close()

        with curator.page.expect_download() as download:
            curator.answer("Download…", {}, "Download")
        assert "datapackage.json" in zipfile.ZipFile(download.value.path()).namelist()

        for route in [*curator.tabs(), "pipeline", "machines", "parked", "changes", "jobs"]:
            curator.visit(route)
        curator.visit(job)
        expect(curator.row(MARKUP)).to_contain_text("Complete")


def test_steering_checking_and_preserving_on_a_phone(pywb, curator, hirsel, web, tmp_path):
    site, sulky, late = web.site(), web.site(), web.site()
    # Only a browser can work out this picture's address.
    script = (
        f"<script>new Image().src = atob('{b64encode(site.url('/lamb.png').encode()).decode()}')</script>"
    )
    site.page("/", script + links("/one", "/gone/"))
    site.page("/one", script)
    site.images("/lamb.png")
    site.fallback = lambda hit: (
        response(script + links("on/")) if hit.target.startswith("/gone/") else response("", status=404)
    )
    sulky.routes["/"] = response("No", status=403)
    late.page("/", script)
    job = hirsel.job([site.url(), sulky.url()], "walk", policy={"limits": {"max_items": 2}})
    hirsel.env["HIRSEL_STORE"] = str(tmp_path / "store")
    curator.page.set_viewport_size(PHONE)

    with serve_command(hirsel, *LOOPBACK) as (_, said):
        sign_in(curator, hirsel, said)
        curator.visit("new/jobs")
        curator.fill({"Upload a file": True})
        curator.field("File").set_input_files(job)
        curator.press("Start the crawl")
        expect_state(curator, "Blocked: 1 of 2 seeds")

        curator.open_tab("Seeds")
        expect(curator.row(site.host + ":")).to_contain_text("The limit on URLs was reached")
        curator.answer(f"Raise limit: {site.url()}", {"Most URLs": "40"}, "Raise")
        sulky.page("/", script)
        curator.press(f"Retry: {sulky.url()}")
        curator.answer("Add seeds…", {"Web addresses": late.url()}, "Add")
        expect(curator.row("Complete")).to_have_count(3)

        curator.open_tab("Traps")
        curator.row("/gone/").get_by_role("button", name="Reopen").click()
        curator.open_tab("Seeds")
        expect(curator.row(site.host + ":")).to_contain_text("Reached a limit")
        curator.open_tab("Queue")
        curator.answer("Add a block…", {"Site, text or pattern": site.url("/gone/")}, "Block")
        curator.open_tab("Seeds")
        curator.answer("Raise limits…", {"Most URLs": "none"}, "Raise")
        expect_state(curator, "Finished")

        curator.open_tab("Quality")
        curator.answer("Check replay…", {"Pages to check": "1"}, "Start the check")
        curator.sees(site.url("/lamb.png"))
        expect(curator.main.get_by_alt_text("in replay")).not_to_have_js_property("naturalWidth", 0)
        assert not site.asked("/lamb.png")
        curator.press("Patch the gaps")
        curator.sees("Nothing missing")
        assert site.asked("/lamb.png")
        for route in curator.tabs():
            curator.visit(route)

        curator.visit("packages")
        curator.answer("Preserve a job…", {}, "Preserve")
        curator.row("Preserved").first.get_by_role("link").click()
        expect(curator.row(".warc.gz").first).to_contain_text("Stored")
        curator.visit(curator.page.url.partition("#/")[2])
