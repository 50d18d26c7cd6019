"""Every job, with its latest launch."""

from datetime import UTC, datetime

import msgspec
from msgspec import Struct

from shared.state.database import Tx


class JobLine(Struct):
    id: str
    name: str
    tags: list[str]
    launch: int
    state: str
    started: datetime
    items: int
    bytes: int


def list_jobs(tx: Tx, tags: list[str], name: str | None) -> list[JobLine]:
    """Those that have all of the tags, and the text somewhere in their name or id."""
    rows = tx.all(
        """SELECT j.id, j.name, j.tags, l.number, l.state, l.started_at, l.items, l.bytes
           FROM jobs j JOIN launches l
               ON l.job_id = j.id AND l.number = (SELECT max(number) FROM launches WHERE job_id = j.id)
           ORDER BY l.started_at DESC"""
    )
    jobs = [
        JobLine(
            row.id,
            row.name,
            msgspec.json.decode(row.tags),
            row.number,
            row.state,
            datetime.fromtimestamp(row.started_at, UTC),
            row.items,
            row.bytes,
        )
        for row in rows
    ]
    wanted = {tag.casefold() for tag in tags}
    return [
        job
        for job in jobs
        if wanted <= {tag.casefold() for tag in job.tags}
        and (name or "").casefold() in f"{job.id}\n{job.name}".casefold()
    ]
