"""A lenient parser of HTTP replies. No I/O: the client feeds it a socket's bytes, the reader a record's."""

import re
import sys
from collections.abc import Iterable, Iterator

from hirsel.shared.web.http.body_frames import Body, LengthBody, body_for
from hirsel.shared.web.http.headers import Headers, parse_fields

MAX_HEAD = 1024 * 1024
MAX_INTERIM_REPLIES = 100

_BLANK = b"\r\n\t \0"
_MAX_BLANK = 1024
# Browsers pass over blank lines and a few stray bytes, such as a byte order mark, before the status line.
_START = re.compile(rb"[\r\n\t \0]{0,%d}.{0,4}?(HTTP[/ ]\d|ICY \d)" % _MAX_BLANK, re.IGNORECASE | re.DOTALL)
_START_LENGTH = 10
_HEAD_END = re.compile(rb"\n\r?\n")
_UNTIL_CLOSED = Body()  # it holds no state
_STATUS = re.compile(r"[ \t]([0-9]{3})(?![0-9])")


class UnreadableReply(Exception):
    """A reply so malformed that no browser would show it."""


class ReplyParser:
    """Parses a reply incrementally into `head` and the body bytes that `feed` and `finish` return.

    Interim replies are skipped. `status` is 0 until the head is known. How the input is split makes no difference.
    """

    def __init__(self, method: str = "GET", max_size: int = sys.maxsize, *, upgrades: bool = False) -> None:
        """If the request `upgrades` the connection, all that follows a 101 is its body."""
        self.head = b""
        self.status = 0
        self.headers: Headers = []
        self.body = _UNTIL_CLOSED
        self.too_long = False
        self.interim_replies = 0
        self._method = method
        self._bodiless = (204, 304) if upgrades else (101, 204, 304)
        self._room = max_size
        self._buffer = bytearray()
        self._searched = 0
        self._keep_alive = False
        self._head_is_cut = False

    @property
    def done(self) -> bool:
        return self.body.done or self.too_long

    @property
    def whole(self) -> bool:
        """Whether the reply is complete, supposing that the server closes the connection here."""
        return not (self.too_long or self._head_is_cut) and (self.body.done or self.body.whole_at_close)

    @property
    def reusable(self) -> bool:
        """Whether the connection can be trusted with another request."""
        return self._keep_alive and self.body.done

    def feed(self, data: bytes) -> tuple[bytes, bytes]:
        """Parses more input. Returns its body bytes twice: as received, and without chunk framing."""
        if not self.status:
            data = self._feed_head(data)
        if not data or self.too_long:
            return b"", b""
        used, payload = self.body.feed(data[: self._room])
        self._room -= used
        if used < len(data):
            self._keep_alive = False
            self.too_long = not self.body.done
        return data[:used], payload

    def finish(self) -> tuple[bytes, bytes]:
        """Call at the end of the input. Returns any buffered body bytes, as `feed` does."""
        wire = payload = b""
        if not self.status and self._buffer.strip(_BLANK):
            rest = bytes(self._buffer)
            self._buffer.clear()
            if start := _START.match(rest):
                self._head_is_cut = True
                self._read_head(rest, start.start(1))
            else:
                self.status = 200
                wire, payload = self.feed(rest)
        return wire, payload + self.body.flush()

    def _feed_head(self, data: bytes) -> bytes:
        """Buffers input until the head is complete, then returns the bytes after it."""
        if self._buffer:
            self._buffer += data
        seen = self._buffer or data  # a head that comes whole, with much of its body, is not copied
        while not self.status:
            start = _START.match(seen)
            if start is None:
                if len(seen.lstrip(_BLANK)) < _START_LENGTH and len(seen) < _MAX_BLANK + _START_LENGTH:
                    break
                self.status = 200  # HTTP/0.9: all is body
            elif end := _HEAD_END.search(seen, max(start.end(), self._searched), MAX_HEAD):
                self._read_head(bytes(seen[: end.end()]), start.start(1))
                seen, self._searched = seen[end.end() :], 0
            elif len(seen) >= MAX_HEAD:
                raise UnreadableReply(f"sent more than {MAX_HEAD} bytes of headers")
            else:
                self._searched = len(seen) - 2
                break
        if self.status:
            self._buffer = bytearray()
            return bytes(seen)
        if seen is not self._buffer:
            self._buffer = bytearray(seen)
        return b""

    def _read_head(self, head: bytes, start: int) -> None:
        status_line, _, fields = head[start:].decode("latin-1").partition("\n")
        code = _STATUS.search(status_line)
        status = (code and int(code[1])) or 200
        if 100 <= status < 200 and status != 101:
            self.interim_replies += 1
            if self.interim_replies > MAX_INTERIM_REPLIES:
                raise UnreadableReply(f"sent more than {MAX_INTERIM_REPLIES} interim replies")
            return
        self.head, self.status, self.headers = head, status, parse_fields(fields)
        self._room = max(0, self._room - len(head))
        self._choose_framing()

    def _choose_framing(self) -> None:
        lengths, codings, connection = [], "", ""
        for name, value in self.headers:
            if name == "content-length":
                lengths.append(value)
            elif name == "transfer-encoding":
                codings += value.lower()
            elif name in ("connection", "proxy-connection"):
                connection += value.lower()
        bodiless = self.status in self._bodiless or self._method in ("HEAD", "CONNECT")
        self.body = LengthBody(0) if bodiless else body_for(lengths, codings)
        lasting = self.head.startswith(b"HTTP/1.1") or (
            self.head.startswith(b"HTTP/1.0") and "keep-alive" in connection
        )
        self._keep_alive = lasting and "close" not in connection and self.status != 101


def read_payload(parser: ReplyParser, wire: Iterable[bytes]) -> Iterator[bytes]:
    """The de-chunked body of a stored reply."""
    for data in wire:
        if payload := parser.feed(data)[1]:
            yield payload
    if payload := parser.finish()[1]:
        yield payload
