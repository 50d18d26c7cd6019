"""Passes requests for archived content to the room's pywb. Only a capture comes back, never a page of pywb's own."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from email.utils import format_datetime

import httpx
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from hirsel.room import headers
from hirsel.room.addresses import FRAMED, UNCHANGED, WITHOUT_SCRIPTS, ArchiveAddress, web_address
from hirsel.room.visits import ReaderVisit
from hirsel.shared.archive.cdx.query_terms import moment

MOST_POSTED = 4 * 2**20
SECONDS_TO_POST = 20.0
PYWB_FILES = re.compile(r"/static/(wombat|wombatWorkers|transclusions|hirsel/\w+)\.js|/static/hirsel/rewrite")

_PASSED_ON = (
    b"accept",
    b"accept-encoding",
    b"content-type",
    b"range",
    b"user-agent",
    b"x-pywb-requested-with",
    b"x-requested-with",
)
_TIMEOUTS = httpx.Timeout(60.0).as_dict()
_LIMITS = httpx.Limits(max_connections=500, max_keepalive_connections=16)
_A_QUERY = re.compile(r"\d*[*-]")  # pywb would read it as a range of dates
_LINKS_LOAD_A_BANNER = b'<base target="_top">'


async def read_body(request: Request) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(SECONDS_TO_POST):
            async for piece in request.stream():
                body += piece
                if len(body) > MOST_POSTED:
                    raise HTTPException(413)
    except TimeoutError:
        raise HTTPException(408) from None
    return bytes(body)


class Gateway:
    """`until_sent` closes pywb's answer once the reader has had it, or has left."""

    def __init__(self) -> None:
        # Not a client, which would keep one reader's cookies for the next. There is no TLS to verify.
        self._transport = httpx.AsyncHTTPTransport(verify=False, limits=_LIMITS, trust_env=False)

    async def capture(self, visit: ReaderVisit, body: bytes, until_sent: AsyncExitStack) -> Response | None:
        """None if there is no such capture."""
        address = ArchiveAddress.read(visit.target)
        if address.timestamp == "*" or not web_address(address.url) or _A_QUERY.match(address.url):
            return None
        has_scripts = address.modifier != WITHOUT_SCRIPTS
        target = address.path(address.modifier if has_scripts else FRAMED)
        answer = await self._ask(visit, target, body, until_sent)
        if not (time := answer.headers.get("hirsel-captured-at")):
            return _without_capture(answer)
        content_type = answer.headers.get("content-type", "").lower()
        is_plain_html = content_type.startswith("text/html") and "content-encoding" not in answer.headers
        response = _relayed(
            answer, has_scripts, _LINKS_LOAD_A_BANNER if is_plain_html and not has_scripts else b""
        )
        response.headers["Memento-Datetime"] = format_datetime(moment(time), usegmt=True)
        if address.modifier == UNCHANGED and visit.request.headers.get("sec-fetch-dest") == "document":
            response.headers["Content-Disposition"] = "attachment"  # it would be shown with no banner
        return response

    async def file(self, visit: ReaderVisit, body: bytes, until_sent: AsyncExitStack) -> Response:
        answer = await self._ask(visit, visit.request.scope["path"], body, until_sent)
        if answer.status_code != 200:
            raise HTTPException(404)
        response = _relayed(answer, has_scripts=True)
        if visit.request.method == "GET":
            response.headers["Cache-Control"] = "max-age=3600"
        return response

    async def _ask(
        self, visit: ReaderVisit, target: str, body: bytes, until_sent: AsyncExitStack
    ) -> httpx.Response:
        if visit.room.replay_url is None:
            raise HTTPException(503)
        scheme, _, host = visit.origin.encode().partition(b"://")
        passed = [(name, value) for name, value in visit.request.headers.raw if name in _PASSED_ON]
        request = httpx.Request(
            visit.request.method,
            visit.room.replay_url(),
            headers=[(b"host", host), (b"x-forwarded-proto", scheme), *passed],
            content=body or None,
            # As a URL, its dot segments would be resolved, and could lead to another of pywb's routes.
            extensions={"target": target.encode(), "timeout": _TIMEOUTS},
        )
        try:
            answer = await self._transport.handle_async_request(request)
        except httpx.TransportError:
            raise HTTPException(503) from None
        until_sent.push_async_callback(answer.aclose)
        return answer


def _without_capture(answer: httpx.Response) -> Response | None:
    """pywb's error pages name files and other captures' records, so none is passed on."""
    if answer.status_code == 307:  # to the address with a trailing slash
        return Response(None, 307, {"Location": answer.headers["location"]})
    if answer.status_code == 416 or answer.status_code >= 500:
        raise HTTPException(416 if answer.status_code == 416 else 503)
    return None


def _relayed(answer: httpx.Response, has_scripts: bool, ending: bytes = b"") -> Response:
    async def pieces() -> AsyncIterator[bytes]:
        async for piece in answer.aiter_raw():
            yield piece
        yield ending

    response = StreamingResponse(pieces(), answer.status_code)
    content_type = answer.headers.get("content-type", "").lower()
    response.raw_headers = headers.for_archived(answer.headers.raw, content_type, scripts=has_scripts)
    if ending or answer.status_code in (204, 304):
        del response.headers["content-length"]
    return response
