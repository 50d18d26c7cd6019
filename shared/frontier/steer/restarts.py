"""Letting stopped seeds go on from where they were."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from hirsel.shared.frontier import origins, seeds, sweeps
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.launch.stops import SEEDS_STOP, leave_the_rest, wake_paused
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.frontier.sweeps import Deletion, Stage, Sweep
from hirsel.shared.frontier.urls import WAITING
from hirsel.shared.rules.causes import stop_in_words
from hirsel.shared.rules.policy import time_limit
from hirsel.shared.runtime.db.database import LAUNCHES, Tx

SEED_LIMITS = ("max_items", "max_bytes", "time_limit")
_JOB_LIMIT = "job_limits."


class Requeue(Sweep, tag="requeue"):
    """Queues the URLs that were left, for those seeds that go on again."""

    adds_work = True

    requeued: int = 0

    def stages(self) -> Sequence[Stage | Deletion]:
        return [self.requeue_among(self.its_urls)]

    def requeue_among(self, urls: str) -> Stage:
        return Stage("urls", urls, self._requeue, f"state = 'left' AND {SEEDS_STOP} IS NULL")

    def _requeue(self, tx: Tx, url_ids: list[int]) -> None:
        sql = "UPDATE urls SET state = 'queued', reason = NULL WHERE id IN :ids RETURNING origin_id"
        origins.wake(tx, set(tx.column(sql, ids=url_ids)))
        self.requeued += len(url_ids)


def clock_time(tx: Tx, launch: Launch) -> float:
    """The time that the launch's own deadline is measured against, which stands still while it is paused."""
    return launch.paused_at or tx.now


def restart(tx: Tx, launch: Launch, seed_ids: Collection[int]) -> None:
    """Weighs each seed against its limits again, and queues what was left of those that may go on."""
    reweigh_seeds(tx, launch.id, seed_ids)
    requeue = Requeue(launch_id=launch.id, seed_ids=sorted(seed_ids))
    sweeps.begin(tx, requeue, is_small=sweeps.have_few_urls(tx, seed_ids))


def reweigh_seeds(tx: Tx, launch_id: int, seed_ids: Collection[int], lifted: Collection[str] = ()) -> None:
    """A stop that is not a budget's, such as a wall, holds unless it is among those `lifted`."""
    launch, rows = launches.get(tx, launch_id), []
    ran_for = dict(tx.all("SELECT id, ran_for FROM seeds WHERE id IN :ids", ids=seed_ids))
    known = seeds.load(tx, seed_ids)
    for seed in known.values():
        stop = seed.stopped_by
        if not stop or stop in SEED_LIMITS or stop.startswith(_JOB_LIMIT) or stop in lifted:
            rows.append(_weighed(seed, launch, launch.seeds_clock(tx.now), ran_for[seed.id]))
    changes = "stopped_by = :stopped_by, started_at = :started_at, deadline = :deadline, ran_for = :ran_for"
    tx.update("seeds", changes, rows)
    leave_the_rest(tx, [row["id"] for row in rows if row["stopped_by"] and not known[row["id"]].stopped_by])
    tx.ring(LAUNCHES)


def _weighed(seed: SeedRow, launch: Launch, now: float, ran_for: float | None) -> dict[str, Any]:
    if seed.started_at is None:
        used = None
    else:
        used = ran_for if seed.stopped_by and ran_for is not None else now - seed.started_at
    limit = time_limit(seed.settings)
    # Clocks are sums of large times, so one that ran out may read a hair under its limit.
    out_of_time = "time_limit" if limit and used is not None and used >= limit - 0.001 else None
    stopped_by = (
        seed.settings.policy.limits.reached(seed.items, seed.bytes) or out_of_time or launch.stopped_by
    )
    started_at = None if used is None else now - used
    deadline = started_at + limit if limit and started_at is not None else None
    return {
        "id": seed.id,
        "stopped_by": stopped_by,
        "started_at": started_at,
        "deadline": deadline,
        "ran_for": used,
    }


def refund(tx: Tx, launch_id: int, items: Counter[int], size: Counter[int]) -> None:
    """Takes items and bytes, each given by seed, off what the seeds and their launch have used."""
    less = "items = GREATEST(0, items - :items), bytes = GREATEST(0, bytes - :bytes)"
    tx.each(
        f"UPDATE seeds SET {less} WHERE id = :id",
        [{"id": seed_id, "items": items[seed_id], "bytes": size[seed_id]} for seed_id in items],
    )
    tx.run(
        f"UPDATE launches SET {less} WHERE id = :id", id=launch_id, items=items.total(), bytes=size.total()
    )


def rewind_idle_clocks(tx: Tx, seed_ids: Collection[int]) -> None:
    """Resets the time limit of seeds that had run out of URLs, since their clocks kept running."""
    tx.run(
        """UPDATE seeds SET started_at = NULL, deadline = NULL WHERE id IN :ids AND NOT EXISTS (
               SELECT 1 FROM url_tallies WHERE seed_id = seeds.id AND state IN :unfetched AND urls > 0)""",
        ids=seed_ids,
        unfetched=(*WAITING, "left"),
    )


def reweigh_launch(tx: Tx, launch_id: int) -> None:
    """Lifts a stop by job_limits that no longer holds. The launch's seeds must then be restarted."""
    launch = launches.get(tx, launch_id)
    if launch.stopped_by and launch.stopped_by.startswith(_JOB_LIMIT):
        late = launch.deadline is not None and launch.deadline <= clock_time(tx, launch)
        limit = launch.settings.job_limits.reached(launch.items, launch.bytes) or (
            "max_duration" if late else None
        )
        stop = f"{_JOB_LIMIT}{limit}" if limit else None
        tx.run("UPDATE launches SET stopped_by = :stop WHERE id = :id", id=launch_id, stop=stop)
        if not stop and launch.backlog_due_at is not None:  # origins were set aside while it was stopping
            wake_paused(tx, launch_id)


def all_seeds(tx: Tx, launch_id: int) -> list[int]:
    return tx.column("SELECT id FROM seeds WHERE launch_id = :id", id=launch_id)


def still_stopped(tx: Tx, seed_ids: Collection[int]) -> str:
    """A sentence on what holds these seeds back, or nothing."""
    stops = tx.column(
        """SELECT DISTINCT stopped_by FROM seeds WHERE id IN :ids AND stopped_by IS NOT NULL
           AND EXISTS (SELECT 1 FROM url_tallies WHERE seed_id = seeds.id AND state = 'left' AND urls > 0)
           ORDER BY stopped_by""",
        ids=seed_ids,
    )
    return f" Some URLs are still held back by {' and '.join(map(stop_in_words, stops))}." if stops else ""
