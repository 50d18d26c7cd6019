"""Makes comparisons in threads, for a server or an agent that cannot wait for a large one."""

import logging
import threading
from collections.abc import Hashable
from typing import NamedTuple

from cachetools import TTLCache

from hirsel.shared.base.errors import HirselError
from hirsel.shared.curation.changes import runs, store
from hirsel.shared.curation.changes.store import ComparisonRow, LaunchPair
from hirsel.shared.curation.reports.kept import REST_FACTOR
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services

MOST_AT_ONCE = 2  # in one process
LEAST_AGE = 10.0  # seconds before a comparison that cannot be final is made again
FAULT_TOLD_FOR = 30.0  # seconds, after which it is tried again

log = logging.getLogger(__name__)

_threads = threading.Semaphore(MOST_AT_ONCE)
_faults: TTLCache[Hashable, bool] = TTLCache(100, FAULT_TOLD_FOR)
_faults_lock = threading.Lock()


class ComparisonState(NamedTuple):
    ready: ComparisonRow | None  # while a launch is unfinished, it may be a little behind
    under_way: ComparisonRow | None
    is_due: bool


def comparison_soon(services: Services, launches: LaunchPair, patience: float) -> ComparisonState:
    """Starts the comparison if nobody has, and waits up to `patience` seconds if there is nothing to show."""
    db, key = services.db, (services.settings.dir, launches.stamp)
    with _faults_lock:
        if key in _faults:
            raise HirselError("These runs could not be compared. The server's log says why.")
    state = db.query(_state, launches)
    if not state.is_due or not _threads.acquire(blocking=False):
        return state
    try:
        with db.write(durable=False) as tx:
            comparison_id = store.begin(tx, launches) if _state(tx, launches).is_due else None
    except BaseException:
        _threads.release()
        raise
    thread = threading.Thread(target=_make, args=(services, launches, comparison_id, key), daemon=True)
    thread.start()
    thread.join(0 if state.ready else patience)
    return db.query(_state, launches)


def _make(services: Services, launches: LaunchPair, comparison_id: int | None, key: Hashable) -> None:
    try:
        if comparison_id:
            runs.make(services, launches, comparison_id, lambda done, of: None)
    except HirselError as error:  # an outage, or the job has gone: the next to ask will meet it too
        log.info("Cannot compare two launches: %s", error)
    except Exception:
        log.exception("Cannot compare two launches.")
        with _faults_lock:
            _faults[key] = True
    finally:
        _threads.release()


def _state(tx: Tx, launches: LaunchPair) -> ComparisonState:
    rows = store.comparisons_of(tx, launches)
    if ready := runs.current(rows, launches):
        return ComparisonState(ready, None, False)
    under_way = next((row for row in rows if not row.stored_result), None)
    usable = (
        row for row in rows if row.stored_result and (launches.is_unfinished or row.stamp == launches.stamp)
    )
    ready = next(usable, None)
    is_recent = ready is not None and tx.now - ready.seen_at < max(
        LEAST_AGE, ready.result.seconds * REST_FACTOR
    )
    return ComparisonState(ready, under_way, not (under_way or is_recent))
