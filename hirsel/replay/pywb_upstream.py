"""Runs in pywb's Python: lets the half of pywb that rewrites records call the half that finds them directly.

By itself, pywb opens an HTTP connection to its own port for every file that a reader asks for.
"""

from collections.abc import Iterable
from io import BytesIO
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

import requests
from pywb.apps import rewriterapp
from werkzeug.test import run_wsgi_app


class _AnswerBody:
    """A WSGI answer, read as a stream."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._source, self._pieces, self._unread = pieces, filter(None, pieces), b""

    def read(self, size: int | None = None) -> bytes:
        if size is None or size < 0:
            rest, self._unread = self._unread + b"".join(self._pieces), b""
            return rest
        piece = self._unread or next(self._pieces, b"")
        self._unread = piece[size:]
        return piece[:size]

    def close(self) -> None:
        if close := getattr(self._source, "close", None):
            close()


def call_directly(warcserver: Any) -> None:
    def post(url: str, data: BytesIO, **_: object) -> SimpleNamespace:
        """`data` is the reader's request, as HTTP."""
        address = urlsplit(url)
        environ = {
            "REQUEST_METHOD": "POST",
            "HTTP_HOST": address.netloc,
            "PATH_INFO": address.path,
            "QUERY_STRING": address.query,
            "wsgi.url_scheme": "http",
            "wsgi.input": data,
        }
        pieces, status, headers = run_wsgi_app(warcserver, environ)
        return SimpleNamespace(status_code=int(status.split()[0]), headers=headers, raw=_AnswerBody(pieces))

    rewriterapp.requests = SimpleNamespace(post=post, get=requests.get)
