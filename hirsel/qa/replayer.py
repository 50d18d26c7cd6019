"""Showing a captured page in the browser, behind a proxy that leads to pywb and nowhere else."""

import re
from contextlib import suppress
from urllib.parse import urlsplit

import httpx
from msgspec import Struct
from playwright.async_api import Error

from hirsel.qa.originals import Unrewritten, is_a_record, pass_on
from hirsel.qa.replay_requests import Wish
from hirsel.qa.sample import SampledPage
from hirsel.shared.capture.browser.chromium import Chromium
from hirsel.shared.capture.browser.driver import RenderFailed, Seen, drive
from hirsel.shared.capture.browser.proxy import Answer, Asked, Handler, Proxy
from hirsel.shared.web.urls import cdx_key, resolve, split
from hirsel.shared.web.warc.request_keys import read_request, request_key

MOST_WISHES = 5000  # of one page
_TRIES = 2  # a page is tried again if the browser crashes
_TYPES = {"empty": "fetch", "iframe": "frame"}
_TELLING_HEADERS = ("Accept", "X-Requested-With")


class Replayed(Struct):
    wishes: list[Wish]
    seen: Seen | None = None
    error: str | None = None


class _Gate:
    """A proxy handler that forwards only requests for replay, and records every request."""

    def __init__(self, client: httpx.AsyncClient, collection_url: str) -> None:
        self.wishes: dict[str, Wish] = {}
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

    async def __call__(self, asked: Asked, answer: Answer) -> None:
        wish = self._wish(asked)
        if asked.url.startswith(self._origin):
            with suppress(httpx.HTTPError, httpx.InvalidURL):
                await self._forward(asked, answer, wish)
        elif wish:
            self._note(wish)

    def _wish(self, asked: Asked) -> Wish | None:
        if asked.method == "OPTIONS" or not (url := self.original(asked.url)):
            return None
        if split(url).target == "/favicon.ico":  # Chromium asks for this of its own accord
            return None
        head = f"{asked.method} / HTTP/1.1\r\nContent-Type: {asked.header('content-type') or ''}\r\n\r\n"
        query = read_request([head.encode("latin-1"), asked.body]).query
        method = "GET" if asked.method == "HEAD" else asked.method
        aim = asked.header("sec-fetch-dest") or "other"
        wish = Wish(url=url, key=request_key(url, method, query), method=method, type=_TYPES.get(aim, aim))
        if wish.type == "fetch":
            wish.headers = {name: value for name in _TELLING_HEADERS if (value := asked.header(name.lower()))}
        return wish

    def _note(self, wish: Wish) -> None:
        known = self.wishes.get(wish.identity)
        if (known is None and len(self.wishes) < MOST_WISHES) or (known and not known.is_archived):
            self.wishes[wish.identity] = wish

    async def _forward(self, asked: Asked, answer: Answer, wish: Wish | None) -> None:
        headers = [(name.encode(), value.encode("latin-1")) for name, value in asked.headers]
        request = httpx.Request(asked.method, asked.url, headers=headers, content=asked.body)
        reply = await self._client.send(request, stream=True)
        try:
            if wish:
                wish.status, wish.is_archived = reply.status_code, is_a_record(reply)
                self._note(wish)
            await pass_on(reply, answer, [])
        finally:
            await reply.aclose()


async def replay_page(
    chromium: Chromium,
    client: httpx.AsyncClient,
    collection_url: str,
    page: SampledPage,
    fragment: str,
    timeout: float,
) -> Replayed:
    for _ in range(_TRIES):
        gate, replayed = _Gate(client, collection_url), Replayed([])
        try:
            replayed.seen = await _show(
                chromium, gate, f"{collection_url}{page.timestamp}/{page.url}{fragment}", timeout
            )
            break
        except RenderFailed as failure:
            replayed.error = failure.reason
            if not failure.crashed:
                break
    replayed.wishes = list(gate.wishes.values())
    if replayed.seen and replayed.seen.moved_to and (url := gate.original(replayed.seen.moved_to)):
        replayed.wishes.append(Wish(url=url, key=cdx_key(url), type="document", is_move=True))
    return replayed


async def show_unrewritten(
    chromium: Chromium,
    client: httpx.AsyncClient,
    collection_url: str,
    page: SampledPage,
    fragment: str,
    timeout: float,
) -> Seen | None:
    """Loads the page at its live URL, with the archive standing in for the web. None if the browser failed."""
    with suppress(RenderFailed):
        archive = Unrewritten(client, collection_url, page.timestamp)
        return await _show(chromium, archive, page.url + fragment, timeout)
    return None


async def _show(chromium: Chromium, gate: Handler, url: str, timeout: float) -> Seen:
    """Loads the page in a new browser context, as a first-time visitor would."""
    try:
        async with Proxy(gate) as proxy:
            context = await chromium.new_context(proxy.url)
            try:
                return await drive(await context.new_page(), url, timeout)
            finally:
                with suppress(Error):
                    await context.close()
    except Error as error:
        raise RenderFailed("the browser crashed", crashed=True) from error
