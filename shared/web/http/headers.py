"""Reading header fields as leniently as browsers do."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

Headers = list[tuple[str, str]]

_BLANK = " \t\r\0"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE_DELIMITERS = re.compile(r"[\t\x20-\x2f\x3b-\x40\x5b-\x60\x7b-\x7e]+")
_CLOCK = re.compile(r"(\d\d?):(\d\d?):(\d\d?)(?!\d)", re.ASCII)
_NUMBER = re.compile(r"\d{1,4}(?!\d)", re.ASCII)
_SECONDS = re.compile(r"\d+(\.\d+)?", re.ASCII)
_YEAR_OF_SECONDS = 365 * 86400.0


def parse_fields(text: str) -> Headers:
    """Lower-case names and their values. Folded lines are joined; lines with no colon are passed over."""
    fields: Headers = []
    for line in text.split("\n"):
        if fields and line.startswith((" ", "\t")):
            name, value = fields[-1]
            fields[-1] = (name, f"{value} {line.strip(_BLANK)}".strip(_BLANK))
            continue
        name, colon, value = line.partition(":")
        if colon and name:
            fields.append((name.strip(_BLANK).lower(), value.strip(_BLANK)))
    if "\0" in text:
        # No database or terminal downstream wants a NUL; RFC 9110 lets it be read as a space.
        return [(name.replace("\0", " "), value.replace("\0", " ")) for name, value in fields]
    return fields


def first(headers: Sequence[tuple[str, str]], name: str) -> str | None:
    for candidate, value in headers:
        if candidate == name:
            return value
    return None


def parse_date(text: str) -> float | None:
    """Epoch seconds, by the algorithm of RFC 6265, which also reads all three forms of HTTP date."""
    clock = day = month = year = None
    for token in _DATE_DELIMITERS.split(text[:200]):
        if clock is None and (clock := _CLOCK.match(token)):
            continue
        if number := _NUMBER.match(token):
            if day is None and len(number[0]) <= 2:
                day = int(number[0])
            elif year is None and len(number[0]) >= 2:
                year = int(number[0])
        elif month is None and token[:3].lower() in _MONTHS:
            month = _MONTHS.index(token[:3].lower()) + 1
    if clock is None or day is None or month is None or year is None:
        return None
    if year < 100:
        year += 1900 if year >= 70 else 2000
    try:
        return datetime(year, month, day, int(clock[1]), int(clock[2]), int(clock[3]), tzinfo=UTC).timestamp()
    except ValueError:
        return None


def retry_after(headers: Sequence[tuple[str, str]], now: float) -> float | None:
    """Seconds that the server asks us to wait, at most a year."""
    value = (first(headers, "retry-after") or "").strip()
    if _SECONDS.fullmatch(value):
        return min(float(value), _YEAR_OF_SECONDS)
    until = parse_date(value)
    if until is None:
        return None
    # Measure from the server's Date header, so that an error in its clock cancels out.
    sent = parse_date(first(headers, "date") or "")
    return min(max(0.0, until - (now if sent is None else sent)), _YEAR_OF_SECONDS)
