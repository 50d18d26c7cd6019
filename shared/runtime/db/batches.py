"""Doing a large change in many small transactions, so that other writers are never kept waiting for long."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from hirsel.shared.runtime.db.database import Database, Tx

AT_ONCE = 2000  # rows, or seeds, in one transaction
HOLD = 5.0  # seconds after a command's last batch, before an agent takes the rest over
_SHORTEST_REST = 0.005


@contextmanager
def write(db: Database) -> Iterator[Tx]:
    """A write transaction that is not durable, and then a rest as long as it took.

    SQLite's writers wait on a file lock, which has no queue. Without the rest, this writer would take the lock
    again before any other had woken.
    """
    with db.write(durable=False) as tx:
        began = time.monotonic()
        yield tx
    time.sleep(max(time.monotonic() - began, _SHORTEST_REST))
