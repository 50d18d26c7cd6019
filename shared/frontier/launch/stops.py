"""Stopping seeds and launches at their limits. What was still waiting keeps its row and its reason."""

from collections.abc import Collection

from hirsel.shared.frontier import origins
from hirsel.shared.frontier.admit.other_seeds import hand_over_from
from hirsel.shared.frontier.urls import read_extra
from hirsel.shared.rules.causes import stop_in_words
from hirsel.shared.runtime.db.database import FRONTIER, LAUNCHES, Tx


def stop_seeds(tx: Tx, seed_ids: Collection[int], reason: str) -> None:
    if seed_ids:
        tx.run(
            """UPDATE seeds SET stopped_by = :reason, ran_for = LEAST(COALESCE(deadline, :now), :now) - started_at
               WHERE id IN :ids AND stopped_by IS NULL""",
            now=tx.now,
            ids=seed_ids,
            reason=reason,
        )
        leave_the_rest(tx, seed_ids)
        tx.ring(LAUNCHES)


def stop_launch(tx: Tx, launch_id: int, reason: str) -> None:
    tx.run("UPDATE launches SET stopped_by = :reason WHERE id = :id", id=launch_id, reason=reason)
    going = tx.column("SELECT id FROM seeds WHERE launch_id = :id AND stopped_by IS NULL", id=launch_id)
    stop_seeds(tx, going, reason)
    tx.ring(FRONTIER)


def stop_what_is_overdue(tx: Tx) -> None:
    late = tx.column(
        """SELECT s.id FROM seeds s JOIN launches l ON l.id = s.launch_id
           WHERE s.deadline <= :now AND s.deadline IS NOT NULL AND s.stopped_by IS NULL AND l.state = 'running'""",
        now=tx.now,
    )
    stop_seeds(tx, late, "time_limit")
    for launch_id in tx.column(
        """SELECT id FROM launches
           WHERE ended_at IS NULL AND state = 'running' AND deadline <= :now AND stopped_by IS NULL""",
        now=tx.now,
    ):
        stop_launch(tx, launch_id, "job_limits.max_duration")


def leave_the_rest(tx: Tx, seed_ids: Collection[int]) -> None:
    """Takes the waiting URLs of those seeds that are stopped out of the queues."""
    stopped = dict(
        tx.all("SELECT id, stopped_by FROM seeds WHERE id IN :ids AND stopped_by IS NOT NULL", ids=seed_ids)
    )
    if not stopped:
        return
    hand_over_from(tx, stopped)
    # Written as NOT IN so that the rows are found by seed, and not by going through every queue.
    waiting = (
        "seed_id IN :ids AND state NOT IN ('leased', 'fetched', 'failed', 'forbidden', 'skipped', 'left')"
    )
    touched = set(tx.column(f"SELECT DISTINCT origin_id FROM urls WHERE {waiting}", ids=stopped))
    for stop in set(stopped.values()):
        tx.run(
            f"UPDATE urls SET state = 'left', cause = NULL, reason = :reason WHERE {waiting}",
            ids=[seed_id for seed_id, its_stop in stopped.items() if its_stop == stop],
            reason=stop_in_words(stop),
        )
    # Another seed on the origin may still need its robots.txt, and will ask afresh.
    requests = tx.column(
        "DELETE FROM urls WHERE seed_id IN :ids AND tier = 0 AND state = 'left' RETURNING extra", ids=stopped
    )
    unasked = {origin for extra in requests if (origin := read_extra(extra).robots_for)}
    tx.run("UPDATE origins SET robots_asked = FALSE WHERE id IN :ids", ids=unasked)
    origins.wake(tx, touched | unasked)
