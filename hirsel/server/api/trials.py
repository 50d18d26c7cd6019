"""Dry runs of a job or a schedule. Nothing is fetched or stored."""

from datetime import UTC, datetime
from typing import Annotated, Any

from msgspec import Struct
from pydantic import Field

from hirsel.server.api.bodies import NewJob, load
from hirsel.server.api.lookups import url_in
from hirsel.server.api.router import BodySpec, api_router, changes_nothing
from hirsel.server.auth import Here
from hirsel.server.errors import FieldProblem, faults_of
from hirsel.server.roles import needs
from hirsel.shared.base.masks import mask_credentials
from hirsel.shared.curation.reports.scope_trial import Trial, try_url
from hirsel.shared.curation.schedules.saved_jobs import next_runs
from hirsel.shared.frontier import blocks
from hirsel.shared.frontier.launch.job_ids import EarlierJob, jobs_with
from hirsel.shared.jobs import saved
from hirsel.shared.jobs.describe import settings_as_json
from hirsel.shared.jobs.submitted import read_schedule, with_secrets_of
from hirsel.shared.rules.scope import SeedScope

MOST_SEEDS_SHOWN = 100

router = api_router("checks")


class JobToCheck(NewJob):
    test_urls: list[str] = Field([], max_length=100, description="Each is tried against the scope.")


class CheckedSeed(Struct):
    url: str
    covers: str
    settings: dict[str, Any]


class CheckedJob(Struct):
    id: str
    name: str
    seeds_total: int
    seeds: list[CheckedSeed]
    warnings: list[FieldProblem]
    skipped: list[FieldProblem]
    tests: list[Trial]
    earlier: list[EarlierJob]  # jobs that have one of its first seeds


class ScheduleToCheck(BodySpec):
    schedule: dict[str, Any] | str
    id: str | None = Field(None, description="The schedule that this would replace.")
    count: Annotated[int, Field(ge=1, le=100)] = 5


class NextRuns(Struct):
    next_runs: list[datetime]


@router.post("/check")
@needs("curator")
@changes_nothing
def check_job(body: JobToCheck, context: Here) -> CheckedJob:
    """Validates a job as starting it would, and says what its first 100 seeds cover."""
    document = body.document("test_urls")
    if body.upload and body.upload.text is None and body.upload.base64 is None:
        with context.services.db.read() as tx:  # only a name: the upload of the schedule that has this id
            if schedule := saved.find(tx, "schedule", str(document.get("id"))):
                document = with_secrets_of(schedule.document(tx), document)
    job, warnings, skipped = load(context, document)
    urls = [url_in(f"test_urls[{place}]", each) for place, each in enumerate(body.test_urls)]
    with context.services.db.read() as tx:
        everywhere, earlier = blocks.blocks_on(tx, 0), jobs_with(tx, job.seeds)
    seeds = [
        CheckedSeed(
            mask_credentials(seed.given),
            mask_credentials(SeedScope(seed.url, seed.settings).describe()),
            settings_as_json(seed.settings),
        )
        for seed in job.seeds[:MOST_SEEDS_SHOWN]
    ]
    tests = [try_url(job, url, everywhere) for url in urls]
    return CheckedJob(
        job.id, job.name, len(job.seeds), seeds, faults_of(warnings), faults_of(skipped), tests, earlier
    )


@router.post("/check/schedule")
@needs("curator")
@changes_nothing
def check_schedule(body: ScheduleToCheck, context: Here) -> NextRuns:
    """When a job with this schedule would run. An interval counts from the past of the schedule `id`."""
    schedule = read_schedule({"schedule": body.schedule})
    with context.services.db.read() as tx:
        runs = next_runs(tx, body.id, schedule, body.count, context.services.settings.stall_after)
    return NextRuns(as_times(runs))


def as_times(runs: list[float]) -> list[datetime]:
    last = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
    return [datetime.fromtimestamp(each, UTC) for each in runs if each < last]
