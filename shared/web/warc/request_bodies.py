"""Converts a request's body into the query string that goes into its CDX key.

Replay looks a capture up by the query that pywb derives from the browser's request, so these rules are pywb's,
oddities included.
"""

import base64
import json
import re
from collections import Counter
from collections.abc import Iterator
from urllib.parse import unquote_plus, urlencode

MAX_QUERY_LENGTH = 4096

_PARAMETER = re.compile(r';\s*([^=;]+?)\s*=\s*("(?:\\.|[^"\\])*"|[^;]*)')
_BOUNDARY = re.compile(r"[ -~]{0,200}[!-~]")
_DISPOSITION = re.compile(r"^content-disposition:(.*(?:\n[ \t].*)*)", re.IGNORECASE | re.MULTILINE)


def as_query(content_type: str, body: bytes) -> str:
    return whole_query(content_type, body)[:MAX_QUERY_LENGTH]


def whole_query(content_type: str, body: bytes) -> str:
    try:
        if content_type.startswith("application/x-www-form-urlencoded"):
            return unquote_plus(body.decode())
        if content_type.startswith("multipart/"):
            return urlencode(list(form_fields(content_type, body)))
        if content_type.startswith(("application/json", "text/plain")):
            return urlencode(_json_fields(body))
    except (ValueError, OverflowError, RecursionError):
        if content_type.startswith("application/json"):  # such as one document on each line
            return ""
    return "__wb_post_data=" + base64.b64encode(body[:MAX_QUERY_LENGTH]).decode()


def form_fields(content_type: str, body: bytes) -> Iterator[tuple[str, str | bytes]]:
    """A file stays bytes and other values are read as UTF-8. No Content-Transfer-Encoding is undone."""
    boundary = _parameters(content_type).get("boundary", "")
    if not _BOUNDARY.fullmatch(boundary):
        raise ValueError("no boundary")
    delimiter = rb"(?:\A|\r?\n)--%s(--)?[ \t\r]*(?=\n|\Z)" % re.escape(boundary.encode())
    _, *pieces = re.split(delimiter, body)
    for is_last, part in zip(pieces[::2], pieces[1::2], strict=True):
        if is_last or not part.strip():
            return
        head, *rest = re.split(rb"\n\r?\n", part, maxsplit=1)
        value = b"".join(rest)
        if part is pieces[-1]:  # the form was never closed
            value = re.sub(rb"\r?\n\Z", b"", value)
        disposition = _DISPOSITION.search(head.decode(errors="replace"))
        given = _parameters(disposition[1] if disposition else "")
        yield given.get("name", "None"), value if "filename" in given else value.decode(errors="replace")


def _parameters(header: str) -> dict[str, str]:
    found = {}
    for name, value in _PARAMETER.findall(header):
        value = value.strip()
        if len(value) > 1 and value[0] == value[-1] == '"':
            value = re.sub(r'\\(["\\])', r"\1", value[1:-1])
        found[name.lower()] = value
    return found


def _json_fields(body: bytes) -> dict[str, str]:
    repeats: Counter[str] = Counter()
    fields: dict[str, str] = {}
    for name, value in _leaves("", json.loads(body)):
        if name in fields:
            repeats[name] += 1
            name = f"{name}.{repeats[name] + 1}_"
        fields[name] = value
    return fields


def _leaves(name: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(key, inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(name, inner)
    elif name:
        yield name, _spelt(value)


def _spelt(value: object) -> str:
    if isinstance(value, float):
        # A whole number loses its ".0". An infinity is an OverflowError, as it is in pywb.
        return str(int(value)) if value.is_integer() or abs(value) == float("inf") else str(value)
    return value if isinstance(value, str) else json.dumps(value)
