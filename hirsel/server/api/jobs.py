"""Jobs: starting, listing, renaming, pausing and deleting them."""

from datetime import UTC, datetime
from itertools import islice
from typing import Annotated, Any, Literal

import msgspec
from fastapi import Query, Request
from msgspec import Struct, structs
from pydantic import Field

from hirsel.server.api.bodies import AsNew, NewJob, load, with_own_id
from hirsel.server.api.cursors import ListPage, Paged, Paging, Search, page_to
from hirsel.server.api.lookups import Latest, TheLaunch
from hirsel.server.api.router import BodySpec, Done, Name, api_router, refusing_as
from hirsel.server.api.verdicts import outcomes_of
from hirsel.server.api.versions import Expected, tell_version
from hirsel.server.auth import Context, Here
from hirsel.server.errors import FieldProblem, faults_of
from hirsel.server.roles import needs
from hirsel.shared.base.errors import Conflict
from hirsel.shared.base.masks import masked
from hirsel.shared.base.problems import Findings, SourcePosition
from hirsel.shared.base.stored_text import storable
from hirsel.shared.curation.job_deletion import delete_job as delete
from hirsel.shared.curation.reports.job_list import JobLine, newest_jobs, time_of
from hirsel.shared.curation.reports.progress import progress_of
from hirsel.shared.curation.reports.stalls import stall_of
from hirsel.shared.frontier import seeds, tallies
from hirsel.shared.frontier.launch import backlog, launches, new_launches
from hirsel.shared.frontier.steer.retries import has_failures
from hirsel.shared.jobs.job_shape import JOB
from hirsel.shared.rules import job_model
from hirsel.shared.runtime.db.batches import REQUEST_SHARE
from hirsel.shared.runtime.db.database import Tx

COUNTED_AT_ONCE = 2000  # waiting URLs counted on each request; a larger count is cached

router = api_router("jobs")

State = Literal["running", "paused", "interrupted", "importing", "finished", "cancelled"]


class JudgedJob(JobLine):
    outcomes: dict[str, int] | None  # seeds by verdict, once it has finished


class JobView(JudgedJob):
    """A job and one of its launches. Secrets in its settings are masked."""

    launch_name: str
    seconds: float
    waiting: int
    trouble: str | None
    stalled: str | None
    stopped_by: str | None
    can_retry: bool
    imported: datetime | None  # None for a crawl
    launches: int
    settings: dict[str, Any]
    defaults: dict[str, Any]


class StartedJob(JobView):
    warnings: list[FieldProblem]
    skipped: list[FieldProblem]


class LaunchSummary(Struct):
    number: int
    name: str
    state: str
    started: datetime
    ended: datetime | None
    items: int
    bytes: int
    outcomes: dict[str, int] | None
    imported: datetime | None
    is_latest: bool  # by its captures' dates, so an import may have a higher number


class JobTotals(Struct):
    launches: int
    items: int
    bytes: int


class Labels(BodySpec):
    name: Annotated[str, Field(min_length=1, max_length=500)] | None = None
    tags: Annotated[list[Annotated[str, Field(max_length=200)]], Field(max_length=100)] | None = None


@router.get("/jobs")
@needs("viewer")
def list_jobs(
    context: Here,
    paging: Paged,
    tag: Annotated[list[str] | None, Query(description="A job must have them all.")] = None,
    q: Search = "",
    state: State | None = None,
) -> ListPage[JudgedJob]:
    """The jobs, each with its latest launch, newest first."""
    with context.services.db.read() as tx:
        jobs = newest_jobs(tx, tag or (), q, paging.after(int))
        found = list(islice((each for each in jobs if state in (None, each[1].state)), paging.limit + 1))
    shown = found[: paging.limit]
    lines = [
        JudgedJob(**structs.asdict(job), outcomes=outcomes_of(context, launch_id, job.state))
        for launch_id, job in shown
    ]
    return page_to(lines, shown[-1][0] if len(found) > len(shown) else None)


@router.post("/jobs", status_code=201)
@needs("curator")
def create_job(body: NewJob, context: Here, request: Request, new: AsNew = False) -> StartedJob:
    """Starts a launch. If the job id exists already, this is that job's next launch."""
    document = body.document()
    loaded = load(context, document)
    prepared = context.services.db.query(new_launches.prepare, loaded.job)
    with context.services.db.write() as tx:
        launch_id = _begin(tx, request, with_own_id(tx, loaded.job, document, new=new), prepared)
    backlog.work_off(context.services.db, launch_id, REQUEST_SHARE)
    job = _described(context, launch_id)
    return StartedJob(
        **structs.asdict(job), warnings=faults_of(loaded.warnings), skipped=faults_of(loaded.skipped)
    )


@router.get("/jobs/{job}")
@needs("viewer")
def get_job(launch: TheLaunch, context: Here, request: Request) -> JobView:
    """Its ETag covers the name and the tags, which are what PATCH changes."""
    job = _described(context, launch.id)
    tell_version(request, (job.name, job.tags))
    return job


@router.get("/jobs/{job}/totals")
@needs("viewer")
def get_job_totals(job: Name, context: Here) -> JobTotals:
    """What all of the job's launches add up to, which is nothing before its first."""
    sql = "SELECT count(*) AS launches, sum(items) AS items, sum(bytes) AS bytes FROM launches WHERE job_id = :job"
    with context.services.db.read() as tx:
        return JobTotals(*(int(each or 0) for each in tx.one(sql, job=storable(job))))


