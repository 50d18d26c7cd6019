"""A launch that was paused for a while, or left halfway through a stop, before there were sweeps."""

from contextlib import closing

from hirsel.shared.frontier.launch import backlog, launches
from hirsel.shared.runtime.db.database import driver_for, open_database
from hirsel.shared.runtime.db.migrations import upgrade
from hirsel.shared.runtime.secrets import Keyring


def test_a_stop_is_finished_and_clocks_keep_their_time(settings):
    driver = driver_for(settings)
    upgrade(driver, Keyring(settings), "0036")
    with closing(driver.connect()) as old:
        now = old.begin(write=True, durable=True)
        launch = dict.fromkeys(("job_id", "name", "folder", "fingerprint"), "job")
        launch |= {
            "number": 1,
            "state": "cancelled",
            "stopped_by": "cancelled",
            "settings": "{}",
            "metadata": "{}",
        }
        old.insert("launches", [launch | {"started_at": 1.0, "idle_seconds": 1000.0, "backlog_due_at": 1.0}])
        seed = {"launch_id": 1, "profile_id": 1, "url": "u", "url_key": 1, "given": "u"}
        old.insert("seeds", [seed | {"started_at": now - 100, "deadline": now - 40}])
        old.commit(set())
    with closing(open_database(settings)) as db:
        backlog.work_off(db, 1)
        with db.read() as tx:
            assert launches.get(tx, 1).ended_at
            stopped_by, ran_for, deadline = tx.one("SELECT stopped_by, ran_for, deadline FROM seeds")
    assert (stopped_by, round(ran_for), round(now - deadline)) == ("cancelled", 60, 1040)
