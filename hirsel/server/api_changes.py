"""Who changed what through the API. The record outlives jobs and tokens."""

from datetime import UTC, datetime

from msgspec import Struct

from hirsel.shared.base.stored_text import storable
from hirsel.shared.runtime.db.database import Tx


class ApiChange(Struct):
    id: int
    at: datetime
    holder: str
    action: str
    method: str
    path: str
    job: str | None
    detail: str | None


def begin(tx: Tx, holder: str, action: str, method: str, path: str) -> int:
    """Logs a change before it is made, so that a crash cannot leave a change with no record."""
    row = {"made_at": tx.now, "holder": holder, "action": action, "method": method, "path": storable(path)}
    return tx.insert("api_changes", [row])[0]


def complete(tx: Tx, change_id: int, job_id: str | None, detail: str | None) -> None:
    tx.run(
        "UPDATE api_changes SET job_id = :job, detail = :detail WHERE id = :id",
        id=change_id,
        job=storable(job_id),
        detail=storable(detail),
    )


def withdraw(tx: Tx, change_id: int) -> None:
    tx.run("DELETE FROM api_changes WHERE id = :id", id=change_id)


def newest(
    tx: Tx, limit: int, before: int | None = None, job_id: str | None = None, holder: str | None = None
) -> list[ApiChange]:
    given = {"id < :before": before, "job_id = :job": job_id, "holder = :holder": holder}
    conditions = " AND ".join(condition for condition, value in given.items() if value is not None)
    rows = tx.all(
        f"""SELECT id, made_at, holder, action, method, path, job_id, detail FROM api_changes
            WHERE {conditions or "TRUE"} ORDER BY id DESC LIMIT :most""",
        before=before,
        job=job_id,
        holder=holder,
        most=limit,
    )
    return [ApiChange(row.id, datetime.fromtimestamp(row.made_at, UTC), *row[2:]) for row in rows]
