"""The room's style sheets and scripts, the institution's logo, and robots.txt."""

from mimetypes import guess_type
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, Response

from hirsel.room import headers
from hirsel.room.addresses import ARCHIVE
from hirsel.room.visits import ReaderVisit

_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
OWN_FILES = {
    f"/static/room/{path.name}": path
    for path in Path(__file__).with_name("static").iterdir()
    if path.suffix in _TYPES
}
_KEPT = headers.INERT | {"Cache-Control": "max-age=600"}
# A search engine's copy would outlast a takedown, and compete with the live site.
_NOT_FOR_ROBOTS = (ARCHIVE, "/search", "/timeline", "/banner", "/picture")


def own_file(visit: ReaderVisit) -> Response:
    if not (path := OWN_FILES.get(visit.request.scope["path"])):
        raise HTTPException(404)
    return Response(path.read_bytes(), 200, _KEPT, _TYPES[path.suffix])


def logo(visit: ReaderVisit) -> Response:
    if not (path := visit.services.settings.room.room_logo):
        raise HTTPException(404)
    return Response(path.read_bytes(), 200, _KEPT, guess_type(path)[0])


def robots(visit: ReaderVisit) -> Response:
    lines = ["User-agent: *", *(f"Disallow: {path}" for path in _NOT_FOR_ROBOTS), ""]
    return PlainTextResponse("\n".join(lines), 200, headers.INERT)
