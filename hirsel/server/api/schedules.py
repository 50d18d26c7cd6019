"""Schedules: jobs that launch by the clock, from the jobs folder or saved in the database."""

from datetime import datetime
from functools import partial
from typing import Annotated, Any, Literal

import msgspec
from fastapi import Query, Request
from msgspec import Struct
from pydantic import ConfigDict

from hirsel.server.api import jobs
from hirsel.server.api.bodies import EXAMPLE, AsNew, NewJob, load, read_job, with_own_id
from hirsel.server.api.cursors import ListPage, Paged
from hirsel.server.api.jobs import JobView, LaunchSummary
from hirsel.server.api.router import BodySpec, Done, Name, Who, api_router
from hirsel.server.api.trials import as_times
from hirsel.server.api.versions import Expected, tell_version
from hirsel.server.auth import Context, Here
from hirsel.server.errors import FieldError
from hirsel.server.roles import needs
from hirsel.shared.base.errors import Conflict, HirselError, NotFound
from hirsel.shared.base.problems import shown
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.curation.alerts import outbox
from hirsel.shared.curation.reports.job_list import time_of
from hirsel.shared.curation.schedules import ledger
from hirsel.shared.curation.schedules.ledger import ScheduleState
from hirsel.shared.curation.schedules.saved_jobs import PLACE, next_runs, source_of
from hirsel.shared.frontier.launch import launches
from hirsel.shared.jobs import saved
from hirsel.shared.jobs.saved import Saved
from hirsel.shared.jobs.submitted import non_default, read_schedule, with_secrets_of, without_secrets
from hirsel.shared.jobs.uploads import unpacked
from hirsel.shared.rules.job_model import JobSpec, Schedule
from hirsel.shared.runtime.db.database import Tx

RUNS_SHOWN = 5

router = api_router("schedules")


