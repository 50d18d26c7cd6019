"""Deleting a job in batches. Nothing is fetched."""

import re
from pathlib import Path

import pytest
from more_itertools import consume

from hirsel.shared.frontier import captures
from hirsel.shared.frontier.launch import backlog, launches
from hirsel.shared.frontier.launch.deletion import delete_job
from hirsel.shared.runtime.db import batches, migrations
from tests.shared.frontier.launch.kills import killed_after, turns
from tests.shared.frontier.launch.test_stops import SITES, launched

SCHEMA = (Path(migrations.__file__).parent / "fresh_sqlite.sql").read_text()
TABLES = {name for name, body in re.findall(r"CREATE TABLE (\w+) \(([^;]*);", SCHEMA) if "launch_id " in body}
TABLES -= {"seeds_to_clear"}  # since dropped


def rows_of(frontier, launch):
    counts = (f"SELECT count(*) FROM {table} WHERE launch_id = {launch.id}" for table in TABLES)
    return sum(count for (count,) in frontier.rows(" UNION ALL ".join(counts)))


@pytest.mark.parametrize("done", [0, 8])
def test_a_job_is_gone_at_once_and_its_rows_follow_after_a_kill(services, frontier, done):
    old, _ = launched(frontier, *SITES)
    frontier.do(captures.log_unfetched, [each for (each,) in frontier.rows("SELECT id FROM urls")], -1)
    backlog.cancel_job(services.db, "job")
    with killed_after(done):
        delete_job(services, "job", with_warcs=False)
    assert frontier.do(launches.find_latest, "job") is None
    new, _ = launched(frontier, *SITES)
    kept, left = rows_of(frontier, new), rows_of(frontier, old)
    assert left > 10
    for _ in turns(services):
        left, before = rows_of(frontier, old), left
        assert before - left <= batches.AT_ONCE
    assert (left, rows_of(frontier, new)) == (0, kept)
    assert len(frontier.offers()) == 10


def test_a_job_whose_launch_and_cancel_were_cut_short_is_deleted_whole(services, frontier):
    launch = frontier.launch(*SITES)
    frontier.do(launches.cancel, launch.id)
    delete_job(services, "job", with_warcs=False)
    assert rows_of(frontier, launch) == 0
    consume(turns(services))
    assert frontier.rows("SELECT name FROM tokens WHERE wanted IS NOT NULL") == []
