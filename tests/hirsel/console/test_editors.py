"""What the forms send, read back through the API. No agents run, so nothing is fetched."""

import json

from playwright.sync_api import expect

from tests.hirsel.console.support import MARKUP
from tests.hirsel.server.api.conftest import everything, ok

SEED = "https://one.test/"


def test_starting_pausing_renaming_and_deleting(curator, api):
    curator.sign_in(api.base_url)
    curator.visit("new/jobs")
    curator.press("Start the crawl")
    curator.is_told("Web addresses", "Fill this in")
    curator.fill({"Web addresses": f"{SEED}\nftp://two.test/"})
    curator.press("Start the crawl")
    curator.is_told("Web addresses", "Line 2")
    curator.fill({"Leave out lines that are not web addresses": True, "Most data": "plenty"})
    curator.press("Start the crawl")
    curator.is_told("Most data", "plenty")
    curator.fill({"Most data": "2 GB"})
    curator.main.get_by_text("More settings").click()
    curator.fill({"Job ID": "a/b?c#d %", "Tags": "x, y"})
    curator.press("Start the crawl")
    curator.press("Pause")
    expect(curator.main.get_by_role("button", name="Resume")).to_be_focused()
    curator.answer("Edit name and tags", {"Name": MARKUP, "Tags": MARKUP}, "Save")
    expect(curator.main.get_by_role("button", name="Edit name and tags")).to_be_focused()
    [job] = everything(api, "/api/jobs")
    assert (job["id"], job["name"], job["tags"], job["state"]) == ("a/b?c#d %", MARKUP, [MARKUP], "paused")

    curator.press("Resume")
    # The answer redraws the buttons, and one that is replaced in mid-click loses the click.
    expect(curator.main.get_by_role("button", name="Pause")).to_be_visible()
    curator.answer("Cancel…", {}, "Cancel the crawl")
    curator.press("Crawl again")
    curator.sees("Run 2")
    curator.open_tab("History")
    curator.follow("Run 1")
    curator.sees("can be read but not steered")
    expect(curator.main.get_by_role("button", name="Pause")).to_have_count(0)
    curator.follow("See the latest run")
    curator.answer("Cancel…", {}, "Cancel the crawl")
    curator.answer("Delete…", {}, "Delete the job")
    curator.sees("Nothing has been crawled yet")


def test_a_policy_is_copied_changed_and_keeps_its_rules_in_order(curator, api):
    deep = ok(api.get("/api/policies/Deep Crawl"))["policy"]
    curator.sign_in(api.base_url)
    curator.visit("policies/Deep%20Crawl")
    expect(curator.field("Most URLs")).to_be_disabled()
    curator.follow("Make a copy")
    curator.fill({"Name": "Mine", "Rules for kinds of file": "Choose by these rules", "Then": "Leave out"})
    links = curator.main.locator("section", has_text="Rules for links")
    curator.press("Add rule", links)
    rule = links.get_by_role("group", name="Rule 1")
    curator.fill({"Pattern": "/tag/(", "Change the cost": "Multiply by", "Amount": "0"}, rule)
    curator.press("Save the policy")
    curator.is_told("Pattern", "", rule)
    curator.fill({"Pattern": "/tag/"}, rule)
    curator.press("Save the policy")
    curator.follow("Mine")

    saved = ok(api.get("/api/policies/Mine"))["policy"]
    patterns = [rule.get("pattern") for rule in saved["url_rules"]]
    assert patterns == ["/tag/", deep["url_rules"][0]["pattern"], None]
    assert saved["mime_type_rules"] == [{"save": False}]
    assert saved["url_normalization"]["strip_parameters"] == deep["url_normalization"]["strip_parameters"]
    curator.press("Save the policy")
    expect(curator.row("Mine")).to_have_count(1)
    assert ok(api.get("/api/policies/Mine"))["policy"] == saved


