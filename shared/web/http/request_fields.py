"""Reads a request's body as named values, whether it is a form, JSON or XML."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl

from lxml import etree

from hirsel.shared.web.warc.request_bodies import form_fields

MAX_BODY = 2**20
MAX_FIELDS = 2000

_NESTED_FORM = re.compile(r"[\w.%\[\]-]+=[^&\s]*(&[\w.%\[\]-]+=[^&\s]*)+")

Fields = dict[str, Any]  # by path, such as `columns.0.search.value`


def calls_in(content_type: str, body: bytes) -> list[dict[str, Any]] | None:
    """The body as one object, or as several if it is a batch. None if it cannot be read, or holds a file."""
    if len(body) > MAX_BODY:
        return None
    try:
        calls = _calls(content_type, body.strip())
        is_readable = all(isinstance(each, dict) for each in calls)
        return calls if is_readable and sum(len(flattened(each)) for each in calls) <= MAX_FIELDS else None
    except (ValueError, RecursionError, etree.XMLSyntaxError):
        return None


def _calls(content_type: str, body: bytes) -> list[Any]:
    """Goes by the body, since scripts often send JSON as a form or as plain text."""
    if content_type.lower().startswith("multipart/"):
        pairs = list(form_fields(content_type, body))
        return [None if any(isinstance(value, bytes) for _, value in pairs) else form_of(pairs)]
    if content_type.lower().partition(";")[0].strip() == "application/graphql":
        return [{"query": body.decode()}]
    if body.startswith(b"<"):
        root = etree.fromstring(body, etree.XMLParser(resolve_entities=False, no_network=True))
        return [form_of(list(_xml_leaves(root, "")))]
    if not body.startswith((b"{", b"[")):
        return (
            [form_of(parse_qsl(body.decode(), keep_blank_values=True))]
            if b"=" in body or not body
            else [None]
        )
    if "ndjson" in content_type:
        return [{"lines": [json.loads(line) for line in body.splitlines() if line.strip()]}]
    value = json.loads(body)
    return value if isinstance(value, list) and value else [value]


def form_of(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A name that is repeated has a list of values, since servers differ in which one they take."""
    form: dict[str, list[Any]] = {}
    for name, value in pairs:
        form.setdefault(name, []).append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in form.items()}


def _xml_leaves(element: Any, above: str) -> Iterator[tuple[str, str]]:
    path = f"{above}.{etree.QName(element).localname}".lstrip(".")
    yield from ((f"{path}.{etree.QName(name).localname}", value) for name, value in element.items())
    yield path, (element.text or "").strip()
    for child in element.iterchildren(etree.Element):
        yield from _xml_leaves(child, path)


def flattened(value: Any, path: str = "") -> Fields:
    """Also opens JSON or a form that is sent as the text of one field."""
    if isinstance(value, str):
        value = opened(value)
    if not isinstance(value, dict | list):
        return {path: value}
    fields: Fields = {}
    for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
        step = str(name).replace("[", ".").replace("]", "")
        fields |= flattened(inner, f"{path}.{step}" if path else step)
    return fields


def opened(text: str) -> Any:
    if _NESTED_FORM.fullmatch(text):
        return form_of(parse_qsl(text, keep_blank_values=True))
    try:
        return json.loads(text) if text.startswith(("{", "[")) else text
    except ValueError:
        return text
