"""Finds the rows that need a message: rows that are newly due, and rows whose message was lost."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services


class DueRows(Protocol):
    """Rows that stand behind a queue's messages. A module will do, such as frontier/seed_checks.py."""

    def due(self, tx: Tx, *, lost_too: bool) -> list[int]: ...

    def mark_issued(self, tx: Tx, ids: list[int], /) -> None: ...


def take_due(services: Services, table: DueRows, queue: str) -> list[int]:
    """The rows that have come due, with those whose message was lost. Marks them as issued."""
    overdue, fresh = partial(table.due, lost_too=True), partial(table.due, lost_too=False)
    return take_lost(services, queue, overdue, table.mark_issued, fresh)


def take_lost(
    services: Services,
    queue: str,
    overdue: Callable[[Tx], list[int]],
    mark_issued: Callable[[Tx, list[int]], None],
    fresh: Callable[[Tx], list[int]] = lambda tx: [],
) -> list[int]:
    """The overdue rows if their queue is empty, so that their messages must be lost. Marks them as issued.

    `fresh` finds those among them that have had no message yet, which are taken whatever the queue holds.
    """
    with services.db.read() as tx:
        new, with_lost = fresh(tx), overdue(tx)
    ids = new if with_lost == new or services.broker.depth(queue) else with_lost
    if ids:
        with services.db.write(durable=False) as tx:
            mark_issued(tx, ids)
    return ids
