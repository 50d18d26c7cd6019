"""Request bodies that describe a job. The job loader validates their keys, as it does for a job file."""

from typing import Annotated, Any

from fastapi import HTTPException, Query
from pydantic import ConfigDict, Field

from hirsel.agents.spider.process import check_spider
from hirsel.server.api.router import BodySpec, blaming
from hirsel.server.auth import Context
from hirsel.server.errors import FieldError
from hirsel.server.roles import Caller
from hirsel.shared.base.problems import JobError
from hirsel.shared.frontier.launch.job_ids import name_at, set_apart
from hirsel.shared.jobs import saved
from hirsel.shared.jobs.load import Loaded, id_from_seeds
from hirsel.shared.jobs.private_ranges import RangeCheck
from hirsel.shared.jobs.submitted import load_submitted
from hirsel.shared.rules.job_model import JobSpec, SeedSettings
from hirsel.shared.runtime.db.database import Tx

EXAMPLE: Any = {"id": "news", "seeds": ["https://example.org/news/"], "scope": "host", "time_limit": "1h"}

AsNew = Annotated[bool, Query(description="Make a new job, whatever jobs have the same seeds.")]


class OpenBody(BodySpec):
    """A request body that also accepts keys that are not declared here."""

    model_config = ConfigDict(extra="allow")

    def document(self, *without: str) -> dict[str, Any]:
        given = self.model_dump(exclude_unset=True, exclude=set(without))
        return {
            key: value
            for key, value in given.items()
            if value is not None or key not in type(self).model_fields
        }


class UploadedFile(BodySpec):
    """A seed list, a workbook or a job file."""

    name: str = "seeds.txt"
    text: str | None = None
    base64: str | None = None


class NewJob(OpenBody):
    """The keys of a job file (schemas/job.schema.json). They override those of an uploaded file."""

    model_config = ConfigDict(json_schema_extra={"examples": [EXAMPLE]})

    seeds: list[str | dict[str, Any]] | dict[str, Any] | str | None = None
    upload: UploadedFile | None = None
    skip_bad: bool = Field(False, description="Go on with the good seeds, and list the others.")


def fence_of(context: Context) -> RangeCheck:
    return RangeCheck(context.services.settings.server.api_allow_private)


def check_may_extend(context: Context, caller: Caller, defaults: SeedSettings) -> None:
    """New seeds inherit a launch's private ranges and proxies, which an operator may have opened for it alone."""
    if caller.role == "operator":
        return
    try:
        fence_of(context).around_job(JobSpec(id="", name="", seeds=(), defaults=defaults))
    except JobError:
        raise HTTPException(
            403, "This job may reach private addresses, so only an operator can add to it. Start a new crawl."
        ) from None


def with_own_id(tx: Tx, job: JobSpec, document: dict[str, Any], *, new: bool) -> JobSpec:
    """An id that was made from the seeds must not lead a job under another name into an earlier one."""
    if "id" in document:
        if new and (name := name_at(tx, job.id)):
            raise FieldError("id", f"The job “{name}” has that ID. Choose another, or leave it blank.")
        return job
    is_made_up = job.id == id_from_seeds(sorted(seed.url for seed in job.seeds))
    return set_apart(tx, job, always=new) if new or is_made_up else job


def read_job(context: Context, document: dict[str, Any]) -> JobSpec:
    """Unlike `load`, it does not check the job's addresses, so the result may not be launched as it is."""
    with saved.policies_in(context.services.db):
        return load_submitted(document, context.services.settings).job


def load(context: Context, document: dict[str, Any], beneath: SeedSettings | None = None) -> Loaded:
    with saved.policies_in(context.services.db):
        loaded = load_submitted(document, context.services.settings, beneath)
    if loaded.job.id in (".", ".."):
        raise FieldError("id", "No URL can name a job with that id. Choose another.")
    job = fence_of(context).around_job(loaded.job, beneath)
    with blaming("spider"):
        check_spider(job.settings.spider)
    return loaded._replace(job=job)
