"""Two people at once, and stale pages: nobody's change is lost. No agents run, so nothing is fetched."""

import pytest
from playwright.sync_api import expect

from tests.hirsel.console.support import Curator
from tests.hirsel.server.api.conftest import everything, ok

SEED = "https://one.test/"
WEEKLY = {"id": "news", "name": "News", "seeds": [SEED], "delay": 3, "schedule": {"cron": "30 2 * * 1"}}


@pytest.fixture
def colleague(chromium):
    with chromium.new_context(timezone_id="Europe/London", reduced_motion="reduce") as context:
        yield (other := Curator(context))
    assert not other.mishaps


def test_two_people_edit_one_schedule_and_neither_loses_a_change(curator, colleague, api):
    def both_edit(first, second):
        for person, values in ((curator, first), (colleague, second)):
            person.visit("schedules/news")
            person.fill(values)
        curator.press("Save the schedule")
        expect(curator.row("Every")).to_be_visible()
        colleague.press("Save the schedule")

    def saved():
        expect(colleague.row("Every")).to_be_visible()
        job = ok(api.get("/api/schedules/news"))["job"]
        return job["name"], job.get("tags"), job["schedule"].get("cron"), job["delay"]

    ok(api.post("/api/schedules", json=WEEKLY), 201)
    curator.sign_in(api.base_url)
    colleague.sign_in(api.base_url)
    both_edit({"Name": "Daily news", "On": "Friday"}, {"Tags": "press", "At": "06:15"})
    assert saved() == ("Daily news", ["press"], "15 6 * * 5", 3)

    both_edit({"Name": "Hers", "Tags": "local"}, {"Name": "His", "At": "07:00"})
    colleague.is_told("Name", "changed “Name” to “Hers”")
    expect(colleague.field("Name")).to_have_value("His")
    expect(colleague.field("Tags")).to_have_value("local")
    assert ok(api.get("/api/schedules/news"))["name"] == "Hers"
    colleague.press("Save the schedule")
    assert saved() == ("His", ["local"], "0 7 * * 5", 3)

    both_edit({"Repeat": "At an interval"}, {"At": "08:00"})
    colleague.sees("“At” (“08:00”) does not apply")


def stale_list(curator, api, schedule):
    ok(api.post("/api/schedules", json=schedule), 201)
    curator.sign_in(api.base_url)
    curator.page.route("**/api/schedules?*", _as_first_answered())
    curator.visit("schedules")
    expect(curator.row("News")).to_be_visible()


def test_turning_off_on_a_stale_list_keeps_another_s_edit(curator, api):
    stale_list(curator, api, WEEKLY)
    daily = ok(api.put("/api/schedules/news", json=WEEKLY | {"schedule": "daily", "delay": 9}))
    with curator.page.expect_response("**/api/schedules/news"):
        curator.press("Turn off: News")
    line = ok(api.get("/api/schedules/news"))
    assert (line["job"]["delay"], line["schedule"]) == (9, daily["schedule"] | {"enabled": False})


def test_turning_on_does_not_bring_back_a_deleted_schedule(curator, api):
    stale_list(curator, api, WEEKLY | {"schedule": WEEKLY["schedule"] | {"enabled": False}})
    ok(api.delete("/api/schedules/news"))
    with curator.page.expect_response("**/api/schedules/news"):
        curator.press("Turn on: News")
    assert everything(api, "/api/schedules") == []
    curator.sees("There is no schedule")


def _as_first_answered():
    """Keeps a list stale, however often the page asks for it."""
    answers = []

    def answer(route):
        answers[:] = answers or [route.fetch().json()]
        route.fulfill(json=answers[0])

    return answer


LOGIN = {"login_url": f"{SEED}in", "users": [{"username": "ada", "password": "hush"}]}
SOLVER = {"service_url": "https://solver.test/", "api_key": "hush"}
GROUP = {"hosts": ["one.test"], "delay": 1}


