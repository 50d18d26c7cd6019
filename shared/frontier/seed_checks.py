"""Confirming that launched seeds reached the index, each with a capture from after its launch."""

import threading
from collections.abc import Collection, Mapping
from typing import Any

from hirsel.shared.archive.cdx.store import MAX_KEY
from hirsel.shared.archive.wayback import Wayback, timestamp_at
from hirsel.shared.base.errors import TransientError
from hirsel.shared.frontier import profiles
from hirsel.shared.frontier.urls import WAITING
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.urls import cdx_key

SEEDS_AT_ONCE = 500
SHORTEST_PAUSE, LONGEST_PAUSE = 1.0, 300.0
OVERDUE = 30.0  # seconds, after which a message that is in no queue counts as lost


def pause_after(waited: float) -> float:
    """Seconds until the next check. The longer the wait so far, the less often it checks."""
    return min(max(waited / 4, SHORTEST_PAUSE), LONGEST_PAUSE)


def is_late(now: float, patience: float, launch_ended: float | None, fetched: float | None) -> bool:
    """Whether a seed is overdue in the index. A queued seed never is. `fetched` is the time of its last try."""
    return any(since is not None and now >= since + patience for since in (launch_ended, fetched))


def expect(tx: Tx, launch_id: int) -> None:
    """Called when a launch starts or runs again. One row, so that a long list starts no slower."""
    tx.run(
        """INSERT INTO launch_checks (launch_id, due_at) VALUES (:launch, :now)
           ON CONFLICT (launch_id) DO UPDATE SET due_at = :now, issued_at = NULL""",
        launch=launch_id,
        now=tx.now,
    )


def never_arrived(tx: Tx, launch_id: int) -> set[int]:
    """The seeds that the checker has flagged."""
    sql = "SELECT seed_id FROM seed_checks WHERE launch_id = :launch AND NOT arrived"
    return set(tx.column(sql, launch=launch_id))


def due(tx: Tx, *, lost_too: bool) -> list[int]:
    """Launches that need a message. One that has just ended does not wait for its pause to pass."""
    return tx.column(
        """SELECT c.launch_id FROM launch_checks c LEFT JOIN launches l ON l.id = c.launch_id
           WHERE c.due_at IS NOT NULL AND (c.due_at <= :now OR l.ended_at > c.checked_at)
             AND COALESCE(c.issued_at, 0) < :before LIMIT 1000""",
        now=tx.now,
        before=tx.now - OVERDUE if lost_too else 1,
    )


def mark_issued(tx: Tx, launch_ids: Collection[int]) -> None:
    tx.run("UPDATE launch_checks SET issued_at = :now WHERE launch_id IN :ids", ids=launch_ids, now=tx.now)


def give_up(tx: Tx, launch_ids: Collection[int]) -> None:
    tx.run("UPDATE launch_checks SET due_at = NULL WHERE launch_id IN :ids", ids=launch_ids)


