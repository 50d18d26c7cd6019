"""Who changed what through the API. The record outlives jobs and tokens."""

from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct

from hirsel.shared.base.stored_text import storable
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.db.windows import RowPage, search

Outcome = Literal["done", "refused", "failed", "unfinished"]

_JOB_NAME = "(SELECT name FROM jobs WHERE jobs.id = api_changes.job_id) AS job_name"


class ApiChange(Struct):
    id: int
    at: datetime
    holder: str
    action: str
    method: str
    path: str
    job: str | None
    detail: str | None
    outcome: Outcome
    job_name: str | None  # None once the job is deleted


def begin(tx: Tx, holder: str, action: str, method: str, path: str) -> int:
    """Logs a change before it is made, so that a crash cannot leave a change with no record."""
    row = {"made_at": tx.now, "holder": holder, "action": action, "method": method, "path": storable(path)}
    return tx.insert("api_changes", [row | {"outcome": "unfinished"}])[0]


def complete(tx: Tx, change_id: int, job_id: str | None, detail: str | None, outcome: Outcome) -> None:
    tx.run(
        "UPDATE api_changes SET job_id = :job, detail = :detail, outcome = :outcome WHERE id = :id",
        outcome=outcome,
        id=change_id,
        job=storable(job_id),
        detail=storable(detail),
    )


def record_command(tx: Tx, action: str, detail: str) -> None:
    """For a change made by a command on the server, where nobody is signed in."""
    complete(tx, begin(tx, "command line", action, "COMMAND", "hirsel"), None, detail, "done")


def withdraw(tx: Tx, change_id: int) -> None:
    tx.run("DELETE FROM api_changes WHERE id = :id", id=change_id)


def newest(
    tx: Tx,
    limit: int,
    before: int | None = None,
    job_id: str | None = None,
    holder: str | None = None,
    text: str = "",
) -> RowPage:
    """A page of `ApiChange`s. `text` may be any part of what one shows."""
    given = {"job_id = :job": job_id, "holder = :holder": holder}
    rows, last = search(
        tx,
        f"id, made_at, holder, action, method, path, job_id, detail, outcome, {_JOB_NAME}",
        "api_changes",
        "id",
        [],
        within=" AND ".join(condition for condition, value in given.items() if value is not None) or "TRUE",
        after=before,
        limit=limit,
        backwards=True,
        text=text,
        text_in=("holder", "action", "job_id", "job_name", "detail", "outcome"),
        job=job_id,
        holder=holder,
    )
    return RowPage(
        [ApiChange(row.id, datetime.fromtimestamp(row.made_at, UTC), *row[2:]) for row in rows], last
    )
