"""What is saved in the console is then done, on a real server."""

import json
import zipfile

import httpx
from playwright.sync_api import expect

from tests.hirsel.console.test_journey import LOOPBACK, sign_in
from tests.hirsel.server.api.conftest import everything, ok
from tests.hirsel.server.archive.support import client_of, serve_command
from tests.shared.capture.logins.club import PASSWORD, Club
from tests.support.waiting import eventually
from tests.support.web import links

QUICK = {"delay": 0, "render": "never"}


def owner_of(hirsel, said):
    return client_of(said["Console"].partition("#")[0], (hirsel.settings.dir / "token").read_text().strip())


def finished(api, job):
    eventually(lambda: ok(api.get(f"/api/jobs/{job}"))["state"] == "finished", 120)


def crawl(api, job, seed, **settings):
    ok(api.post("/api/jobs", json={"id": job, "name": job, "seeds": [seed], **QUICK, **settings}), 201)
    finished(api, job)


def test_a_cleared_rate_limit_field_is_cleared(curator, api):
    ok(api.put("/api/rate-limits/a.test", json={"delay": 5, "connections": 3}))
    curator.sign_in(api.base_url)
    curator.visit("rate-limits")
    for field, left in (("Rest between requests", (None, 3)), ("Requests at once", (None, None))):
        curator.answer("Change: a.test", {field: ""}, "Save")
        assert [(each["delay"], each["connections"]) for each in everything(api, "/api/rate-limits")] == [
            left
        ]


def test_a_new_rule_lands_where_it_can_match(curator, api):
    curator.sign_in(api.base_url)
    curator.visit("new/policies?from=Deep%20Crawl")
    card = curator.main.locator("section", has_text="Rules for links")
    curator.press("Add rule", card)
    expect(curator.field("Pattern", card).first).to_have_value("")
    curator.field("Pattern", card).first.fill("/tag/")
    card.get_by_role("button", name="Move down").first.click()
    curator.sees("Rule 2 never applies on the seed's own site")
    card.get_by_role("button", name="Move up").last.click()
    curator.fill({"Test an address": "https://a.test/news/"}, card)
    curator.sees("Rule 2 decides it")
    expect(card).not_to_contain_text("never applies")
    curator.press("Save the policy")
    expect(curator.row("Deep Crawl (copy)")).to_be_visible()
    assert ok(api.get("/api/policies/Deep Crawl (copy)"))["policy"]["url_rules"][0]["pattern"] == "/tag/"


def test_a_block_takes_in_the_site_without_www(curator, api):
    ok(api.post("/api/jobs", json={"id": "j", "seeds": ["https://a.test/", "https://shop.a.test/"]}), 201)
    curator.sign_in(api.base_url)
    curator.visit("jobs/j?tab=queue")
    curator.answer("Add a block…", {"Site, text or pattern": "www.a.test"}, "Block")
    assert [each["url"] for each in everything(api, "/api/jobs/j/frontier")] == ["https://shop.a.test/"]


def test_a_pattern_blocks_until_it_is_removed_and_a_seed_lifts_the_crawls_limit(curator, hirsel, web):
    site = web.site()
    site.page("/", links(*site.pages("/calendar/1"), "/more"))
    site.page("/more", links(*site.pages("/calendar/2")))
    with serve_command(hirsel, *LOOPBACK, "--no-replay") as (_, said), owner_of(hirsel, said) as api:
        crawl(api, "j", site.url(), job_limits={"max_items": 1})
        sign_in(curator, hirsel, said)
        curator.visit("jobs/j?tab=queue")
        curator.press("Add a block…")
        curator.fill({"Block": "Addresses that match a pattern", "Site, text or pattern": "/calendar/"})
        expect(curator.dialog).to_contain_text(site.url("/calendar/1"))
        curator.press("Block")
        curator.sees("1 URL pruned")

        curator.open_tab("Seeds")
        curator.answer(f"Raise limit: {site.url()}", {"Most URLs": "40"}, "Raise")
        eventually(lambda: site.asked("/more"), 120)
        finished(api, "j")
        assert not site.asked("/calendar/1") and not site.asked("/calendar/2")

        curator.open_tab("Queue")
        curator.answer("Remove: Addresses that contain “/calendar/”", {}, "Remove")
        finished(api, "j")
        assert [site.asked(path) for path in ("/", "/more", "/calendar/1", "/calendar/2")] == [1, 1, 1, 1]
        (seed,) = everything(api, "/api/jobs/j/seeds")
        assert (seed["outcome"], seed["refused_links"]) == ("complete", {})

        everywhere = ok(api.post("/api/blocks", json={"place": "a.test", "reason": "Asked"}), 201)["id"]
        ok(api.delete(f"/api/jobs/j/blocks/{everywhere}"), 404)


