"""The room's routes, and what every request to it goes through. It knows no tokens, sessions or cookies."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from urllib.parse import urljoin

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from hirsel.room import capture_pages, collection_pages, files, headers, search_page
from hirsel.room.addresses import ARCHIVE, FRAMED, UNCHANGED, ArchiveAddress
from hirsel.room.connections import proxies_among
from hirsel.room.gateway import PYWB_FILES, Gateway, read_body
from hirsel.room.turns import Lane
from hirsel.room.visits import ReaderVisit, Room
from hirsel.server.accounts.attempts import address_of
from hirsel.server.default_headers import with_default_headers
from hirsel.shared.base.errors import HirselError
from hirsel.shared.runtime.services import Services

View = Callable[[ReaderVisit], Response]
Handler = Callable[[ReaderVisit, AsyncExitStack], Awaitable[Response]]

_FRAMES = ("iframe", "frame")
_ANY_METHOD = [
    "GET",
    "POST",
    "PUT",
    "PATCH",
    "DELETE",
    "OPTIONS",
]  # a script's request is looked up, never obeyed

log = logging.getLogger(__name__)


class _Anything(PathConvertor):
    regex = "(?s:.*)"  # Starlette's own stops at %0A, which an archived URL may hold


register_url_convertor("anything", _Anything())


def create_room(services: Services, replay_url: Callable[[], str] | None) -> Starlette:
    handlers = _Handlers()

    def page(path: str, view: View, lane: Lane = handlers.pages) -> Route:
        return Route(
            path, _Endpoint(lambda visit, until_sent: _made(view, lane, visit, until_sent)), methods=["GET"]
        )

    routes = [
        page("/", collection_pages.home),
        page("/collections/{collection}", collection_pages.collection),
        page("/collections/{collection}/site", collection_pages.site),
        page("/picture", collection_pages.picture),
        page("/search", search_page.search, Lane(at_once=2, for_one_reader=1)),
        page("/timeline", capture_pages.timeline),
        page("/banner", capture_pages.banner),
        page("/logo", files.logo),
        page("/robots.txt", files.robots),
        page("/static/room/{name}", files.own_file),
        Route(ARCHIVE + "{address:anything}", _Endpoint(handlers.archive), methods=_ANY_METHOD),
        Route("/{path:anything}", _Endpoint(handlers.other), methods=_ANY_METHOD),
    ]
    app = Starlette(routes=routes)
    app.state.room = Room(services, replay_url)
    return app


class _Handlers:
    def __init__(self) -> None:
        self.pages = Lane(at_once=4, for_one_reader=2)
        self._replay = Lane(at_once=16, for_one_reader=12)
        self._gateway = Gateway()

    async def archive(self, visit: ReaderVisit, until_sent: AsyncExitStack) -> Response:
        address, asked = ArchiveAddress.read(visit.target), visit.request.headers
        shown_in = asked.get("sec-fetch-dest")  # sent only over HTTPS and to this machine
        if "service-worker" in asked:  # it could keep a withheld page, or answer in the banner's place
            raise HTTPException(403)
        if not address.modifier:
            if shown_in in _FRAMES:
                return RedirectResponse(address.path(FRAMED))
            return await _made(capture_pages.framed_capture, self.pages, visit, until_sent)
        if shown_in == "document" and address.modifier != UNCHANGED:
            return RedirectResponse(address.path(""), 303)
        await until_sent.enter_async_context(self._replay.share(_reader(visit)))
        body = await read_body(visit.request)
        async with self._replay.turn():
            response = await self._gateway.capture(visit, body, until_sent)
        if response is None and not _wants_a_page(visit):
            raise HTTPException(404)
        return response or await _made(capture_pages.empty_frame, self.pages, visit, until_sent)

    async def other(self, visit: ReaderVisit, until_sent: AsyncExitStack) -> Response:
        if not PYWB_FILES.fullmatch(visit.request.scope["path"]):
            raise HTTPException(404)
        await until_sent.enter_async_context(self._replay.share(_reader(visit)))
        body = await read_body(visit.request)
        async with self._replay.turn():
            return await self._gateway.file(visit, body, until_sent)


async def _made(view: View, lane: Lane, visit: ReaderVisit, until_sent: AsyncExitStack) -> Response:
    await until_sent.enter_async_context(lane.share(_reader(visit)))
    async with lane.turn():
        return await run_in_threadpool(view, visit)


def _reader(visit: ReaderVisit) -> str:
    request, proxies = visit.request, proxies_among(visit.services.settings.accounts.trusted_proxies)
    forwarded = ",".join(request.headers.getlist("x-forwarded-for"))
    return address_of(request.client.host if request.client else "", forwarded, proxies)


class _Endpoint:
    def __init__(self, handler: Handler) -> None:
        self._handler = handler

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        visit = ReaderVisit(Request(scope, receive))
        async with AsyncExitStack() as until_sent:
            try:
                response = _into_the_archive(visit) or await self._handler(visit, until_sent)
            except ClientDisconnect:
                return
            except HTTPException as error:
                response = _refusal(visit, error.status_code)
            except (HirselError, OSError) as error:  # its words may name files, hosts or jobs
                log.warning("The reading room cannot answer: %s", error)
                response = _refusal(visit, 503)
            await with_default_headers(response, headers.EVERY_ANSWER)(scope, receive, send)


def _into_the_archive(visit: ReaderVisit) -> Response | None:
    """Leads an archived page's request for /a.png, which rewriting missed, to its own site's /a.png."""
    path, referrer = visit.request.scope["path"], visit.request.headers.get("referer", "")
    if path.startswith(ARCHIVE) or path in files.OWN_FILES or PYWB_FILES.fullmatch(path):
        return None
    if not referrer.startswith(visit.origin + ARCHIVE):
        return None
    page = ArchiveAddress.read(referrer.removeprefix(visit.origin))
    if not page.modifier:
        return None
    try:
        return RedirectResponse(page._replace(url=urljoin(page.url, visit.target)).path(page.modifier))
    except ValueError:
        return None


def _wants_a_page(visit: ReaderVisit) -> bool:
    return visit.request.headers.get("accept", "").startswith("text/html")


def _refusal(visit: ReaderVisit, status: int) -> Response:
    again = {"Retry-After": "10"} if status in (429, 503) else {}
    if not _wants_a_page(visit):
        return PlainTextResponse(HTTPException(status).detail, status, headers.INERT | again)
    if visit.target.startswith(ARCHIVE) and ArchiveAddress.read(visit.target).modifier:
        return visit.page("frame_refusal", status, headers.OWN_FRAME | again, code=status)
    return visit.page("refusal", status, headers.OWN_PAGE | again, code=status)
