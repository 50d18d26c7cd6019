"""A launch's record of what operators changed, and when."""

from datetime import UTC, datetime

from msgspec import Struct

from shared.state.database import Tx
from shared.state.urls import storable


class Change(Struct):
    at: datetime
    action: str  # add, block, retry, raise, reopen, pause, resume or cancel
    detail: str  # a sentence, or empty where the action says it all


def record(tx: Tx, launch_id: int, action: str, detail: str = "") -> int:
    row = {"launch_id": launch_id, "made_at": tx.now, "action": action, "detail": storable(detail) or ""}
    return tx.insert("changes", [row])[0]


def amend(tx: Tx, change_id: int, detail: str) -> None:
    """For a change whose effect is known only once it has been made."""
    tx.run("UPDATE changes SET detail = :detail WHERE id = :id", id=change_id, detail=storable(detail))


def changes_of(tx: Tx, launch_id: int) -> list[Change]:
    """Oldest first."""
    rows = tx.all(
        "SELECT made_at, action, detail FROM changes WHERE launch_id = :id ORDER BY id", id=launch_id
    )
    return [Change(datetime.fromtimestamp(row.made_at, UTC), row.action, row.detail) for row in rows]
