"""Every job, with its latest launch."""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime

import msgspec
from msgspec import Struct

from hirsel.shared.base.names import key_of
from hirsel.shared.base.searches import finder
from hirsel.shared.frontier.launch.launches import latest_id
from hirsel.shared.runtime.db.database import Tx

_AT_ONCE = 200


class JobLine(Struct):
    id: str
    name: str
    tags: list[str]
    launch: int
    state: str
    started: datetime
    ended: datetime | None
    items: int
    bytes: int


def newest_jobs(
    tx: Tx, tags: Collection[str], name: str | None, before: int | None = None
) -> Iterator[tuple[int, JobLine]]:
    """Each job with all of the tags and with `name` in its name or id, paired with its latest launch's id."""
    wanted, finds = set(map(key_of, tags)), finder(name or "")
    while rows := tx.all(
        f"""SELECT l.id AS launch_id, j.id, j.name, j.tags, l.number, l.state, l.started_at, l.ended_at,
                   l.items, l.bytes
            FROM launches l JOIN jobs j ON j.id = l.job_id
            WHERE l.id < :before AND l.id = {latest_id("l.job_id")}
            ORDER BY l.id DESC LIMIT {_AT_ONCE}""",
        before=2**62 if before is None else before,
    ):
        before = rows[-1].launch_id
        for row in rows:
            own = msgspec.json.decode(row.tags)
            if wanted <= set(map(key_of, own)) and finds(row.id, row.name):
                started, ended = datetime.fromtimestamp(row.started_at, UTC), time_of(row.ended_at)
                line = JobLine(
                    row.id, row.name, own, row.number, row.state, started, ended, row.items, row.bytes
                )
                yield row.launch_id, line


def time_of(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)
