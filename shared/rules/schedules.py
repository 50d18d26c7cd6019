"""When a scheduled job is due. A schedule is a series of slots; times are seconds since the epoch."""

import math
from calendar import monthrange
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import count as count_from
from itertools import islice, takewhile
from typing import NamedTuple
from zoneinfo import ZoneInfo

from cronsim import CronSim

from hirsel.shared.rules.job_model import Schedule

GRACE = 3600  # a slot this long before a job was first seen still counts
MAX_COUNTED = 200  # the most missed cron slots to count, since counting holds up other writers

_FREQUENCIES = {
    "DAILY": ("DAYS", 1),
    "WEEKLY": ("WEEKS", 1),
    "MONTHLY": ("MONTHS", 1),
    "QUARTERLY": ("MONTHS", 3),
    "SIXMONTHLY": ("MONTHS", 6),
    "ANNUAL": ("YEARS", 1),
}
_MEAN_SECONDS = {
    "MINUTES": 60,
    "HOURS": 3600,
    "DAYS": 86_400,
    "WEEKS": 604_800,
    "MONTHS": 2_629_746,
    "YEARS": 31_556_952,
}
_INSTANT = 0.001  # turns "after" into "at or after"


class Due(NamedTuple):
    at: float | None  # the slot to launch for, which the launcher remembers as `last_due`
    missed: int  # earlier slots that were passed over
    reason: str


def due(
    schedule: Schedule,
    now: float,
    *,
    known_since: float,
    last_due: float | None,
    last_started: float | None,
    last_ended: float | None,
    running: bool,
    expected_since: float = -math.inf,
) -> Due:
    """Whether to launch now. Pass `running=False` for a stalled launch, so that it blocks nothing.

    A slot before `expected_since` may still be launched, but is never counted as missed.
    """
    if not schedule.enabled:
        return Due(None, 0, "the schedule is turned off")
    if schedule.time_unit and schedule.timing == "AFTER_PREVIOUS_JOB_FINISHED":
        if running:
            return Due(None, 0, "the interval starts when the running launch ends")
        slots, since = _slots_after_previous(schedule, known_since, (last_due, last_started, last_ended))
    else:
        slots = _slots(schedule, known_since if last_due is None else min(known_since, last_due))
        since = max(known_since - GRACE - _INSTANT, _or_never(last_due))
    since = max(since, _or_never(schedule.start) - _INSTANT)
    end = math.inf if schedule.end is None else schedule.end

    slot = slots.latest(min(now, end))
    # The launcher wakes just after the minute, so a slot at the schedule's very end stays due for a minute.
    if slot <= since or (now > end and now - slot >= 60):
        following = next(slots.after(max(now, since)), None)
        if following is None or following > end:
            return Due(None, 0, "the schedule has ended")
        return Due(None, 0, f"next due at {_shown(schedule, following)}")
    was_running = last_started is not None and last_started <= slot < _or_never(last_ended)
    if schedule.overlap == "skip" and (running or was_running):
        return Due(None, 0, f"skipped {_shown(schedule, slot)}: the previous launch was still running")
    missed = slots.count_between(max(since, min(expected_since, slot) - _INSTANT), slot)
    passed_over = f", {at_least(missed)}{missed} missed" if missed else ""
    return Due(slot, missed, f"due at {_shown(schedule, slot)}{passed_over}")


def at_least(missed: int) -> str:
    """The prefix for a count of missed slots that may have been capped at MAX_COUNTED."""
    return "at least " if missed == MAX_COUNTED else ""


def next_times(schedule: Schedule, after: float, count: int) -> list[float]:
    """The next `count` slots, assuming that launches take no time. An interval with no start begins at `after`."""
    if not schedule.enabled:
        return []
    times = _slots(schedule, after).after(max(after, _or_never(schedule.start) - _INSTANT))
    return [time for time in islice(times, count) if schedule.end is None or time <= schedule.end]


def launch_name(schedule: Schedule, default: str, count: int, at: float) -> str:
    if not schedule.job_name:
        return default
    date = _wall(at, _zone(schedule)).isoformat(timespec="seconds")
    name = schedule.job_name.replace("{COUNT}", str(count))
    return name.replace("{DATE}", date).replace("{TIME}", str(int(at)))


