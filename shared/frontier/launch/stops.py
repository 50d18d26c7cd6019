"""Stopping seeds and launches at their limits. What was still waiting keeps its row and its reason.

A stop takes effect in the caller's transaction. If it has more than a batch of rows to change, a sweep does that.
"""

from collections.abc import Collection, Sequence

from hirsel.shared.frontier import origins, sweeps
from hirsel.shared.frontier.admit.other_seeds import hand_over_waiting
from hirsel.shared.frontier.sweeps import Stage, Sweep
from hirsel.shared.frontier.urls import read_extra
from hirsel.shared.rules.causes import stop_in_words
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.db.database import FRONTIER, LAUNCHES, Tx

# Written as NOT IN so that the rows are found by seed or id, and not by going through every queue.
_WAITING = "state NOT IN ('leased', 'fetched', 'failed', 'forbidden', 'skipped', 'left')"
_SPARE_REQUEST = "tier = 0 AND state = 'left'"  # for robots.txt and the like
SEEDS_STOP = "(SELECT stopped_by FROM seeds WHERE id = urls.seed_id)"
# Wakes the origins that were set aside while their launch could not lease.
WAKE_PAUSED = Stage("origins", "launch_id = :launch_id AND state <> 'idle'", origins.wake, "state = 'paused'")


class OriginWaking(Sweep, tag="wake"):
    def stages(self) -> Sequence[Stage]:
        return [WAKE_PAUSED]


class QueueClearing(Sweep, tag="clear"):
    def stages(self) -> Sequence[Stage]:
        return [Stage("urls", self.its_urls, leave_urls, f"{_WAITING} OR {_SPARE_REQUEST}")]


class LaunchStop(QueueClearing, tag="stop"):
    def stages(self) -> Sequence[Stage]:
        is_stopped = (
            "(SELECT stopped_by FROM launches WHERE id = :launch_id) IS NOT NULL"  # or was lifted since
        )
        seeds = Stage("seeds", self.its_seeds, self._stop, f"stopped_by IS NULL AND {is_stopped}")
        return [seeds, *super().stages(), WAKE_PAUSED]

    def _stop(self, tx: Tx, seed_ids: list[int]) -> None:
        _mark(tx, seed_ids, tx.value("SELECT stopped_by FROM launches WHERE id = :id", id=self.launch_id))


def stop_seeds(tx: Tx, seed_ids: Collection[int], reason: str) -> None:
    if seed_ids:
        _mark(tx, seed_ids, reason)
        leave_the_rest(tx, seed_ids)


def _mark(tx: Tx, seed_ids: Collection[int], reason: str) -> None:
    tx.require_exclusive("it stops seeds")  # or an extractor might still be queueing their links
    clock = "(SELECT :now - idle_seconds FROM launches WHERE id = seeds.launch_id)"
    tx.run(
        f"""UPDATE seeds SET stopped_by = :reason, ran_for = LEAST(COALESCE(deadline, {clock}), {clock}) - started_at
            WHERE id IN :ids AND stopped_by IS NULL""",
        now=tx.now,
        ids=seed_ids,
        reason=reason,
    )
    tx.ring(LAUNCHES)


def stop_launch(tx: Tx, launch_id: int, reason: str) -> None:
    tx.require_exclusive("it stops a launch")
    tx.run("UPDATE launches SET stopped_by = :reason WHERE id = :id", id=launch_id, reason=reason)
    if sweeps.are_few(tx, "seeds WHERE launch_id = :id", id=launch_id):
        going = "SELECT id FROM seeds WHERE launch_id = :id AND stopped_by IS NULL"
        stop_seeds(tx, tx.column(going, id=launch_id), reason)
    else:
        sweeps.begin(tx, LaunchStop(launch_id=launch_id))
        # Workers go by their seeds, so those that they hold cannot wait. No more are leased.
        held = """SELECT seed_id FROM urls WHERE launch_id = :id AND state = 'leased'
                  UNION SELECT seed_id FROM renders WHERE launch_id = :id AND state = 'leased'
                               AND lease_id IN (SELECT id FROM leases WHERE launch_id = :id)"""
        _mark(tx, tx.column(held, id=launch_id), reason)
    tx.ring(FRONTIER)


def wake_paused(tx: Tx, launch_id: int) -> None:
    is_small = sweeps.are_few(tx, f"origins WHERE {WAKE_PAUSED.within}", launch_id=launch_id)
    sweeps.begin(tx, OriginWaking(launch_id=launch_id), is_small=is_small)


def stop_what_is_overdue(tx: Tx) -> None:
    late = tx.column(
        """SELECT s.id FROM launches l CROSS JOIN seeds s
           WHERE l.ended_at IS NULL AND l.state = 'running' AND s.launch_id = l.id
           AND s.deadline <= :now - l.idle_seconds AND s.deadline IS NOT NULL AND s.stopped_by IS NULL LIMIT :most""",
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
    sql = "SELECT launch_id, id FROM seeds WHERE id IN :ids AND stopped_by IS NOT NULL ORDER BY id"
    stopped: dict[int, list[int]] = {}
    for launch_id, seed_id in tx.all(sql, ids=seed_ids):
        stopped.setdefault(launch_id, []).append(seed_id)
    for launch_id, ids in stopped.items():
        tx.require_exclusive("it clears stopped seeds' queues")
        sweeps.begin(
            tx, QueueClearing(launch_id=launch_id, seed_ids=ids), is_small=sweeps.have_few_urls(tx, ids)
        )


def leave_urls(tx: Tx, url_ids: Collection[int]) -> None:
    """Takes these URLs out of the queues, if they still wait and their seeds are still stopped."""
    if not url_ids:
        return
    chosen = f"id IN :ids AND {SEEDS_STOP} IS NOT NULL"
    # In a launch that is stopped as a whole, a seed that still seems to go on is only waiting for its batch.
    shared = f"""SELECT id FROM urls WHERE {chosen} AND {_WAITING} AND extra IS NOT NULL
                 AND (SELECT stopped_by FROM launches WHERE id = urls.launch_id) IS NULL"""
    hand_over_waiting(tx, tx.column(shared, ids=url_ids))
    waiting = tx.all(
        f"SELECT id, origin_id, {SEEDS_STOP} AS stop FROM urls WHERE {chosen} AND {_WAITING}", ids=url_ids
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
