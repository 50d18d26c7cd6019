"""Finds out whether the WebSockets that a page wanted would have brought it content.

The browser is never given a socket, since a WARC cannot hold one, and a page's messages may change the site. So Hirsel
opens the socket itself, sends nothing, and listens for a moment.
"""

import asyncio
import base64
import os
from contextlib import suppress

import msgspec
from playwright.async_api import Error, Page
from websockets.frames import DATA_OPCODES, Frame
from websockets.protocol import Protocol, Side

from hirsel.shared.capture.browser.driver import Seen
from hirsel.shared.capture.browser.proxy import BrowserRequest
from hirsel.shared.capture.browser.quiet import ask_all
from hirsel.shared.capture.browser.request_sender import RequestSender
from hirsel.shared.capture.browser.subresources import Subresources
from hirsel.shared.capture.fetcher import decisions
from hirsel.shared.frontier.lease.claims import Task
from hirsel.shared.frontier.urls import Extra
from hirsel.shared.rules.change_addresses import names_a_change
from hirsel.shared.rules.live_content import Heard, PageSocket, is_housekeeping, socket_omission
from hirsel.shared.rules.omissions import Omission
from hirsel.shared.web.http import FetchError
from hirsel.shared.web.http.connection import ReplyReader
from hirsel.shared.web.urls import resolve, split

MOST_SOCKETS = 3  # that are listened to, for one page
LISTEN_FOR = 1.5  # seconds
MOST_HEARD = 2**18  # bytes
_ANSWER_WITHIN = 10.0
_MOST_REMEMBERED = 20
_UNSEEN_LISTENER = "handleEvent()"  # sockets.js does not run in workers

# By launch and URL, since many pages of a site open the same socket.
_heard: dict[tuple[int, str], Heard] = {}


async def _sockets_of(page: Page, seen: Seen) -> list[PageSocket]:
    """Exploring may have reloaded the page, which need not have opened its sockets again."""
    answers = list(seen.earlier_sockets)
    with suppress(Error):
        answers += await ask_all(page, "sockets()")
    found: dict[str, PageSocket] = {}
    for given in answers:
        with suppress(msgspec.ValidationError):
            for each in msgspec.convert(given, list[PageSocket]):
                if (url := resolve(each.url)) and (each.handlers or url.partition("?")[0] not in found):
                    found[url.partition("?")[0]] = msgspec.structs.replace(each, url=url)
    for reported in seen.socket_urls:
        if url := resolve("http" + reported.removeprefix("ws")):
            found.setdefault(url.partition("?")[0], PageSocket(url, [], _UNSEEN_LISTENER))
    return list(found.values())


async def socket_omissions(
    page: Page, seen: Seen, sender: RequestSender, parts: Subresources
) -> list[Omission]:
    """A socket that the job blocks is not wanted, and so is no loss."""
    wanted = [
        each
        for each in ([] if seen.is_still else await _sockets_of(page, seen))
        if not (is_housekeeping(each, sender.order.url) or _is_blocked(each.url, parts))
    ]
    for number, socket in enumerate(wanted):
        key = sender.lease.launch.id, socket.url
        if parts.holds_a_secret(socket.url):  # it must be neither sent nor stored
            socket.url, heard = f"{split(socket.url).origin}/", Heard()
        elif names_a_change(socket.url, sender.order.url) or _offers_a_secret(socket, parts):
            heard = Heard()  # opening it is a GET like any other
        elif number >= MOST_SOCKETS:
            heard = Heard()  # it is judged by its listeners alone
        else:
            heard = _heard[key] = _heard.get(key) or await _listen(sender, socket)
        if len(_heard) > _MOST_REMEMBERED:
            del _heard[next(iter(_heard))]
        if omission := socket_omission(socket, heard, seen.text, seen.dom.count("<img ")):
            return [omission]
    return []


def _is_blocked(url: str, parts: Subresources) -> bool:
    """A block may give the address as the report does, with ws:// or wss://.

    One that refuses all but the site's own http:// addresses matches any other scheme, and says nothing about sockets.
    """
    rest = url.removeprefix("http")
    return parts.is_blocked(url) or (parts.is_blocked(f"ws{rest}") and not parts.is_blocked(f"other{rest}"))


def _offers_a_secret(socket: PageSocket, parts: Subresources) -> bool:
    return any(parts.masked(each) != each for each in socket.protocols[:1])


async def _listen(sender: RequestSender, socket: PageSocket) -> Heard:
    order, site = sender.order, await sender.site_of(socket.url)
    task = Task(0, socket.url, order.seed, f"{order.way.path}E", order.url, 0, Extra())
    if not await sender.learn_robots(site, socket.url):
        return Heard()
    if decisions.without_request(
        msgspec.structs.replace(sender.lease, origin=site.origin), task, sender.agent
    ):
        return Heard()
    timers: list[asyncio.TimerHandle] = []

    def watch(reception: ReplyReader, _: bytes) -> None:
        if reception.payload_size > MOST_HEARD or not timers:
            wait = 0 if timers else LISTEN_FOR
            timers.append(asyncio.get_running_loop().call_later(wait, reception.cut))

    try:
        async with asyncio.timeout(_ANSWER_WITHIN), sender.connection_to(site) as may_ask:
            if not may_ask:
                return Heard()
            exchange = await sender.fetch(site, task, _handshake(socket, order.url), watch)
    except (FetchError, TimeoutError):
        return Heard()
    finally:
        for timer in timers:
            timer.cancel()
    data = b"".join(exchange.payload())
    exchange.close()
    return Heard(exchange.status in (404, 410), _messages_in(data) if exchange.status == 101 else [])


def _handshake(socket: PageSocket, page_url: str) -> BrowserRequest:
    headers = [
        ("Connection", "Upgrade"),
        ("Upgrade", "websocket"),
        ("Origin", split(page_url).origin),
        ("Sec-WebSocket-Version", "13"),
        ("Sec-WebSocket-Key", base64.b64encode(os.urandom(16)).decode()),
    ]
    if socket.protocols:  # only the first, as pages pass their tokens in the others
        headers.append(("Sec-WebSocket-Protocol", socket.protocols[0]))
    return BrowserRequest("GET", socket.url, headers, b"")


def _messages_in(data: bytes) -> list[str]:
    protocol = Protocol(Side.CLIENT)
    protocol.receive_data(data)
    frames = [each for each in protocol.events_received() if isinstance(each, Frame)]
    messages = [bytes(each.data).decode(errors="ignore") for each in frames if each.opcode in DATA_OPCODES]
    # A message that is larger than what was heard has no whole frame.
    return messages or ([data.decode(errors="ignore")] if len(data) > MOST_HEARD else [])
