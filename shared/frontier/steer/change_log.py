"""A launch's record of what operators changed, and when."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from msgspec import Struct

from hirsel.shared.base.stored_text import storable
from hirsel.shared.runtime.db.database import Tx

_holder: ContextVar[str | None] = ContextVar("holder", default=None)


class Change(Struct):
    at: datetime
    action: str  # add, block, unblock, retry, raise, reopen, pause, resume or cancel
    detail: str  # a sentence, or empty where the action says it all
    holder: str | None = None  # of the API token, if the change came through the API


@contextmanager
def acting_as(holder: str) -> Iterator[None]:
    before = _holder.set(holder)
    try:
        yield
    finally:
        _holder.reset(before)


def record(tx: Tx, launch_id: int, action: str, detail: str = "") -> int:
    row = {"launch_id": launch_id, "made_at": tx.now, "action": action, "detail": storable(detail) or ""}
    return tx.insert("changes", [row | {"holder": _holder.get()}])[0]


def amend(tx: Tx, change_id: int, detail: str) -> None:
    """For a change whose effect is known only once it has been made."""
    tx.run("UPDATE changes SET detail = :detail WHERE id = :id", id=change_id, detail=storable(detail))


def detail_of(tx: Tx, change_id: int) -> str:
    return str(tx.value("SELECT detail FROM changes WHERE id = :id", id=change_id) or "")


def changes_of(tx: Tx, launch_id: int) -> list[Change]:
    """Oldest first."""
    rows = tx.all(
        "SELECT made_at, action, detail, holder FROM changes WHERE launch_id = :id ORDER BY id", id=launch_id
    )
    return [Change(datetime.fromtimestamp(row.made_at, UTC), *row[1:]) for row in rows]
