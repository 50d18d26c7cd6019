"""What can be told from a URL alone: its family, and whether a program could mint its like for ever."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from shared.traps.dates import MONTH_NAME, month_in

MAX_LABEL = 200
_VARYING = re.compile(rf"[0-9a-z]{{16,}}|\d+|\b{MONTH_NAME}\b")
_COUNTER = re.compile(r"[/_-]\d+(?:/|$)|(?:/|page[_-]?)\d+\.html?$|;")
_FILE = re.compile(r"\.(?!(?:[sx]?html?|php\d?|aspx?|jsp|cgi|cfm|pl|do|ics)$)[a-z][a-z0-9]{1,4}$")


class Shape(NamedTuple):
    family: str
    depth: int
    repeats: bool  # a folder name comes twice
    month: int | None
    generated: bool  # it has a query, a counter or a date
    is_file: bool


def family(url: str) -> str:
    return shape(url).family


@lru_cache(maxsize=8192)
def shape(url: str) -> Shape:
    host, _, rest = url.partition("://")[2].partition("/")
    path, mark, query = f"/{rest}".lower().partition("?")
    segments = path.split("/")[1:]
    names = [segment for segment in segments if segment and not segment.isdigit()]
    repeats = len(set(names)) < len(names)
    month = month_in(unquote(path + mark + query))
    generated = bool(mark) or month is not None or _COUNTER.search(path) is not None
    if generated and not repeats:
        label = _VARYING.sub("*", path) + mark
    else:
        # Only the top folder, so that the family holds however its paths grow and branch.
        label = f"/{_VARYING.sub('*', segments[0])}/**" if len(segments) > 1 else "/**"
    is_file = _FILE.search(path) is not None or _FILE.search(query) is not None
    return Shape(
        (host.rpartition("@")[2] + label)[:MAX_LABEL], len(segments), repeats, month, generated, is_file
    )
