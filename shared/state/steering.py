"""A launch's record of what operators changed, and when."""

from datetime import UTC, datetime

from msgspec import Struct

from shared.state.database import Tx
from shared.state.urls import storable


class Change(Struct):
    at: datetime
    action: str  # add, block, retry, raise, reopen, pause, resume or cancel
    detail: str  # a sentence, or empty where the action says it all


def record(tx: Tx, launch_id: int, action: str, detail: str = "") -> None:
    row = {"launch_id": launch_id, "made_at": tx.now, "action": action, "detail": storable(detail) or ""}
    tx.insert("changes", [row])


def changes_of(tx: Tx, launch_id: int) -> list[Change]:
    """Oldest first."""
    rows = tx.all(
        "SELECT made_at, action, detail FROM changes WHERE launch_id = :id ORDER BY id", id=launch_id
    )
    return [Change(datetime.fromtimestamp(row.made_at, UTC), row.action, row.detail) for row in rows]