class _Interval:
    """Slots at a fixed interval. Each is computed from the first, so late launches and short months cause no drift."""

    def __init__(self, schedule: Schedule, first: float) -> None:
        self._first = first
        self._zone = _zone(schedule)
        every = (schedule.time_unit or "DAYS", schedule.num_units)
        self._unit, self._units = _FREQUENCIES[schedule.frequency] if schedule.frequency else every

    def after(self, time: float) -> Iterator[float]:
        return takewhile(math.isfinite, map(self._slot, count_from(self._count_until(time))))

    def latest(self, time: float) -> float:
        passed = self._count_until(time)
        return self._slot(passed - 1) if passed else -math.inf

    def count_between(self, since: float, slot: float) -> int:
        return self._count_until(slot) - self._count_until(since) - 1

    def _count_until(self, time: float) -> int:
        if time < self._first:
            return 0
        number = max(0, int((time - self._first) / (_MEAN_SECONDS[self._unit] * self._units)) - 1)
        while self._slot(number) <= time:
            number += 1
        return number

    def _slot(self, number: int) -> float:
        units = number * self._units
        if number == 0 or self._unit in ("MINUTES", "HOURS"):
            return self._first + units * _MEAN_SECONDS[self._unit]
        wall = _wall(self._first, self._zone)
        try:
            if self._unit in ("DAYS", "WEEKS"):
                wall += timedelta(seconds=units * _MEAN_SECONDS[self._unit])
            else:
                wall = _add_months(wall, units * 12 if self._unit == "YEARS" else units)
            return _instant(wall, self._zone)
        except (OverflowError, ValueError):  # past the year 9999
            return math.inf


class _Cron:
    def __init__(self, expression: str, zone: tzinfo) -> None:
        self._expression = expression
        self._zone = zone
        # An hourly job keeps its interval across a daylight saving change. Other jobs follow the wall clock.
        self._by_wall_clock = expression.split()[1] != "*"

    def after(self, time: float) -> Iterator[float]:
        for slot in self._walk(time, reverse=False):
            if slot > time:  # times in an hour that daylight saving skips collapse into one slot
                yield (time := slot)

    def latest(self, time: float) -> float:
        # When the clocks go back and an hour repeats, slots later in that hour have already passed once.
        ahead = 7200 if self._by_wall_clock and datetime.fromtimestamp(time, self._zone).fold else 1
        return next((slot for slot in self._walk(time + ahead, reverse=True) if slot <= time), -math.inf)

    def count_between(self, since: float, slot: float) -> int:
        return sum(1 for _ in islice(takewhile(lambda time: time < slot, self.after(since)), MAX_COUNTED))

    def _walk(self, time: float, *, reverse: bool) -> Iterator[float]:
        if self._by_wall_clock:
            walls = CronSim(self._expression, _wall(time, self._zone), reverse=reverse)
            return (_instant(wall, self._zone) for wall in walls)
        moments = CronSim(self._expression, datetime.fromtimestamp(time, self._zone), reverse=reverse)
        return (moment.timestamp() for moment in moments)


def _slots(schedule: Schedule, first_seen: float) -> _Interval | _Cron:
    if schedule.cron:
        return _Cron(schedule.cron, _zone(schedule))
    return _Interval(schedule, _whole_minute(first_seen) if schedule.start is None else schedule.start)


def _slots_after_previous(
    schedule: Schedule, known_since: float, history: tuple[float | None, ...]
) -> tuple[_Interval | _Cron, float]:
    """The slots, and the time that they must come after."""
    previous, start = max(map(_or_never, history)), _or_never(schedule.start)
    if math.isfinite(previous) and next(_Interval(schedule, previous).after(previous), math.inf) >= start:
        return _Interval(schedule, previous), previous
    return _Interval(schedule, max(start, _whole_minute(known_since))), previous


def _whole_minute(time: float) -> float:
    # cron starts the launcher just after the minute. A slot a few seconds later would wait for the next run.
    return time - time % 60


def _or_never(time: float | None) -> float:
    return -math.inf if time is None else time


def _zone(schedule: Schedule) -> tzinfo:
    return UTC if schedule.timezone == "UTC" else ZoneInfo(schedule.timezone)


def _wall(time: float, zone: tzinfo) -> datetime:
    return datetime.fromtimestamp(time, zone).replace(tzinfo=None, fold=0)


def _instant(wall: datetime, zone: tzinfo) -> float:
    """The first timestamp at which the clock shows `wall`. If daylight saving skips it, the end of the gap."""
    while _wall(time := wall.replace(tzinfo=zone).timestamp(), zone) != wall:
        wall = wall.replace(second=0, microsecond=0) + timedelta(minutes=1)
    return time


def _add_months(wall: datetime, months: int) -> datetime:
    year, month = divmod(wall.year * 12 + wall.month - 1 + months, 12)
    return wall.replace(year=year, month=month + 1, day=min(wall.day, monthrange(year, month + 1)[1]))


def _shown(schedule: Schedule, time: float) -> str:
    try:
        return f"{datetime.fromtimestamp(time, _zone(schedule)):%Y-%m-%d %H:%M %Z}"
    except (OverflowError, ValueError):
        return "a time after the year 9999"
