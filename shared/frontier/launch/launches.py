"""Launches: finding them, pausing and cancelling them, and seeing that they are over."""

from collections.abc import Collection
from difflib import get_close_matches
from functools import lru_cache

import msgspec
from msgspec import Struct

from hirsel.shared.base.errors import Conflict, NotFound
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.base.stored_text import storable
from hirsel.shared.frontier import pruned, seed_checks
from hirsel.shared.frontier.launch.stops import stop_launch, wake_paused
from hirsel.shared.frontier.steer import change_log
from hirsel.shared.rules.job_model import JobSettings
from hirsel.shared.runtime.db.database import ENDINGS, FRONTIER, LAUNCHES, Tx

UNFINISHED = ("running", "paused", "interrupted")
IMPORTING = "importing"  # the state of an imported launch until it is finished
ATTENDANCE = 10.0  # seconds that a launch runs on after its `crawl` command was last heard from


class Launch(Struct):
    id: int
    job_id: str
    number: int
    name: str
    folder: str
    state: str
    stored_settings: str
    fingerprint: str
    defaults_id: int
    started_at: float
    ended_at: float | None
    paused_at: float | None
    deadline: float | None
    attended_until: float | None
    stopped_by: str | None
    items: int
    bytes: int
    idle_seconds: float  # spent paused, or ended before it was reopened
    imported_at: float | None = None  # None for a crawl. An import starts and ends when its captures do
    backlog_due_at: float | None = None  # set while it has sweeps
    seeds_to_come: int = 0  # of long lists

    @property
    def is_starting(self) -> bool:
        """Fetching begins once all of the seeds are queued. It does not stop for seeds that are added later."""
        return bool(self.seeds_to_come) and not self.items

    @property
    def may_lease(self) -> bool:
        is_stopping = self.stopped_by and self.backlog_due_at is not None
        return self.state == "running" and not is_stopping and not self.is_starting

    def seeds_clock(self, now: float) -> float:
        """The time by which seeds start and run out. It stands still while the launch does, so a pause moves none."""
        return (self.paused_at or now) - self.idle_seconds

    def seconds_at_work(self, now: float) -> float:
        until = self.paused_at or self.ended_at or now
        return round(max(until - self.started_at - self.idle_seconds, 0.0), 3)

    @property
    def settings(self) -> JobSettings:
        return _read_settings(self.stored_settings)


_SELECT = """SELECT id, job_id, number, name, folder, state, settings, fingerprint, defaults_id, started_at,
                    ended_at, paused_at, deadline, attended_until, stopped_by, items, bytes, idle_seconds,
                    imported_at, backlog_due_at, seeds_to_come
             FROM launches"""


def latest_id(job_id: str) -> str:
    """SQL for the id of a job's latest launch, given SQL for the job's id.

    Old files may be imported at any time, so it goes by time and not by number. A crawl under way comes first.
    """
    return f"""COALESCE(
        (SELECT id FROM launches WHERE job_id = {job_id} AND state IN ('running', 'paused', 'interrupted')),
        (SELECT id FROM launches WHERE job_id = {job_id} ORDER BY started_at DESC, number DESC LIMIT 1))"""


@lru_cache(256)
def _read_settings(stored: str) -> JobSettings:
    return msgspec.json.decode(stored, type=JobSettings)


def load(tx: Tx, launch_ids: Collection[int]) -> dict[int, Launch]:
    return {row.id: Launch(*row) for row in tx.all(f"{_SELECT} WHERE id IN :ids", ids=launch_ids)}


def get(tx: Tx, launch_id: int) -> Launch:
    if not (row := tx.one(f"{_SELECT} WHERE id = :id", id=launch_id)):
        raise NotFound("The job has been deleted.")
    return Launch(*row)


def find_latest(tx: Tx, job_id: str) -> Launch | None:
    return _first(tx, f"id = {latest_id(':job')}", job=storable(job_id))


def last_crawl(tx: Tx, job_id: str) -> Launch | None:
    return _first(tx, "job_id = :job AND imported_at IS NULL ORDER BY number DESC", job=storable(job_id))


def before(tx: Tx, launch: Launch) -> Launch | None:
    """The job's launch before this one in time."""
    return _first(
        tx,
        """job_id = :job AND (started_at, number) < (:started, :number) AND id <> :id AND state <> :importing
           ORDER BY started_at DESC, number DESC""",
        job=launch.job_id,
        started=launch.started_at,
        number=launch.number,
        id=launch.id,
        importing=IMPORTING,
    )


