"""The progress of jobs, for the `job_status` subscription."""

import msgspec

from hirsel.shared.curation.reports import fetch_counts
from hirsel.shared.curation.reports.job_list import JobLine
from hirsel.shared.curation.reports.progress import MOST_COUNTED, progress_of
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.runtime.db.database import Database, Tx
from hirsel.shared.runtime.heartbeats.registry import moment

MOST_RECENT = 200  # launches, besides those that are unfinished


class JobStatus(JobLine):
    waiting: int
    waiting_is_more: bool
    trouble: str | None
    items_per_second: float
    bytes_per_second: float
    errors_per_second: float


def read_statuses(db: Database, job_id: str | None) -> dict[str, JobStatus]:
    """The status of one job, or of all unfinished and recent jobs, newest first."""
    fetch_counts.catch_up(db)
    with db.read() as tx:
        latest = _latest_launches(tx, job_id)
        jobs = {row.id: row for row in tx.all("SELECT id, name, tags FROM jobs WHERE id IN :ids", ids=latest)}
        rates = fetch_counts.current(tx, [launch for launch in latest.values() if launch.ended_at is None])
        statuses = {}
        for job, launch in latest.items():
            progress = progress_of(tx, launch.id) if launch.ended_at is None else None
            statuses[job] = JobStatus(
                job,
                jobs[job].name,
                msgspec.json.decode(jobs[job].tags),
                launch.number,
                launch.state,
                moment(launch.started_at),
                None if launch.ended_at is None else moment(launch.ended_at),
                launch.items,
                launch.bytes,
                progress.waiting if progress else 0,
                bool(progress and progress.waiting >= MOST_COUNTED),
                progress.trouble if progress else None,
                *msgspec.structs.astuple(rates.get(launch.id, fetch_counts.Rates())),
            )
    return statuses


def still_listed(db: Database, job_ids: frozenset[str]) -> dict[str, JobStatus]:
    """The statuses of these jobs, leaving out any that have been deleted."""
    return {job: status for job in job_ids for status in read_statuses(db, job).values()}


def _latest_launches(tx: Tx, job_id: str | None) -> dict[str, Launch]:
    if job_id is not None:
        launch = launches.find_latest(tx, job_id)
        return {job_id: launch} if launch else {}
    ids = tx.column("SELECT id FROM launches WHERE ended_at IS NULL")
    ids += tx.column("SELECT id FROM launches ORDER BY id DESC LIMIT :most", most=MOST_RECENT)
    ids = tx.column(
        f"SELECT DISTINCT {launches.latest_id('l.job_id')} FROM launches l WHERE id IN :ids", ids=ids
    )
    return {launch.job_id: launch for _, launch in sorted(launches.load(tx, ids).items(), reverse=True)}
