"""Recognizes words that differ only because a page was asked for again: clocks, ages, counters and tokens.

In doubt it says no. A date, a price or a figure in an article is a change, however much it looks like these.
"""

from datetime import datetime, timedelta
from itertools import groupby, pairwise
from math import remainder
from typing import NamedTuple

import regex

from hirsel.shared.web.differences.alignment import UNSPACED, WORD, Swap, WordSpan
from hirsel.shared.web.differences.calendar_words import calendar_words

_LONGEST_CLAUSE = 300  # characters
_FEW_WORDS = 10
_LATENESS = 120  # seconds by which a clock may differ from the capture's time

_BREAK = regex.compile(r"[|·•。]| [-–—] |(?<=\p{L}{3}[.!?]) (?=\p{Lu})")
_MONEY = regex.compile(r"\p{Sc}|\b(?:eur|usd|gbp|chf|kr|zł|euros?|dollars?|pounds?)\b|[円元]")
_TIME = regex.compile(r"(\d\d?):([0-5]\d)(?::([0-5]\d))?(?:[.,]\d+)?")
_IS_UNSPACED = regex.compile(UNSPACED).match
_YEAR = regex.compile(r"(?:19|20)\d\d")
_BETWEEN_DATES = frozenset(
    """, . / - – + ( ) t z st nd rd th er of on at am pm um uhr de le à h г utc gmt bst cet cest est edt pst pdt
    年 月 日 時 时 分 秒 년 월 일""".split()  # noqa: SIM905
)
_CLOCK_LABEL = regex.compile(
    r"\b(?:updated?|modified|edited|generated|rendered|retrieved|cached|refreshed|as of"
    r"|page (?:served|loaded|printed)"
    r"|(?:current|server|local) (?:time|date)|time (?:is )?now|timestamp|stand|aktualisiert|geändert|bearbeitet"
    r"|generiert|serverzeit|mise? à jour|généré\w*|actuali[sz]\w+|atualiz\w+|aggiorna\w+|genera[dt][oa]|bijgewerkt"
    r"|uppdaterad|aktualizacja|обновлено)\b(?: is)?|更新\w{0,2}|現在\w{0,2}|[当现][前在]时间"
)
_TODAY = regex.compile(r"\W*(?:today|now|heute|aujourd|hoy|oggi|hoje|vandaag|сегодня|今[日天])")
_COPYRIGHT = regex.compile(r"(?:©|\(c\)|copyright)[\s©]*\d{4}(?:\s?[-–]\s?\d{4})?")
_NO_NUMBER = regex.compile(
    r"\b(?:just now|yesterday|gerade eben|gestern|à l.instant|hier|ayer|ieri|вчера)\b|たった今|刚刚|昨[日天]"
)
_ONE = frozenset({"a", "an", "few", "one", "einer", "einem", "un", "une", "una", "um", "uma", "een"})
_COUNTED = (
    r"views?|viewed|visits?|visitors?|hits|reads|likes?|shares|downloads|comments?|followers|online|aufrufe"
    r"|besucher\w*|zugriffe|kommentare?|vues|visite\w*|commentaires?|visita\w*|vistas"
    r"|lecturas|visuali[sz]\w+|weergaven"
    r"|bezoekers|visningar|wyświetle\w+|odsłon\w*|просмотр\w*|посетител\w*|조회\w*"
)
_COUNTER = regex.compile(rf"\b(?:{_COUNTED})\b|閲覧|視聴|アクセス|訪問|浏览|瀏覽|阅读|访问")
# These may be whole sentences, since they can only be about the page itself.
_OF_THE_PAGE = regex.compile(
    r"(?:viewed|accessed|visited|read|downloaded) \S+ times|you are (?:\w+ ){0,2}(?:\S+ )?visitor"
    r"|visitor (?:number|no|#)"
    r"|(?:users?|guests?|members?) online|mal (?:abgerufen|aufgerufen|gelesen)|consultée? \S+ fois"
    r"|(?:generated|rendered|loaded|served|created|executed) in \S+ ?(?:m?s|\w*sec)|\d queries"
    r"|(?:page|post|article|video) has \S+ views|people (?:are )?(?:viewing|reading|watching) this"
    r"|(?:load|render|generation|execution) time"
)
_TOKEN_LABEL = regex.compile(
    r"(?:token|nonce|csrf|(?:session|request|trace|ray)(?:.?id)?|served by)\W{0,3}\Z"
)
_RUN = regex.compile(r"\d+\.\d{6,}|[A-Za-z0-9+/_-]{4,}")
_HEX = regex.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{8,}(?:-[0-9a-f]{4,})*|(?=.*[A-F].*\d.*[A-F])[0-9A-F]{12,}")


class Version(NamedTuple):
    """A line as one capture has it."""

    line: str
    at: datetime


