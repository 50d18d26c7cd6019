"""New jobs beside old ones, and what another run begins with. No agents run, so nothing is fetched."""

import pytest
from playwright.sync_api import expect

from hirsel.shared.frontier import seeds
from hirsel.shared.jobs import saved
from tests.hirsel.server.api.conftest import everything, ok

SEED, OTHER, THIRD = "https://one.test/", "https://two.test/", "https://three.test/"


def ended(api, **keys):
    job = ok(api.post("/api/jobs", json={"seeds": [SEED], **keys}), 201)["id"]
    ok(api.post(f"/api/jobs/{job}/cancel"))
    return job


def labels(api):
    return sorted((job["name"], job["tags"], job["launch"]) for job in everything(api, "/api/jobs"))


def latest_seeds(api):
    with api.services.db.read() as tx:
        ids = tx.column("SELECT id FROM seeds WHERE launch_id = (SELECT max(id) FROM launches)")
        return {seed.url: seed.settings for seed in seeds.load(tx, ids).values()}


def start_as(curator, name):
    curator.visit("new/jobs")
    curator.fill({"Web addresses": SEED, "Name": name})
    curator.press("Start the crawl")
    expect(curator.page.get_by_role("heading", level=1)).to_have_text(name)


def test_a_known_address_makes_a_new_job_which_is_deleted_alone(curator, api):
    ended(api, name="Council", tags=["local"])
    curator.sign_in(api.base_url)
    start_as(curator, "Election")
    assert labels(api) == [("Council", ["local"], 1), ("Election", [], 1)]
    curator.answer("Cancel…", {}, "Cancel the crawl")
    curator.answer("Delete…", {}, "Delete the job")
    assert labels(api) == [("Council", ["local"], 1)]


def test_a_run_may_be_added_to_the_earlier_job_instead(curator, api):
    ended(api, name="Council", tags=["local"])
    curator.sign_in(api.base_url)
    curator.visit("new/jobs")
    curator.fill({"Web addresses": SEED, "Name": "Unused"})
    curator.main.get_by_label("Add a run to “Council”").check()
    curator.press("Start the crawl")
    curator.sees("Run 2")
    assert labels(api) == [("Council", ["local"], 2)]


def test_a_schedule_does_not_take_over_a_crawl_of_the_same_address(curator, api):
    running = ok(api.post("/api/jobs", json={"seeds": [SEED], "name": "Council"}), 201)["id"]
    curator.sign_in(api.base_url)
    curator.visit("new/schedules")
    curator.fill({"Web addresses": SEED, "Name": "Weekly"})
    curator.press("Save the schedule")
    expect(curator.row("Weekly")).to_be_visible()
    assert [each["id"] for each in everything(api, "/api/schedules")] == [f"{running}-2"]
    curator.visit("new/schedules")
    curator.fill({"Web addresses": SEED})
    curator.sees("Add its runs to “Council”")


def test_a_delete_dialog_counts_runs_and_captures(curator, api):
    for _ in range(2):
        ended(api, id="j")
    with api.services.db.write() as tx:
        tx.run("UPDATE launches SET items = 600")
    curator.sign_in(api.base_url)
    curator.visit("jobs/j")
    curator.press("Delete…")
    expect(curator.dialog).to_contain_text("2 runs and 1,200 captures")


def test_a_program_that_sends_the_same_job_again_adds_a_launch_to_it(api):
    ids = [ended(api, **keys) for keys in ({"name": "A", "tags": ["x"]}, {}, {"name": "B"}, {"name": "B"})]
    assert ids == [ids[0], ids[0], f"{ids[0]}-2", f"{ids[0]}-2"]
    assert labels(api) == [("A", ["x"], 2), ("B", [], 2)]


@pytest.fixture
def crawled_again(curator, api):
    """The first run was given a block and a higher limit, and its policy has been edited since."""
    ok(api.put("/api/policies/Brief", json={"limits": {"max_items": 5, "max_bytes": 1000}}))
    own = {"url": OTHER, "delay": 9, "scope": {"blocks": [{"substring": "/own/"}]}}
    ok(api.post("/api/jobs", json={"id": "j", "seeds": [SEED, own], "policy": "Brief", "priority": 7}), 201)
    ok(api.post("/api/jobs/j/blocks", json={"substring": "/calendar/"}))
    ok(api.post("/api/jobs/j/budget", json={"bytes": 5000}))
    ok(api.post("/api/jobs/j/cancel"))
    ok(api.put("/api/policies/Brief", json={"limits": {"max_items": 3, "max_bytes": 1000}}))
    curator.sign_in(api.base_url)
    curator.visit("jobs/j")
    curator.press("Crawl again")
    curator.sees("Run 2")


def test_crawl_again_keeps_the_run_s_blocks(crawled_again, api):
    assert [each["rule"] for each in everything(api, "/api/jobs/j/blocks")] == [{"substring": "/calendar/"}]


