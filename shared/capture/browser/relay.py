"""Streams a response to the browser, from the network or the archive. Range requests are served from the full body."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import ExitStack

from hirsel.shared.archive.records import open_capture
from hirsel.shared.capture.browser.proxy import Answer, BrowserRequest
from hirsel.shared.frontier.lease.render_requests import Copy
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.http import Exchange, Headers
from hirsel.shared.web.http.connection import ReplyReader
from hirsel.shared.web.http.headers import first
from hirsel.shared.web.warc.reader import Reply

_AT_ONCE = 2 * 2**20
_RANGE = re.compile(r"bytes=(\d{0,18})-(\d{0,18})")
_HARMLESS_VARIETY = {"", "accept-encoding", "accept-language", "cookie", "origin", "user-agent"}


class Relay:
    def __init__(self, asked: BrowserRequest, answer: Answer) -> None:
        self._asked = asked
        self._answer = answer
        self._passed = 0  # bytes of the payload, whether or not they were in the range
        self._range: tuple[int, int | None] = 0, None
        self.reception: ReplyReader | None = None

    def begin(self, status: int, headers: Headers, size: int | None) -> None:
        wanted = _range_in(self._asked, size) if status == 200 and self._asked.method == "GET" else None
        if wanted and not first(headers, "content-encoding"):
            self._range = start, end = wanted
            headers = [*headers, ("content-range", f"bytes {start}-{end - 1}/{size}")]
            status, size = 206, end - start
        self._answer.begin(status, headers, size)

    def send(self, payload: bytes) -> None:
        start, end = self._range
        at, self._passed = self._passed, self._passed + len(payload)
        self._answer.send(payload[max(start - at, 0) : None if end is None else max(end - at, 0)])

    @property
    def is_done(self) -> bool:
        end = self._range[1]
        return not self._answer.is_wanted or (end is not None and self._passed >= end)

    def hear(self, reception: ReplyReader, payload: bytes) -> None:
        """Passes on bytes as they arrive. It is used as a request's `watcher`."""
        if self.reception is None:
            self.reception = reception
            self.begin(reception.parser.status, reception.parser.headers, length_in(reception.parser.headers))
        self.send(payload)

    def finish(self, exchange: Exchange) -> None:
        """Sends what the parser held back until the response had ended."""
        if exchange.unwanted or (self._answer.has_begun and self._passed >= exchange.payload_size):
            return
        if not self._answer.has_begun:
            self.begin(exchange.status, exchange.headers, exchange.payload_size)
        sent = self._passed
        for piece in exchange.payload():
            self.send(piece[sent:])
            sent = max(sent - len(piece), 0)


def length_in(headers: Headers) -> int | None:
    length = first(headers, "content-length") or ""
    is_counted = re.fullmatch(r"[0-9]{1,18}", length) and not first(headers, "transfer-encoding")
    return int(length) if is_counted else None


def _range_in(asked: BrowserRequest, size: int | None) -> tuple[int, int] | None:
    """The byte range asked for. None means that the whole body is sent, as HTTP allows."""
    if not (size and (named := _RANGE.fullmatch(asked.header("range") or "")) and any(named.groups())):
        return None
    if not named[1]:
        start, end = max(size - int(named[2]), 0), size
    else:
        start, end = int(named[1]), min(int(named[2] or size) + 1, size)
    return (start, end) if start < end else None


async def from_archive(
    services: Services, copy: Copy, asked: BrowserRequest, answer: Answer, *, anyhow: bool
) -> bool:
    """Answers from an archived copy. False if the server might answer this request differently (Vary, CORS)."""
    with ExitStack() as stack:

        def begin() -> tuple[Reply, bytes]:
            reply = stack.enter_context(open_capture(services, copy.record))
            return reply, _some_of(reply.payload)

        reply, data = await asyncio.to_thread(begin)
        if not (anyhow or _suits(reply.headers, asked)):
            return False
        relay = Relay(asked, answer)
        # Its cookies went into the launch's jar when it was fetched, and may have been replaced since.
        headers = [header for header in reply.headers if header[0] != "set-cookie"]
        relay.begin(reply.status, headers, len(data) if len(data) < _AT_ONCE else copy.size)
        relay.send(data)
        while len(data) >= _AT_ONCE and not relay.is_done:
            await answer.drain()
            relay.send(data := await asyncio.to_thread(_some_of, reply.payload))
    return True


def _some_of(payload: Iterator[bytes]) -> bytes:
    data = bytearray()
    while len(data) < _AT_ONCE and (piece := next(payload, None)) is not None:
        data += piece
    return bytes(data)


def _suits(headers: Headers, asked: BrowserRequest) -> bool:
    origin, allowed = asked.header("origin"), first(headers, "access-control-allow-origin")
    if origin and not asked.url.startswith(f"{origin}/") and allowed not in ("*", origin):
        return False
    varies = {name.strip() for key, value in headers if key == "vary" for name in value.lower().split(",")}
    is_plain = asked.header("sec-fetch-dest") not in (None, "empty") or (
        asked.header("accept") or ""
    ).startswith(("image/", "text/css", "text/html,"))
    return is_plain or varies <= _HARMLESS_VARIETY
