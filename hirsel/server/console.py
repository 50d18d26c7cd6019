"""Serves the console's static files. They need no token: they hold no data, and include the sign-in page."""

import hashlib
from functools import cache
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response

from hirsel.server.roles import needs

FOLDER = Path(__file__).resolve().parents[1] / "console"

_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' blob:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
}

router = APIRouter(include_in_schema=False)


@router.api_route("/", methods=["GET", "HEAD"])
@needs("anyone")
def page(request: Request) -> Response:
    return _answer(request, FOLDER / "index.html")


@router.api_route("/console/{name:path}", methods=["GET", "HEAD"])
@needs("anyone")
def asset(request: Request, name: str) -> Response:
    if name not in _assets():
        raise HTTPException(404, "The console has no such file. It starts at /")
    return _answer(request, FOLDER / name)


@cache
def _assets() -> frozenset[str]:
    """The files that may be served. No other name reaches the file system."""
    paths = (path for path in FOLDER.rglob("*") if path.suffix in _TYPES and path.suffix != ".html")
    return frozenset(path.relative_to(FOLDER).as_posix() for path in paths)


def _answer(request: Request, path: Path) -> Response:
    content = path.read_bytes()
    headers = _HEADERS | {"ETag": f'"{hashlib.sha256(content).hexdigest()[:32]}"'}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(content, media_type=_TYPES[path.suffix], headers=headers)
