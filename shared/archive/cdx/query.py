"""Searches the index. Lines are read in pages, so a large result holds neither memory nor a transaction."""

import calendar
import heapq
import time
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from hirsel.shared.archive.access_rules import Rules
from hirsel.shared.archive.cdx.imported_revisits import stand_in_for
from hirsel.shared.archive.cdx.query_terms import EARLIEST, LATEST, Keys
from hirsel.shared.archive.cdx.store import MAX_KEY, METHOD, REVISIT, stored_key
from hirsel.shared.archive.cdx.superseded import Spot, passed_over, superseded_under
from hirsel.shared.archive.withdrawn import IS_LISTED, IS_READABLE
from hirsel.shared.base.errors import InputError
from hirsel.shared.runtime.db.database import Database
from hirsel.shared.web.urls import cdx_key

MAX_SECONDS_WITHOUT_A_MATCH = 30

_FIRST_PAGE, _LARGEST_PAGE = 8, 2048  # replay seldom wants more than one line
_MOST_ORIGINALS = 128
_AFTER_EVERY_KEY = "\U0010ffff"
_SELECT = "SELECT key, timestamp, url, mime, status, digest, redirect, length, start, filename FROM cdx"


class Hit(NamedTuple):
    """A line of the index."""

    key: str
    timestamp: str
    url: str
    mime: str | None
    status: int | None
    digest: str | None
    redirect: str | None
    length: int | None
    start: int
    filename: str


class Query(Struct, frozen=True):
    """An order other than `forward` needs a single key."""

    keys: Keys
    onward: bool = False  # every key from the one given to the end of the index
    earliest: str = EARLIEST
    latest: str = LATEST
    order: Literal["forward", "reverse", "closest"] = "forward"
    closest: str = ""
    filters: Sequence[Callable[[Hit], bool]] = ()
    collapse: Callable[[Hit], object] | None = None  # of adjacent hits with the same value, the first is kept
    limit: int | None = None


