"""Stopping seeds and launches at their limits. What was still waiting keeps its row and its reason.

A stop takes effect in the caller's transaction. If it has more than a batch of rows to change, they are left to the
launch's backlog, which `backlog.py` works through.
"""

from collections.abc import Collection

from hirsel.shared.frontier import origins
from hirsel.shared.frontier.admit.other_seeds import hand_over_waiting
from hirsel.shared.frontier.urls import read_extra
from hirsel.shared.rules.causes import stop_in_words
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.db.database import FRONTIER, LAUNCHES, Tx

# Written as NOT IN so that the rows are found by seed or id, and not by going through every queue.
_WAITING = "state NOT IN ('leased', 'fetched', 'failed', 'forbidden', 'skipped', 'left')"
_SPARE_REQUEST = "tier = 0 AND state = 'left'"  # for robots.txt and the like
TO_CLEAR = f"({_WAITING} OR {_SPARE_REQUEST})"  # a condition on the URLs of a stopped seed
GOING_SEEDS = "SELECT id FROM seeds WHERE launch_id = :id AND stopped_by IS NULL"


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
    going = tx.column(f"{GOING_SEEDS} LIMIT :most", id=launch_id, most=batches.AT_ONCE + 1)
    if len(going) > batches.AT_ONCE:
        note_backlog(tx, [launch_id])
        # Workers go by their seeds, so those that they hold cannot wait. No more are leased.
        going = tx.column(
            """SELECT seed_id FROM urls WHERE launch_id = :id AND state = 'leased'
               UNION SELECT seed_id FROM renders WHERE launch_id = :id AND state = 'leased'
                            AND lease_id IN (SELECT id FROM leases WHERE launch_id = :id)""",
            id=launch_id,
        )
    stop_seeds(tx, going, reason)
    tx.ring(FRONTIER)


def note_backlog(tx: Tx, launch_ids: Collection[int]) -> None:
    sql = "UPDATE launches SET backlog_due_at = :now WHERE id IN :ids AND backlog_due_at IS NULL"
    tx.run(sql, ids=launch_ids, now=tx.now)
    tx.ring(FRONTIER)


def stop_what_is_overdue(tx: Tx) -> None:
    late = tx.column(
        """SELECT s.id FROM seeds s JOIN launches l ON l.id = s.launch_id
           WHERE s.deadline <= :now AND s.deadline IS NOT NULL AND s.stopped_by IS NULL AND l.state = 'running'
           LIMIT :most""",
        now=tx.now,
        most=batches.AT_ONCE,
    )
    stop_seeds(tx, late, "time_limit")
    for launch_id in tx.column(
        """SELECT id FROM launches
           WHERE ended_at IS NULL AND state = 'running' AND deadline <= :now AND stopped_by IS NULL""",
        now=tx.now,
    ):
        stop_launch(tx, launch_id, "job_limits.max_duration")


def leave_the_rest(tx: Tx, seed_ids: Collection[int]) -> None:
    """Takes the waiting URLs of those seeds that are stopped out of the queues: now, unless they have many."""
    stopped = dict(
        tx.all("SELECT id, launch_id FROM seeds WHERE id IN :ids AND stopped_by IS NOT NULL", ids=seed_ids)
    )
    if not stopped:
        return
    of_seeds = "SELECT id FROM urls WHERE seed_id IN :ids"
    if tx.value(f"{of_seeds} LIMIT 1 OFFSET :most", ids=stopped, most=batches.AT_ONCE):
        tx.insert("seeds_to_clear", [{"seed_id": seed, "launch_id": its} for seed, its in stopped.items()])
        note_backlog(tx, set(stopped.values()))
    else:
        leave_urls(tx, tx.column(f"{of_seeds} AND {TO_CLEAR}", ids=stopped))


def leave_urls(tx: Tx, url_ids: Collection[int]) -> None:
    """Takes these URLs out of the queues, if they still wait and their seeds are still stopped."""
    if not url_ids:
        return
    stop = "(SELECT stopped_by FROM seeds WHERE id = urls.seed_id)"
    chosen = f"id IN :ids AND {stop} IS NOT NULL"
    # In a launch that is stopped as a whole, a seed that still seems to go on is only waiting for its batch.
    shared = f"""SELECT id FROM urls WHERE {chosen} AND {_WAITING} AND extra IS NOT NULL
                 AND (SELECT stopped_by FROM launches WHERE id = urls.launch_id) IS NULL"""
    hand_over_waiting(tx, tx.column(shared, ids=url_ids))
    waiting = tx.all(
        f"SELECT id, origin_id, {stop} AS stop FROM urls WHERE {chosen} AND {_WAITING}", ids=url_ids
    )
    for reason in {url.stop for url in waiting}:
        tx.run(
            "UPDATE urls SET state = 'left', cause = NULL, reason = :reason WHERE id IN :ids",
            ids=[url.id for url in waiting if url.stop == reason],
            reason=stop_in_words(reason),
        )
    # Another seed on the origin may still need its robots.txt, and will ask afresh.
    requests = tx.column(f"DELETE FROM urls WHERE {chosen} AND {_SPARE_REQUEST} RETURNING extra", ids=url_ids)
    unasked = {origin for extra in requests if (origin := read_extra(extra).robots_for)}
    tx.run("UPDATE origins SET robots_asked = FALSE WHERE id IN :ids", ids=unasked)
    origins.wake(tx, {url.origin_id for url in waiting} | unasked)
