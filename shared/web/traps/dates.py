"""Finds dates in URLs and text. The pages of an empty calendar differ only in their dates."""

import re
from datetime import date

from hirsel.shared.base.jit_patterns import JitTextPattern

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH_NAME = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_YEAR = r"(?P<year>(?:19|2[01])\d\d)"
_MONTH = rf"(?P<month>1[0-2]|0?[1-9]|{MONTH_NAME})"
_IN_URL = [
    re.compile(rf"(?<![0-9a-z]){form}(?!\d)")
    for form in (
        rf"{_YEAR}[-/_.]{_MONTH}",
        rf"{_YEAR}(?P<month>0[1-9]|1[0-2])(?:[0-3]\d)?",
        rf"{_MONTH}[-/_.+]{_YEAR}",
        rf"{_YEAR}-?w\d\d?",
        rf"(?:y|yr|year)[=/]{_YEAR}",
        rf"\d\d[-/.]\d\d[-/.]{_YEAR}",
    )
]
_FOUR_DIGITS = re.compile(r"\d\d\d\d")  # every form has them, and most URLs do not
_EPOCH_SECONDS = re.compile(r"[?&](?:date|day|start|time|ts|t)=(\d{10})(?!\d)")
_DAY_IN_URL = re.compile(
    rf"(?<!\d)(?:\d{{4}}[-/_.](?:\d\d?|{MONTH_NAME})[-/_.]\d\d?|\d\d[-/.]\d\d[-/.]\d{{4}}|\d{{8}}|\d{{10}})(?!\d)"
    r"|[?&/](?:d|day)[=/]\d\d?(?!\d)"
)
_NAME = rf"(?:{MONTH_NAME}|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?)"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_CLOCK = r"\d\d?:\d\d:\d\d(?:\.\d+)?z?"
_IN_TEXT = JitTextPattern(
    rf"\b(?:\d{{4}}-\d\d(?:-\d\d(?:t{_CLOCK})?)?|\d\d?[/.]\d\d?[/.]\d{{4}}|{_CLOCK}|week \d\d?"
    rf"|(?:19|2[01])\d\d|(?:{_DAY} )?{_NAME}(?: {_DAY}(?![.:]\d))?)\b"
)
_HEADING = JitTextPattern(rf"\b(?P<month>{MONTH_NAME}),? {_YEAR}\b")


def month_in(target: str) -> int | None:
    """The month named in a lower-case path and query, as year * 12 + month - 1."""
    if not _FOUR_DIGITS.search(target):
        return None
    for form in _IN_URL:
        if found := form.search(target):
            return _counted(found["year"], found.groupdict().get("month", "1"))
    if found := _EPOCH_SECONDS.search(target):
        day = date.fromordinal(date(1970, 1, 1).toordinal() + int(found[1]) // 86_400)
        return day.year * 12 + day.month - 1
    return None


def month_shown(text: str) -> int | None:
    """The first month and year in lower-case text, for calendars whose URLs have only a page number."""
    found = _HEADING.findall(text, "${year} ${month}")
    return _counted(*found[0].split()) if found else None


def _counted(year: str, month: str) -> int:
    return int(year) * 12 + (int(month) - 1 if month.isdigit() else _MONTHS.index(month[:3]))


def names_a_day(target: str) -> bool:
    """Whether a path and query that name a month also name a day."""
    return _DAY_IN_URL.search(target) is not None


def without_dates(text: str) -> str:
    return _IN_TEXT.sub(" ", text)


def without_day_grids(words: list[str]) -> list[str]:
    """Drops runs of days such as 29 30 1 2 3. Other numbers stay, for they may be the page's data."""
    kept: list[str] = []
    run: list[str] = []
    for word in [*words, ""]:
        is_day = len(word) <= 2 and word.isdecimal()
        if run and not (
            is_day and (int(word) == int(run[-1]) + 1 or (int(word) == 1 and int(run[-1]) >= 28))
        ):
            kept += run if len(run) < 5 else []
            run = []
        (run if is_day else kept).append(word)
    return kept[:-1]
