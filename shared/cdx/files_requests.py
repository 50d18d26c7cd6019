"""Request records, and the index key of a request that is not a GET, by pywb's convention."""

import base64
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote_plus, urlencode

from shared.fetch.headers import Headers, first, parse_fields
from shared.urls import cdx_key

MAX_REQUEST_SIZE = 4 * 2**20  # what is read of one
MAX_QUERY_LENGTH = 4096


class Request(NamedTuple):
    method: str
    headers: Headers
    query: str  # the body, as it goes into a key


def read_request(block: Iterable[bytes]) -> Request:
    data = bytearray()
    for piece in block:
        data += piece[: MAX_REQUEST_SIZE - len(data)]
    head, *body = re.split(rb"\r?\n\r?\n", data, maxsplit=1)
    line, _, fields = head.decode("latin-1").partition("\n")
    named = re.match(r"[A-Za-z-]{1,20}(?= )", line)
    method, headers = named[0].upper() if named else "GET", parse_fields(fields)
    if method not in ("POST", "PUT") or not any(body):
        return Request(method, headers, "")
    length = first(headers, "content-length") or ""
    sent = bytes(body[0][: int(length)] if re.fullmatch(r"[0-9]{1,19}", length) else body[0])
    return Request(method, headers, _as_query(first(headers, "content-type") or "", sent)[:MAX_QUERY_LENGTH])


def request_key(url: str, method: str, query: str) -> str:
    if method == "GET":
        return cdx_key(url)
    parameters = f"__wb_method={method}&{query}" if query else f"__wb_method={method}"
    return cdx_key(f"{url}{'&' if '?' in url else '?'}{parameters}")


def _as_query(content_type: str, body: bytes) -> str:
    try:
        if content_type.startswith("application/x-www-form-urlencoded"):
            return unquote_plus(body.decode())
        if content_type.startswith("multipart/"):
            return urlencode(list(_form_fields(content_type, body)))
        if content_type.startswith(("application/json", "text/plain")):
            return urlencode(_json_fields(body))
    except (ValueError, RecursionError):
        if content_type.startswith("application/json"):
            return ""
    return "__wb_post_data=" + base64.b64encode(body[:MAX_QUERY_LENGTH]).decode()


def _form_fields(content_type: str, body: bytes) -> Iterator[tuple[str, bytes]]:
    from email import message_from_bytes

    form = message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode("latin-1") + body)
    if not form.is_multipart():
        raise ValueError("no boundary")
    for part in form.walk():
        name, value = part.get_param("name", header="content-disposition"), part.get_payload(decode=True)
        if isinstance(name, str) and isinstance(value, bytes):
            yield name, value


def _json_fields(body: bytes) -> list[tuple[str, str]]:
    try:
        documents = [json.loads(body)]
    except json.JSONDecodeError:
        documents = [json.loads(line) for line in body.split(b"\n")]
    seen: Counter[str] = Counter()
    fields = []
    for name, value in _leaves("", documents):
        seen[name] += 1
        fields.append((name if seen[name] == 1 else f"{name}.{seen[name]}_", value))
    return fields


def _leaves(name: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(key, inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(name, inner)
    elif name:
        whole = int(value) if isinstance(value, float) and value.is_integer() else value  # as JavaScript
        yield name, whole if isinstance(whole, str) else json.dumps(whole)
