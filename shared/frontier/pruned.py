"""Telling whether a launch's frontier has been pruned. hirsel.shared.curation.prune does the work."""

from datetime import UTC, datetime

from hirsel.shared.base.errors import Conflict
from hirsel.shared.runtime.db.database import Tx


def summary_of(tx: Tx, launch_id: int) -> str | None:
    summary: str | None = tx.value("SELECT summary FROM prunings WHERE launch_id = :id", id=launch_id)
    return summary


def is_pruned(tx: Tx, launch_id: int) -> bool:
    return bool(tx.value("SELECT 1 FROM prunings WHERE launch_id = :id", id=launch_id))


def notice(tx: Tx, launch_id: int) -> str | None:
    """The start of a sentence, if it has been."""
    row = tx.one(
        """SELECT l.job_id, l.number, p.pruned_at FROM prunings p JOIN launches l ON l.id = p.launch_id
           WHERE p.launch_id = :id""",
        id=launch_id,
    )
    if row is None:
        return None
    day = datetime.fromtimestamp(row.pruned_at, UTC)
    return f"The frontier of launch {row.number} of {row.job_id} was pruned on {day:%Y-%m-%d}"


def require_frontier(
    tx: Tx, launch_id: int, so: str = "it can take no more work. Crawl the job again to start anew"
) -> None:
    if said := notice(tx, launch_id):
        raise Conflict(f"{said}, so {so}.")
