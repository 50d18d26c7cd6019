"""A cache of report figures that are slow to count on large launches."""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, cast

from cachetools import LRUCache

from hirsel.shared.base.errors import HirselError
from hirsel.shared.runtime.db.database import Database, Tx

SMALL = 2000  # URLs. Figures for a launch this small are never cached
WAITED_FOR = 20_000  # URLs. For a larger launch, `if_ready` counts in the background
MOST_KEPT = 256
LEAST_AGE = 1.0  # seconds before a count is made again
REST_FACTOR = 20  # so a count that is always wanted takes a twentieth of a core
QUICK = 0.05  # seconds. A faster count is redone while the caller waits
LONGEST_KEPT = 60.0  # for an ended launch, to which the checker and preservation still add

log = logging.getLogger(__name__)

_in_background = threading.Semaphore(4)  # a list may ask about many large launches at once

T = TypeVar("T")


class _Stamp(NamedTuple):
    """The cache's version. It changes when a launch begins, ends or is steered."""

    ends: tuple[Any, ...]
    is_open: bool


@dataclass
class _Entry:
    value: Any = None
    stamp: _Stamp | None = None
    made: float = 0.0
    took: float = 0.0
    counting: threading.Lock = field(default_factory=threading.Lock)

    def is_due(self, stamp: _Stamp) -> bool:
        least = LEAST_AGE if stamp.is_open else LONGEST_KEPT
        return stamp != self.stamp or time.monotonic() - self.made > max(least, self.took * REST_FACTOR)

    def misleads(self, stamp: _Stamp) -> bool:
        """Whether there are no figures yet, or they are out of date for a launch that has ended."""
        return self.stamp is None or (stamp != self.stamp and not stamp.is_open)


class Kept:
    def __init__(self, small: int | None = None, most: int = MOST_KEPT) -> None:
        self._small = small
        self._entries: LRUCache[Hashable, _Entry] = LRUCache(most)
        self._lock = threading.Lock()

    def get(self, db: Database, launch_ids: list[int], key: Hashable, count: Callable[[Tx], T]) -> T:
        """The result of `count`, cached under `key` and the launch ids. Callers must not modify it."""
        with db.read() as tx:
            if _have_at_most(tx, launch_ids, SMALL if self._small is None else self._small):
                return count(tx)
            stamp = _stamp(tx, launch_ids)
        entry = self._entry((*launch_ids, key))
        if entry.misleads(stamp) or (entry.is_due(stamp) and entry.took < QUICK):
            with entry.counting:
                if entry.is_due(stamp):
                    _count(db, launch_ids, entry, count)
        elif entry.is_due(stamp):
            _count_behind(db, launch_ids, entry, count)
        return cast(T, entry.value)

    def if_ready(
        self, db: Database, launch_ids: list[int], key: Hashable, count: Callable[[Tx], T]
    ) -> T | None:
        """Like `get`, for a count that reads every URL. None until a large launch has been counted."""
        with db.read() as tx:
            stamp, is_short = _stamp(tx, launch_ids), _have_at_most(tx, launch_ids, WAITED_FOR)
        if is_short:
            return self.get(db, launch_ids, key, count)
        entry = self._entry((*launch_ids, key))
        if entry.is_due(stamp):
            _count_behind(db, launch_ids, entry, count)
        return None if entry.misleads(stamp) else cast(T, entry.value)

    def _entry(self, key: Hashable) -> _Entry:
        with self._lock:
            return self._entries.setdefault(key, _Entry())


def _count(db: Database, launch_ids: list[int], entry: _Entry, count: Callable[[Tx], Any]) -> None:
    began = time.monotonic()
    with db.read() as tx:
        stamp, value = _stamp(tx, launch_ids), count(tx)
    entry.value, entry.stamp, entry.made = value, stamp, time.monotonic()
    entry.took = entry.made - began


def _count_behind(db: Database, launch_ids: list[int], entry: _Entry, count: Callable[[Tx], Any]) -> None:
    def run() -> None:
        try:
            with _in_background:
                _count(db, launch_ids, entry, count)
        except HirselError as error:  # an outage, or the job has gone: the next request will meet it too
            log.info("Cannot count again: %s", error)
        finally:
            entry.counting.release()

    if entry.counting.acquire(blocking=False):
        threading.Thread(target=run, daemon=True).start()


def _have_at_most(tx: Tx, launch_ids: list[int], urls: int) -> bool:
    sql = f"SELECT 1 FROM urls WHERE launch_id IN :ids LIMIT 1 OFFSET {urls}"
    return tx.value(sql, ids=launch_ids) is None


def _stamp(tx: Tx, launch_ids: list[int]) -> _Stamp:
    rows = tx.all(
        """SELECT ended_at, state, (SELECT max(id) FROM changes WHERE launch_id = l.id) AS change
           FROM launches l WHERE id IN :ids ORDER BY id""",
        ids=launch_ids,
    )
    return _Stamp(tuple(rows), any(row.ended_at is None for row in rows))