# What is saved at each place, a colleague's change, what is typed meanwhile, and the result.
EDITS = {
    "logins/one.test": (
        LOGIN,
        {"users": [{"username": "ada"}, {"username": "bo", "password": "hush"}]},
        {"Text that shows once signed in (optional)": "Hello"},
        {"login_test": "Hello", "users": [{"username": each, "working": True} for each in ("ada", "bo")]},
    ),
    "policies/Brief": (
        {"limits": {"max_items": 5}},
        {"limits": {"max_items": 5}, "user_agents": ["Ours"]},
        {"Most URLs": "9"},
        {"policy": {"name": "Brief", "limits": {"max_items": "9"}, "user_agents": ["Ours"]}},
    ),
    "solvers/eyes": (SOLVER, {"min_length": 2}, {"Longest answer": "6"}, {"min_length": 2, "max_length": 6}),
    "rate-limits/@press": (GROUP, {"delay": 7}, {"Requests at once": "2"}, {"delay": 7, "connections": 2}),
}


def begin_edit(curator, api, place):
    """Gives the text of the button that saves it."""
    first, _, typed, _ = EDITS[place]
    ok(api.put(f"/api/{place}", json=first))
    section, name = place.split("/")
    curator.visit(place if section == "policies" else section)
    if section != "policies":
        curator.press(f"Change: {name.lstrip('@')}")
        expect(curator.dialog).to_be_visible()
    curator.fill(typed)
    return "Save the policy" if section == "policies" else "Save"


@pytest.mark.parametrize("place", EDITS)
def test_a_stale_form_changes_only_what_was_typed(curator, api, place):
    _, theirs, _, expected = EDITS[place]
    curator.sign_in(api.base_url)
    save = begin_edit(curator, api, place)
    ok(api.put(f"/api/{place}", json=theirs))
    curator.press(save)
    expect(curator.page.get_by_role("button", name=save, exact=True)).to_have_count(0)
    assert ok(api.get(f"/api/{place}")).items() >= expected.items()


@pytest.mark.parametrize("place", EDITS)
def test_a_stale_form_does_not_bring_back_what_was_deleted(curator, api, place):
    curator.sign_in(api.base_url)
    save = begin_edit(curator, api, place)
    if place.startswith("logins"):
        curator.fill({"Password": "hush-hush"})  # so that the form holds all that a new login needs
    ok(api.delete(f"/api/{place}"))
    with curator.page.expect_response(lambda answer: answer.request.method == "PUT"):
        curator.press(save)
    assert api.get(f"/api/{place}").status_code == 404
    curator.sees("Someone deleted this")


def test_a_group_s_name_or_host_in_use_is_refused(curator, api):
    ok(api.put("/api/rate-limits/@press", json=GROUP))
    curator.sign_in(api.base_url)
    curator.visit("rate-limits")
    curator.press("Group hosts…")
    curator.fill({"Name of the group": "press", "Hosts": "two.test", "Requests at once": "2"}, curator.dialog)
    with curator.page.expect_response(lambda answer: answer.request.method == "PUT"):
        curator.press("Save")
    assert ok(api.get("/api/rate-limits/@press"))["hosts"] == ["one.test"]
    curator.is_told("Name of the group", "in use")
    curator.fill({"Name of the group": "other", "Hosts": "two.test\nOne.test"})
    curator.press("Save")
    curator.is_told("Hosts", "one.test is in the group “press”")
    curator.fill({"Hosts": "two.test"})
    curator.press("Save")
    expect(curator.dialog).to_have_count(0)
    assert [each["hosts"] for each in everything(api, "/api/rate-limits")] == [["two.test"], ["one.test"]]


def test_a_deleted_solver_leaves_no_trace(curator, api):
    curator.sign_in(api.base_url)
    solver = ok(api.put("/api/solvers/eyes", json=SOLVER))
    ok(api.put("/api/policies/Members", json={"captcha_solver_id": solver["id"]}))
    ok(api.post("/api/schedules", json=WEEKLY | {"policy": {"captcha_solver_id": "eyes"}}), 201)
    curator.visit("solvers")
    curator.press("Delete: eyes")
    warning = curator.dialog.inner_text()
    curator.press("Delete")
    curator.sees("No solver is saved")
    assert ok(api.get("/api/policies/Members"))["policy"] == {"name": "Members"}
    assert ok(api.get("/api/schedules/news"))["job"]["policy"] == {}
    assert "will then have no solver: “Members”" in warning
