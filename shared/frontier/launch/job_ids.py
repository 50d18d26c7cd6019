"""Finds the jobs that a new one could be confused with, and an id that none of them has."""

from collections.abc import Sequence
from itertools import count

from msgspec import Struct
from msgspec.structs import replace

from hirsel.shared.frontier.launch.launches import UNFINISHED, latest_id
from hirsel.shared.frontier.launch.new_launches import labels_of
from hirsel.shared.frontier.seeds import key_for
from hirsel.shared.jobs import saved
from hirsel.shared.rules.job_model import JobSpec, Seed
from hirsel.shared.runtime.db.database import Tx

MOST_SEEDS_COMPARED = 20
MOST_JOBS_FOUND = 5


class EarlierJob(Struct):
    id: str
    name: str
    tags: tuple[str, ...]
    launches: int
    is_unfinished: bool
    is_scheduled: bool


def name_at(tx: Tx, job_id: str) -> str | None:
    """The name of the job or saved schedule that has this id, if one has."""
    if name := tx.value("SELECT name FROM jobs WHERE id = :id", id=job_id):
        return str(name)
    schedule = saved.find(tx, "schedule", job_id)
    return str(schedule.document(tx).get("name") or job_id) if schedule else None


def set_apart(tx: Tx, job: JobSpec, *, always: bool) -> JobSpec:
    """The job under an id of its own, such as `news-2`. Unless `always`, it may be one that has its name."""
    is_unnamed = job.name == job.id

    def suits(job_id: str) -> bool:
        name = name_at(tx, job_id)
        return name is None or (not always and (is_unnamed or name == job.name))

    job_id = job.id if suits(job.id) else next(filter(suits, (f"{job.id[:190]}-{n}" for n in count(2))))
    return replace(job, id=job_id, name=job_id if is_unnamed else job.name)


def jobs_with(tx: Tx, seeds: Sequence[Seed]) -> list[EarlierJob]:
    """The newest jobs whose latest launch has one of the first few seeds."""
    rows = tx.all(
        f"""SELECT job_id, (SELECT max(number) FROM launches WHERE job_id = l.job_id) AS number, state
           FROM launches l WHERE id = {latest_id("l.job_id")}
             AND EXISTS (SELECT 1 FROM seeds WHERE launch_id = l.id AND url_key IN :keys AND NOT found)
             AND NOT EXISTS (SELECT 1 FROM crawl_requests WHERE launch_id = l.id)
           ORDER BY id DESC LIMIT :most""",
        keys=[key_for(seed.url) for seed in seeds[:MOST_SEEDS_COMPARED]],
        most=MOST_JOBS_FOUND,
    )
    return [
        EarlierJob(
            job_id,
            *labels_of(tx, job_id),
            number,
            state in UNFINISHED,
            bool(saved.find(tx, "schedule", job_id)),
        )
        for job_id, number, state in rows
    ]
