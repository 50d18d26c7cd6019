"""Preservation packages. Only the operator chooses the store: no request can name one."""

from msgspec import Struct

from hirsel.server.api.cursors import ListPage, Paged, Search, page_to
from hirsel.server.api.router import Name, api_router, refusing_as
from hirsel.server.auth import Here
from hirsel.server.roles import needs
from hirsel.shared.base.errors import Conflict, InputError, NotFound
from hirsel.shared.base.words import counted
from hirsel.shared.preservation import requests, status
from hirsel.shared.preservation.status import FileStatus, PackageStatus

router = api_router("packages")


class PreserveStarted(Struct):
    detail: str
    packages: list[PackageStatus]
    stuck: list[PackageStatus]  # earlier packages that had stopped or met a fault, as they were


class Stages(Struct):
    has_store: bool
    stages: dict[str, int]  # packages in each stage, in order, with the stopped ones last


@router.get("/packages")
@needs("viewer")
def list_packages(
    context: Here, paging: Paged, job: str | None = None, q: Search = ""
) -> ListPage[PackageStatus]:
    """The packages, newest first. Times are seconds since 1970."""
    with context.services.db.read() as tx:
        return page_to(*status.find_packages(tx, q, job, paging.after(int), paging.limit))


@router.get("/package-stages")
@needs("viewer")
def count_packages(context: Here) -> Stages:
    with context.services.db.read() as tx:
        return Stages(bool(context.services.settings.preservation.store), status.count_by_stage(tx))


@router.get("/packages/{name}")
@needs("viewer")
def get_package(name: Name, context: Here) -> PackageStatus:
    with refusing_as(NotFound), context.services.db.read() as tx:
        return status.one_package(tx, name)


@router.get("/packages/{name}/files")
@needs("viewer")
def list_package_files(name: Name, context: Here, paging: Paged) -> ListPage[FileStatus]:
    with refusing_as(NotFound), context.services.db.read() as tx:
        files = status.files_of(tx, name)
    return paging.of_all(files, lambda file: file.path)


@router.post("/packages/{name}/accept-losses")
@needs("operator")
def accept_losses(name: Name, context: Here) -> PackageStatus:
    """Lets a package go on though files were lost or damaged before they were stored. It keeps a note of each."""
    with refusing_as(NotFound), context.services.db.read() as tx:
        status.one_package(tx, name)
    return requests.retry(context.services, name, accept_losses=True)


@router.post("/packages/{name}/retry")
@needs("operator")
def retry_package(name: Name, context: Here) -> PackageStatus:
    with refusing_as(NotFound):
        return requests.retry(context.services, name)


@router.post("/jobs/{job}/packages", status_code=202)
@needs("operator")
def preserve_job(job: Name, context: Here) -> PreserveStarted:
    """Checkpoints what is new into HIRSEL_STORE, tries stuck packages again, and leaves the rest to the agents."""
    try:
        stuck = requests.retry_stuck(context.services, job)
        begun = requests.start(context.services, job)
    except NotFound:
        raise
    except InputError as error:
        raise Conflict(error.remark.text, error.remedy) from None
    said = [f"Began {counted(len(begun), 'package')}."] if begun else []
    for each in stuck:
        what = "had stopped" if each.state == "stopped" else "is held up"
        said.append(
            f"{each.name} {what}, and is being tried again. {each.remark.text if each.remark else ''}"
        )
    if not said:
        with context.services.db.read() as tx:
            unfinished = [each for each in requests.of_job(tx, job) if not each.is_done]
        said = [f"{each.name} is still under way." for each in unfinished]
    return PreserveStarted(" ".join(said) or "Nothing is new.", begun, stuck)
