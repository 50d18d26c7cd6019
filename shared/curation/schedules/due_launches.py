"""What to do about a scheduled job now, given what has been launched before."""

import math
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from hirsel.shared.curation.reports.stalls import stall_of
from hirsel.shared.curation.schedules import ledger
from hirsel.shared.curation.schedules.ledger import ScheduleState
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import UNFINISHED, Launch
from hirsel.shared.rules.job_model import Schedule
from hirsel.shared.rules.schedules import GRACE, due, next_times
from hirsel.shared.runtime.db.database import Tx


class SlotDecision(NamedTuple):
    slot: float | None  # the scheduled time that is now due, if any
    skip: bool
    missed: int  # slots before it that were passed over
    reason: str
    next_due: float | None
    waits_for: Launch | None = None  # the slot stays due until this has ended


def shown_time(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M} UTC"


def is_abandoned(launch: Launch, now: float) -> bool:
    """Whether the `crawl` command that it belongs to has gone."""
    lapsed = launch.attended_until is not None and launch.attended_until < now
    return launch.state == "interrupted" or (launch.state == "running" and lapsed)


def is_stalled(tx: Tx, launch: Launch, patience: float) -> bool:
    return is_abandoned(launch, tx.now) or stall_of(tx, launch, patience) is not None


def judge(tx: Tx, state: ScheduleState, now: float, patience: float) -> SlotDecision:
    """`patience` is how long a launch may fetch nothing before it counts as stalled."""
    schedule, known_since = state.schedule, min(state.known_since, now)
    last = launches.last_crawl(tx, state.job_id)
    unfinished = last if last and last.state in UNFINISHED else None
    # A stall may be no more than a night with the machine off, which must not cost a long crawl its progress.
    waits = schedule.overlap == "wait"
    running = unfinished is not None and not (
        is_abandoned(unfinished, tx.now) if waits else is_stalled(tx, unfinished, patience)
    )
    last_due = _last_due(tx, state, now)
    started, ended = (last.started_at, last.ended_at) if last else (None, None)
    ask = partial(
        due,
        known_since=known_since,
        last_due=last_due,
        last_started=started,
        last_ended=ended,
        running=running,
        expected_since=state.changed_at,
    )
    # `due` returns no slot when it skips one, so first ask it as if nothing were ever skipped.
    slot, missed, reason = ask(replace(schedule, overlap="replace"), now)
    skip = slot is not None and (strictly := ask(schedule, now)).at is None
    if skip:
        reason = strictly.reason + (" (it is paused)" if last and last.state == "paused" else "")
    if not follows_previous(schedule):
        next_due = _first_after(schedule, known_since - known_since % 60, now)
    elif running or slot is not None:
        next_due = None
    else:
        next_due = _after_previous(schedule, max(filter(None, (last_due, started, ended)), default=None), now)
    return SlotDecision(
        slot, skip, missed, reason, next_due, unfinished if waits and slot is not None else None
    )


def follows_previous(schedule: Schedule) -> bool:
    return bool(schedule.time_unit) and schedule.timing == "AFTER_PREVIOUS_JOB_FINISHED"


def _last_due(tx: Tx, state: ScheduleState, now: float) -> float | None:
    slot = ledger.last_slot(tx, state.job_id, now)
    if slot is not None and slot < min(state.known_since, now) - GRACE:
        slot = None  # launched under an earlier --timestamp; it must not move an interval's first slot
    # A schedule that was edited or re-enabled does not catch up on earlier slots.
    floor = state.changed_at - GRACE
    if state.known_since < floor <= now and not follows_previous(state.schedule):
        return max(slot or -math.inf, floor)
    return slot


def _first_after(schedule: Schedule, default_start: float, now: float) -> float | None:
    if schedule.start is None:
        schedule = replace(schedule, start=default_start)
    return next(iter(next_times(schedule, now, 1)), None)


def _after_previous(schedule: Schedule, previous: float | None, now: float) -> float | None:
    if previous is not None:
        following = _first_after(replace(schedule, start=None), previous, max(previous, now))
        if following is None or following >= (schedule.start or -math.inf):
            return following
    return _first_after(schedule, now, now)