def test_crawl_again_takes_the_edits_to_its_policy(crawled_again, api):
    limits = [each.policy.limits for each in latest_seeds(api).values()]
    assert {(each.max_items, each.max_bytes) for each in limits} == {(3, 5000)}


def test_a_job_s_settings_can_be_edited(crawled_again, curator, api):
    curator.follow("Settings")
    expect(curator.field("Policy")).to_have_value("Brief")
    curator.main.get_by_text("More settings").click()
    typed = {"Rest between requests": "2 s", "Leave out addresses that contain": "/tag/"}
    typed |= {"Largest file": "9 GB", "Browser's time for a page": "3 min"}
    curator.fill({"Web addresses": f"{OTHER}\n{THIRD}", **typed})
    curator.press("Save the settings")
    curator.answer("Cancel…", {}, "Cancel the crawl")
    curator.press("Crawl again")
    curator.sees("Run 3")
    assert {
        url: (each.delay, [rule.substring for rule in each.scope.blocks], each.priority, each.policy.name)
        for url, each in latest_seeds(api).items()
    } == {OTHER: (9, ["/tag/", "/own/"], 7, "Brief"), THIRD: (2, ["/tag/"], 7, "Brief")}
    assert {(each.max_size, each.render_timeout) for each in latest_seeds(api).values()} == {(9 * 10**9, 180)}


def test_limits_are_shown_as_they_bind_and_can_be_raised(curator, api):
    job = ended(api, time_limit="1h", policy={"limits": {"max_bytes": "2 GB"}})
    curator.sign_in(api.base_url)
    curator.visit(f"jobs/{job}?settings=next")
    expect(curator.field("Most data")).to_have_value("2 GB")
    expect(curator.field("Longest time")).to_have_value("1 hour")
    curator.fill({"Longest time": "3 hours"})
    curator.press("Save the settings")
    curator.sees("The settings are saved")
    defaults = ok(api.post(f"/api/jobs/{job}/launches"), 201)["defaults"]
    limits = defaults["policy"]["limits"]
    assert (defaults["time_limit"], limits["max_duration"], limits["max_bytes"]) == (None, 10800, 2 * 10**9)


def test_a_copied_policy_keeps_its_password_for_the_same_proxy(curator, api):
    proxy = "http://ada:hush@proxy.test:3128"
    ok(api.put("/api/policies/Abroad", json={"proxy_rules": [{"proxy_url": proxy}]}))
    curator.sign_in(api.base_url)
    curator.visit("new/policies?from=Abroad")
    curator.press("Save the policy")
    expect(curator.row("Abroad (copy)")).to_be_visible()
    with api.services.db.read() as tx:
        assert saved.find(tx, "policy", "Abroad (copy)").document(tx)["proxy_rules"] == [{"proxy_url": proxy}]

    curator.visit("new/policies?from=Abroad")
    shown = curator.field("Use the proxy").input_value()
    curator.fill({"Name": "Elsewhere", "Use the proxy": shown.replace("proxy.test", "other.test")})
    curator.press("Save the policy")
    curator.is_told("Use the proxy", "No password is saved")


def test_a_schedule_made_from_an_upload_reopens_whole(curator, api):
    job_file = f"scope: host\nseeds:\n- {SEED}\n- url: {OTHER}\n  username: ada\n  password: hush\n"
    uploads = {
        "file": ("job.yaml", job_file),
        "table": ("list.csv", f"url,title,delay\n{SEED},One,4\n{OTHER},Two,\n"),
        "long": ("long.txt", "".join(f"{SEED}{number}\n" for number in range(5001))),
    }
    for job, (name, text) in uploads.items():
        body = {"id": job, "upload": {"name": name, "text": text}, "schedule": "weekly"}
        ok(api.post("/api/schedules", json=body), 201)
    curator.sign_in(api.base_url)
    for job in ("table", "file"):
        curator.visit(f"schedules/{job}")
        expect(curator.field("Web addresses")).to_have_value(f"{SEED}\n{OTHER}")
        expect(curator.main.get_by_label("The whole site")).to_be_checked(checked=job == "file")
        curator.fill({"Web addresses": f"{SEED}\n{OTHER}\n{THIRD}"})
        curator.press("Save the schedule")
        expect(curator.row("long")).to_be_visible()
    with api.services.db.read() as tx:
        table, file = (saved.find(tx, "schedule", job).document(tx)["seeds"] for job in ("table", "file"))
    assert table[0] == {"url": SEED, "delay": 4, "metadata": {"title": "One"}}
    assert file == [SEED, {"url": OTHER, "username": "ada", "password": "hush"}, THIRD]
    curator.visit("schedules/long")
    curator.sees("And 4,998 more seeds")
