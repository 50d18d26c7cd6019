"""Doing a large change in many small transactions, so that other writers are never kept waiting for long."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from hirsel.shared.runtime.db.database import Database, Tx

AT_ONCE = 2000  # rows, or seeds, in one transaction
HOLD = 5.0  # seconds after a command's last batch, before an agent takes the rest over
REQUEST_SHARE = 2.0  # seconds that an API request works, before it leaves the rest to an agent
_REST_SHARE = 0.2  # of the time that a batch took
_SHORTEST_REST = 0.005
_LONE_REST = 0.002
_IS_ANY_CRAWLING = """SELECT 1 FROM launches l WHERE ended_at IS NULL AND state = 'running'
                      AND (backlog_due_at IS NULL OR EXISTS (SELECT 1 FROM leases WHERE launch_id = l.id)) LIMIT 1"""


@contextmanager
def write(db: Database, *, durable: bool = False) -> Iterator[Tx]:
    """A write transaction, and then a short rest, which is longer while anything is being crawled.

    SQLite's writers wait on a file lock, which has no queue. Without the rest, this writer would take the lock
    again before any other had woken.
    """
    with db.write(durable=durable) as tx:
        began = time.monotonic()
        yield tx
        is_shared = tx.value(_IS_ANY_CRAWLING)
    time.sleep(max((time.monotonic() - began) * _REST_SHARE, _SHORTEST_REST) if is_shared else _LONE_REST)


def take_steps(steps: Iterator[None], seconds: float) -> bool:
    """Takes steps until there are no more, or the time is up. True if there are no more."""
    until = time.monotonic() + seconds
    return all(time.monotonic() < until for _ in steps)


def delete_all(
    db: Database, table: str, key: str, where: str, *, durable: bool = False, **parameters: object
) -> None:
    """For rows that may be seen half deleted, and whose deletion is repeated if it is cut short."""
    deleted = AT_ONCE
    while deleted == AT_ONCE:
        with write(db, durable=durable) as tx:
            deleted = delete_some(tx, table, key, where, AT_ONCE, **parameters)


def delete_some(tx: Tx, table: str, key: str, where: str, most: int, **parameters: object) -> int:
    """Deletes up to `most` matching rows, and returns how many. `key` lists the columns of the primary key."""
    rows = tx.all(f"SELECT {key} FROM {table} WHERE {where} LIMIT :most", most=most, **parameters)
    if 0 < len(rows) < most:
        tx.run(f"DELETE FROM {table} WHERE {where}", **parameters)
    else:
        delete_rows(tx, table, key, rows)
    return len(rows)


def delete_rows(tx: Tx, table: str, key: str, rows: Sequence[Any]) -> None:
    if "," in key:  # given `(a, b) IN (...)`, SQLite may search by the first column alone
        matches = " AND ".join(f"{column} = :{column}" for column in key.split(", "))
        tx.each(f"DELETE FROM {table} WHERE {matches}", [row._asdict() for row in rows])
    elif rows:
        tx.run(f"DELETE FROM {table} WHERE {key} IN :keys", keys=[row[0] for row in rows])