def test_a_login_is_used_with_www(curator, hirsel, web):
    club = Club(web.site(host="127.0.0.1"))
    club.site.host = "www.club.localhost"
    with serve_command(hirsel, *LOOPBACK, "--no-replay") as (_, said), owner_of(hirsel, said) as api:
        sign_in(curator, hirsel, said)
        curator.visit("logins")
        curator.press("Add a login…")
        curator.fill({"Site": "club.localhost", "Address of the login form": club.site.url("/login")})
        curator.fill({"User name": "reader", "Password": PASSWORD})
        curator.sees("used on club.localhost and www.club.localhost")
        curator.press("Save")
        expect(curator.dialog).to_have_count(0)
        crawl(api, "j", club.site.url(), policy={"authentication": {"enabled": True}})
    assert club.is_archived(hirsel.archive())


def test_deleted_captures_leave_replay_and_a_failed_export_says_so(pywb, curator, hirsel, web):
    site = web.site()
    site.page("/", links(*site.pages("/own")))

    def delete(job, *, with_captures):
        curator.visit(f"jobs/{job}")
        curator.press("Delete…")
        curator.dialog.get_by_label("Also delete the captured pages").set_checked(with_captures)
        curator.press("Delete the job")
        expect(curator.page.get_by_role("heading", name="Jobs", exact=True)).to_be_visible()

    def replayed(path):
        return httpx.get(f"{said['Replay']}2099id_/{site.url(path)}", follow_redirects=True, timeout=60)

    def files():
        return sorted(hirsel.settings.dir.glob("jobs/*/*/*.warc.gz"))

    with serve_command(hirsel, *LOOPBACK) as (_, said), owner_of(hirsel, said) as api:
        crawl(api, "first", site.url())
        crawl(api, "second", site.url(), scope="page")
        assert replayed("/own").status_code == 200
        sign_in(curator, hirsel, said)
        delete("first", with_captures=True)
        for _ in range(2):
            assert replayed("/own").status_code == 404
            assert replayed("/").text == site.html("/", links("/own"))
            assert len(api.get("/cdx", params={"url": site.url()}).text.splitlines()) == 1
            hirsel.run("index", "--rebuild")
        lines = api.get("/api/jobs/second/export?format=cdxj").text.splitlines()
        assert [json.loads(line.split(" ", 2)[2])["url"] for line in lines].count(site.url()) == 1

        curator.visit("jobs/second")
        with curator.page.expect_download() as download:
            curator.answer("Download…", {}, "Download")
        assert "datapackage.json" in zipfile.ZipFile(download.value.path()).namelist()
        warc = files()[-1]
        mislaid = warc.rename(hirsel.folder / "mislaid")
        curator.press("Download…")
        curator.press("Download")
        expect(curator.dialog.get_by_role("alert")).to_contain_text(warc.name)
        curator.press("Go back")
        mislaid.rename(warc)

        delete("second", with_captures=False)
        assert replayed("/").status_code == 200
        curator.main.get_by_text("Deleted jobs whose pages still replay").click()
        curator.answer("Delete its captures: second", {}, "Delete")
        assert (replayed("/").status_code, files()) == (404, [])
        assert not hirsel.query("SELECT 1 FROM cdx UNION SELECT 1 FROM warcs")


def test_a_package_follows_a_corrected_store(curator, hirsel, web):
    site = web.site()
    site.pages("/")

    def states():
        return [(each["state"], each["store"]) for each in everything(api, "/api/packages")]

    wrong, right = str(hirsel.settings.dir / "jobs" / "store"), str(hirsel.folder / "store")
    hirsel.env["HIRSEL_STORE"] = wrong
    with serve_command(hirsel, *LOOPBACK, "--no-replay") as (_, said), owner_of(hirsel, said) as api:
        crawl(api, "j", site.url())
        eventually(lambda: states() == [("stopped", wrong)], 120)
        sign_in(curator, hirsel, said)
        curator.visit("packages")
        curator.answer("Preserve a job…", {}, "Preserve")
        expect(curator.page.locator(".toast.bad")).to_contain_text("had stopped")
        curator.page.goto("about:blank")
    hirsel.env["HIRSEL_STORE"] = right
    with serve_command(hirsel, *LOOPBACK, "--no-replay") as (_, said), owner_of(hirsel, said) as api:
        crawl(api, "j", site.url())
        eventually(lambda: states() == [("done", right)] * 2, 120)
