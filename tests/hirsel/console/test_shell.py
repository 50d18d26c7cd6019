"""Signing in, what a read-only token is offered, the keyboard, and a server that goes away."""

import re

from playwright.sync_api import expect

from hirsel.server.console import FOLDER
from tests.hirsel.console.support import MARKUP, PHONE
from tests.hirsel.server.api.conftest import ok
from tests.support.relay import Relay

ONLY_LOOKING = {"Download…", "Download as CSV", "Look up an address…", "Why?"}


def test_a_reader_sees_every_page_and_is_offered_no_change(curator, api):
    job = {
        "id": "news",
        "name": MARKUP + "w" * 80,
        "tags": [MARKUP],
        "seeds": [f"https://one.test/{'w' * 200}"],
    }
    ok(api.post("/api/jobs", json=job), 201)
    ok(api.post("/api/schedules", json=job | {"schedule": "daily"}), 201)
    ok(api.post("/api/policies", json={"name": "Mine", "url_rules": [{"action": "ADD", "amount": 1}]}), 201)
    ok(api.put("/api/logins/one.test", json={"login_url": "https://one.test/in"}))
    ok(api.post("/api/blocks", json={"place": "shy.test", "reason": MARKUP}), 201)
    curator.sign_in(api.base_url)
    curator.visit("tokens")
    curator.press("Make a token…")
    curator.fill({"Holder's name": "Morag"})
    curator.press("Make the token")
    token = curator.field("Token").input_value()
    curator.press("Close")
    curator.press("Sign out", curator.page)
    assert curator.page.evaluate("localStorage.length + sessionStorage.length") == 0

    curator.page.set_viewport_size(PHONE)
    curator.page.emulate_media(color_scheme="dark")
    curator.sign_in(api.base_url, token)
    curator.visit("jobs/news")
    creating = ["new/jobs", "new/policies", "new/schedules"]
    for route in [*curator.tabs(), *curator.sections(), *creating, "policies/Mine", "schedules/news"]:
        curator.visit(route)
        assert set(curator.main.locator("button, a.button").all_inner_texts()) <= ONLY_LOOKING, route
    assert not curator.page.context.cookies()

    ok(api.delete("/api/tokens/Morag"))
    curator.sees("Your token is no longer accepted")


def test_the_keyboard_paging_and_a_lost_connection(curator, api):
    for number in range(51):
        tags = ["first"] if number == 0 else []
        ok(
            api.post("/api/jobs", json={"id": f"job-{number}", "tags": tags, "seeds": ["https://one.test/"]}),
            201,
        )
    page, keys = curator.page, curator.page.keyboard
    with Relay(str(api.base_url)) as relay:
        curator.arrive(relay.url)
        expect(curator.field("Token")).to_be_focused()
        keys.type("wrong\n")
        curator.is_told("Token", "not accepted")
        keys.press("ControlOrMeta+a")
        keys.type(api.headers["authorization"].split()[1] + "\n")
        expect(curator.row("job-")).to_have_count(50)
        page.reload()
        expect(curator.row("job-")).to_have_count(50)
        for key in ("Tab", "Enter", "Tab"):
            keys.press(key)
        expect(curator.main.get_by_role("link", name="Start a crawl")).to_be_focused()

        curator.press("Next")
        expect(curator.row("job-")).to_have_count(1)
        expect(curator.main.get_by_role("button", name="Previous")).to_be_focused()
        curator.follow("first")
        expect(curator.field("Tags")).to_have_value("first")
        expect(curator.row("job-0")).to_contain_text("Running")

        relay.cut()
        curator.sees("Reconnecting")
        curator.fill({"Search by name": "job"})
        curator.sees("The server cannot be reached")
        relay.mend()
        expect(page.get_by_text("Reconnecting")).to_have_count(0)
        ok(api.post("/api/jobs/job-0/pause"))
        expect(curator.row("job-0")).to_contain_text("Paused")

        for route, said in (("jobs/none", "Not found"), ("constructor", "There is no such page")):
            page.goto(f"{curator.url}#/{route}")
            curator.sees(said)


def test_only_the_console_s_own_files_are_served_and_under_its_policy(api):
    answer = api.stranger.get("/")
    policy = answer.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "trusted-types 'none'" in policy and "unsafe" not in policy
    assert api.stranger.get("/", headers={"If-None-Match": answer.headers["etag"]}).status_code == 304
    for name in re.findall(r'(?:src|href)="(.*?)"', answer.text):
        assert api.stranger.get(f"/{name}").content == (FOLDER.parent / name).read_bytes()
    for name in ("%2e%2e/cli.py", "%2e%2e%2f__init__.py", "core", "", "main.js%00"):
        assert api.stranger.get(f"/console/{name}").status_code in (404, 422)
