"""Which capture of a page a reader is shown, and what is offered when there is none."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from msgspec import structs

from hirsel.shared.curation.public.index import PublicIndex, PublishedCapture, query_for
from hirsel.shared.web.urls import cdx_key, resolve, split

_MOST_REDIRECTS = 10
_MOST_COMPARED = 100
_MOST_OFFERED = 5


class Absence(NamedTuple):
    url: str  # where any redirects led
    is_withheld: bool


def page_at(index: PublicIndex, url: str, near: str | None) -> PublishedCapture | Absence:
    """The capture nearest to a time, or the newest, after redirects.

    If the nearest is withheld, no other takes its place: a citation must not lead to another text in silence.
    """
    for _ in range(_MOST_REDIRECTS):
        query = structs.replace(query_for(url, near), limit=_MOST_COMPARED)
        found = [each for each in index.for_replay(query, withheld_too=True) if not leads_to_itself(each)]
        if not near:
            found.sort(key=lambda each: each.is_withheld)
        if not found or found[0].is_withheld:
            return Absence(url, is_withheld=bool(found))
        if not (target := redirect_of(found[0])):
            return found[0]
        url, near = target, near and found[0].line.timestamp
    return Absence(url, is_withheld=False)


def redirect_of(capture: PublishedCapture) -> str | None:
    line = capture.line
    return resolve(line.redirect, line.url) if line.redirect and 300 <= (line.status or 0) < 400 else None


def leads_to_itself(capture: PublishedCapture) -> bool:
    """As from http to https, or to a trailing slash: the index lists both under one key."""
    target = redirect_of(capture)
    return target is not None and cdx_key(target) == cdx_key(capture.line.url)


def captures_of(index: PublicIndex, url: str, **query: str) -> Iterator[PublishedCapture]:
    """A page's public captures, newest first unless `query` changes that."""
    found = index.search(structs.replace(query_for(url), **query))
    return (each for each in found if not leads_to_itself(each))


def neighbours_of(
    index: PublicIndex, capture: PublishedCapture
) -> tuple[PublishedCapture | None, PublishedCapture | None]:
    """The captures before and after it."""
    url, time = capture.line.url, capture.line.timestamp

    def nearest(**query: str) -> PublishedCapture | None:
        return next((each for each in captures_of(index, url, **query) if each.line.timestamp != time), None)

    return nearest(latest=time), nearest(order="forward", earliest=time)


def offers_for(index: PublicIndex, url: str, near: str | None) -> list[PublishedCapture]:
    """In place of a capture that cannot be shown: the page at other times, or else the pages above it."""
    others = (each for each in index.search(query_for(url, near)) if not redirect_of(each))
    if offers := list(islice(others, _MOST_OFFERED)):
        return offers
    above = (page_at(index, each, near) for each in _addresses_above(url))
    pages = {
        each.id: each for each in above if isinstance(each, PublishedCapture) and each.line.status == 200
    }
    return list(pages.values())


def _addresses_above(url: str) -> list[str]:
    parts = split(url)
    path = parts.target.partition("?")[0]
    folders = path.rstrip("/").split("/")
    paths = [path, *("/".join(folders[:depth]) + "/" for depth in range(len(folders) - 1, 0, -1))]
    above = dict.fromkeys(parts.origin + each for each in (*paths[: _MOST_OFFERED - 1], "/"))
    return [each for each in above if each != url]