def next_number(tx: Tx, job_id: str) -> int:
    return int(tx.value("SELECT max(number) FROM launches WHERE job_id = :job", job=job_id) or 0) + 1


def _first(tx: Tx, condition: str, **parameters: object) -> Launch | None:
    row = tx.one(f"{_SELECT} WHERE {condition} LIMIT 1", **parameters)
    return Launch(*row) if row else None


def require_crawl(launch: Launch) -> None:
    if launch.imported_at is not None:
        raise Conflict(
            f"Run {launch.number} of {launch.job_id} was imported, so nothing can be fetched for it."
            " Crawl the job to capture more."
        )


def latest(tx: Tx, job_id: str) -> Launch:
    if launch := find_latest(tx, job_id):
        return launch
    close = get_close_matches(job_id, tx.column("SELECT id FROM jobs LIMIT 10000"), n=1)
    unknown = f"No job called {job_id!r} has been run."
    if close:
        raise NotFound(f"{unknown} Did you mean {close[0]!r}?")
    raise NotFound(unknown, Remedy(Action.LIST_JOBS))


def unfinished(tx: Tx, job_id: str) -> Launch:
    launch = latest(tx, job_id)
    if launch.state not in UNFINISHED:
        raise Conflict(f"Run {launch.number} of {job_id} is already {launch.state}.")
    return launch


def of_job(tx: Tx, job_id: str, before: int | None, limit: int) -> list[Launch]:
    """Newest first, below the number `before`."""
    sql = f"{_SELECT} WHERE job_id = :job AND number < :before ORDER BY number DESC LIMIT :most"
    return [Launch(*row) for row in tx.all(sql, job=job_id, before=before or 2**62, most=limit)]


def not_ended(tx: Tx) -> list[Launch]:
    """The crawls that have not ended."""
    return [Launch(*row) for row in tx.all(f"{_SELECT} WHERE ended_at IS NULL AND imported_at IS NULL")]


def pause(tx: Tx, launch_id: int, state: str = "paused", since: float | None = None) -> None:
    """An operator's pause lasts until they resume it. An interruption ends with the next `crawl`."""
    changed = tx.run(
        """UPDATE launches SET state = :state, paused_at = COALESCE(paused_at, :since)
           WHERE id = :id AND state IN ('running', 'interrupted')""",
        id=launch_id,
        state=state,
        since=since or tx.now,
    )
    if changed and state == "paused":
        change_log.record(tx, launch_id, "pause")
    tx.ring(LAUNCHES)


def resume(tx: Tx, launch_id: int) -> None:
    launch = get(tx, launch_id)
    if launch.state not in UNFINISHED or launch.paused_at is None:
        return
    tx.require_exclusive("it resumes a launch")
    if launch.state == "paused":
        change_log.record(tx, launch_id, "resume")
    move_clocks(tx, launch_id, tx.now - launch.paused_at)
    lapsed = launch.attended_until is not None and launch.attended_until < tx.now
    tx.run(
        "UPDATE launches SET state = 'running', paused_at = NULL, attended_until = :until WHERE id = :id",
        id=launch_id,
        until=None if lapsed else launch.attended_until,
    )
    wake_paused(tx, launch_id)
    tx.ring(FRONTIER)


def move_clocks(tx: Tx, launch_id: int, seconds: float) -> None:
    """Moves deadlines later by `seconds`, so that time spent paused counts against no limit."""
    tx.run(
        "UPDATE launches SET deadline = deadline + :seconds, idle_seconds = idle_seconds + :seconds WHERE id = :id",
        id=launch_id,
        seconds=seconds,
    )


def cancel(tx: Tx, launch_id: int) -> None:
    if tx.run("UPDATE launches SET state = 'cancelled' WHERE id = :id AND ended_at IS NULL", id=launch_id):
        change_log.record(tx, launch_id, "cancel")
        stop_launch(tx, launch_id, "cancelled")
        tx.ring(LAUNCHES)


