"""Request records, and the index key of a request that is not a GET, by pywb's convention."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from hirsel.shared.web.http.headers import Headers, first, parse_fields
from hirsel.shared.web.urls import cdx_key
from hirsel.shared.web.warc.request_bodies import as_query, whole_query

MAX_REQUEST_SIZE = 65 * 2**20  # the largest body that a page may send, plus its head


class RecordedRequest(NamedTuple):
    method: str
    headers: Headers
    query: str  # the body, as it goes into a key
    body: bytes = b""


def read_request(block: Iterable[bytes], *, whole: bool = False) -> RecordedRequest:
    """A key holds only the start of a long body. With `whole`, `query` holds all of it."""
    data = bytearray()
    for piece in block:
        data += piece[: MAX_REQUEST_SIZE - len(data)]
    head, *body = re.split(rb"\r?\n\r?\n", data, maxsplit=1)
    line, _, fields = head.decode("latin-1").partition("\n")
    named = re.match(r"[A-Za-z-]{1,20}(?= )", line)
    method, headers = named[0].upper() if named else "GET", parse_fields(fields)
    if method not in ("POST", "PUT") or not any(body):
        return RecordedRequest(method, headers, "")
    length = first(headers, "content-length") or ""
    sent = bytes(body[0][: int(length)] if re.fullmatch(r"[0-9]{1,19}", length) else body[0])
    convert = whole_query if whole else as_query
    query = convert(first(headers, "content-type") or "", sent) if sent else ""
    return RecordedRequest(method, headers, query, sent)


def request_key(url: str, method: str, query: str) -> str:
    if method == "GET":
        return cdx_key(url)
    parameters = f"__wb_method={method}&{query}" if query else f"__wb_method={method}"
    return cdx_key(f"{url}{'&' if '?' in url else '?'}{parameters}")
