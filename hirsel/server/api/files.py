"""Exports, as downloads."""

import secrets
import threading
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import Query, Response
from msgspec import Struct

from hirsel.server.api.description import file_of
from hirsel.server.api.router import Name, api_router
from hirsel.server.auth import Context, Here
from hirsel.server.roles import needs
from hirsel.server.streams import PIECE, ClosingAnswer
from hirsel.shared.base.errors import NotFound, TransientError
from hirsel.shared.curation.exports import export_files
from hirsel.shared.curation.exports.items import Bodies
from hirsel.shared.curation.exports.selection import Selection, select
from hirsel.shared.frontier.launch.new_launches import file_name_for

MOST_AT_ONCE = 4
KEPT_FOR = 60.0  # seconds for which a prepared export waits to be fetched

_TYPES = {"wacz": "application/wacz", "cdxj": "text/x-cdxj", "jsonl": "application/x-ndjson"}
_turns = threading.BoundedSemaphore(MOST_AT_ONCE)
_prepared: dict[str, ClosingAnswer] = {}

router = api_router("exports")

Format = Annotated[Literal["wacz", "cdxj", "jsonl"], Query(alias="format")]
Which = Annotated[str | None, Query(max_length=20, description="A number, latest or all.")]
From = Annotated[str | None, Query(alias="from", max_length=40, description="In UTC: 2026, 2026-01-31.")]
To = Annotated[str | None, Query(alias="to", max_length=40)]


class PreparedExport(Struct):
    key: str
    size: int


@router.get("/jobs/{job}/export", response_class=Response, responses=file_of(*_TYPES.values()))
@needs("viewer")
def export_job(
    job: Name,
    context: Here,
    form: Format = "wacz",
    launch: Which = None,
    earliest: From = None,
    latest: To = None,
    bodies: Bodies = "auto",
) -> ClosingAnswer:
    with context.services.db.read() as tx:
        selection = select(tx, job, launch=launch, earliest=earliest, latest=latest)
    name = f"{job}-{selection.launches[0].number}" if len(selection.launches) == 1 else job
    return _download(context, selection, name, form, bodies)


@router.get("/jobs/{job}/prepared-export")
@needs("viewer")
def prepare_export(job: Name, context: Here, form: Format = "wacz", launch: Which = None) -> PreparedExport:
    """Writes an export and keeps it for a minute, so that a browser hears of a failure before it downloads."""
    return _prepare(export_job(job, context, form, launch))


@router.get("/curated-collections/{name}/prepared-export")
@needs("viewer")
def prepare_collection_export(name: Name, context: Here, form: Format = "wacz") -> PreparedExport:
    return _prepare(export_captures(context, form, collection=name))


def _prepare(answer: ClosingAnswer) -> PreparedExport:
    key = secrets.token_urlsafe(24)
    _prepared[key] = answer
    timer = threading.Timer(KEPT_FOR, _discard, [key])
    timer.daemon = True
    timer.start()
    return PreparedExport(key, int(answer.headers["Content-Length"]))


@router.get("/prepared-export", response_class=Response, responses=file_of(*_TYPES.values()))
@needs("viewer")
def get_prepared_export(key: Annotated[str, Query(max_length=100)]) -> Response:
    """A prepared export. It can be fetched once."""
    if not (answer := _prepared.pop(key, None)):
        raise NotFound("That export has been fetched, or has expired. Prepare it again.")
    return answer


def _discard(key: str) -> None:
    if answer := _prepared.pop(key, None):
        answer.close()


@router.get("/export", response_class=Response, responses=file_of(*_TYPES.values()))
@needs("viewer")
def export_captures(
    context: Here,
    form: Format = "wacz",
    tag: Annotated[list[str] | None, Query()] = None,
    collection: str | None = None,
    earliest: From = None,
    latest: To = None,
    bodies: Bodies = "auto",
) -> ClosingAnswer:
    """Exports a collection, the jobs that have all of the tags, or a range of dates."""
    with context.services.db.read() as tx:
        selection = select(tx, tags=tag or (), collection=collection, earliest=earliest, latest=latest)
    return _download(context, selection, selection.collection or "-".join(tag or ["captures"]), form, bodies)


def attachment(name: str, ending: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{file_name_for(name)}.{ending}"'}


def _download(context: Context, selection: Selection, name: str, form: str, bodies: Bodies) -> ClosingAnswer:
    """Writes the whole export before sending it, so that a failure gives an error status and not a cut file."""
    with ExitStack() as held:
        if not _turns.acquire(blocking=False):
            raise TransientError(f"{MOST_AT_ONCE} exports are under way. Try again when one has ended.")
        held.callback(_turns.release)
        with TemporaryDirectory(prefix=".export-", dir=context.services.settings.dir) as folder:
            path = Path(folder, f"export.{form}")
            size = export_files.export(context.services, selection, path, bodies).size
            file = held.enter_context(path.open("rb"))  # still readable once it is deleted
        headers = {"Content-Type": _TYPES[form], "Content-Length": str(size), **attachment(name, form)}
        return ClosingAnswer(iter(partial(file.read, PIECE), b""), held.pop_all(), 200, headers)
