"""Importing WARC, ARC and WACZ files: each is uploaded in parts, and then they become a launch."""

from contextlib import suppress
from typing import Annotated

from fastapi import Query, Request
from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from hirsel.server import background_imports, uploads
from hirsel.server.api.router import BodySpec, Name, api_router, blaming, changes_nothing
from hirsel.server.auth import Here
from hirsel.server.background_imports import ImportState
from hirsel.server.errors import FieldError
from hirsel.server.roles import needs
from hirsel.server.uploads import ImportUpload
from hirsel.shared.base.errors import Conflict, InputError
from hirsel.shared.curation.imports.importer import job_id_in
from hirsel.shared.curation.imports.limits import require_room
from hirsel.shared.frontier.imported import import_launches
from hirsel.shared.web.warc.files import disk_faults

MOST_FILES = 10_000
_BYTES: dict[str, object] = {"requestBody": {"content": {"application/octet-stream": {}}}}

router = api_router("imports")


class NewUpload(BodySpec):
    name: Annotated[str, Field(min_length=1, max_length=500)]
    size: Annotated[int, Field(ge=0)]


class NewImport(BodySpec):
    """With no uploads, it carries on with the job's interrupted import."""

    uploads: Annotated[list[str], Field(max_length=MOST_FILES, default_factory=list)]
    with_login: bool = False


@router.post("/uploads", status_code=201)
@needs("curator")
@changes_nothing
def begin_upload(body: NewUpload, context: Here) -> ImportUpload:
    """Makes room for a file to import. It is dropped if it lies unused for a day."""
    return uploads.begin(context.services.settings, body.name, body.size)


@router.put("/uploads/{upload}", openapi_extra=_BYTES)
@needs("curator")
@changes_nothing
async def upload_part(
    upload: Name, offset: Annotated[int, Query(ge=0)], context: Here, request: Request
) -> ImportUpload:
    """The body is the file's bytes from `offset` on. A part may be sent again."""
    settings = context.services.settings
    known, path = uploads.find(settings, upload), uploads.path_of(settings, upload, "content")
    if offset > known.received:
        raise Conflict(f"Only {known.received:,} bytes have been received. Go on from there.")
    require_room(settings, known.part_size)
    with disk_faults("write to", path), path.open("r+b") as file, suppress(ClientDisconnect):
        file.seek(offset)
        async for piece in request.stream():
            if file.tell() + len(piece) > known.size:
                raise InputError(f"The file was said to have only {known.size:,} bytes.")
            await run_in_threadpool(file.write, piece)
    return uploads.find(settings, upload)


@router.post("/jobs/{job}/imports", status_code=202)
@needs("curator")
def import_files(job: Name, body: NewImport, context: Here) -> ImportState:
    """Begins to make a launch from uploaded files. The job is made if it is new."""
    settings = context.services.settings
    with blaming("job"):
        job_id = job_id_in(job)
    with context.services.db.read() as tx:
        may_carry_on = import_launches.unfinished(tx, job_id) is not None
    if not (body.uploads or may_carry_on):
        raise FieldError("uploads", "The job has no import to carry on with. Name the uploads to import.")
    files = [uploads.find(settings, each) for each in dict.fromkeys(body.uploads)]
    if short := next((each for each in files if each.received < each.size), None):
        raise FieldError(
            "uploads", f"Only {short.received:,} of {short.size:,} bytes of {short.name} have come."
        )
    return background_imports.start(settings, job_id, files, with_login=body.with_login)


@router.get("/imports/{name}")
@needs("viewer")
def get_import(name: Name, context: Here) -> ImportState:
    """How an import is going. Only the server that began it knows."""
    return background_imports.state_of(context.services.settings, name)