@router.patch("/jobs/{job}")
@needs("curator")
def label_job(launch: Latest, body: Labels, context: Here, expected: Expected) -> JobView:
    """Renames the job, or replaces its tags. Its id stays."""
    at = SourcePosition(Findings(), "request")
    values = JOB.read(body.model_dump(exclude_none=True), at)
    at.findings.raise_errors()
    tags = None if body.tags is None else tuple(dict.fromkeys(values.get("tags") or ()))
    with context.services.db.write() as tx:
        latest = launches.latest(tx, launch.job_id)
        expected.require(new_launches.labels_of(tx, latest.job_id))
        new_launches.relabel(tx, latest, values.get("name"), tags)
    return _described(context, launch.id)


@router.delete("/jobs/{job}")
@needs("operator")
def delete_job(
    launch: Latest,
    context: Here,
    warcs: Annotated[
        bool, Query(description="Its captures too. A WARC goes once no other job needs it.")
    ] = False,
) -> Done:
    with refusing_as(Conflict):
        deleted = delete(context.services, launch.job_id, with_warcs=warcs, seconds=REQUEST_SHARE)
    captures = deleted.in_words() if warcs else "Its captures are kept, and still replay."
    return Done(f"Deleted {launch.job_id}. {captures}")


@router.post("/jobs/{job}/pause")
@needs("curator")
def pause_job(job: Name, context: Here) -> JobView:
    with context.services.db.write() as tx:
        launches.pause(tx, launch_id := launches.unfinished(tx, job).id)
    return _described(context, launch_id)


@router.post("/jobs/{job}/resume")
@needs("curator")
def resume_job(job: Name, context: Here) -> JobView:
    with context.services.db.write() as tx:
        launches.resume(tx, launch_id := launches.unfinished(tx, job).id)
    return _described(context, launch_id)


@router.post("/jobs/{job}/cancel")
@needs("curator")
def cancel_job(job: Name, context: Here) -> JobView:
    """Ends the launch now. What it has captured is kept."""
    return _described(context, backlog.cancel_job(context.services.db, job, REQUEST_SHARE).id)


@router.get("/jobs/{job}/launches")
@needs("viewer")
def list_launches(launch: Latest, context: Here, paging: Paged) -> ListPage[LaunchSummary]:
    """The job's launches, newest first."""
    return launches_of(context, launch.job_id, paging)


def launches_of(context: Context, job_id: str, paging: Paging) -> ListPage[LaunchSummary]:
    with context.services.db.read() as tx:
        newest = launches.of_job(tx, job_id, paging.after(int), paging.limit + 1)
        latest = launches.find_latest(tx, job_id)
    found = [
        LaunchSummary(
            each.number,
            each.name,
            each.state,
            datetime.fromtimestamp(each.started_at, UTC),
            time_of(each.ended_at),
            each.items,
            each.bytes,
            outcomes_of(context, each.id, each.state),
            time_of(each.imported_at),
            latest is not None and latest.id == each.id,
        )
        for each in newest
    ]
    return paging.page(found, lambda each: each.number)


def start(
    context: Context, request: Request, job: job_model.JobSpec, *, keep_blocks: bool = False
) -> JobView:
    """Starts a launch. The caller must already have restricted `job` to what API users may crawl."""
    prepared = context.services.db.query(new_launches.prepare, job)
    with context.services.db.write() as tx:
        launch_id = _begin(tx, request, job, prepared, keep_blocks=keep_blocks)
    backlog.work_off(context.services.db, launch_id, REQUEST_SHARE)
    return _described(context, launch_id)


def _begin(
    tx: Tx,
    request: Request,
    job: job_model.JobSpec,
    prepared: new_launches.PreparedJob,
    *,
    keep_blocks: bool = False,
) -> int:
    request.state.job = job.id
    launch, is_new = new_launches.start_or_join(tx, job, keep_blocks=keep_blocks, prepared=prepared)
    if not is_new:
        raise Conflict(
            f"Run {launch.number} of {job.id} is still {launch.state}."
            " Let it end, cancel it, or give this job another id."
        )
    return launch.id


def _described(context: Context, launch_id: int) -> JobView:
    db = context.services.db
    with db.read() as tx:
        launch, progress = launches.get(tx, launch_id), progress_of(tx, launch_id, COUNTED_AT_ONCE)
        name, tags = new_launches.labels_of(tx, launch.job_id)
        job = JobView(
            id=launch.job_id,
            name=name,
            tags=list(tags),
            launch=launch.number,
            state=launch.state,
            started=datetime.fromtimestamp(launch.started_at, UTC),
            items=launch.items,
            bytes=launch.bytes,
            ended=time_of(launch.ended_at),
            launch_name=launch.name,
            seconds=launch.seconds_at_work(tx.now),
            outcomes=None,
            can_retry=False,
            imported=time_of(launch.imported_at),
            launches=launches.next_number(tx, launch.job_id) - 1,
            waiting=progress.waiting,
            trouble=progress.trouble,
            stalled=stall_of(tx, launch, context.services.settings.stall_after),
            stopped_by=launch.stopped_by,
            settings=masked(msgspec.to_builtins(launch.settings)),
            defaults=masked(msgspec.to_builtins(seeds.defaults(tx, launch_id))),
        )
    job.outcomes = outcomes_of(context, launch_id, job.state)
    # While a large launch is being searched for failures, it is taken to have some.
    job.can_retry = job.imported is None and (
        context.kept.if_ready(db, [launch_id], "failures", lambda tx: has_failures(tx, launch_id))
        is not False
    )
    if job.waiting == COUNTED_AT_ONCE:
        kept = context.kept.get(
            db, [launch_id], "waiting", lambda tx: tallies.waiting_in(tx, [launch_id]).total()
        )
        job.waiting = max(job.waiting, kept)
    return job
