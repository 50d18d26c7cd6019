"""A page's public captures, by year and month."""

from itertools import groupby, islice, zip_longest
from typing import NamedTuple

from hirsel.shared.archive.cdx.query import Hit
from hirsel.shared.archive.cdx.query_terms import LATEST
from hirsel.shared.curation.public.index import PublicIndex
from hirsel.shared.curation.public.pages import captures_of
from hirsel.shared.curation.public.sites import is_page

MOST_SHOWN = 1000


class TimelineEntry(NamedTuple):
    line: Hit
    is_unchanged: bool  # its bytes are those of the public capture before it


class TimelineYear(NamedTuple):
    number: str
    months: dict[int, list[TimelineEntry]]  # from 1, in order

    @property
    def captures(self) -> int:
        return sum(map(len, self.months.values()))


class Timeline(NamedTuple):
    url: str
    title: str | None
    years: list[TimelineYear]  # newest first
    captures: int
    earlier: str | None  # the time of the newest capture that is left for another page
    has_page: bool  # not only redirects and errors


def timeline_of(index: PublicIndex, url: str, until: str = LATEST) -> Timeline:
    found = list(islice(captures_of(index, url, latest=until), MOST_SHOWN + 1))
    entries = [
        TimelineEntry(each.line, before is not None and before.line.digest == each.line.digest)
        for each, before in zip_longest(found, found[1:])
    ][:MOST_SHOWN]
    years = [
        TimelineYear(year, _by_month(list(some)[::-1]))
        for year, some in groupby(entries, lambda each: each.line.timestamp[:4])
    ]
    title = next((each.title for each in found if each.title and each.line.status == 200), None)
    earlier = found[MOST_SHOWN].line.timestamp if len(found) > MOST_SHOWN else None
    return Timeline(url, title, years, len(entries), earlier, any(is_page(each.line) for each in found))


def _by_month(entries: list[TimelineEntry]) -> dict[int, list[TimelineEntry]]:
    return {month: list(some) for month, some in groupby(entries, lambda each: int(each.line.timestamp[4:6]))}
