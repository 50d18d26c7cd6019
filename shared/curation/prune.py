"""Pruning the frontier of a launch that has ended. Its report, log and index stay as they were.

The report's parts are stored first, then the launch is marked, and only then do rows go. Each step is a small
transaction and may run twice, so pruning can be cut short at any point.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from more_itertools import chunked

from hirsel.shared.base.errors import HirselError
from hirsel.shared.frontier import pruned
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.launch.warc_removal import remove_unneeded
from hirsel.shared.frontier.seeds import to_json
from hirsel.shared.runtime.db.database import Database, Tx
from hirsel.shared.runtime.services import Services

ROWS_AT_ONCE = 1000
LOOK_EVERY = 3600.0

log = logging.getLogger(__name__)


class _Interrupted(Exception):
    """We were told to stop, or the launch has been reopened or deleted."""


def keep_pruning(services: Services, stop: threading.Event) -> None:
    while (age := services.settings.keep_frontier) is not None:
        try:
            prune_due(services.db, age, stop)
            remove_unneeded(services)  # those that a deletion on another machine could not reach
        except (HirselError, OSError) as error:
            log.info("Pruning must wait: %s", error)
        if stop.wait(min(LOOK_EVERY, max(age, 1.0))):
            return


def prune_due(db: Database, age: float, stop: threading.Event, job_id: str | None = None) -> list[Launch]:
    """Prunes launches that ended at least `age` seconds ago, oldest first. Returns the fully pruned launches."""
    with db.read() as tx:
        ids = tx.column(
            f"""SELECT l.id FROM launches l LEFT JOIN prunings p ON p.launch_id = l.id
                WHERE (l.ended_at <= :before AND COALESCE(l.imported_at, 0) <= :before AND p.launch_id IS NULL
                       OR NOT p.done)
                {"AND l.job_id = :job" if job_id else ""} ORDER BY l.id""",
            before=tx.now - age,
            job=job_id,
        )
        due = launches.load(tx, ids)
    return [
        due[launch_id] for launch_id in ids if not stop.is_set() and _Pruner(db, due[launch_id], stop).run()
    ]


class _Pruner:
    def __init__(self, db: Database, launch: Launch, stop: threading.Event) -> None:
        self._db = db
        self._launch = launch
        self._id = launch.id
        self._stop = stop

    def run(self) -> bool:
        try:
            self._keep_report()
            self._drop_urls()
            self._drop_robots_files()
            for table in pruned.SPENT:
                self._drop(table, self._id)
            self._drop_last_launchs_keys()
            with self._turn() as tx:
                pruned.finish(tx, self._id)
        except _Interrupted:
            return False
        return True

    @contextmanager
    def _turn(self) -> Iterator[Tx]:
        """A write transaction, then an equally long sleep, so that crawls keep half of the database's time."""
        with self._db.write(durable=False) as tx:
            began = time.monotonic()
            if not self._is_as_it_ended(tx):
                raise _Interrupted
            yield tx
        if self._stop.wait(time.monotonic() - began):
            raise _Interrupted

    def _is_as_it_ended(self, tx: Tx) -> bool:
        sql = "SELECT 1 FROM launches WHERE id = :id AND ended_at = :end"
        return bool(tx.value(sql, id=self._id, end=self._launch.ended_at))

    def _keep_report(self) -> None:
        from hirsel.shared.curation.reports.full_report import summarise  # slow to import, and seldom needed
        from hirsel.shared.curation.reports.seed_reports import seed_reports

        with self._db.read() as tx:
            if pruned.is_pruned(tx, self._id) or not self._is_as_it_ended(tx):
                return
            seeds = seed_reports(tx, self._launch)
            summary = to_json(summarise(tx, self._launch, seeds))
        for batch in chunked(seeds, ROWS_AT_ONCE):
            reports = {seed.id: to_json(seed) for seed in batch}
            with self._turn() as tx:
                pruned.keep_reports(tx, reports)
        with self._turn() as tx:
            pruned.begin(tx, self._id, summary)

    def _drop_urls(self) -> None:
        """Each seed keeps the row of its front page, by which it is listed and checked."""
        from hirsel.shared.curation.reports.comparison import keep_for_comparison

        with self._db.read() as tx:
            fronts = set(tx.column("SELECT front_id FROM seeds WHERE launch_id = :id", id=self._id))
        first = ""
        while True:
            with self._turn() as tx:
                rows = tx.all(
                    "SELECT id, key FROM urls WHERE launch_id = :id AND key >= :first ORDER BY key LIMIT :most",
                    id=self._id,
                    first=first,
                    most=ROWS_AT_ONCE + 1,
                )
                doomed = [row.id for row in rows[:ROWS_AT_ONCE] if row.id not in fronts]
                keep_for_comparison(tx, doomed)
                pruned.drop_urls(tx, doomed)
            if len(rows) <= ROWS_AT_ONCE:
                return
            first = rows[-1].key

    def _drop_robots_files(self) -> None:
        """Drops the cached robots.txt files, which the WARCs also hold."""
        with self._db.read() as tx:
            ids = tx.column(
                "SELECT id FROM origins WHERE launch_id = :id AND robots IS NOT NULL", id=self._id
            )
        for batch in chunked(ids, ROWS_AT_ONCE):
            with self._turn() as tx:
                pruned.drop_robots_files(tx, batch)

    def _drop_last_launchs_keys(self) -> None:
        """Drops the previous launch's URL keys, now that the comparison with that launch is stored."""
        from hirsel.shared.curation.reports.comparison import launch_before

        with self._db.read() as tx:
            last_id = launch_before(tx, self._launch)
        if last_id:
            self._drop("pruned_urls", last_id)

    def _drop(self, table: str, launch_id: int) -> None:
        dropped = ROWS_AT_ONCE
        while dropped == ROWS_AT_ONCE:
            with self._turn() as tx:
                dropped = pruned.drop_some(tx, table, launch_id, ROWS_AT_ONCE)
