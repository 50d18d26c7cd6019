"""Showing a captured page in the browser, behind a proxy that leads to pywb and nowhere else."""

import asyncio
import re
from contextlib import suppress
from urllib.parse import urlsplit

import httpx
from msgspec import Struct
from playwright.async_api import Error

from hirsel.qa.controls import ReplaySupervisor, Usage
from hirsel.qa.originals import Unrewritten, is_a_record, pass_on
from hirsel.qa.replay_requests import ReplayRequest
from hirsel.qa.sample import SampledPage
from hirsel.shared.capture.browser.driver import RenderFailed, Seen, drive
from hirsel.shared.capture.browser.proxy import Answer, BrowserRequest, Handler
from hirsel.shared.capture.browser.tabs import Tabs
from hirsel.shared.rules.page_requests import PageRequest, objection_after_banner, objection_to
from hirsel.shared.web.urls import cdx_key, resolve, split
from hirsel.shared.web.warc.request_keys import read_request, request_key

MOST_REQUESTS = 5000  # of one page
_TRIES = 2  # a page is tried again if the browser crashes
_TAB_OWNER = 0, ""  # a check has one launch, and the browser's own user agent
_TYPES = {"empty": "fetch", "iframe": "frame"}
_TELLING_HEADERS = ("Accept", "X-Requested-With")


class Replayed(Struct):
    requests: list[ReplayRequest]
    seen: Seen | None = None
    error: str | None = None


class _Gate:
    """A proxy handler that forwards only requests for replay, and records every request."""

    def __init__(self, client: httpx.AsyncClient, collection_url: str, page_url: str, usage: Usage) -> None:
        self.supervisor = ReplaySupervisor(usage, page_url)
        self._page_url, self._is_probe = page_url, not usage.steps
        self.requests: dict[str, ReplayRequest] = {}
        self._client = client
        self._origin = f"http://{urlsplit(collection_url).netloc}/"
        self._in_replay = re.compile(rf"{re.escape(collection_url)}(?:\d*(?:[a-z]{{2,4}}_)?/)?(.*)")

    def original(self, url: str) -> str | None:
        """The live URL that a replay URL stands for. None for pywb's own files."""
        if not url.startswith(self._origin):
            return resolve(url)
        if not (found := self._in_replay.match(url)):
            return None
        return resolve(f"http:{found[1]}" if found[1].startswith("//") else found[1])

    async def __call__(self, asked: BrowserRequest, answer: Answer) -> None:
        request = self._request_for(asked)
        if asked.url.startswith(self._origin):
            with suppress(httpx.HTTPError, httpx.InvalidURL):
                await self._forward(asked, answer, request)
        elif request:
            self._note(request)

    def _request_for(self, asked: BrowserRequest) -> ReplayRequest | None:
        if asked.method == "OPTIONS" or not (url := self.original(asked.url)):
            return None
        if split(url).target == "/favicon.ico":  # Chromium asks for this of its own accord
            return None
        head = f"{asked.method} / HTTP/1.1\r\nContent-Type: {asked.header('content-type') or ''}\r\n\r\n"
        query = read_request([head.encode("latin-1"), asked.body]).query
        method = "GET" if asked.method == "HEAD" else asked.method
        aim = asked.header("sec-fetch-dest") or "other"
        request = ReplayRequest(
            url=url, key=request_key(url, method, query), method=method, type=_TYPES.get(aim, aim)
        )
        if request.type == "fetch":
            request.headers = {
                name: value for name in _TELLING_HEADERS if (value := asked.header(name.lower()))
            }
        sent = PageRequest(method, url, [(name.lower(), value) for name, value in asked.headers], asked.body)
        if (banner := self.supervisor.banner) and (objection := objection_after_banner(sent, self._page_url)):
            request.control, request.objection = (
                banner,
                objection,
            )  # a crawl does not send it, so it is no gap
        elif control := self.supervisor.in_use:
            request.objection = objection_to(sent, self._page_url)
            request.control, request.is_probe = control, self._is_probe
        return request

    def _note(self, request: ReplayRequest) -> None:
        known = self.requests.get(request.identity)
        if (known is None and len(self.requests) < MOST_REQUESTS) or (known and not known.is_archived):
            if known:  # it belongs to whatever asked first
                request.control, request.is_probe = known.control, known.is_probe
            self.requests[request.identity] = request

    async def _forward(self, asked: BrowserRequest, answer: Answer, request: ReplayRequest | None) -> None:
        headers = [(name.encode(), value.encode("latin-1")) for name, value in asked.headers]
        forwarded = httpx.Request(asked.method, asked.url, headers=headers, content=asked.body)
        reply = await self._client.send(forwarded, stream=True)
        try:
            if request:
                request.status, request.is_archived = reply.status_code, is_a_record(reply)
                self._note(request)
            await pass_on(reply, answer, [])
        finally:
            await reply.aclose()


async def replay_page(
    tabs: Tabs,
    client: httpx.AsyncClient,
    collection_url: str,
    page: SampledPage,
    fragment: str,
    timeout: float,
    usage: Usage,
) -> Replayed:
    for _ in range(_TRIES):
        gate, replayed = _Gate(client, collection_url, page.url, usage), Replayed([])
        try:
            address = f"{collection_url}{page.timestamp}/{page.url}{fragment}"
            replayed.seen = await _show(tabs, gate, address, timeout, usage, gate.supervisor)
            break
        except RenderFailed as failure:
            replayed.error = failure.reason
            if not failure.crashed:
                break
    replayed.requests = list(gate.requests.values())
    if replayed.seen and replayed.seen.moved_to and (url := gate.original(replayed.seen.moved_to)):
        replayed.requests.append(ReplayRequest(url=url, key=cdx_key(url), type="document", is_move=True))
    return replayed


async def show_unrewritten(
    tabs: Tabs,
    client: httpx.AsyncClient,
    collection_url: str,
    page: SampledPage,
    fragment: str,
    timeout: float,
    usage: Usage,
) -> Seen | None:
    """Loads the page at its live URL, with the archive standing in for the web. None if the browser failed."""
    with suppress(RenderFailed):
        archive = Unrewritten(client, collection_url, page.timestamp)
        return await _show(
            tabs, archive, page.url + fragment, timeout, usage, ReplaySupervisor(usage, page.url)
        )
    return None


async def _show(
    tabs: Tabs, gate: Handler, url: str, timeout: float, usage: Usage, supervisor: ReplaySupervisor
) -> Seen:
    """Loads the page as a first-time visitor would. Of replay's answers, a tab caches only pywb's own files."""
    async with tabs.tab(*_TAB_OWNER) as tab:
        tab.proxy.handler = gate
        seen = await drive(tab.page, url, timeout, plan=usage.plan, supervisor=supervisor, steps=usage.steps)
        tab.was_pressed, tab.is_inert = supervisor.in_use is not None, seen.is_still
        with suppress(Error, TimeoutError):
            await asyncio.wait_for(tab.page.context.clear_cookies(), timeout)
            tab.is_sound = True
        return seen
