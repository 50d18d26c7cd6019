"""Decides whether a request that a page makes while it is explored only reads. Nothing else is sent to the site."""

import re
from collections.abc import Sequence
from typing import Any, Literal
from urllib.parse import parse_qsl

from msgspec import Struct

from hirsel.shared.rules.change_addresses import names_a_change
from hirsel.shared.rules.change_words import code_says_change
from hirsel.shared.rules.graphql_calls import document_id, graphql_kind
from hirsel.shared.rules.post_queries import Call, asks_for_a_page, follows, may_change, surely_changes
from hirsel.shared.rules.roles import is_tracker, role_of
from hirsel.shared.web.http.headers import Headers, first
from hirsel.shared.web.http.request_fields import calls_in, flattened, form_of
from hirsel.shared.web.urls import split

Objection = Literal[
    "method",  # PUT, PATCH, DELETE and the like, also by an override
    "address",
    "mutation",
    "change",  # a POST whose own words say so
    "beacon",
    "form",
    "unproven",  # a POST that cannot be shown to be a query
]

_READS = ("GET", "HEAD", "OPTIONS")
_OVERRIDES = ("x-http-method-override", "x-http-method", "x-method-override")
_NAMES_THE_OPERATION = re.compile(r".*(action|-handler|-target|-operation|-command)")  # of headers
_BEACON = re.compile(
    r"(?<![a-z])(analytics|beacon|collect|heartbeat|keepalive|logs?|metrics|ping|rum|telemetry|track(ing)?|event)$"
)
CONSENT = re.compile(r"cookie|consent|gdpr", re.IGNORECASE)
_SMALLEST_CONTENT = 200  # bytes of an answer that has neither a list nor markup


class PageRequest(Struct, frozen=True):
    method: str
    url: str
    headers: Headers = []  # with names in lower case
    body: bytes = b""

    @property
    def is_navigation(self) -> bool:
        # Over plain HTTP, browsers send no Sec-Fetch headers.
        is_declared = first(self.headers, "sec-fetch-mode") == "navigate"
        return is_declared or first(self.headers, "upgrade-insecure-requests") is not None


class Precedent(Struct, frozen=True):
    """A POST that the page made unprompted, or that has been passed as a query."""

    call: Call
    document: str | None  # if it is persisted GraphQL
    gave_content: bool


def precedents_from(request: PageRequest, status: int, answer: bytes) -> list[Precedent]:
    """`answer` may be only the start of the body. An acknowledgement, such as `{"ok": true}`, is no content."""
    is_content = len(answer) >= _SMALLEST_CONTENT or b"[" in answer or b"<" in answer
    return [
        Precedent(_call(request, body), document_id(body), status == 200 and is_content)
        for body in _bodies(request) or []
        if graphql_kind(body) != "mutation"
    ]


def objection_to(
    request: PageRequest, page_url: str, precedents: Sequence[Precedent] = ()
) -> Objection | None:
    """None if the request only reads."""
    overrides = [value.upper() for name, value in request.headers if name in _OVERRIDES]
    if request.method not in (*_READS, "POST") or any(each not in _READS for each in overrides):
        return "method"
    if graphql_kind(_query_of(request.url)) == "mutation":
        return "mutation"
    if names_a_change(request.url, page_url):
        return "address"
    if request.method in _READS:
        return None
    if request.is_navigation:
        return "form"
    if (
        first(request.headers, "sec-fetch-mode") == "no-cors"
        or first(request.headers, "content-type") == "text/ping"
    ):
        return "beacon"
    endpoint = request.url.partition("?")[0]
    has_read = any(each.gave_content and each.call.endpoint == endpoint for each in precedents)
    if _is_for_tracking(request.url, page_url) and not has_read:
        return "beacon"
    if (bodies := _bodies(request)) is None:
        return "change" if code_says_change(split(request.url).target) else "unproven"
    objections = (_objection_to_call(request, body, precedents) for body in bodies)
    return next(filter(None, objections), None)


def objection_while_scrolling(request: PageRequest, page_url: str, *, is_logged_in: bool) -> Objection | None:
    """Only to what plainly writes, as an endless list may load by any POST. Without a login, words are not enough."""
    objection = objection_to(request, page_url)
    is_named = objection in ("address", "change") and request.method not in _READS and is_logged_in
    return objection if is_named or objection in ("method", "mutation", "form") else None


def objection_after_banner(
    request: PageRequest, page_url: str, precedents: Sequence[Precedent] = ()
) -> Objection | None:
    """As for any press, but a GET such as /cookies/save only hands the visitor a cookie."""
    objection = objection_to(request, page_url, precedents)
    is_for_a_cookie = request.method in _READS and CONSENT.search(split(request.url).target)
    return None if objection == "address" and is_for_a_cookie else objection


def may_be_content(objection: Objection) -> bool:
    """Whether a reader may miss something in replay because the request was not sent."""
    return objection in ("form", "unproven")


def _objection_to_call(
    request: PageRequest, body: dict[str, Any], precedents: Sequence[Precedent]
) -> Objection | None:
    call, kind = _call(request, body), graphql_kind(body)
    if str(call.fields.get("_method", "GET")).upper() not in _READS:
        return "method"
    if kind == "mutation":
        return "mutation"
    if kind == "query":
        return None
    earlier = [each for each in precedents if each.call.place == call.place]
    if kind == "persisted" and any(
        each.gave_content and each.document == document_id(body) for each in earlier
    ):
        return None
    if may_change(call):
        return "change" if surely_changes(call) else "unproven"
    if asks_for_a_page(call):
        return None
    alike = [each for each in earlier if each.document == document_id(body) and follows(call, each.call)]
    if any(each.gave_content for each in alike):
        return None
    return "beacon" if alike else "unproven"


def _is_for_tracking(url: str, page_url: str) -> bool:
    there = split(url)
    return (
        role_of(url) == "unseen"
        or bool(_BEACON.search(there.target.partition("?")[0].rstrip("/").lower()))
        or (there.host != split(page_url).host and is_tracker(there.host))
    )


def _bodies(request: PageRequest) -> list[dict[str, Any]] | None:
    return calls_in(first(request.headers, "content-type") or "", request.body)


def _query_of(url: str) -> dict[str, Any]:
    return form_of(parse_qsl(url.partition("?")[2], keep_blank_values=True))


def _call(request: PageRequest, body: dict[str, Any]) -> Call:
    named = {
        f"{name}.action": value for name, value in request.headers if _NAMES_THE_OPERATION.fullmatch(name)
    }
    in_url = {f"?{name}": value for name, value in _query_of(request.url).items()}
    return Call(request.url.partition("?")[0], flattened(body) | flattened(in_url) | named)
