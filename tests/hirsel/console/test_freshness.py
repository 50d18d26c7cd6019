"""Pages follow the server, and say when they cannot. No agents run, so nothing is fetched."""

from datetime import UTC, datetime, timedelta

import msgspec
from playwright.sync_api import expect

from hirsel.shared.curation.schedules import ledger
from hirsel.shared.curation.schedules.ledger import ScheduleState
from hirsel.shared.curation.schedules.saved_jobs import PLACE
from hirsel.shared.jobs.submitted import read_schedule
from hirsel.shared.runtime.heartbeats import registry, resources
from tests.hirsel.server.api.conftest import everything, ok
from tests.support.relay import Relay

JOB = {"id": "one", "name": "Žofie’s ÉCOLE", "seeds": ["https://one.test/"]}
A_WHILE = 5000  # ms of the page's clock, in which everything is refreshed


def sign_in(curator, url):
    curator.page.clock.install()
    curator.sign_in(url)


def soon(curator, locator):
    """Hurries the page's clock until this is shown."""
    for _ in range(240):
        if locator.count():
            return
        curator.page.clock.fast_forward(A_WHILE)
        curator.page.wait_for_timeout(250)
    raise AssertionError(f"{locator} was never shown")


def park(broker, *reasons):
    broker.publish("crawl-requests", [reason.encode() for reason in reasons])
    with broker.consume("crawl-requests", 1) as consumer:
        for reason in reasons:
            consumer.park(consumer.take(1, 30)[0], reason)


def test_schedules_update_by_themselves_and_keep_the_focus(curator, api):
    ok(api.post("/api/schedules", json=JOB | {"schedule": "weekly"}), 201)
    sign_in(curator, api.base_url)
    curator.visit("schedules")
    focused = curator.main.get_by_role("button", name=f"Run now: {JOB['name']}")
    focused.focus()
    ok(api.post("/api/schedules", json=JOB | {"id": "a", "name": "Added", "schedule": "daily"}), 201)
    soon(curator, curator.row("Added"))
    expect(focused).to_be_focused()


def test_a_job_s_runs_update_by_themselves(curator, api):
    ok(api.post("/api/schedules", json=JOB | {"schedule": "weekly"}), 201)
    sign_in(curator, api.base_url)
    curator.visit("schedules/one")
    ok(api.post("/api/schedules/one/run"), 201)
    soon(curator, curator.row("Run 1"))
    curator.visit("jobs/one?tab=history")
    ok(api.post("/api/jobs/one/pause"))
    soon(curator, curator.row("Run 1").filter(has_text="Paused"))


def test_a_parked_message_appears_by_itself(curator, api):
    sign_in(curator, api.base_url)
    curator.visit("parked")
    park(api.services.broker, "Torn", "Smudged")
    soon(curator, curator.row("Smudged"))


def test_a_parked_message_can_be_discarded(curator, api):
    park(api.services.broker, "Torn", "Smudged")
    curator.sign_in(api.base_url)
    curator.visit("parked")
    curator.answer("Discard: Torn", {}, "Discard")
    expect(curator.row("Torn")).to_have_count(0)
    assert [each["body"] for each in everything(api, "/api/queues/crawl-requests/parked")] == ["Smudged"]
    curator.answer("Discard: Smudged", {}, "Discard")
    curator.sees("Nothing is parked")


def test_a_dead_machine_is_shown_as_dead(curator, api):
    db, reading = api.services.db, resources.Resources(50, 2, *[10**9] * 7)
    with db.write() as tx:
        for node in ("living", "dead", "living", "dead"):
            resources.record(tx, node, reading)
        who = registry.AgentIdentity("living/1", "indexer", "living", 1)
        registry.check_in(tx, who, 0, registry.AgentStatus(0, 0, {}, []))
        tx.run("UPDATE agents SET seen_at = seen_at + 3600")
    curator.sign_in(api.base_url)
    curator.visit("machines")
    expect(curator.main.locator("section", has_text="dead").first).to_contain_text("Not answering")
    expect(curator.main.locator("section", has_text="living").first).to_contain_text("Running")


def test_a_server_that_hangs_is_noticed(curator, api):
    with Relay(str(api.base_url)) as relay:
        sign_in(curator, relay.url)
        curator.sees("Nothing has been crawled yet")
        relay.stall()
        soon(curator, curator.page.get_by_text("Reconnecting"))
        relay.mend()
        expect(curator.page.get_by_text("Reconnecting")).to_have_count(0)


