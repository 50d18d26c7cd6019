"""What is saved in the console is then done, on a real server."""

import json
import zipfile

import httpx
import pytest
from playwright.sync_api import expect

from tests.hirsel.console.installation import BACK_ENDS, installed, running
from tests.hirsel.server.api.conftest import everything, ok
from tests.shared.capture.logins.club import PASSWORD, Club
from tests.support.web import links


@pytest.fixture(scope="module", params=BACK_ENDS)
def server(pywb, request, tmp_path_factory):
    with installed(request, tmp_path_factory) as hirsel, running(hirsel) as server:
        yield server


@pytest.fixture
def diary(web):
    site = web.site()
    site.page("/", links(*site.pages("/calendar/1"), "/more"))
    site.page("/more", links(*site.pages("/calendar/2")))
    return site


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


def test_a_pattern_blocks_the_addresses_that_hold_it(curator, api):
    seeds = ["https://a.test/", "https://a.test/calendar/1"]
    ok(api.post("/api/jobs", json={"id": "j", "seeds": seeds}), 201)
    curator.sign_in(api.base_url)
    curator.visit("jobs/j?tab=queue")
    pattern = {"Block": "Addresses that match a pattern", "Site, text or pattern": "/calendar/"}
    curator.answer("Add a block…", pattern, "Block")
    assert [each["url"] for each in everything(api, "/api/jobs/j/frontier")] == seeds[:1]


def test_forms_show_what_they_will_match(curator, api):
    ok(
        api.post("/api/jobs", json={"id": "j", "seeds": ["https://a.test/", "https://a.test/calendar/1"]}),
        201,
    )
    curator.sign_in(api.base_url)
    curator.visit("jobs/j?tab=queue")
    curator.press("Add a block…")
    curator.fill({"Block": "Addresses that match a pattern", "Site, text or pattern": "/calendar/"})
    expect(curator.dialog).to_contain_text("https://a.test/calendar/1")
    curator.press("Block")
    curator.sees("1 URL pruned")
    curator.visit("logins")
    curator.press("Add a login…")
    curator.fill({"Site": "club.test"})
    curator.sees("used on club.test and www.club.test")


def test_a_seed_lifts_the_limit_of_the_whole_crawl(curator, server, diary):
    job = server.crawl(diary.url(), job_limits={"max_items": 1})
    server.show(curator, f"jobs/{job}?tab=seeds")
    curator.press(f"Raise limit: {diary.url()}")
    curator.fill({"Most URLs": "40"})
    with curator.page.expect_response("**/budget") as answer:
        curator.press("Raise")
    assert answer.value.ok, answer.value.text()
    server.wait_for(job)
    assert diary.asked("/calendar/2")


def test_removing_a_block_captures_what_it_kept_out(curator, server, diary):
    api, job = server.api, server.crawl(diary.url(), job_limits={"max_items": 1})
    ok(api.post(f"/api/jobs/{job}/blocks", json={"substring": "/calendar/"}))
    ok(api.post(f"/api/jobs/{job}/budget", json={"items": 40, "whole_launch": True}))
    server.wait_for(job)
    assert diary.asked("/more") and not diary.asked("/calendar/1") and not diary.asked("/calendar/2")

    server.show(curator, f"jobs/{job}?tab=queue")
    curator.answer("Remove: Addresses that contain “/calendar/”", {}, "Remove")
    server.wait_for(job)
    assert [diary.asked(path) for path in ("/", "/more", "/calendar/1", "/calendar/2")] == [1, 1, 1, 1]
    (seed,) = everything(api, f"/api/jobs/{job}/seeds")
    assert (seed["outcome"], seed["refused_links"]) == ("complete", {})

    everywhere = ok(api.post("/api/blocks", json={"place": "a.test", "reason": "Asked"}), 201)["id"]
    ok(api.delete(f"/api/jobs/{job}/blocks/{everywhere}"), 404)