class Checker:
    """Looks in the built-in index, or in the outside Wayback if there is one."""

    def __init__(self, services: Services, stop: threading.Event) -> None:
        self._db = services.db
        self._stop = stop
        self._patience = services.settings.check_patience
        self._wayback_url = services.settings.wayback_url
        self._wayback: Wayback | None = None

    def close(self) -> None:
        if self._wayback:
            self._wayback.close()

    def has_arrived(self, url: str, since: float) -> bool:
        return bool(self._arrivals({0: (url, since)}))

    def check_launch(self, launch_id: int) -> int:
        """Looks once for each seed that has not arrived, and says how many it newly flagged."""
        with self._db.read() as tx:
            launch = tx.one("SELECT id, started_at, ended_at FROM launches WHERE id = :id", id=launch_id)
            was_due = tx.value("SELECT due_at FROM launch_checks WHERE launch_id = :id", id=launch_id)
            began = tx.now
        after = flagged = undecided = 0
        while launch and (rows := self._unconfirmed(launch_id, after)):
            self._refuse_if_stopping()
            verdicts = self._verdicts(launch, rows, began)
            known = {row.id: row.arrived for row in rows}
            changed = {seed: arrived for seed, arrived in verdicts.items() if arrived != known[seed]}
            self._record(launch_id, changed)
            flagged += sum(not arrived for arrived in changed.values())
            undecided += len(rows) - len(verdicts)
            after = rows[-1].id
        # While a launch runs, seeds may join it, and one that was flagged may be fetched again.
        goes_on = launch and (undecided or not launch.ended_at)
        waiting_since = (launch.ended_at or launch.started_at) if goes_on else None
        self._plan_next_look(launch_id, was_due, began, waiting_since)
        return flagged

    def _plan_next_look(
        self, launch_id: int, was_due: float | None, began: float, since: float | None
    ) -> None:
        with self._db.write(durable=False) as tx:
            # However many seeds there are, looking for them takes at most a tenth of the time.
            due_at = since and tx.now + max(pause_after(tx.now - since), 10 * (tx.now - began))
            # If the launch has been reopened meanwhile, the row has changed, and stays due.
            tx.run(
                """UPDATE launch_checks SET due_at = :due, issued_at = NULL, checked_at = :began
                   WHERE launch_id = :id AND COALESCE(due_at, 0) = :was_due""",
                id=launch_id,
                due=due_at,
                began=began,
                was_due=was_due or 0.0,
            )

    def _unconfirmed(self, launch_id: int, after: int) -> list[Any]:
        with self._db.read() as tx:
            return tx.all(
                """SELECT s.id, s.url, p.settings, k.arrived, u.state, c.logged_at,
                          s.started_at + (SELECT idle_seconds FROM launches WHERE id = :launch) AS started_at
                   FROM seeds s JOIN profiles p ON p.id = s.profile_id
                   LEFT JOIN seed_checks k ON k.launch_id = s.launch_id AND k.seed_id = s.id
                   LEFT JOIN urls u ON u.id = s.front_id LEFT JOIN captures c ON c.id = u.capture_id
                   WHERE s.launch_id = :launch AND s.id > :after AND NOT COALESCE(k.arrived, FALSE)
                   ORDER BY s.id LIMIT :most""",
                launch=launch_id,
                after=after,
                most=SEEDS_AT_ONCE,
            )

    def _verdicts(self, launch: Any, rows: list[Any], now: float) -> dict[int, bool]:
        """Whether each seed has arrived, leaving out those that it is too early to judge."""
        tried = [row for row in rows if launch.ended_at or row.state not in WAITING]
        # With recrawl_after, a capture that is recent enough is what the job asked for.
        with self._db.read() as tx:
            leeway = {row.id: profiles.settings_in(tx, row.settings).recrawl_after or 0 for row in tried}
        arrived = self._arrivals({row.id: (row.url, launch.started_at - leeway[row.id]) for row in tried})
        # A launch does not end until the built-in index has all of its captures.
        patience = 0 if launch.ended_at and not self._wayback_url else self._patience
        return {
            row.id: row.id in arrived
            for row in tried
            if row.id in arrived or is_late(now, patience, launch.ended_at, row.logged_at or row.started_at)
        }

    def _arrivals(self, wanted: Mapping[int, tuple[str, float]]) -> set[int]:
        if self._wayback_url:
            return {
                number for number, each in wanted.items() if self._is_in_wayback(self._wayback_url, *each)
            }
        keys = {number: cdx_key(url)[:MAX_KEY] for number, (url, _) in wanted.items()}
        with self._db.read() as tx:
            sql = "SELECT key, max(timestamp) AS latest FROM cdx WHERE key IN :keys GROUP BY key"
            latest = {row.key: row.latest for row in tx.all(sql, keys=set(keys.values()))}
        return {n for n, (_, since) in wanted.items() if latest.get(keys[n], "") >= timestamp_at(since)}

    def _is_in_wayback(self, wayback_url: str, url: str, since: float) -> bool:
        self._refuse_if_stopping()
        self._wayback = self._wayback or Wayback(wayback_url)
        return bool(self._wayback.capture_times(url, timestamp_at(since)))

    def _refuse_if_stopping(self) -> None:
        if self._stop.is_set():
            raise TransientError("The checker is stopping.")  # which hands the message back

    def _record(self, launch_id: int, verdicts: Mapping[int, bool]) -> None:
        if verdicts:
            with self._db.write(durable=False) as tx:
                tx.each(
                    """INSERT INTO seed_checks (launch_id, seed_id, arrived) VALUES (:launch, :seed, :arrived)
                       ON CONFLICT (launch_id, seed_id) DO UPDATE
                       SET arrived = seed_checks.arrived OR excluded.arrived""",
                    [{"launch": launch_id, "seed": seed, "arrived": said} for seed, said in verdicts.items()],
                )
