"""A slot that comes while the last launch is still going."""

import json

import pytest

from hirsel.shared.curation.alerts.events import notice_launches
from hirsel.shared.curation.schedules.saved_jobs import read_saved
from hirsel.shared.jobs import saved
from hirsel.shared.runtime.services import open_services
from tests.shared.jobs.w3act.test_feed import entry

DAILY = "0 9 * * *"
FINISH = "UPDATE launches SET state = 'finished', ended_at = started_at RETURNING id"


def alerts(launcher):
    with open_services(launcher.settings) as services:
        notice_launches(services)
    events = [json.loads(body) for (body,) in launcher.sql("SELECT body FROM alerts")]
    return sorted((each["event"], each["text"]) for each in events if each["event"] != "missed_launch")


def test_a_long_crawl_gets_to_finish_and_the_next_follows_it(either_launcher):
    launcher = either_launcher
    launcher.job("news", DAILY)
    launcher.at("2020-03-01 09:00")
    assert "would be put off" in launcher.at("2020-03-02 09:00", "--dry-run")
    for day in ("02", "03"):
        assert "put off until launch 1 ends" in launcher.at(f"2020-03-{day} 09:00", "--quiet")
        assert launcher.at(f"2020-03-{day} 09:01", "--quiet") == ""
    assert launcher.launches() == [("news", "running")]
    launcher.sql(FINISH)
    assert "started launch 2" in launcher.at("2020-03-03 15:00")
    launcher.sql(FINISH)
    assert "next due at 2020-03-04 09:00" in launcher.at("2020-03-03 16:00")
    assert alerts(launcher) == [
        ("put_off_launch", f"news put off the launch due at 2020-03-{day} 09:00Z: launch 1 was still running")
        for day in ("02", "03")
    ]


@pytest.mark.parametrize(
    ("change", "state"),
    [
        pytest.param("state = 'paused', paused_at = 1", "paused", id="paused by an operator"),
        pytest.param("state = 'interrupted', paused_at = 1", "running", id="interrupted"),
        pytest.param("attended_until = 1", "running", id="its crawl command was killed"),
        pytest.param("started_at = started_at - 40000", "running", id="the machine was off all night"),
    ],
)
def test_nor_does_a_break_cost_it_its_progress(launcher, change, state):
    launcher.job("news", DAILY)
    launcher.at("2020-03-01 09:00")
    launcher.sql(f"UPDATE launches SET {change} RETURNING id")
    launcher.at("2020-03-02 09:00")
    assert launcher.sql("SELECT state, attended_until FROM launches") == [(state, None)]


def test_a_crawl_that_is_replaced_is_told_of(launcher):
    launcher.job("news", DAILY, overlap="replace")
    launcher.at("2020-03-01 09:00")
    launcher.at("2020-03-02 09:00")
    assert launcher.launches() == [("news", "cancelled"), ("news", "running")]
    ((event, text),) = alerts(launcher)
    assert event == "replaced_launch" and "launch 1 was cancelled unfinished, after 0 URLs" in text


def test_a_w3act_target_starts_afresh_at_each_slot(launcher, tmp_path):
    (feed := tmp_path / "feed.json").write_text(json.dumps([entry()]))
    for year in (2090, 2092, 2094):
        launcher.run("--feed", feed, "--timestamp", f"{year}-03-01 09:00")
    *earlier, last = (state for _, state in launcher.launches())
    assert (set(earlier), last) == ({"cancelled"}, "running")


def test_saved_schedules_wait_unless_somebody_chose_otherwise(embedded_settings):
    form = {"cron": DAILY, "timezone": "UTC", "enabled": True, "overlap": "replace"}
    schedules = {
        "console": form,
        "resaved": form,
        "plain": DAILY,
        "api": {"cron": DAILY, "overlap": "replace"},
    }
    with open_services(embedded_settings) as services:
        with services.db.write() as tx:

            def save(name):
                job = {"id": name, "seeds": ["http://site.test/"], "schedule": schedules[name]}
                saved.save(tx, "schedule", name, job, "")

            for name in schedules:
                save(name)
            tx.run("UPDATE saved SET predates_wait = TRUE")  # as the migration does
            save("resaved")
        found = {each.job.id: each.job.settings.schedule.overlap for each in read_saved(services).entries}
    assert found == {"console": "wait", "plain": "wait", "api": "replace", "resaved": "replace"}
