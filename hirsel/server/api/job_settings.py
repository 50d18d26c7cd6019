"""A job's next launch: the settings that it will have, and starting it."""

from datetime import datetime
from functools import partial
from typing import Any

from fastapi import Request
from msgspec import Struct

from hirsel.server.api import jobs
from hirsel.server.api.bodies import fence_of, read_job
from hirsel.server.api.jobs import JobView
from hirsel.server.api.lookups import Latest, TheLaunch
from hirsel.server.api.router import BodySpec, Done, Who, api_router
from hirsel.server.api.versions import Expected, tell_version
from hirsel.server.auth import Context, Here
from hirsel.server.roles import needs
from hirsel.server.setting_words import fields_of, label_of, value_in_words
from hirsel.shared.base.masks import masked
from hirsel.shared.curation.reports.job_list import time_of
from hirsel.shared.frontier import seeds
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.edited_jobs import (
    JobEdits,
    as_written,
    edited,
    edits_for,
    edits_of,
    save_edits,
)
from hirsel.shared.frontier.launch.named_policies import with_current_policies
from hirsel.shared.frontier.launch.relaunch import job_as_launched
from hirsel.shared.frontier.steer import change_log
from hirsel.shared.jobs import saved
from hirsel.shared.jobs.submitted import non_default, with_secrets_of, without_secrets, written_policy
from hirsel.shared.rules.job_model import JobSpec, Policy
from hirsel.shared.runtime.db.database import Tx

LONGEST_SHOWN = 2000  # characters of one setting

router = api_router("jobs")


class NextSettings(BodySpec):
    """As in a job file. A setting that is left out goes back to its default, but the seeds stay."""

    seeds: list[str] | None = None
    scope: dict[str, Any] | str | None = None
    policy: dict[str, Any] | str | None = None
    job_limits: dict[str, Any] | None = None
    delay: float | str | None = None
    max_size: int | str | None = None
    render: str | None = None
    render_timeout: float | str | None = None
    explore: bool | None = None
    ignore_robots: bool | None = None
    user_agent: str | None = None


class NextLaunch(Struct):
    name: str
    settings: dict[str, Any]
    seeds_total: int  # of the latest launch
    is_scheduled: bool
    changed: datetime | None
    holder: str | None


class SettingLine(Struct):
    name: str
    value: str


@router.get("/jobs/{job}/settings-in-words")
@needs("viewer")
def describe_launch_settings(launch: TheLaunch, context: Here) -> list[SettingLine]:
    """The launch's scope, pace and use of a browser, and whatever else is not at its default."""
    with context.services.db.read() as tx:
        own = seeds.defaults(tx, launch.id)
        always = {"covers": own.scope.covers, "delay": own.delay, "render": own.render}
        written = always | non_default(own) | non_default(launch.settings)
        written["policy"] = written_policy(own.policy)
        written.pop("proxy_ranges", None)  # the server's own note, and no setting
        fields = fields_of(tx, masked(written))
    lines = {label_of(keys): value_in_words(keys[-1], value) for keys, value in fields.items()}
    return [SettingLine(name, value[:LONGEST_SHOWN]) for name, value in lines.items()]


@router.get("/jobs/{job}/settings")
@needs("viewer")
def get_job_settings(launch: Latest, context: Here, request: Request) -> NextLaunch:
    """What another launch would begin with. Above 10,000 seeds, those are left out."""
    with context.services.db.read() as tx:
        job, edits = job_as_launched(tx, launch), edits_of(tx, launch.job_id)
        found, schedule = saved.find(tx, "job", job.id), saved.find(tx, "schedule", job.id)
        settings = without_secrets(as_written(job, edits))
        tell_version(request, (settings, _edition(tx, job.id)))
    changed, holder = (time_of(found.changed_at), found.holder) if found else (None, None)
    return NextLaunch(job.name, settings, len(job.seeds), schedule is not None, changed, holder)


@router.put("/jobs/{job}/settings")
@needs("curator")
def set_job_settings(
    launch: Latest, body: NextSettings, context: Here, caller: Who, expected: Expected
) -> Done:
    """Changes what `POST …/launches` begins with. A launch that has begun is not affected."""
    with context.services.db.read() as tx:
        job = job_as_launched(tx, launch)
        before = as_written(job, edits_of(tx, job.id))
    edits = edits_for(job, with_secrets_of(before, body.model_dump(exclude_none=True)))
    _next_job(context, job, edits)  # refuses what could not be launched
    with context.services.db.write() as tx:
        latest = launches.latest(tx, job.id)
        expected.require((without_secrets(before), _edition(tx, job.id)))
        save_edits(tx, job.id, edits, caller.holder)
        change_log.record(tx, latest.id, "edit", detail := "Changed the settings for the next run.")
    return Done(detail)


@router.post("/jobs/{job}/launches", status_code=201)
@needs("curator")
def launch_job_again(launch: Latest, context: Here, request: Request) -> JobView:
    """Starts a launch with the seeds, settings and blocks that the latest ended with, and any edits since."""
    with context.services.db.read() as tx:
        job, edits = job_as_launched(tx, launch), edits_of(tx, launch.job_id)
    return jobs.start(context, request, _next_job(context, job, edits), keep_blocks=True)


def _next_job(context: Context, job: JobSpec, edits: JobEdits) -> JobSpec:
    def look_up(name: str) -> tuple[Policy, dict[str, bytes]]:
        named = read_job(context, {"seeds": job.seeds[0].url, "policy": name})
        return named.defaults.policy, named.inputs

    current = with_current_policies(job, look_up)
    return fence_of(context).around_job(edited(current, edits, partial(read_job, context)))


def _edition(tx: Tx, job_id: str) -> tuple[int, str | None]:
    return launches.latest(tx, job_id).id, saved.stored(tx, "job", job_id)