class _Clause:
    """The part of a line around some words that differ, in lower case."""

    def __init__(self, version: Version, span: WordSpan) -> None:
        first = max(0, span.start - _LONGEST_CLAUSE)
        near = version.line[first : span.end + _LONGEST_CLAUSE]
        span = WordSpan(span.start - first, span.end - first)
        breaks = [WordSpan(*found.span()) for found in _BREAK.finditer(near)]
        start = max((each.end for each in breaks if each.end <= span.start), default=0)
        end = min((each.start for each in breaks if each.start >= span.end), default=len(near))
        self.at, self.span = version.at, WordSpan(span.start - start, span.end - start)
        self.as_written = near[start:end].rstrip()
        self.text = self.as_written.replace("İ", "i").lower()  # the one letter whose lower case is longer
        self.words = [(found[0], WordSpan(*found.span())) for found in WORD.finditer(self.text)]
        self.changed = [word for word, place in self.words if self.span.holds(place)]
        self.is_sentence = self.text.endswith((".", "!")) or near[end : end + 1] == "。"

    def count_words(self, besides: WordSpan | None = None) -> float:
        letters = (
            word for word, at in self.words if word[0].isalpha() and not (besides and besides.holds(at))
        )
        return sum(0.5 if _IS_UNSPACED(word) else 1 for word in letters)


def is_clock(before: Version, after: Version, swap: Swap, *, counters: bool = True) -> bool:
    if max(span.end - span.start for span in swap) > _LONGEST_CLAUSE:
        return False
    old, new = _Clause(before, swap.before), _Clause(after, swap.after)
    return (
        _is_token(old, new)
        or (counters and _is_counter(old, new))
        or all(_is_within(_COPYRIGHT, each) for each in (old, new))
        or (max(len(old.changed), len(new.changed)) <= 8 and (_is_age(old) or _is_age(new)))
        or _is_date_of_visit(old, new)
    )


def may_be_clock(before: Version, after: Version, swap: Swap) -> bool:
    """Whether it is a date, or a number that has risen, with a short label. On most pages, that is a clock."""
    old, new = _Clause(before, swap.before), _Clause(after, swap.after)
    if new.count_words() > _FEW_WORDS or _MONEY.search(new.text):
        return False
    if _stamp_in(old) and _stamp_in(new):
        return True
    was, now = (regex.sub(r"\D", "", "".join(each.changed))[:18] for each in (old, new))
    return _are_numbers(old, new) and new.count_words() > 0 and int(now or 0) > int(was or 0)


def _are_numbers(*clauses: _Clause) -> bool:
    return all(word[0].isdecimal() for each in clauses for word in each.changed)


def _is_within(pattern: "regex.Pattern[str]", clause: _Clause) -> bool:
    return any(WordSpan(*found.span()).holds(clause.span) for found in pattern.finditer(clause.text))


def _is_token(old: _Clause, new: _Clause) -> bool:
    runs = [
        found
        for each in (old, new)
        for found in _RUN.finditer(each.as_written)
        if WordSpan(*found.span()).holds(each.span)
    ]
    if len(runs) != 2:
        return False
    if _TOKEN_LABEL.search(new.text[: runs[1].start()]) and regex.search(
        r"\d|.[A-Z]", runs[0][0] + runs[1][0]
    ):
        return not regex.fullmatch(r"\d{4}(?:[-/][\d/-]{2,5})?", runs[1][0])  # a parliament's session
    clocks = (_is_epoch(run[0], each.at) for run, each in zip(runs, (old, new), strict=True))
    return all(clocks) or (len(runs[0][0]) == len(runs[1][0]) and any(_is_random(run[0]) for run in runs))


def _is_epoch(run: str, at: datetime) -> bool:
    return run[:10].isdecimal() and len(run) >= 10 and abs(int(run[:10]) - at.timestamp()) < 86_400


def _is_random(run: str) -> bool:
    kinds = [(character.isdigit(), character.isupper()) for character in run if character.isalnum()]
    turns = sum(one != other for one, other in pairwise(kinds))
    return bool(_HEX.fullmatch(regex.sub(r"^[a-z]{2,8}[-_]", "", run))) or (
        len(run) >= 16 and turns > 0.4 * len(run)
    )


def _is_counter(old: _Clause, new: _Clause) -> bool:
    is_figure = all(
        word[0].isdecimal() or word in ("k", "m", "st", "nd", "rd", "th") or _COUNTER.fullmatch(word)
        for word in (*old.changed, *new.changed)
    )
    if not is_figure or _MONEY.search(new.text) or new.count_words() > _FEW_WORDS:
        return False
    if _OF_THE_PAGE.search(new.text):
        return True
    # The word must stand right beside the number: "Visitors must book 3 days ahead" counts nothing.
    gaps = (
        new.text[min(found.end(), new.span.end) : max(found.start(), new.span.start)]
        for found in _COUNTER.finditer(new.text)
    )
    is_beside = any(
        regex.fullmatch(r"(?:[\W\d数量次回]|page|total|today|count|so far)*+", gap) for gap in gaps
    )
    return (
        is_beside
        and not (new.is_sentence and new.count_words() > 2)
        and not _TIME.search(new.span.of(new.text))
        and not all(_YEAR.fullmatch(each.span.of(each.text)) for each in (old, new))
    )