def test_a_login_is_used_with_www(curator, server, web):
    club = Club(web.site(host="127.0.0.1"))
    club.site.host = "www.club.localhost"
    server.show(curator, "logins")
    login = {"Site": "club.localhost", "Address of the login form": club.site.url("/login")}
    curator.answer("Add a login…", login | {"User name": "reader", "Password": PASSWORD}, "Save")
    server.crawl(club.site.url(), policy={"authentication": {"enabled": True}})
    assert len(club.attempts) == 1
    assert club.is_archived(server.hirsel.archive())


@pytest.fixture
def twice(server, web):
    """A site and two jobs. The second holds only a revisit of the front page."""
    site = web.site()
    site.page("/", links(*site.pages("/own")))
    return site, server.crawl(site.url()), server.crawl(site.url(), scope="page")


def delete(curator, job, *, with_captures):
    curator.visit(f"jobs/{job}")
    curator.press("Delete…")
    curator.dialog.get_by_label("Also delete the captured pages").set_checked(with_captures)
    curator.press("Delete the job")
    expect(curator.page.get_by_role("heading", name="Jobs", exact=True)).to_be_visible()


def replayed(server, url):
    return httpx.get(f"{server.said['Replay']}2099id_/{url}", follow_redirects=True, timeout=60)


def test_deleted_captures_leave_replay_though_another_job_has_a_revisit(curator, server, twice):
    site, first, second = twice
    assert replayed(server, site.url("/own")).status_code == 200
    server.show(curator, "jobs")
    delete(curator, first, with_captures=True)
    for is_rebuilt in (False, True):
        if is_rebuilt:
            server.hirsel.run("index", "--rebuild")
        assert replayed(server, site.url("/own")).status_code == 404
        assert replayed(server, site.url()).text == site.html("/", links("/own"))
        assert len(server.api.get("/cdx", params={"url": site.url()}).text.splitlines()) == 1
    lines = server.api.get(f"/api/jobs/{second}/export?format=cdxj").text.splitlines()
    assert [json.loads(line.split(" ", 2)[2])["url"] for line in lines].count(site.url()) == 1
    curator.visit(f"jobs/{second}")
    with curator.page.expect_download() as download:
        curator.answer("Download…", {}, "Download")
    assert "datapackage.json" in zipfile.ZipFile(download.value.path()).namelist()

    delete(curator, second, with_captures=False)
    assert replayed(server, site.url()).status_code == 200
    curator.main.get_by_text("Deleted jobs whose pages still replay").click()
    curator.answer(f"Delete its captures: {second}", {}, "Delete")
    assert replayed(server, site.url()).status_code == 404
    assert server.warcs_of(first) == server.warcs_of(second) == []


def test_files_go_with_the_last_job_that_needs_them(curator, server, twice):
    site, first, second = twice
    server.show(curator, "jobs")
    delete(curator, first, with_captures=True)
    (name,) = (path.name for path in server.warcs_of(first))
    delete(curator, second, with_captures=True)
    assert (replayed(server, site.url()).status_code, server.warcs_of(first)) == (404, [])
    rows = "SELECT 1 FROM cdx WHERE filename = :name UNION SELECT 1 FROM warcs WHERE name = :name"
    assert not server.hirsel.query(rows, name=name)


def test_a_package_that_a_command_makes_appears_by_itself(curator, server, diary, tmp_path):
    job = server.crawl(diary.url(), scope="page")
    server.show(curator, "packages")
    server.hirsel.run("preserve", job, "--store", tmp_path / "store")
    expect(curator.row(job)).to_contain_text("Preserved")


def test_a_failed_export_says_so(curator, server, diary):
    job = server.crawl(diary.url(), scope="page")
    (warc,) = server.warcs_of(job)
    mislaid = warc.rename(server.hirsel.folder / "mislaid")
    try:
        server.show(curator, f"jobs/{job}")
        curator.press("Download…")
        curator.press("Download")
        expect(curator.page.locator(".toast, dialog [role=alert]").first).to_contain_text(warc.name)
    finally:
        mislaid.rename(warc)
