"""A launch's backlog: the rows that a long seed list or a large stop has left for later transactions.

What is left to do is all in the database, and each batch checks that it still applies. So the work may be cut short
at any point, or be done by two processes at once. The command that made the change does it, or else the rate-limiter.
A launch does not end while it has a backlog.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from more_itertools import chunked, consume

from hirsel.shared.base.errors import NotFound
from hirsel.shared.frontier import origins
from hirsel.shared.frontier.launch import launches, new_launches, stops
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.db.database import Database, Tx

_BATCHES_READ_AHEAD = 50
_SET_ASIDE = "SELECT id FROM origins WHERE launch_id = :id AND state <> 'idle' AND state = 'paused'"

T = TypeVar("T")


def cancel_job(db: Database, job_id: str) -> launches.Launch:
    """Cancels the job's unfinished launch at once, and returns it when its queues are empty."""
    with db.write() as tx:
        launch = launches.unfinished(tx, job_id)
        launches.cancel(tx, launch.id)
        launches.finish_those_done(tx)
    work_off(db, launch.id)
    return launch


def work_off(db: Database, launch_id: int) -> None:
    """Returns once the launch has no backlog."""
    consume(LaunchBacklog(db, launch_id, keeps_agents_off=True).steps())


def due(tx: Tx) -> list[int]:
    """The launches with a backlog that no command is working on."""
    sql = "SELECT id FROM launches WHERE backlog_due_at IS NOT NULL AND backlog_due_at <= :now"
    return tx.column(sql, now=tx.now)


class LaunchBacklog:
    """Rows are found in read transactions, since a search for them grows with the launch too."""

    def __init__(self, db: Database, launch_id: int, *, keeps_agents_off: bool = False) -> None:
        self._db, self._id, self._keeps_agents_off = db, launch_id, keeps_agents_off

    def steps(self) -> Iterator[None]:
        """Yields after each batch."""
        with suppress(NotFound):  # the job has been deleted
            while (launch := self._db.query(launches.get, self._id)).backlog_due_at is not None:
                if launch.stopped_by:
                    yield from self._in_batches(self._stop_seeds, self._ids(stops.GOING_SEEDS))
                yield from self._clear_queues()
                while launch.seeds_to_come and self._write(new_launches.add_next_batch, launch):
                    yield
                yield from self._in_batches(origins.wake, self._ids(_SET_ASIDE))
                self._write(self._close_if_done)
                yield

    def _stop_seeds(self, tx: Tx, seed_ids: Sequence[int]) -> None:
        if reason := launches.get(tx, self._id).stopped_by:  # its limit may have been raised since
            stops.stop_seeds(tx, seed_ids, reason)

    def _clear_queues(self) -> Iterator[None]:
        # A seed that is noted again meanwhile gets another row, which stays for the next pass.
        for notes in chunked(
            self._ids("SELECT id FROM seeds_to_clear WHERE launch_id = :id"), batches.AT_ONCE
        ):
            while url_ids := self._db.query(_urls_to_clear, notes):
                yield from self._in_batches(stops.leave_urls, url_ids)
            yield from self._in_batches(_forget_notes, notes)

    def _close_if_done(self, tx: Tx) -> None:
        launch = launches.get(tx, self._id)
        if tx.value("SELECT 1 FROM seeds_to_clear WHERE launch_id = :id LIMIT 1", id=self._id):
            return
        if launch.stopped_by:
            if tx.value(f"{stops.GOING_SEEDS} LIMIT 1", id=self._id):
                return
            origins.wake(tx, tx.column(_SET_ASIDE, id=self._id))  # any that were set aside during this pass
        tx.run("UPDATE launches SET backlog_due_at = NULL WHERE id = :id", id=self._id)
        launches.finish_those_done(tx)

    def _ids(self, sql: str) -> list[int]:
        with self._db.read() as tx:
            return tx.column(sql, id=self._id)

    def _in_batches(self, change: Callable[[Tx, list[int]], None], ids: list[int]) -> Iterator[None]:
        for batch in chunked(ids, batches.AT_ONCE):
            self._write(change, batch)
            yield

    def _write(self, change: Callable[..., T], *arguments: object) -> T:
        with batches.write(self._db) as tx:
            launches.get(tx, self._id)
            if self._keeps_agents_off:
                sql = (
                    "UPDATE launches SET backlog_due_at = :due WHERE id = :id AND backlog_due_at IS NOT NULL"
                )
                tx.run(sql, id=self._id, due=tx.now + batches.HOLD)
            return change(tx, *arguments)


def _urls_to_clear(tx: Tx, notes: Sequence[int]) -> list[int]:
    stopped = tx.column(
        """SELECT id FROM seeds
           WHERE id IN (SELECT seed_id FROM seeds_to_clear WHERE id IN :ids) AND stopped_by IS NOT NULL""",
        ids=notes,
    )
    sql = f"SELECT id FROM urls WHERE seed_id IN :ids AND {stops.TO_CLEAR} LIMIT :most"
    return tx.column(sql, ids=stopped, most=batches.AT_ONCE * _BATCHES_READ_AHEAD)


def _forget_notes(tx: Tx, notes: Sequence[int]) -> None:
    tx.run("DELETE FROM seeds_to_clear WHERE id IN :ids", ids=notes)
