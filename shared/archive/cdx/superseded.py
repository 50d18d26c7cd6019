"""Finds superseded lines: those that stay in the index, but are hidden because a better capture exists.

This is computed on every read, so the order in which lines were added does not matter.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from msgspec import structs

from hirsel.shared.archive.cdx.store import REVISIT, Line, stored_key
from hirsel.shared.rules.attempts import Attempt, Worth, flaw_of, superseded_among, worth_of
from hirsel.shared.runtime.db.database import Tx

Spot = tuple[str, int]  # a WARC's name, and an offset in it

# A WARC added by `hirsel index` has no rows in `captures`, so its flaws are stored on its CDX lines.
_SELECT = """SELECT x.key, x.timestamp, x.url, x.mime, x.status, x.digest, x.redirect, x.length, x.start,
                    x.filename, x.flaw, w.launch_id, w.part_of, c.truncated, c.notes, c.before_login
             FROM cdx x LEFT JOIN warcs w ON w.name = x.filename
             LEFT JOIN captures c ON c.warc_id = w.id AND c.start = x.start AND c.warc_id IS NOT NULL
             WHERE x.key IN :keys AND NOT COALESCE(w.withdrawn, FALSE)"""
_MAY_BE_POOR = """(x.status > 205 OR x.flaw IS NOT NULL OR c.truncated IS NOT NULL OR c.before_login
                   OR c.notes LIKE :challenge OR c.notes LIKE :login)"""


class Keyed(Protocol):
    @property
    def key(self) -> str: ...
    @property
    def timestamp(self) -> str: ...


class PassedOver(NamedTuple):
    superseded: dict[Spot, Line]  # by a better attempt of the same launch
    outages: set[Spot]  # temporary errors for URLs that had been captured earlier


def passed_over(tx: Tx, lines: Collection[Keyed]) -> PassedOver:
    """Finds superseded lines and outages among these lines. May include others with the same keys."""
    times = [line.timestamp for line in lines]
    return _passed_over(tx, {line.key for line in lines}, min(times, default=""), max(times, default=""))


def superseded_under(tx: Tx, keys: Collection[str]) -> dict[Spot, Line]:
    return _passed_over(tx, keys, "", "9" * 14).superseded


def for_other_indexes(tx: Tx, lines: Sequence[Line]) -> list[Line]:
    """The lines to export: superseded lines are dropped, and their revisits point straight at their records."""
    superseded = superseded_under(tx, {line.key for line in lines})
    originals = {(each.key, each.digest): each for each in superseded.values() if each.mime != REVISIT}
    kept = []
    for line in lines:
        if (line.filename, line.start) in superseded:
            continue
        original = originals.get((stored_key(line.key), line.digest)) if line.mime == REVISIT else None
        if original and line.status in (original.status, 304):
            line = structs.replace(original, key=line.key, timestamp=line.timestamp)
        kept.append(line)
    return kept


def to_take_back(tx: Tx, lines: Sequence[Line]) -> tuple[list[Line], list[Line]]:
    """What to change in an outside index that keeps one line per key and second, before it gets these lines.

    Returns the superseded lines to delete, and the good lines that deleting them would also remove.
    """
    keys = {stored_key(line.key): line.key for line in lines}
    superseded = superseded_under(tx, keys)
    launch = "SELECT w.name FROM warcs w JOIN warcs n ON n.launch_id = w.launch_id WHERE n.name IN :names"
    files = set(tx.column(launch, names={line.filename for line in lines})) if superseded else set()
    unwanted = [line for line in superseded.values() if line.filename in files]
    seconds = {(line.key, line.timestamp) for line in unwanted}
    rows = tx.all(_SELECT, keys={key for key, _ in seconds}) if seconds else []
    displaced = [Line(*row[:10]) for row in rows if (row.key, row.timestamp) in seconds]

    def in_full(some: list[Line]) -> list[Line]:
        return [structs.replace(line, key=keys[line.key]) for line in some]

    return in_full(unwanted), in_full(for_other_indexes(tx, displaced))


def _passed_over(tx: Tx, keys: Collection[str], earliest: str, latest: str) -> PassedOver:
    found = PassedOver({}, set())
    if not keys:
        return found
    suspects = tx.all(
        f"{_SELECT} AND x.timestamp >= :earliest AND x.timestamp <= :latest AND {_MAY_BE_POOR}",
        keys=set(map(stored_key, keys)),
        earliest=earliest,
        latest=latest,
        challenge="%challenge%",
        login="%login%",
    )
    if poor := {row.key for row in suspects if _attempt(row).worth < Worth.WHOLE}:
        requests = defaultdict(list)
        # http://a/b, https://a/b and https://a/b/ share a key, but are different requests.
        for row in tx.all(_SELECT, keys=poor):
            requests[row.key, row.url].append(row)
        for rows in requests.values():
            _judge(rows, found)
    return found


def _judge(rows: Iterable[Any], found: PassedOver) -> None:
    launches = defaultdict(list)
    errors: list[Any] = []
    answered: list[Any] = []
    for row in rows:
        attempt = _attempt(row)
        if launch := row.launch_id or row.part_of:  # other tools' WARCs have no launch
            launches[launch].append((row, attempt))
        (errors if attempt.worth is Worth.PASSING_ERROR else answered).append(row)
    for tried in launches.values():
        verdicts = superseded_among([attempt for _, attempt in tried]) if len(tried) > 1 else [False]
        for (row, _), is_superseded in zip(tried, verdicts, strict=True):
            if is_superseded:
                found.superseded[row.filename, row.start] = Line(*row[:10])
    if answered:
        first = min(row.timestamp for row in answered)
        found.outages.update((row.filename, row.start) for row in errors if row.timestamp >= first)


def _attempt(row: Any) -> Attempt:
    is_revisit = row.mime == REVISIT
    flaw = flaw_of(row.truncated, row.notes, row.before_login) or row.flaw
    return Attempt(row.timestamp, worth_of(row.status, flaw, is_revisit=is_revisit), row.digest, is_revisit)
