"""A request's options, and its serialization as HTTP/1.1."""

import base64
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import starmap
from typing import Any
from urllib.parse import unquote_to_bytes

from msgspec import Struct

from hirsel.shared.web.http.failure import ILLEGAL_REQUEST, FetchError
from hirsel.shared.web.http.headers import Headers

MASK = "********"

_DEFAULTS = (
    ("Accept", "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"),
    # Replies are archived as received, and gzip is the only coding that every replay tool reads.
    ("Accept-Encoding", "gzip"),
)
_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_LINE_BREAK = re.compile(r"[\r\n\0]")
_SECRET_NAME = re.compile(r"auth|token|secret|password|api[-_]?key|access[-_]?key", re.IGNORECASE)


class Request(Struct):
    url: str
    headers: Sequence[tuple[str, str]] = ()
    method: str = "GET"
    body: bytes = b""
    proxy: str | None = None
    proxy_headers: Sequence[tuple[str, str]] = ()
    resolve: Mapping[str, str] = {}
    allowed: Sequence[str] = ()
    proxy_ranges: tuple[str, ...] | None = None  # like `allowed`, for the proxy; None allows all
    max_size: int = 4 * 1024**3
    idle_timeout: float = 30.0
    total_timeout: float = 3600.0
    last_try: bool | None = None  # unless None, a slow reply is cut: see pace.py
    may_send: Callable[[], bool] | None = None  # checked after connecting, which can be slow
    trusted: tuple[str, ...] = ()  # certificates that count as verified, besides the system's
    is_secret: bool = False  # never send over unverified TLS
    public_headers: Sequence[tuple[str, str]] | None = None  # sent instead if TLS is unverified
    upgrades: bool = False  # it opens a WebSocket, whose frames are read as the body
    wants: Callable[[int, Headers], bool] | None = None
    watcher: Callable[[Any, bytes], None] | None = None  # called with the Reception and each payload piece


def basic_credentials(userinfo: str) -> str:
    user, _, password = userinfo.partition(":")
    return "Basic " + base64.b64encode(unquote_to_bytes(user) + b":" + unquote_to_bytes(password)).decode()


def site_headers(request: Request, authority: str, userinfo: str | None) -> Headers:
    """The caller's headers, with defaults added for any that are missing."""
    headers, given = [], set()
    for header in request.headers:
        # Always set the length ourselves: a value that disagreed with the body could smuggle in a second request.
        if (name := header[0].lower()) not in ("content-length", "transfer-encoding"):
            headers.append(header)
            given.add(name)
    if "host" not in given:
        headers.insert(0, ("Host", authority))
    for header in _DEFAULTS:
        if header[0].lower() not in given:
            headers.append(header)
    if userinfo and "authorization" not in given:
        headers.append(("Authorization", basic_credentials(userinfo)))
    if request.body or request.method in ("POST", "PUT", "PATCH"):
        headers.append(("Content-Length", str(len(request.body))))
    return headers


def compose(method: str, target: str, headers: Iterable[tuple[str, str]], body: bytes = b"") -> bytes:
    if not _is_token(method):
        raise FetchError(ILLEGAL_REQUEST, f"{method!r} is not an HTTP method", retry=False)
    return b"\r\n".join((f"{method} {target} HTTP/1.1".encode(), *starmap(_line, headers), b"", body))


def secret_names(headers: Headers) -> tuple[str, ...]:
    return tuple(filter(is_secret_header, dict(headers)))


def mask(headers: Headers) -> Headers:
    return [(name, MASK if is_secret_header(name) else value) for name, value in headers]


@lru_cache(1024)
def _is_token(name: str) -> bool:
    return bool(_TOKEN.fullmatch(name))


@lru_cache(1024)
def is_secret_header(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


@lru_cache(256)  # most lines are the same in every request
def _line(name: str, value: str) -> bytes:
    if not _is_token(name) or _LINE_BREAK.search(value):
        raise FetchError(ILLEGAL_REQUEST, f"the header {name!r} holds a forbidden character", retry=False)
    line = f"{name}: {value}"
    try:
        return line.encode("latin-1")  # so a cookie or an ETag goes back byte for byte
    except UnicodeEncodeError:
        return line.encode(errors="replace")
