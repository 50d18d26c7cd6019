"""Classifies a URL: its family of similar URLs, and whether a program could generate endless variants."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from hirsel.shared.web.traps.dates import MONTH_NAME, month_in, names_a_day
from hirsel.shared.web.traps.session_ids import without_random_ids

MAX_LABEL = 200
MOST_FOLDERS = 9  # a deeper path is treated as a repeating path
_VARYING = re.compile(rf"[0-9a-z]{{16,}}|\d+|\b{MONTH_NAME}\b")
_COUNTER = re.compile(r"[/_-]\d+(?:/|$)|(?:/|page[_-]?)\d+\.html?$")
_FILE = re.compile(r"\.(?!(?:[sx]?html?|php\d?|aspx?|jsp|cgi|cfm|pl|do|ics)$)[a-z][a-z0-9]{1,4}$")


class UrlShape(NamedTuple):
    family: str
    depth: int
    repeats: bool  # a folder name comes twice, or there are very many
    month: int | None
    is_day: bool
    generated: bool  # has a query, a counter, a date or a random id
    is_numbered: bool  # generated, but only by a counter in its path
    is_file: bool


def family(url: str) -> str:
    return shape(url).family


def name_of(url: str) -> str:
    """The URL's path without month names, numbers and random ids."""
    return _VARYING.sub("", url[url.find("/", 8) :].partition("?")[0].lower())


def stem_of(url: str) -> str:
    """The path up to the last segment that repeats an earlier segment, or the whole of a very deep path."""
    names = [name for name in url.lower().partition("?")[0].split("/")[3:] if name and not name.isdigit()]
    if len(names) <= MOST_FOLDERS:
        while names and names[-1] not in names[:-1]:
            names.pop()
    return "/".join(names)


@lru_cache(maxsize=8192)
def shape(url: str) -> UrlShape:
    host, _, rest = url.partition("://")[2].partition("/")
    path, mark, query = f"/{rest}".lower().partition("?")
    segments = path.split("/")[1:]
    names = [segment for segment in segments if segment and not segment.isdigit()]
    repeats = len(set(names)) < len(names) or len(names) > MOST_FOLDERS
    target = unquote(path + mark + query)
    month = month_in(target)
    is_dynamic = bool(mark) or ";" in path or month is not None or without_random_ids(url) != url
    generated = is_dynamic or _COUNTER.search(path) is not None
    if generated and not repeats:
        label = _VARYING.sub("*", path) + mark
        if month is not None and month_in(path) is not None:
            # A calendar's months, days and events are judged together: the days may hold what a month omits.
            label = label.partition("*")[0] + "**"
    else:
        # Use only the top folder, so that the family stays the same however its paths grow and branch.
        label = f"/{_VARYING.sub('*', segments[0])}/**" if len(segments) > 1 else "/**"
    is_file = _FILE.search(path) is not None or _FILE.search(query) is not None
    label = (host.rpartition("@")[2] + label)[:MAX_LABEL]
    is_day = month is not None and names_a_day(target)
    return UrlShape(
        label,
        len(segments),
        repeats,
        month,
        is_day,
        generated,
        generated and not (is_dynamic or repeats),
        is_file,
    )
