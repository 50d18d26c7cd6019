"""Origins that only guesses lead to. A launch does not wait through the retries of their robots.txt."""

from hirsel.shared.frontier import origins, sweeps
from hirsel.shared.frontier.lease.claims import Task
from hirsel.shared.frontier.record import robots_files
from hirsel.shared.frontier.record.failures import fail
from hirsel.shared.frontier.urls import IS_GUESS, ROBOTS_UNREACHABLE
from hirsel.shared.rules.politeness import RETRIES
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.http.failure import TIMED_OUT
from hirsel.shared.web.links import Hop

_QUEUED = "origin_id = :id AND state = 'queued'"


def stop_waiting(tx: Tx, task: Task, status: int, file: robots_files.RobotsFile) -> None:
    """For a robots.txt that has failed and is to be tried again. If only guesses wait for it, they fail now.

    The origin is not given up at once: the next URL on it, which may be a real one, has robots.txt asked for afresh.
    """
    origin_id = task.extra.robots_for
    failures = tx.value("SELECT failures FROM origins WHERE id = :id AND robots_at IS NULL", id=origin_id)
    has_had_its_chance = task.tries or failures or status == TIMED_OUT
    if origin_id is None or failures is None or not has_had_its_chance or _has_real_work(tx, origin_id):
        return
    guesses = tx.column(f"SELECT id FROM urls WHERE {_QUEUED}", id=origin_id)
    fail(tx, guesses, ROBOTS_UNREACHABLE, file.cause, f"robots.txt could not be had: {file.error}")
    tx.run("UPDATE urls SET state = 'failed', not_before = NULL WHERE id = :id", id=task.id)
    tx.run("UPDATE origins SET robots_asked = FALSE WHERE id = :id", id=origin_id)
    if failures >= RETRIES:
        robots_files.settle(tx, {origin_id: file})
    origins.wake(tx, [origin_id])


def _has_real_work(tx: Tx, origin_id: int) -> bool:
    """A viewer's tiles are worked out, and are missed like any picture. A long queue is worth the wait too."""
    if not sweeps.are_few(tx, f"urls WHERE {_QUEUED}", id=origin_id):
        return True
    real = f"NOT {IS_GUESS} OR rtrim(path, 'R') LIKE :tile"
    sql = f"SELECT 1 FROM urls WHERE {_QUEUED} AND ({real}) LIMIT 1"
    return bool(tx.value(sql, id=origin_id, tile=f"%{Hop.TILE}"))