def reopen(tx: Tx, launch_id: int) -> bool:
    """Lets a finished launch take more work, unless it is imported, pruned or not the latest. True if it can."""
    launch = get(tx, launch_id)
    if launch.state != "finished" or launch.ended_at is None:
        return launch.state in UNFINISHED
    is_last = launch.imported_at is None and latest(tx, launch.job_id).id == launch_id
    if not is_last or pruned.is_pruned(tx, launch_id):
        return False
    tx.require_exclusive("it reopens a launch")
    move_clocks(tx, launch_id, tx.now - launch.ended_at)
    seed_checks.expect(tx, launch_id)
    tx.run(
        """UPDATE launches SET state = 'running', ended_at = NULL, attended_until = NULL, sealing = FALSE,
                  logged = FALSE WHERE id = :id""",
        id=launch_id,
    )
    tx.ring(FRONTIER)
    return True


def attend(tx: Tx, launch_id: int) -> None:
    """Keeps a launch going for as long as a `crawl` command keeps calling this."""
    if get(tx, launch_id).state == "interrupted":
        resume(tx, launch_id)
    tx.lock(launches=[launch_id])
    tx.run(
        "UPDATE launches SET attended_until = :until WHERE id = :id", id=launch_id, until=tx.now + ATTENDANCE
    )


def detach(tx: Tx, launch_id: int) -> None:
    """Leaves a launch to whichever agents are running."""
    if get(tx, launch_id).state == "interrupted":
        resume(tx, launch_id)
    tx.run("UPDATE launches SET attended_until = NULL WHERE id = :id", id=launch_id)


def mark_sent(tx: Tx, launch_id: int, column: str, last: int) -> None:
    """Notes in `column` the id of the last row that has been sent to one of Shepherd's queues."""
    tx.run(
        f"UPDATE launches SET {column} = :last WHERE id = :id AND {column} < :last", id=launch_id, last=last
    )


def mark_checkpointed(tx: Tx, launch_id: int) -> None:
    tx.run("UPDATE launches SET checkpointed_at = :now WHERE id = :id", id=launch_id, now=tx.now)


def interrupt_abandoned(tx: Tx, *, everyone_gone: bool = False) -> None:
    """Pauses launches whose `crawl` command has died, so that another job's agents do not carry them on."""
    for launch in not_ended(tx):
        until = launch.attended_until
        if launch.state == "running" and until is not None and (everyone_gone or until < tx.now):
            pause(tx, launch.id, "interrupted", since=until - ATTENDANCE)


def finish_those_done(tx: Tx) -> bool:
    """A launch with no work left is told to seal its WARCs, and is over once they are sealed.

    Returns whether any launch was open.
    """
    going = tx.all(
        """SELECT id, sealing,
                  backlog_due_at IS NOT NULL OR EXISTS (SELECT 1 FROM leases WHERE launch_id = l.id)
                  OR EXISTS (SELECT 1 FROM captures WHERE launch_id = l.id AND to_extract)
                  OR l.state = 'running' AND EXISTS (SELECT 1 FROM parses WHERE launch_id = l.id AND state = 'pending')
                  OR EXISTS (SELECT 1 FROM renders WHERE launch_id = l.id AND state IN ('queued', 'leased'))
                  OR EXISTS (SELECT 1 FROM origins WHERE launch_id = l.id AND state <> 'idle')
                  OR EXISTS (SELECT 1 FROM urls WHERE launch_id = l.id AND state = 'deferred') AS crawling
           FROM launches l WHERE ended_at IS NULL AND state IN ('running', 'cancelled')"""
    )
    for launch in going:
        if bool(launch.sealing) == bool(launch.crawling):
            tx.require_exclusive("a launch is ending")
            tx.run("UPDATE launches SET sealing = :on WHERE id = :id", id=launch.id, on=not launch.crawling)
            tx.ring(LAUNCHES)
        if not launch.crawling:
            _finish_if_stored(tx, launch.id)
    return bool(going)


def _finish_if_stored(tx: Tx, launch_id: int) -> None:
    if tx.value(
        """SELECT EXISTS (SELECT 1 FROM warcs WHERE launch_id = :id AND state = 'open')
               OR EXISTS (SELECT 1 FROM captures WHERE launch_id = :id AND to_index)""",
        id=launch_id,
    ):
        return
    tx.require_exclusive("a launch is ending")  # or another writer might be giving it more work
    tx.run(
        """UPDATE launches SET ended_at = :now, state = CASE state WHEN 'running' THEN 'finished' ELSE state END
           WHERE id = :id""",
        id=launch_id,
        now=tx.now,
    )
    tx.ring(ENDINGS)