def test_a_schedule_shows_its_next_runs_and_keeps_what_the_form_does_not_show(curator, api):
    curator.sign_in(api.base_url)
    curator.visit("new/schedules")
    curator.fill(
        {"Web addresses": SEED, "Name": "News", "Repeat": "By a cron expression", "Expression": "61 *"}
    )
    curator.press("Save the schedule")
    curator.is_told("Expression", "")
    curator.fill(
        {"Repeat": "Every week", "On": "Friday", "At": "06:30", "First day (optional)": "2400-07-01"}
    )
    curator.sees("7 July 2400 at 06:30")
    curator.press("Save the schedule")
    expect(curator.row("News")).to_contain_text("Every Friday at 06:30 (Europe/London)")

    [line] = everything(api, "/api/schedules")
    assert line["next_runs"][0] == "2400-07-07T05:30:00Z"
    unshown = {
        "seeds": [{"url": SEED, "delay": 9}],
        "priority": 7,
        "scope": {"accepts": [{"domain": "two.test"}]},
    }
    ok(api.put(f"/api/schedules/{line['id']}", json=line["job"] | unshown))
    curator.follow("News")
    curator.fill({"Turned on": False})
    curator.press("Save the schedule")
    expect(curator.row("News")).to_contain_text("Off")
    curator.press("Turn on: News")
    expect(curator.row("News")).to_contain_text("7 Jul 2400")
    [changed] = everything(api, "/api/schedules")
    assert changed["schedule"] == line["schedule"] and changed["job"].items() >= unshown.items()
    curator.press("Run now: News")
    curator.sees("Run 1")


def test_limits_blocks_logins_solvers_and_parked_messages(curator, api):
    curator.sign_in(api.base_url)
    curator.visit("rate-limits")
    curator.press("Group hosts…")
    curator.fill({"Name of the group": "press", "Hosts": "one.test\ntwo.test", "Requests at once": "65"})
    curator.press("Save")
    curator.is_told("Requests at once", "64")
    curator.fill({"Requests at once": "2"})
    curator.press("Save")
    curator.answer("Change: every host", {"Rest between requests": "500 ms"}, "Save")
    limits = [
        (each["delay"], each["connections"], each["hosts"]) for each in everything(api, "/api/rate-limits")
    ]
    assert limits == [(0.5, None, []), (None, 2, ["one.test", "two.test"])]
    curator.answer("Remove: press", {}, "Remove")
    expect(curator.row("press")).to_have_count(0)

    curator.visit("blocks")
    curator.answer("Block a site…", {"Site, text or pattern": "shy.test", "Reason": MARKUP}, "Block")
    expect(curator.row("shy.test")).to_contain_text(MARKUP)

    curator.visit("logins")
    login = {
        "Site": "one.test",
        "Address of the login form": f"{SEED}in",
        "User name": MARKUP,
        "Password": "hush-hush",
    }
    curator.answer("Add a login…", login, "Save")
    curator.answer("Change: one.test", {"Text that shows once signed in (optional)": "Hello"}, "Save")
    [saved] = everything(api, "/api/logins")
    assert (saved["login_test"], saved["users"]) == ("Hello", [{"username": MARKUP, "working": True}])

    curator.visit("solvers")
    solver = {"Name": "Reader", "Address of the service": "https://solver.test/", "Key": "hush-hush"}
    curator.answer("Add a solver…", solver, "Save")
    curator.answer("Change: Reader", {"Longest answer": "6"}, "Save")
    assert [each["max_length"] for each in everything(api, "/api/solvers")] == [6]
    assert "hush-hush" not in curator.page.content()

    broker = api.services.broker
    request = {"url": SEED, "appid": "app", "crawlid": "crawl", "attrs": {"note": MARKUP}}
    broker.publish("crawl-requests", [json.dumps(request).encode()])
    with broker.consume("crawl-requests", 1) as consumer:
        consumer.park(consumer.take(1, 30)[0], f"It held {MARKUP}")
    curator.visit("pipeline")
    curator.follow("1 parked")
    curator.sees(f"It held {MARKUP}")
    curator.press("Requeue all: crawl-requests")
    curator.sees("Nothing is parked")