def _is_age(clause: _Clause) -> bool:
    """Whether the words are all within such a phrase as "3 minutes ago"."""
    if clause.count_words() > 2 * _FEW_WORDS:
        return False
    if not clause.is_sentence and clause.count_words() <= 4 and _is_within(_NO_NUMBER, clause):
        return True
    words = ["0" if word[0].isdecimal() else word for word, _ in clause.words]
    for number in (n for n, word in enumerate(words) if word == "0" or word in _ONE):
        for first in range(max(0, number - 4), number + 1):
            for last in range(number, min(number + 6, len(words))):
                unit = calendar_words().ages.get((*words[first:number], "0", *words[number + 1 : last + 1]))
                # "The dam burst 300 years ago." is history, and not a post's age.
                if unit is None or (unit == "year" and clause.is_sentence):
                    continue
                begins = first - 3 if first >= 3 and words[first - 3 : first : 2] == ["0", ","] else first
                if WordSpan(clause.words[begins][1].start, clause.words[last][1].end).holds(clause.span):
                    return True
    return False


class _Stamp(NamedTuple):
    """A date, a time of day or both."""

    place: WordSpan
    numbers: set[int]  # with the month that is named, and without the time
    has_date: bool
    seconds: int | None  # since midnight
    has_seconds: bool  # as only a clock would give them


def _stamp_in(clause: _Clause) -> _Stamp | None:
    """The one that holds the words that differ."""
    if not regex.search(r"\d", clause.text):
        return None
    names = calendar_words().names
    runs = groupby(
        clause.words, lambda word: word[0][0].isdecimal() or word[0] in _BETWEEN_DATES or word[0] in names
    )
    for run in (list(run) for is_of_date, run in runs if is_of_date):
        if not (place := WordSpan(run[0][1].start, run[-1][1].end)).holds(clause.span):
            continue
        words = [word for word, _ in run]
        time = next(filter(None, map(_TIME.fullmatch, words)), None)
        numbers = _numbers_in(words)
        months = {month for word in words for month in names.get(word, ())}
        has_year = any(_YEAR.fullmatch(str(number)) for number in numbers)
        has_date = bool(numbers and months) or (len(numbers) >= 3 and has_year)
        seconds = int(time[1]) * 3600 + int(time[2]) * 60 + int(time[3] or 0) if time else None
        # Nobody arranges anything for 10:05:31, and a race's time of 2:03:45 has one digit for its hours.
        has_seconds = bool(
            time and time[3] not in (None, "00", "59") and (len(time[1]) == 2 or {"am", "pm"} & {*words})
        )
        return (
            _Stamp(place, {*numbers, *months}, has_date, seconds, has_seconds) if has_date or time else None
        )
    return None


def _numbers_in(words: list[str]) -> list[int]:
    return [int(digits[:9]) for word in words if ":" not in word for digits in regex.findall(r"\d+", word)]


def _is_date_of_visit(old: _Clause, new: _Clause) -> bool:
    if not ((was := _stamp_in(old)) and (now := _stamp_in(new))):
        return False
    if (words := new.count_words(besides=now.place)) > _FEW_WORDS:
        return False
    labels = _CLOCK_LABEL.finditer(new.text)
    if any(label.end() >= now.place.start - 3 and label.start() <= now.place.end + 2 for label in labels):
        return True
    is_bare = words == 0 or (words <= 3 and _TODAY.match(new.text) is not None)
    if (
        was.seconds is not None
        and now.seconds is not None
        and (was.has_seconds or now.has_seconds)
        and (words <= 4 or now.has_date)
    ):
        return True
    if is_bare and words and now.has_date:
        return True
    keeps_time = was.seconds == now.seconds or _keeps_time(was, now, old.at, new.at)
    if not now.has_date:
        return keeps_time and was.seconds != now.seconds
    return _is_today(old, was) and _is_today(new, now) and (is_bare or keeps_time)


def _keeps_time(was: _Stamp, now: _Stamp, then: datetime, at: datetime) -> bool:
    """Whether both are the times of their captures in one time zone. A bus that leaves a minute later is not."""
    if was.seconds is None or now.seconds is None:
        return False
    offsets = was.seconds - then.timestamp(), now.seconds - at.timestamp()
    gaps = remainder(offsets[1] - offsets[0], 43_200), remainder(offsets[1], 1800)
    return all(abs(gap) <= _LATENESS for gap in gaps)


def _is_today(clause: _Clause, stamp: _Stamp) -> bool:
    """Whether it is the day of the capture in some time zone, and no other figure beside it is what differs."""
    changed = set(_numbers_in(clause.changed))
    return any(
        {day.day, day.month} <= stamp.numbers and changed <= {day.day, day.month, day.year}
        for day in (clause.at + timedelta(hours=hours) for hours in (-12, 0, 14))
    )