class NewSchedule(NewJob):
    """A job with a schedule. A secret that is sent back as `xxxxx` is kept, as is an upload with only its name."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [EXAMPLE | {"schedule": {"cron": "30 2 * * 1"}}]}
    )

    schedule: dict[str, Any] | str


class ScheduleSwitch(BodySpec):
    enabled: bool


class ScheduleLine(Struct, kw_only=True):
    id: str  # the job's
    name: str
    source: Literal["api", "folder"]
    editable: bool
    enabled: bool = False
    schedule: dict[str, Any] = {}
    job: dict[str, Any] | None = None
    next_runs: list[datetime] = []
    error: str | None = None
    unsent: str | None = None  # why its latest notice has not been delivered
    changed: datetime | None = None
    holder: str | None = None


@router.get("/schedules")
@needs("viewer")
def list_schedules(context: Here, paging: Paged) -> ListPage[ScheduleLine]:
    with context.services.db.read() as tx:
        ids = {each.job_id for each in ledger.current(tx) if each.place != PLACE}
        page = paging.of_all(ids | {each.name for each in saved.listed(tx, "schedule")}, str)
        return ListPage([_line(context, tx, job_id) for job_id in page.items], page.next)


@router.post("/schedules", status_code=201)
@needs("curator")
def create_schedule(
    body: NewSchedule, context: Here, caller: Who, request: Request, new: AsNew = False
) -> ScheduleLine:
    document = body.document()
    job = _checked(context, document)
    with context.services.db.write() as tx:
        # Only an id that is asked for lets a schedule take over a job that was started by hand.
        is_by_hand = "id" not in document and not (saved.find(tx, "schedule", job.id) or _on_file(tx, job.id))
        job_id = with_own_id(tx, job, document, new=new or is_by_hand).id
        if saved.find(tx, "schedule", job_id):
            raise Conflict(f"{job_id} has a schedule already. Change that one, or give this job another id.")
        request.state.job = job_id
        return _save(context, tx, job_id, document, caller.holder)


@router.get("/schedules/{job}")
@needs("viewer")
def get_schedule(
    job: Name,
    context: Here,
    request: Request,
    unpack: Annotated[bool, Query(description="Give an upload's seeds and settings in its place.")] = False,
) -> ScheduleLine:
    with context.services.db.read() as tx:
        line, found = _line(context, tx, job), saved.find(tx, "schedule", job)
        document = found.document(tx) if found and line.job and unpack else None
    if found:
        tell_version(request, found.stored)
    if document:
        line.job = without_secrets(unpacked(document, partial(read_job, context)))
    return line


@router.put("/schedules/{job}")
@needs("curator")
def set_schedule(
    job: Name, body: NewSchedule, context: Here, caller: Who, expected: Expected
) -> ScheduleLine:
    document = body.document()
    if document.setdefault("id", job) != job:
        raise FieldError("id", "A schedule keeps its job's id. Save it under the new one, and delete this.")
    with context.services.db.read() as tx:
        expected.require(saved.stored(tx, "schedule", job))  # before a stale `xxxxx` is taken for a mistake
        old = found.document(tx) if (found := saved.find(tx, "schedule", job)) else {}
    source = old if "upload" in document else unpacked(old, partial(read_job, context))
    document = with_secrets_of(source, document)
    _checked(context, document)
    with context.services.db.write() as tx:
        expected.require(saved.stored(tx, "schedule", job))
        return _save(context, tx, job, document, caller.holder)


@router.patch("/schedules/{job}")
@needs("curator")
def switch_schedule(job: Name, body: ScheduleSwitch, context: Here, caller: Who) -> ScheduleLine:
    """Turns it on or off, and changes nothing else."""
    with context.services.db.write() as tx:
        document = _saved(tx, job).document(tx)
        timing = document["schedule"]
        if isinstance(timing, str):
            timing = non_default(read_schedule(document))
        document["schedule"] = timing | {"enabled": body.enabled}
        return _save(context, tx, job, document, caller.holder)


@router.delete("/schedules/{job}")
@needs("curator")
def delete_schedule(job: Name, context: Here) -> Done:
    """Its launches stay, and one that is running goes on."""
    with context.services.db.write() as tx:
        _saved(tx, job)
        saved.remove(tx, "schedule", job)
    return Done(f"Deleted the schedule of {job}.")


@router.get("/schedules/{job}/jobs")
@needs("viewer")
def list_schedule_launches(job: Name, context: Here, paging: Paged) -> ListPage[LaunchSummary]:
    with context.services.db.read() as tx:
        _find(tx, job)
    return jobs.launches_of(context, job, paging)


@router.post("/schedules/{job}/run", status_code=201)
@needs("curator")
def run_schedule_now(job: Name, context: Here, request: Request) -> JobView:
    with context.services.db.read() as tx:
        document = _saved(tx, job).document(tx)
    return jobs.start(context, request, load(context, document).job)


def _checked(context: Context, document: dict[str, Any]) -> JobSpec:
    notify = read_schedule(document).notify
    if notify and notify.email and not context.services.settings.smtp_url:
        remedy = Remedy(Action.CHECK_SETTING, "HIRSEL_SMTP_URL")
        raise FieldError("schedule.notify.email", "This server has no mail server to send through.", remedy)
    return load(context, document).job


def _save(context: Context, tx: Tx, job_id: str, document: dict[str, Any], holder: str) -> ScheduleLine:
    if not saved.find(tx, "schedule", job_id):
        _check_not_on_file(tx, job_id)
    saved.save(tx, "schedule", job_id, document | {"id": job_id}, holder)
    return _line(context, tx, job_id)


def _on_file(tx: Tx, job_id: str) -> ScheduleState | None:
    state = ledger.find(tx, job_id)
    return state if state and not state.retired and state.place != PLACE else None


def _check_not_on_file(tx: Tx, job_id: str) -> None:
    if state := _on_file(tx, job_id):
        raise Conflict(f"{job_id} is scheduled by {state.source}. Change it there.")


def _find(tx: Tx, job_id: str) -> Saved | ScheduleState:
    if not (found := saved.find(tx, "schedule", job_id) or _on_file(tx, job_id)):
        raise NotFound(f"There is no schedule for {shown(job_id)}.")
    return found


def _saved(tx: Tx, job_id: str) -> Saved:
    found = _find(tx, job_id)
    if isinstance(found, ScheduleState):
        raise Conflict(f"{job_id} is scheduled by {found.source}, so it can be changed only in that file.")
    return found


def _line(context: Context, tx: Tx, job_id: str) -> ScheduleLine:
    found = _find(tx, job_id)
    if isinstance(found, ScheduleState):
        last = launches.find_latest(tx, job_id)
        line = ScheduleLine(id=job_id, name=last.name if last else job_id, source="folder", editable=False)
        line.changed, line.error = time_of(found.changed_at), ledger.fault_of(tx, found.place, found.source)
        return _timed(context, tx, line, found.schedule)
    line = ScheduleLine(id=job_id, name=job_id, source="api", editable=True, holder=found.holder)
    line.changed, line.error = time_of(found.changed_at), ledger.fault_of(tx, PLACE, source_of(job_id))
    try:
        line.job = without_secrets(found.document(tx))
        line.name = str(line.job.get("name") or job_id)
        return _timed(context, tx, line, read_schedule(line.job))
    except HirselError as error:
        line.error = str(error)
        return line


def _timed(context: Context, tx: Tx, line: ScheduleLine, schedule: Schedule) -> ScheduleLine:
    line.enabled, line.unsent = schedule.enabled, outbox.failure_for(tx, line.id)
    line.schedule = {key: value for key, value in msgspec.to_builtins(schedule).items() if value is not None}
    line.next_runs = as_times(
        next_runs(tx, line.id, schedule, RUNS_SHOWN, context.services.settings.stall_after)
    )
    return line
