"""Asks a server for the hits of a search, some at a time."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, date, datetime
from typing import Any

import msgspec

from hirsel.shared.base.errors import InputError
from hirsel.shared.curation.search.model import SearchHit, behind_in_words

_AT_ONCE = 50
_FILTERS = ("collection", "job", "site", "type", "since", "until")


def hits_from(
    request: Callable[..., Any], query: str, limit: int, filters: Mapping[str, str | date | None]
) -> Iterator[SearchHit]:
    if unknown := [name for name in filters if name not in _FILTERS]:  # the server would ignore it
        raise InputError(f"There is no filter {unknown[0]!r}. Use one of: {', '.join(_FILTERS)}.")
    asked = {
        name: f"{value.astimezone(UTC):%Y%m%d%H%M%S}" if isinstance(value, datetime) else value
        for name, value in filters.items()
    }
    after = None
    while limit > 0:
        page = request("GET", "/api/search", q=query, limit=min(limit, _AT_ONCE), after=after, **asked)
        if after is None and (behind := page["index"]["behind"]):
            warnings.warn(behind_in_words(behind), stacklevel=2)
        yield from msgspec.convert(page["hits"], list[SearchHit])
        if (after := page["next"]) is None:
            return
        limit -= len(page["hits"])
