"""The HTTP proxy that Chromium talks to. It terminates TLS and passes each request to a handler."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Self

import h11
from msgspec import Struct

from hirsel.shared.capture.browser.certificate import identity
from hirsel.shared.web.http.headers import Headers

MAX_BODY = 64 * 2**20  # of a request
MOST_UNREAD = 64 * 2**20  # of a reply; a browser that has stopped reading is then cut off
_MAX_HEAD = 2**20
_HOP_BY_HOP = frozenset(
    {"connection", "keep-alive", "proxy-connection", "proxy-authorization", "te", "transfer-encoding"}
)
_NOT_PASSED_BACK = _HOP_BY_HOP | {"content-length", "alt-svc", "nel", "report-to", "reporting-endpoints"}
_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_LINE_BREAK = re.compile(r"[\r\n]")

log = logging.getLogger(__name__)


class BrowserRequest(Struct):
    method: str
    url: str
    headers: Headers  # with names as the browser spelt them
    body: bytes

    def header(self, name: str) -> str | None:
        return next((value for each, value in self.headers if each.lower() == name), None)


class Answer:
    """A reply on its way to the browser. What is sent after the browser has left is dropped."""

    def __init__(self, writer: asyncio.StreamWriter, method: str) -> None:
        self._writer = writer
        self._has_body = method != "HEAD"
        self._is_chunked = False
        self._owed = 0
        self.has_begun = False

    @property
    def is_wanted(self) -> bool:
        return not self._writer.transport.is_closing()

    def begin(self, status: int, headers: Sequence[tuple[str, str]], length: int | None = None) -> None:
        self.has_begun = True
        self._has_body &= status not in (204, 304)
        self._is_chunked = self._has_body and length is None
        self._owed = length or 0 if self._has_body else 0
        lines = [f"HTTP/1.1 {status} {'OK' if status == 200 else ''}"]
        lines += [
            f"{name}: {_LINE_BREAK.sub(' ', value)}"
            for name, value in headers
            if name.lower() not in _NOT_PASSED_BACK and _TOKEN.fullmatch(name)
        ]
        if self._is_chunked:
            lines.append("Transfer-Encoding: chunked")
        elif length is not None:
            lines.append(f"Content-Length: {length}")
        self._write("\r\n".join([*lines, "", ""]).encode("latin-1", "replace"))

    def send(self, payload: bytes) -> None:
        if payload and self._is_chunked:
            self._write(b"%x\r\n%b\r\n" % (len(payload), payload))
        elif payload := payload[: self._owed]:
            self._owed -= len(payload)
            self._write(payload)

    def whole(self, status: int, headers: Sequence[tuple[str, str]] = (), body: bytes = b"") -> None:
        self.begin(status, headers, len(body))
        self.send(body)

    async def drain(self) -> None:
        with suppress(OSError):
            await self._writer.drain()

    def end(self) -> bool:
        """Whether the connection can carry another request."""
        if self._is_chunked:
            self._is_chunked = False
            self._write(b"0\r\n\r\n")
        return self.has_begun and not self._owed

    def _write(self, data: bytes) -> None:
        if self.is_wanted:
            self._writer.write(data)
            if self._writer.transport.get_write_buffer_size() > MOST_UNREAD:
                self._writer.transport.abort()


class PassedAnswer(Answer):
    """Passes a reply on to another answer. A subclass may copy it, or hold it back."""

    def __init__(self, inner: Answer) -> None:
        self._inner = inner
        self.has_begun = False

    @property
    def is_wanted(self) -> bool:
        return self._inner.is_wanted

    def begin(self, status: int, headers: Sequence[tuple[str, str]], length: int | None = None) -> None:
        self.has_begun = True
        self._inner.begin(status, headers, length)

    def send(self, payload: bytes) -> None:
        self._inner.send(payload)

    async def drain(self) -> None:
        await self._inner.drain()


Handler = Callable[[BrowserRequest, Answer], Awaitable[None]]


class BrowserProxy:
    """With no handler, or one that gives no answer, the browser meets a network error."""

    def __init__(self, handler: Handler | None = None) -> None:
        self.handler = handler
        self.url = ""
        self._connections: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        for task in self._connections:
            task.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._converse(reader, writer))
        self._connections.add(task)
        task.add_done_callback(self._connections.discard)

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        origin = ""
        try:
            while asked := await _read(reader):
                if asked.method == "CONNECT" and not origin:
                    origin = f"https://{asked.url.removesuffix(':443')}"
                    writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                    await writer.start_tls(identity().context)
                    continue
                asked.url = origin + asked.url
                answer = Answer(writer, asked.method)
                if self.handler and _is_a_pages(asked):
                    await self.handler(asked, answer)
                if not answer.has_begun:
                    # Were the connection only closed, Chromium would send the request again.
                    writer.write(b"HTTP/1.1 502 \r\nContent-Length: 0\r\nContent-Length: 1\r\n\r\n")
                if not answer.end():
                    break
        except (OSError, h11.ProtocolError):
            pass
        except Exception:
            log.exception("The browser's proxy failed on a request.")
        finally:
            writer.close()


def _is_a_pages(asked: BrowserRequest) -> bool:
    """Whether the page made the request, rather than Chromium itself. WebSockets are out: no WARC can hold them."""
    is_own = (asked.header("sec-fetch-site"), asked.header("sec-fetch-mode")) == ("none", "no-cors")
    return asked.url.startswith(("http://", "https://")) and not (is_own or asked.header("upgrade"))


async def _read(reader: asyncio.StreamReader) -> BrowserRequest | None:
    """Reads one request. A new parser each time is safe, as Chromium does not pipeline."""
    parser, head, body = h11.Connection(h11.SERVER, _MAX_HEAD), None, bytearray()
    while len(body) <= MAX_BODY:
        event = parser.next_event()
        if event is h11.NEED_DATA:
            parser.receive_data(await reader.read(2**16))
        elif isinstance(event, h11.Request):
            head = event
        elif isinstance(event, h11.Data):
            body += event.data
        elif isinstance(event, h11.EndOfMessage) and head:
            pairs = ((name.decode(), value.decode("latin-1")) for name, value in head.headers.raw_items())
            headers = [pair for pair in pairs if pair[0].lower() not in _HOP_BY_HOP]
            return BrowserRequest(head.method.decode(), head.target.decode("latin-1"), headers, bytes(body))
        else:
            break
    return None