def test_next_runs_are_in_the_schedule_s_zone(curator, api):
    timing = {"cron": "30 2 * * *", "timezone": "Asia/Kolkata"}
    ok(api.post("/api/schedules", json=JOB | {"schedule": timing}), 201)
    curator.sign_in(api.base_url)
    curator.visit("schedules/one")
    expect(curator.main.locator(".next-runs li").last).to_contain_text("02:30")
    curator.sees("Times are in Asia/Kolkata")


def test_next_runs_of_an_edited_interval_count_from_its_past(curator, api):
    every = JOB | {"id": "two", "schedule": {"time_unit": "DAYS", "num_units": 1}}
    ok(api.post("/api/schedules", json=every), 201)
    began = datetime.now(UTC) - timedelta(days=3, hours=7)
    with api.services.db.write() as tx:
        since = began.timestamp()
        ledger.save(tx, ScheduleState("two", PLACE, "", read_schedule(every), since, since))
    curator.sign_in(api.base_url)
    first = curator.main.locator(".next-runs li").first
    curator.visit("schedules/two")
    curator.fill({"Every": "10"})
    due = began + timedelta(days=10)
    expect(first).to_contain_text(f"{due.day} {due:%B %Y at %H:%M}")
    curator.press("Save the schedule")
    curator.sees("The schedule is saved")
    assert ok(api.get("/api/schedules/two"))["next_runs"][0].startswith(f"{due:%Y-%m-%dT%H:%M}")


def test_took_leaves_out_a_pause(curator, api):
    ok(api.post("/api/jobs", json=JOB), 201)
    ok(api.post("/api/jobs/one/pause"))
    with api.services.db.write() as tx:
        tx.run("UPDATE launches SET started_at = paused_at - 86400 - 7200, paused_at = paused_at - 86400")
    ok(api.post("/api/jobs/one/resume"))
    ok(api.post("/api/jobs/one/cancel"))
    curator.sign_in(api.base_url)
    curator.visit("jobs/one")
    expect(curator.main.locator(".figures div", has_text="Took").locator("dd")).to_have_text("2 h")


def test_history_says_what_changed(curator, api):
    login = {"login_url": "https://one.test/in", "users": [{"username": "ada", "password": "hush-hush"}]}
    ok(api.put("/api/logins/one.test", json=login))
    ok(api.put("/api/logins/one.test", json={"login_url": "https://one.test/door"}))
    curator.sign_in(api.base_url)
    curator.visit("changes")
    expect(curator.row("Set login").first).to_contain_text(
        "one.test — Address of the login form: https://one.test/in → https://one.test/door"
    )
    record = msgspec.json.encode(everything(api, "/api/changes")).decode()
    assert "Password: changed" in record and "hush" not in record


def test_history_is_searched_by_part_of_a_name(curator, api):
    ok(api.post("/api/jobs", json=JOB), 201)
    ok(api.post("/api/jobs", json=JOB | {"id": "two", "name": "Tannery"}), 201)
    ok(api.delete("/api/jobs/one"), 409)
    curator.sign_in(api.base_url)
    curator.visit("changes")
    for typed, rows in (("tw", 1), ("žofie's éco", 2)):
        with curator.page.expect_response("**/api/changes?*"):
            curator.main.get_by_role("searchbox").first.fill(typed)
        expect(curator.main.locator("tbody tr")).to_have_count(rows)
    expect(curator.row("Delete job")).to_contain_text("Refused")


def test_names_may_be_in_any_script(curator, api):
    curator.sign_in(api.base_url)
    curator.visit("tokens")
    for name in ("प्रिया", "O’Brien", "نیک\u200cنام"):
        curator.press("Make a token…")
        curator.fill({"Holder's name": name})
        curator.press("Make the token")
        expect(curator.field("Token")).to_be_visible()
        curator.press("Close")
        ok(api.put(f"/api/rate-limits/@{name}", json={"delay": 1, "hosts": [f"h{ord(name[0])}.test"]}))
        solver = {"name": name, "service_url": "https://solver.test/", "api_key": "k"}
        ok(api.post("/api/solvers", json=solver), 201)
        ok(api.post("/api/policies", json={"name": name}), 201)
        ok(api.post("/api/jobs", json={"id": name, "tags": [name], "seeds": JOB["seeds"]}), 201)
    for section in ("tokens", "rate-limits", "solvers", "policies", "jobs"):
        curator.visit(section)
        expect(curator.row("प्रिया")).to_have_count(1)
    curator.fill({"Tags": "o'brien"})
    expect(curator.main.locator("tbody tr")).to_have_count(1)
    ok(api.delete("/api/tokens/प्रिया"))
