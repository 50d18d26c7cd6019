"""The names of months and days, and the ways to say "3 minutes ago", in every language of the Unicode CLDR."""

import pickle
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from hirsel.shared.web.differences.alignment import WORD

_UNITS = ("second", "minute", "hour", "day", "week", "month", "year")
# Sites often use these, which the CLDR does not have.
_OTHER_AGES: dict[tuple[str, ...], str] = {
    ("0", short + ending, "ago"): unit
    for short, unit in (("sec", "second"), ("min", "minute"), ("hr", "hour"), ("wk", "week"), ("yr", "year"))
    for ending in ("", "s")
}
_ARABIC_AGO, _ARABIC_SINCE = "قبل", "منذ"
_OTHER_SCRIPTS = ("zh_Hant", "sr_Latn", "uz_Cyrl")


class CalendarWords(NamedTuple):
    """All in lower case."""

    names: dict[str, set[int]]  # each word of a name, with the months that it can mean
    ages: dict[tuple[str, ...], str]  # the words of an age, with 0 for its number, and its unit


@cache
def calendar_words() -> CalendarWords:
    """The first call takes half a second."""
    from babel import localedata

    names: dict[str, set[int]] = defaultdict(set)
    ages: dict[tuple[str, ...], str] = {}
    for language in localedata.locale_identifiers():
        if "_" in language and language not in _OTHER_SCRIPTS:
            continue
        # Babel's own `load` would keep all else that it knows of each language, which comes to 140 MB.
        data = pickle.loads(Path(localedata.resolve_locale_filename(language)).read_bytes())
        for kind in ("months", "days"):
            for number, name in _names(data.get(kind, {})):
                for word in filter(str.isalpha, _words(name)):
                    names[word] |= {number} if kind == "months" else set()
        for unit in _UNITS:
            for width in ("", "-short", "-narrow"):
                ages |= dict.fromkeys(_ages(data.get("date_fields", {}).get(unit + width)), unit)
    ages |= {(_ARABIC_SINCE, *words[1:]): unit for words, unit in ages.items() if words[0] == _ARABIC_AGO}
    return CalendarWords(dict(names), ages | _OTHER_AGES)


def _words(text: str) -> tuple[str, ...]:
    return tuple(WORD.findall(text.lower()))


def _entries(table: Any) -> dict[Any, Any]:
    """What a language only takes from another is not a map."""
    return table if isinstance(table, dict) else {}


def _names(contexts: Any) -> list[tuple[int, str]]:
    return [
        entry
        for widths in _entries(contexts).values()
        for width in ("wide", "abbreviated")
        for entry in _entries(_entries(widths).get(width)).items()
    ]


def _ages(field: Any) -> list[tuple[str, ...]]:
    """Without the shortest, such as "-3 d", which could be any figure."""
    patterns = _entries(_entries(field).get("past")).values()
    found = (_words(pattern.replace("{0}", "0")) for pattern in patterns if "{0}" in pattern)
    return [
        words
        for words in found
        if words[0] not in "-−" and (sum(map(str.isalpha, words)) > 1 or max(map(len, words)) > 3)
    ]
