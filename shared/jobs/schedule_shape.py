"""A schedule as it is written: cron, a W3ACT frequency or a Starbelly interval."""

import re
from datetime import datetime
from functools import cache, partial
from typing import get_args
from zoneinfo import ZoneInfo, available_timezones

from hirsel.shared.base import quantities
from hirsel.shared.base.problems import Mistake, SourcePosition, nearest, shown
from hirsel.shared.jobs.notify_shape import NOTIFY
from hirsel.shared.jobs.shapes import (
    BAD,
    TEXT,
    Shape,
    Values,
    fold,
    given,
    optional,
    record,
    scalar,
    shapes_of,
    word,
)
from hirsel.shared.rules.job_model import Frequency, Schedule, TimeUnit

MAX_UNITS = 1_000_000

_UNITS = get_args(TimeUnit)
_MACROS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
# A frequency needs a start date. A bare word such as `daily` has none, so it means the start of each period.
_CRON_FOR_WORD = {macro[1:]: cron for macro, cron in _MACROS.items()} | {
    "quarterly": "0 0 1 */3 *",
    "sixmonthly": "0 0 1 */6 *",
    "annual": "0 0 1 1 *",
}
_UNIT_NAMES = {
    "m": "MINUTES",
    "min": "MINUTES",
    "mins": "MINUTES",
    "hr": "HOURS",
    "hrs": "HOURS",
    "mo": "MONTHS",
}
_UNIT_NAMES |= {"h": "HOURS", "d": "DAYS", "w": "WEEKS", "y": "YEARS"}
_UNIT_NAMES |= {unit[:-1].lower(): unit for unit in _UNITS}
_UNIT = word(_UNITS, **_UNIT_NAMES)


def _cron(written: str) -> str:
    from cronsim import CronSim, CronSimError

    expression = _MACROS.get(written.lower(), " ".join(written.split()))
    try:
        if len(expression.split()) != 5:
            raise CronSimError("it needs five fields")
        next(CronSim(expression, datetime(2000, 1, 1)))
    except (CronSimError, StopIteration, ValueError) as error:
        close = nearest(written, (*_CRON_FOR_WORD, *_MACROS))
        remedy = (
            f"Did you mean {close!r}?"
            if close
            else "Give minute, hour, day, month and weekday: '30 2 * * 1'."
        )
        cause = f"{shown(written)} is not a cron expression ({str(error).lower() or 'it is never due'})"
        raise Mistake(cause, remedy) from None
    return expression


@cache
def _zones() -> dict[str, str]:
    return {zone.lower(): zone for zone in available_timezones()}  # slow: it opens every zone's file


def _timezone(written: str) -> str:
    if written.upper() in ("UTC", "Z"):
        return "UTC"
    zones = _zones()
    if zone := zones.get(written.lower().replace(" ", "_")):
        return zone
    close = nearest(written, tuple(sorted(zones.values())), 0.6)
    remedy = f"Did you mean {close!r}?" if close else "Write it like Europe/London."
    raise Mistake(f"{shown(written)} is not a time zone", remedy)


def _job_name(template: str) -> str:
    template = re.sub(r"\{(count|date|time)\}", lambda found: found[0].upper(), template, flags=re.IGNORECASE)
    if re.search("[{}]", re.sub(r"\{(COUNT|DATE|TIME)\}", "", template)):
        raise Mistake(f"{shown(template)} has an unknown placeholder", "Use {COUNT}, {DATE} or {TIME}.")
    return template


def _every(value: object, at: SourcePosition) -> Values:
    parts = re.fullmatch(r"(\d{0,9}) *([a-z]+)", TEXT.convert(value, at).lower())
    if not parts or int(parts[1] or 1) == 0:
        raise Mistake(
            f"{shown(value)} is not an interval", "Write a whole number and a unit: 90 min, 6h, 2 weeks."
        )
    return {"num_units": int(parts[1] or 1), "time_unit": _UNIT.convert(parts[2], at)}


def _spell_out(written: str) -> Values:
    if written.lower().startswith("every "):
        return {"every": written[6:]}
    return {"cron": _CRON_FOR_WORD.get(fold(written), written)}


def _check_kind(values: Values, at: SourcePosition) -> None:
    present = {key for key, value in values.items() if value is not None}
    kinds = [key for key in ("cron", "frequency", "time_unit", "every") if key in present]
    if len(kinds) != 1:
        cause = f"has both {' and '.join(kinds)}" if kinds else "does not say when to run"
        at.error(cause, "Give exactly one of cron, frequency, every and time_unit.")
    elif kinds == ["frequency"] and "start" not in present:
        at.error(
            "a frequency needs a start", "Add 'start: 2027-03-01 09:00', which sets the day and the hour."
        )
    elif "num_units" in present and kinds != ["time_unit"]:
        at.error("num_units needs a time_unit", f"Remove it, or use time_unit in place of {kinds[0]}.")
    elif values.get("timing") == "AFTER_PREVIOUS_JOB_FINISHED" and kinds[0] in ("cron", "frequency"):
        at.error("timing needs an interval", f"Remove it, or use every in place of {kinds[0]}.")


def _schedule(values: Values, at: SourcePosition) -> Values:
    _check_kind(values, at)
    fields = given(values)
    fields |= fields.pop("every", {})
    zone = ZoneInfo(fields.get("timezone", "UTC"))
    for key in ("start", "end"):
        if key in fields:
            written, place = fields[key]
            fields[key] = scalar(partial(quantities.moment, zone=zone, end_of_day=key == "end")).read(
                written, place
            )
    if BAD not in (start := fields.get("start", BAD), end := fields.get("end", BAD)) and end < start:
        at.error("ends before it starts", "Correct start or end.")
    if fields.get("num_units", 1) > MAX_UNITS:
        at.error(f"the interval has more than {MAX_UNITS:,} units", "Use a larger unit.")
    return given(fields)


# Dates are parsed later, once the schedule's time zone is known.
_DATE = optional(Shape(lambda value, at: (value, at), {"type": ["string", "number"]}))
SCHEDULE_FIELDS = shapes_of(
    Schedule,
    cron=TEXT.then(_cron),
    frequency=word(get_args(Frequency), YEARLY="ANNUAL", ANNUALLY="ANNUAL"),
    every=Shape(_every, {"type": "string"}),
    time_unit=_UNIT,
    start=_DATE,
    end=_DATE,
    timezone=TEXT.then(_timezone),
    job_name=TEXT.then(_job_name),
) | {"notify": NOTIFY}
_ALIASES = {"startDate": "start", "start_date": "start", "endDate": "end", "end_date": "end"}
SCHEDULE = optional(record(SCHEDULE_FIELDS, _schedule, model=Schedule, aliases=_ALIASES).or_text(_spell_out))
