"""Works through a launch's backlog: its stored sweeps, oldest first.

The command that made a change does it, or else the rate-limiter. Rows are found in read transactions, since a search
for them grows with the launch too.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import inf
from typing import Any

from more_itertools import chunked, mark_ends

from hirsel.shared.base.errors import NotFound
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.sweeps import Stage, Sweep, as_stored
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.db.database import FRONTIER, Database, Tx

_BATCHES_READ_AHEAD = 100
_FIRST = "SELECT id, state FROM sweeps WHERE launch_id = :id ORDER BY id LIMIT 1"
_MAKE_DUE = "UPDATE launches SET backlog_due_at = :due WHERE id = :id AND backlog_due_at IS NOT NULL"


def cancel_job(db: Database, job_id: str, seconds: float = inf) -> launches.Launch:
    """Cancels the job's unfinished launch at once, and spends up to `seconds` on emptying its queues."""
    with db.write() as tx:
        launch = launches.unfinished(tx, job_id)
        launches.cancel(tx, launch.id)
        launches.finish_those_done(tx)
    work_off(db, launch.id, seconds)
    return launch


def work_off(db: Database, launch_id: int, seconds: float = inf) -> None:
    """Returns once the launch has no backlog, or leaves the rest to the rate-limiter after `seconds`."""
    if not batches.take_steps(LaunchBacklog(db, launch_id, keeps_agents_off=True).steps(), seconds):
        with db.write(durable=False) as tx:
            tx.run(_MAKE_DUE, id=launch_id, due=tx.now)
            tx.ring(FRONTIER)


def due(tx: Tx) -> list[int]:
    """The launches with a backlog that no command is working on."""
    sql = "SELECT id FROM launches WHERE backlog_due_at IS NOT NULL AND backlog_due_at <= :now"
    return tx.column(sql, now=tx.now)


class LaunchBacklog:
    def __init__(self, db: Database, launch_id: int, *, keeps_agents_off: bool = False) -> None:
        self._db, self._id, self._keeps_agents_off = db, launch_id, keeps_agents_off

    def steps(self) -> Iterator[None]:
        """Yields after each batch."""
        with suppress(NotFound):  # the job has been deleted
            while self._db.query(launches.get, self._id).backlog_due_at is not None:
                yield from self._advance()

    def _advance(self) -> Iterator[None]:
        """Deals with the next rows of the first sweep, or finishes it."""
        most = batches.AT_ONCE * _BATCHES_READ_AHEAD
        with self._db.read() as tx:
            if not (first := tx.one(_FIRST, id=self._id)):
                return
            sweep = _read(first.state)
            found = _next_rows(tx, sweep, most)
            conclusion = "" if found else sweep.conclusion(tx)
        if not found:
            self._finish(first.id, conclusion)
            return
        stage = sweep.stages()[sweep.stage]
        size = 1 if isinstance(stage, Stage) and stage.is_one_by_one else batches.AT_ONCE
        for _, is_last, rows in mark_ends(chunked(found, size)):
            after = 0
            if isinstance(stage, Stage):
                after, rows = rows[-1], self._db.query(stage.sift, rows) if stage.sift else rows
            if not self._apply(first.id, sweep.stage, rows, None if is_last and len(found) < most else after):
                return
            yield

    def _apply(self, sweep_id: int, stage: int, rows: list[Any], after: int | None) -> bool:
        """`after` is None for the stage's last batch. False if another process has finished the stage."""
        with self._turn(sweep_id) as (tx, sweep):
            if sweep is None or sweep.stage > stage:
                return False
            if sweep.stage < stage:
                sweep.stage, sweep.after = stage, 0
            sweep.stages()[stage].apply(tx, sweep, rows)
            sweep.stage, sweep.after = (stage + 1, 0) if after is None else (stage, max(after, sweep.after))
            tx.run("UPDATE sweeps SET state = :state WHERE id = :id", id=sweep_id, state=as_stored(sweep))
        return True

    def _finish(self, sweep_id: int, conclusion: str) -> None:
        with self._turn(sweep_id) as (tx, sweep):
            if sweep is None:
                return
            tx.run("DELETE FROM sweeps WHERE id = :id", id=sweep_id)
            sweep.finish(tx, conclusion)
            if not tx.one(_FIRST, id=self._id):
                tx.run("UPDATE launches SET backlog_due_at = NULL WHERE id = :id", id=self._id)
                launches.finish_those_done(tx)
                tx.ring(FRONTIER)

    @contextmanager
    def _turn(self, sweep_id: int) -> Iterator[tuple[Tx, Sweep | None]]:
        with batches.write(self._db) as tx:
            launches.get(tx, self._id)
            if self._keeps_agents_off:
                tx.run(_MAKE_DUE, id=self._id, due=tx.now + batches.HOLD)
            stored = tx.value("SELECT state FROM sweeps WHERE id = :id", id=sweep_id)
            yield tx, _read(stored) if stored else None


def _next_rows(tx: Tx, sweep: Sweep, most: int) -> list[Any]:
    """Moves the sweep past any stages that have nothing left to do."""
    for stage in sweep.stages()[sweep.stage :]:
        if found := stage.find(tx, sweep, most):
            return found
        sweep.stage, sweep.after = sweep.stage + 1, 0
    return []


def _read(stored: str) -> Sweep:
    from hirsel.shared.frontier.launch.sweep_kinds import read_sweep  # some kinds' modules import this one

    return read_sweep(stored)
