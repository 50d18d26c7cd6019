"""What the launcher does with a folder, round after round."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from hirsel.shared.curation.schedules.rounds import Round
from hirsel.shared.curation.schedules.sources import read_path
from hirsel.shared.runtime.services import open_services

DAILY = "0 9 * * *"
REPLACING = {"cron": DAILY, "overlap": "replace"}
SKIPPING = {"cron": DAILY, "overlap": "skip"}


def moment(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


def test_a_slot_launches_once_and_missed_ones_are_made_up_once(either_launcher):
    launcher = either_launcher
    launcher.job("news", {**REPLACING, "job_name": "News {COUNT} {DATE}"})
    launcher.job("by-hand")
    launcher.job("off", {"cron": DAILY, "enabled": False})
    assert "next due at 2020-03-01 09:00" in launcher.at("2020-03-01 08:59")
    assert launcher.launches() == []
    for when in ("01 09:00", "01 09:00", "01 09:30", "05 07:00", "05 07:01"):
        launcher.at(f"2020-03-{when}")
    assert launcher.sql("SELECT name, state FROM launches ORDER BY id") == [
        ("News 1 2020-03-01T09:00:00", "cancelled"),
        ("News 2 2020-03-04T09:00:00", "running"),
    ]
    passed_over, replaced, overdue = launcher.missed()
    assert (replaced.at, replaced.fate) == (moment("2020-03-04 09:00"), "replaced")
    assert passed_over[:2] == ("news", moment("2020-03-02 09:00"))
    assert "missed, with 1 more after it" in passed_over.reason
    assert "launcher has not read" in overdue.reason
    assert "since 2020-03-05 07:01" in overdue.reason
    assert launcher.missed(time.time() + 60) == [overdue]
    launcher.run(launcher.folder)
    assert launcher.missed(time.time() + 60) == []


def test_launchers_that_race_launch_each_job_once(either_launcher):
    for number in range(10):
        either_launcher.job(f"job-{number}", "every 1 day")
    either_launcher.launches()
    events = []

    def one_machine(_):
        with open_services(either_launcher.settings) as services:
            Round(services, events.append).run([read_path(either_launcher.folder)])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(one_machine, range(4)))
    assert either_launcher.launches() == [(f"job-{number}", "running") for number in range(10)]
    assert sorted(event.action for event in events) == ["launched"] * 10 + ["waiting"] * 30


@pytest.mark.parametrize(
    ("change", "replaced"),
    [
        pytest.param("state = 'running'", False, id="running"),
        pytest.param("state = 'paused', started_at = 1", False, id="paused by an operator"),
        pytest.param("state = 'interrupted'", True, id="interrupted"),
        pytest.param("attended_until = 1", True, id="its crawl command was killed"),
        pytest.param("started_at = started_at - 8000", True, id="nothing fetched for hours"),
    ],
)
def test_only_a_stalled_launch_gives_way_under_skip(launcher, change, replaced):
    launcher.job("news", SKIPPING)
    launcher.at("2020-03-01 09:00")
    launcher.sql(f"UPDATE launches SET {change} RETURNING id")
    said = launcher.at("2020-03-02 09:00")
    assert ("in place of stalled launch 1" in said) == replaced
    assert len(launcher.launches()) == 1 + replaced
    skips = [each.at for each in launcher.missed() if "skipped" in each.reason]
    assert skips == ([] if replaced else [moment("2020-03-02 09:00")])


def test_a_skipped_slot_is_not_made_up(launcher):
    launcher.job("news", SKIPPING)
    launcher.at("2020-03-01 09:00")
    launcher.at("2020-03-02 09:00")
    launcher.sql("UPDATE launches SET state = 'finished', ended_at = started_at RETURNING id")
    assert "next due" in launcher.at("2020-03-02 10:00")
    assert "started launch 2" in launcher.at("2020-03-03 09:00")


def test_an_interval_keeps_its_first_time_through_edits(launcher):
    launcher.job("news", "every 6h")
    launcher.at("2020-03-01 09:20:31")
    launcher.job("news", "every 6h", delay=3)
    assert "next due at 2020-03-01 15:20" in launcher.at("2020-03-01 12:00")
    assert "due at 2020-03-01 21:20 UTC, 1 missed" in launcher.at("2020-03-01 21:50")


def test_an_interval_after_the_last_run_and_a_launcher_that_stops(launcher):
    launcher.job("news", {"every": "1h", "timing": "AFTER_PREVIOUS_JOB_FINISHED"})
    launcher.at("2020-03-01 09:00")
    assert "when the running launch ends" in launcher.at("2020-03-01 12:00")
    assert launcher.missed() == []
    end = moment("2020-03-01 12:30")
    launcher.sql(
        "UPDATE launches SET state = 'finished', started_at = 1, ended_at = :end RETURNING id", end=end
    )
    assert [each.job_id for each in launcher.missed()] == ["news"]
    (event,) = json.loads(launcher.at("2020-03-01 13:00", "--json"))
    assert event["next_due"] == end + 3600
    assert "started launch 2" in launcher.at("2020-03-01 13:30")


def test_a_schedule_that_is_turned_on_again_owes_nothing(launcher):
    launcher.job("news", DAILY)
    launcher.at("2020-03-01 09:00")
    launcher.job("news", {"cron": DAILY, "enabled": False})
    launcher.at("2020-03-01 10:00")
    assert launcher.missed() == []
    launcher.job("news", DAILY)
    assert "next due at 2020-04-02 09:00" in launcher.at("2020-04-01 15:00")
    assert "missed" not in launcher.at("2020-04-02 09:00")


def test_a_new_or_changed_schedule_has_missed_nothing(launcher):
    launcher.job("news", "*/5 * * * *", overlap="replace")
    assert "(due at 2020-03-01 09:00 UTC)" in launcher.at("2020-03-01 09:02")
    launcher.job("news", "*/10 * * * *", overlap="replace")
    assert "(due at 2020-03-01 15:00 UTC)" in launcher.at("2020-03-01 15:00")
    assert "(due at 2020-03-01 15:30 UTC, 2 missed)" in launcher.at("2020-03-01 15:30")
    assert "at least 200 missed" in launcher.at("2020-04-01 15:30")
    assert any("with at least 199 more" in each.reason for each in launcher.missed())


def test_a_slot_that_was_missed_before_the_schedule_ended_is_still_reported(launcher):
    launcher.job("news", {"cron": DAILY, "end": "2020-03-01"})
    launcher.at("2020-03-01 08:00")
    assert "has ended" in launcher.at("2020-03-03 08:00")
    assert launcher.launches() == []
    assert [each.at for each in launcher.missed()] == [moment("2020-03-01 09:00")]


def test_a_timestamp_in_the_future_takes_only_its_own_slot(launcher):
    launcher.job("news", REPLACING)
    launcher.at("2020-03-01 09:00")
    assert "started launch 2" in launcher.at("2090-03-01 09:00")
    assert "next due" in launcher.at("2090-03-01 09:10")
    assert "started launch 3" in launcher.at("2020-03-02 09:00")
    assert not [each for each in launcher.missed() if each.reason.startswith("missed")]


def test_a_dry_run_changes_nothing(launcher, tmp_path):
    launcher.job("news", DAILY)
    assert "would launch" in launcher.at("2020-03-01 09:00", "--dry-run", "--dir", tmp_path / "new")
    assert not (tmp_path / "new").exists()
    launcher.at("2020-03-01 08:00")
    assert "would launch" in launcher.at("2020-03-01 09:00", "--dry-run")
    assert launcher.launches() == []
    assert "started launch 1" in launcher.at("2020-03-01 09:00")


def test_bad_files_stop_no_others(launcher):
    launcher.job("good", DAILY, policy="Gentle")
    launcher.job("wrong", "61 * * * *")
    (launcher.folder / "gentle.yaml").write_text("name: Gentle\nlimits: {max_items: 5}\n")
    (launcher.folder / "bad-policy.yaml").write_text("name: Bad\nlimits: {max_items: many}\n")
    (launcher.folder / "torn\x1b\udcff.yaml").write_bytes(b"seeds: [\xff\x00")
    (launcher.folder / "dangling.yaml").symlink_to("nowhere")
    (launcher.folder / ".draft.yaml").write_text("seeds: [")
    (launcher.folder / "notes.txt").write_text("not a job")
    said = launcher.at("2020-03-01 09:00", "--quiet", status=2)
    assert all(name in said for name in ("wrong.yaml", "bad-policy.yaml:2", "torn\\x1b", "dangling.yaml"))
    assert "draft" not in said
    assert launcher.launches() == [("good", "running")]
    assert launcher.sql("SELECT name FROM inputs ORDER BY name") == [("gentle.yaml",), ("good.yaml",)]
    assert launcher.at("2020-03-01 09:01", "--quiet", status=2) == ""
    assert sum(each.reason.startswith("error: ") for each in launcher.missed()) == 4
    assert [each.job_id for each in launcher.missed(time.time() + 60)] == ["good"]


def test_a_policy_that_is_added_later_is_found(launcher):
    launcher.job("news", DAILY, policy="Gentle")
    assert "no policy called 'Gentle'" in launcher.at("2020-03-01 09:00", status=2)
    (launcher.folder / "gentle.yaml").write_text("name: Gentle\nlimits: {max_items: 5}\n")
    assert "started launch 1" in launcher.at("2020-03-01 09:01")
    assert not [each for each in launcher.missed() if "Gentle" in each.reason]


def test_a_copy_cannot_take_over_an_id(launcher):
    launcher.job("news", DAILY)
    launcher.at("2020-03-01 08:00")
    launcher.job("a-copy", DAILY, id="news", name="Copy")
    assert "a-copy.yaml: the id 'news' belongs to" in launcher.at("2020-03-01 09:00", status=2)
    assert launcher.sql("SELECT name FROM launches") == [("news",)]


def test_a_broken_file_is_missed_and_a_removed_one_is_not(launcher):
    broken, removed = launcher.job("broken", DAILY), launcher.job("removed", DAILY)
    launcher.at("2020-03-01 08:00")
    broken.write_text("seeds: [http://127.0.0.1:9/]\ndealy: 1\n")
    removed.unlink()
    launcher.at("2020-03-01 09:00", status=2)
    ((job_id, _, reason, _),) = launcher.missed()
    assert job_id == "broken"
    assert f"{broken}:2" in reason
    launcher.run("--forget", launcher.folder)
    assert launcher.missed() == []


def test_named_files_and_now(launcher):
    plain, later = launcher.job("plain"), launcher.job("later", {"cron": DAILY, "start": "2090-01-01"})
    launcher.job("off", {"cron": DAILY, "enabled": False})
    launcher.run(plain, later, plain)
    assert launcher.launches() == [("plain", "running")]
    assert "still running" in launcher.run(plain)
    launcher.sql("UPDATE launches SET state = 'interrupted', paused_at = 1, attended_until = 1 RETURNING id")
    assert "resumed launch 1" in launcher.run(launcher.folder, "--now")
    assert launcher.launches() == [("later", "running"), ("plain", "running")]
    assert launcher.sql("SELECT attended_until FROM launches") == [(None,), (None,)]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([], "nothing to launch"),
        ([""], "empty"),
        (["jbos"], "no file or folder"),
        (["x" * 5000], "cannot be read"),
        ([".", "-t", "soon"], "--timestamp"),
        ([".", "-t", "0001-01-01"], "Correct the year"),
        ([".", "-t", "1969-01-01"], "1970 to 8998"),
        ([".", "-t", "9999-12-31 23:59"], "1970 to 8998"),
        (["-d", "h3"], "needs a queue"),
        (["-f", "dayly"], "Did you mean 'daily'"),
        (["--w3act"], "needs an account"),
        (["--forget", "elsewhere"], "Nothing is expected"),
    ],
)
def test_mistakes_exit_2(launcher, words, said):
    assert said in launcher.run(*words, status=2)
    assert launcher.missed() == []
