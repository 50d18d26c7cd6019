"""Finds the rows that need a message: rows that are newly due, and rows whose message was lost."""

from typing import Protocol

from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services


class Table(Protocol):
    """Such as the modules `checks` and `catalogue`."""

    def due(self, tx: Tx, *, lost_too: bool) -> list[int]: ...

    def mark_issued(self, tx: Tx, ids: list[int], /) -> None: ...


def take_due(services: Services, table: Table, queue: str) -> list[int]:
    """The ids of due rows, now marked as issued. A message counts as lost only while its queue is empty."""
    with services.db.read() as tx:
        fresh, with_lost = table.due(tx, lost_too=False), table.due(tx, lost_too=True)
    ids = fresh if with_lost == fresh or services.broker.depth(queue) else with_lost
    if ids:
        with services.db.write(durable=False) as tx:
            table.mark_issued(tx, ids)
    return ids
