"""Parses numbers, durations, sizes and dates as people write them. Ambiguous input is refused."""

import math
import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from hirsel.shared.base.problems import Mistake, shown
from hirsel.shared.base.text import tidy

MAX_NUMBER = 2**62
MAX_SECONDS = 100 * 365 * 86400

_SECONDS_IN = {
    name: length
    for length, names in {
        0.001: "ms msec millisecond milliseconds",
        1: "s sec secs second seconds",
        60: "m min mins minute minutes",
        3600: "h hr hrs hour hours",
        86400: "d day days",
        7 * 86400: "w wk week weeks",
    }.items()
    for name in names.split()
}
_BYTES_IN = {"b": 1, "byte": 1, "bytes": 1} | {
    name: base**power
    for power, prefix in enumerate(("kilo", "mega", "giga", "tera"), 1)
    for base, names in (
        (1000, (prefix[0], f"{prefix[0]}b", f"{prefix}byte", f"{prefix}bytes")),
        (1024, (f"{prefix[0]}i", f"{prefix[0]}ib")),
    )
    for name in names
}
# Full-width forms only: NFKC would also turn 10² into 102.
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {ord("−"): ord("-")}
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,. _'’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_AMOUNT_AND_UNIT = re.compile(r"([-+]?[\d.,][\d.,_' ]*?) ?([a-z]+)\.?[ ,]*")
_CLOCK = re.compile(r"(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_WORDED_DATES = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%d-%b-%Y", "%Y/%m/%d", "%Y-%m-%d")
NEVER = datetime(8999, 1, 1, tzinfo=UTC).timestamp()


def _written(value: object, wanted: str, example: str) -> str:
    huge = isinstance(value, int) and abs(value) > MAX_NUMBER
    if huge or isinstance(value, bool) or not isinstance(value, str | int | float) or len(str(value)) > 64:
        raise Mistake(f"{shown(value)} is not {wanted}", f"Write it like {example}.")
    return " ".join(tidy(str(value)).translate(_NARROW).lower().split())


def _ambiguous(text: str) -> Mistake:
    whole, decimal = re.sub("[.,]", "", text), f"{float(text.replace(',', '.')):g}"
    return Mistake(f"{text!r} could mean {whole} or {decimal}", "Write it with no thousands separator.")


def signed_number(value: object) -> float:
    text = _written(value, "a number", "2 or 0.5")
    if not _PLAIN.fullmatch(text):
        if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
            raise _ambiguous(text)
        if grouped := _GROUPED.fullmatch(text):
            text = text.replace(grouped[1], "")
        text = text.replace(",", ".")
    if not _PLAIN.fullmatch(text) or not math.isfinite(float(text)):
        raise Mistake(f"{shown(value)} is not a number", "Write it like 2 or 0.5.")
    if abs(float(text)) > MAX_NUMBER:
        raise Mistake(f"{shown(value)} is too large", "Give a smaller number.")
    return float(text)


def number(value: object) -> float:
    amount = signed_number(value)
    if amount < 0:
        raise Mistake(f"{shown(value)} is negative", "Give 0 or more.")
    return abs(amount)


def count(value: object) -> int:
    text = _written(value, "a whole number", "3")
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text):
        raise _ambiguous(text)
    amount = number(text.replace(",", "") if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) else text)
    if not amount.is_integer():
        raise Mistake(f"{shown(value)} is not a whole number", "Round it.")
    return int(amount)


def _with_units(text: str, units: dict[str, float] | dict[str, int]) -> float | None:
    parts = _AMOUNT_AND_UNIT.findall(text)
    if not parts or _AMOUNT_AND_UNIT.sub("", text) or any(unit not in units for _, unit in parts):
        return None
    return sum(number(amount) * units[unit] for amount, unit in parts)


def _has_unit(text: str) -> bool:
    return not _PLAIN.fullmatch(text) and re.search(r"[^-+\d.,_'’ ]", text) is not None


def seconds(value: object) -> float:
    example = "90, 90s, 5 min, 1h30m, 2 days or 01:30:00"
    text = _written(value, "a length of time", example)
    if clock := _CLOCK.fullmatch(text):
        total: float | None = int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3])
    else:
        total = _with_units(text, _SECONDS_IN) if _has_unit(text) else number(text)
    if total is None:
        raise Mistake(f"{shown(value)} is not a length of time", f"Write it like {example}.")
    if total > MAX_SECONDS:
        raise Mistake(f"{shown(value)} is more than 100 years", "Give a shorter time, in seconds.")
    return float(total)


def size(value: object) -> int:
    example = "1000000, 500 MB or 2 GiB"
    text = _written(value, "a size", example)
    total = _with_units(text, _BYTES_IN) if _has_unit(text) else count(text)
    if total is None or total > MAX_NUMBER:
        raise Mistake(f"{shown(value)} is not a size", f"Write it like {example}.")
    return round(total)


def moment(value: object, zone: tzinfo = UTC, *, end_of_day: bool = False) -> float:
    """Seconds since the epoch. A date with no time is that day's first moment, or its last."""
    example = "2027-03-01 or 2027-03-01 09:00"
    text = _written(value.isoformat() if isinstance(value, date) else value, "a date", example).upper()
    if re.fullmatch(r"\d{12,13}(\.0)?", text) and not re.fullmatch(r"(19|20)\d{10}", text):
        return float(text) / 1000
    if re.fullmatch(r"\d{9,10}(\.\d+)?", text):
        return float(text)
    if text.startswith("9999-"):  # the usual database value for "never"
        return NEVER
    if re.match(r"(0\d{3}|1[0-8]\d\d|9\d{3})-\d", text):
        raise Mistake(f"{shown(value)} is not between the years 1900 and 8999", "Correct the year.")
    with suppress(ValueError, OverflowError):
        if day := _day(text):
            midnight = datetime.combine(day + timedelta(days=end_of_day), time(), zone).timestamp()
            return midnight - 0.001 if end_of_day else midnight
        when = _day_and_time(text)
        return when.replace(tzinfo=when.tzinfo or zone).timestamp()
    if re.match(r"\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}", text):
        raise Mistake(
            f"{shown(value)} is ambiguous: countries order day and month differently", f"Write {example}."
        )
    raise Mistake(f"{shown(value)} is not a date", f"Write it like {example}.")


def _day(text: str) -> date | None:
    for layout in _WORDED_DATES:
        with suppress(ValueError):
            return datetime.strptime(text.replace(",", ""), layout).date()
    return date.fromisoformat(text) if re.fullmatch(r"\d{8}", text) else None


def _day_and_time(text: str) -> datetime:
    if re.fullmatch(r"\d{14}", text):
        return datetime.strptime(text, "%Y%m%d%H%M%S").replace(tzinfo=UTC)
    if text.isdigit():
        raise ValueError(text)
    text = re.sub(r" ?(UTC|GMT|Z)$", "Z", text).replace("/", "-")
    return datetime.fromisoformat(re.sub(r"(?<=[ T])(?=\d:)", "0", text))