class Index:
    """A view of the index without withheld, deleted or superseded captures. It caches: make one for each request."""

    def __init__(self, db: Database, rules: Rules) -> None:
        self._db = db
        self._rules = rules
        self._with_digest = lru_cache(maxsize=64)(self._read_with_digest)
        self._superseded = lru_cache(maxsize=64)(self._read_superseded)
        self._outages: set[Spot] = set()

    def search(self, query: Query, *, for_replay: bool = False) -> Iterator[Hit]:
        return islice(self._matches(query, for_replay), query.limit)

    def record_at(self, filename: str, offset: int) -> Hit | None:
        """The last line at or before an offset, unless it is withheld."""
        with self._db.read() as tx:
            row = tx.one(
                f"""{_SELECT} WHERE filename = :filename AND {IS_READABLE} AND start =
                    (SELECT max(start) FROM cdx WHERE filename = :filename AND start <= :start)""",
                filename=filename,
                start=offset,
            )
        return Hit(*row) if row and self._is_open(Hit(*row)) else None

    def _matches(self, query: Query, for_replay: bool) -> Iterator[Hit]:
        previous: object = object()
        deadline = time.monotonic() + MAX_SECONDS_WITHOUT_A_MATCH
        for hit in self._candidates(query):
            if time.monotonic() > deadline:
                raise InputError(
                    f"The query went {MAX_SECONDS_WITHOUT_A_MATCH} s without a match. Ask for a narrower URL."
                )
            if not (query.earliest <= hit.timestamp <= query.latest and self._is_open(hit)):
                continue
            if for_replay:
                if self._gives_way(hit, query):
                    continue
                hit = self._replayable(hit)
            if not all(passes(hit) for passes in query.filters):
                continue
            if query.collapse:
                previous, before = query.collapse(hit), previous
                if previous == before:
                    continue
            yield hit
            deadline = time.monotonic() + MAX_SECONDS_WITHOUT_A_MATCH

    def _candidates(self, query: Query) -> Iterator[Hit]:
        keys = query.keys
        if query.onward:
            yield from self._between(keys.exact[0][:MAX_KEY], _AFTER_EVERY_KEY)
            return
        for key in keys.exact:
            hits = self._of_key(self._as_stored(key), query)
            yield from hits if len(key) < MAX_KEY else _checked_in_full(hits, key, Keys((key,)))
        for prefix in sorted(keys.prefixes):
            hits = self._between(prefix[:MAX_KEY], prefix[:MAX_KEY] + _AFTER_EVERY_KEY)
            yield from hits if len(prefix) <= MAX_KEY else _checked_in_full(hits, prefix, Keys((), (prefix,)))

    def _as_stored(self, key: str) -> str:
        """The key as the index stores it. Earlier versions truncated a POST's long key without adding a hash."""
        if (stored := stored_key(key)) != key[:MAX_KEY]:
            with self._db.read() as tx:
                if not tx.value("SELECT 1 FROM cdx WHERE key = :key LIMIT 1", key=stored):
                    return key[:MAX_KEY]
        return stored

    def _of_key(self, key: str, query: Query) -> Iterator[Hit]:
        if query.order == "forward":
            return self._forward(key, query.earliest, query.latest)
        if query.order == "reverse":
            return self._backward(key, query.earliest, query.latest)
        target = epoch_seconds(query.closest)
        later = self._forward(key, max(query.closest, query.earliest), query.latest)
        return heapq.merge(
            self._backward(key, query.earliest, min(query.closest, query.latest)),
            (hit for hit in later if hit.timestamp != query.closest),
            key=lambda hit: abs(epoch_seconds(hit.timestamp) - target),
        )

    def _forward(self, key: str, earliest: str, latest: str) -> Iterator[Hit]:
        return self._pages(
            "key = :key AND timestamp >= :timestamp AND timestamp <= :end "
            "AND (timestamp, filename, start) > (:timestamp, :filename, :start) "
            "ORDER BY timestamp, filename, start",
            {"key": key, "timestamp": earliest, "filename": "", "end": latest},
        )

    def _backward(self, key: str, earliest: str, latest: str) -> Iterator[Hit]:
        return self._pages(
            "key = :key AND timestamp <= :timestamp AND timestamp >= :end "
            "AND (timestamp, filename, start) < (:timestamp, :filename, :start) "
            "ORDER BY timestamp DESC, filename DESC, start DESC",
            {"key": key, "timestamp": latest, "filename": _AFTER_EVERY_KEY, "end": earliest},
        )

    def _between(self, low: str, high: str) -> Iterator[Hit]:
        return self._pages(
            "(key, timestamp) >= (:key, :timestamp) AND key < :end "
            "AND (key, timestamp, filename, start) > (:key, :timestamp, :filename, :start) "
            "ORDER BY key, timestamp, filename, start",
            {"key": low, "timestamp": "", "filename": "", "end": high},
        )

    def _pages(self, condition: str, place: dict[str, Any]) -> Iterator[Hit]:
        """Reads the matching lines in pages, each starting after the last line of the previous page."""
        place, size = {"start": -1, **place}, _FIRST_PAGE
        while True:
            with self._db.read() as tx:
                rows = tx.all(f"{_SELECT} WHERE {IS_LISTED} AND {condition} LIMIT :size", size=size, **place)
                superseded, outages = passed_over(tx, rows)
            self._outages |= outages
            yield from (Hit._make(row) for row in rows if (row.filename, row.start) not in superseded)
            if len(rows) < size:
                return
            place |= {name: getattr(rows[-1], name) for name in ("key", "timestamp", "filename", "start")}
            size = min(size * 4, _LARGEST_PAGE)

    def _is_open(self, hit: Hit) -> bool:
        if not self._rules:
            return True
        if self._rules.withholds(hit.url, hit.timestamp):
            return False
        if hit.mime != REVISIT or not any(self._rules.about(hit.url)):
            return True
        # A revisit has nothing to show once every copy of its payload is withheld.
        originals = self._originals(hit)
        return not originals or not all(self._rules.withholds(one.url, one.timestamp) for one in originals)

    def _gives_way(self, hit: Hit, query: Query) -> bool:
        """Whether replay should skip a temporary error for an earlier capture. Not if asked for by its exact time."""
        is_outage = (hit.filename, hit.start) in self._outages
        return is_outage and query.order == "closest" and hit.timestamp != query.closest

    def _replayable(self, hit: Hit) -> Hit:
        """Swaps a revisit for its original's record where pywb would fail to replay it.

        pywb replays a 304 as an empty page, and cannot find an original that has been superseded or deleted.
        """
        if hit.mime == REVISIT and hit.status is None:  # another tool's
            with self._db.read() as tx:
                found = stand_in_for(tx, hit.key, hit.filename, hit.start)
            if found and not self._rules.withholds(found.url, found.timestamp):
                return Hit(hit.key, hit.timestamp, hit.url, *found[2:])
        if hit.mime == REVISIT and (
            hit.status == 304 or (hit.digest, hit.status) in self._superseded(hit.key)
        ):
            for original in self._originals(hit):
                if not self._rules.withholds(original.url, original.timestamp):
                    return original._replace(timestamp=hit.timestamp)
        return hit

    def _originals(self, revisit: Hit) -> list[Hit]:
        """The full responses under the same key that a revisit may refer to."""
        originals = self._with_digest(revisit.key, revisit.digest)
        if not originals and revisit.status == 304:  # other tools record a 304's own, empty digest
            earlier = self._backward(revisit.key, EARLIEST, revisit.timestamp)
            originals = list(islice((hit for hit in earlier if hit.mime != REVISIT and hit.status == 200), 1))
        if revisit.status == 304:
            originals = [hit for hit in originals if 200 <= (hit.status or 0) < 300]
        return originals

    def _read_superseded(self, key: str) -> set[tuple[str | None, int | None]]:
        """The digest and status of each superseded or deleted response under the key."""
        with self._db.read() as tx:
            lines = superseded_under(tx, [key]).values()
            deleted = tx.all(f"{_SELECT} WHERE key = :key AND NOT {IS_LISTED}", key=key)
        return {(line.digest, line.status) for line in (*lines, *deleted) if line.mime != REVISIT}

    def _read_with_digest(self, key: str, digest: str | None) -> list[Hit]:
        with self._db.read() as tx:
            rows = tx.all(
                f"{_SELECT} WHERE key = :key AND digest = :digest AND COALESCE(mime, '') <> :revisit "
                f"AND COALESCE(status, 200) NOT BETWEEN 300 AND 399 AND {IS_READABLE} "
                "ORDER BY timestamp DESC LIMIT :size",
                key=key,
                digest=digest or "",
                revisit=REVISIT,
                size=_MOST_ORIGINALS,
            )
        return list(map(Hit._make, rows))


def _checked_in_full(hits: Iterator[Hit], asked: str, keys: Keys) -> Iterator[Hit]:
    """Rechecks hits against the full key, as stored keys are truncated. A POST's key cannot be recomputed."""
    return hits if METHOD in asked else (hit for hit in hits if keys.hold(cdx_key(hit.url)))


def epoch_seconds(timestamp: str) -> int:
    """Converts any 14 digits, even an impossible date, since a Wayback passes on whatever was typed."""
    year, month, day, *clock = int(timestamp[:4]), *(int(timestamp[at : at + 2]) for at in range(4, 14, 2))
    return calendar.timegm((max(year, 1), min(max(month, 1), 12), day, *clock))
