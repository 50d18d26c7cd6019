"""Where a body ends, and which of its bytes are payload. No I/O."""

import re
from enum import Enum, auto

MAX_CHUNK_LINE = 16 * 1024

_LENGTHS = re.compile(r"\s*+[0-9]{1,19}\s*+(?:,\s*+[0-9]{1,19}\s*+)*+")
_SIZE_LINE = re.compile(rb"[ \t]*(?:0[xX])?([0-9a-fA-F]{1,16})[ \t]*(?:;[^\n]*)?\r?\n")


class Body:
    """A body that ends when the connection closes. Subclasses handle Content-Length and chunked coding."""

    done = False
    whole_at_close = True
    left: int | None = None  # bytes, where that is known

    def __init__(self, fault: str | None = None) -> None:
        # Names a framing error. After one, the server may consider the reply finished while we still wait.
        self.fault = fault

    def feed(self, data: bytes) -> tuple[int, bytes]:
        """How many of these bytes belong to the body, and the payload in them."""
        return len(data), data

    def flush(self) -> bytes:
        """Returns any buffered payload, at the end of the input."""
        return b""


class LengthBody(Body):
    whole_at_close = False
    left: int

    def __init__(self, length: int) -> None:
        self.fault = None
        self.done = length == 0
        self.left = length

    def feed(self, data: bytes) -> tuple[int, bytes]:
        payload = data[: self.left]
        self.left -= len(payload)
        self.done = self.left == 0
        return len(payload), payload


class _Expect(Enum):
    FIRST_SIZE = auto()
    SIZE = auto()
    CHUNK_END = auto()
    TRAILER = auto()
    ANYTHING = auto()


class Chunked(Body):
    """A chunked body. From the first line that breaks the coding, the rest is taken as plain payload."""

    whole_at_close = False

    def __init__(self) -> None:
        self.fault = None
        self._expect = _Expect.FIRST_SIZE
        self._left = 0
        self._line = b""

    def feed(self, data: bytes) -> tuple[int, bytes]:
        pieces = []
        at, end = 0, len(data)
        while at < end and not self.done:
            if self._left:
                piece = data[at : at + self._left]
                self._left -= len(piece)
                at += len(piece)
            elif self._expect is _Expect.ANYTHING:
                piece, at = data[at:], end
            else:
                limit = min(end, at + MAX_CHUNK_LINE - len(self._line))
                stop = data.find(b"\n", at, limit) + 1 or limit
                self._line += data[at:stop]
                at = stop
                if not self._line.endswith(b"\n") and len(self._line) < MAX_CHUNK_LINE:
                    break
                piece = self._take_line()
            pieces.append(piece)
        return at, b"".join(pieces)

    def flush(self) -> bytes:
        line, self._line = self._line, b""
        if not line.strip() or self._expect is _Expect.TRAILER:
            return b""
        if self._expect is not _Expect.CHUNK_END and (size := _SIZE_LINE.fullmatch(line + b"\n")):
            self.whole_at_close = int(size[1], 16) == 0
            return b""
        return self._give_up(line)

    def _take_line(self) -> bytes:
        line, self._line = self._line, b""
        blank = line in (b"\r\n", b"\n")
        if self._expect is _Expect.TRAILER:
            self.done = blank
        elif self._expect is _Expect.CHUNK_END:
            if not blank:
                return self._give_up(line)
            self._expect = _Expect.SIZE
        elif size := _SIZE_LINE.fullmatch(line):
            self._left = int(size[1], 16)
            self._expect = _Expect.CHUNK_END if self._left else _Expect.TRAILER
            self.whole_at_close = not self._left
        else:
            return self._give_up(line)
        return b""

    def _give_up(self, line: bytes) -> bytes:
        self.fault = "not-chunked" if self._expect is _Expect.FIRST_SIZE else "bad-chunk"
        self._expect = _Expect.ANYTHING
        self.whole_at_close = True
        return line


def body_for(lengths: list[str], codings: str) -> Body:
    """The framing that a reply's Content-Length and Transfer-Encoding values call for."""
    if "chunked" in codings:
        return Chunked()
    if not lengths:
        return Body()
    listed = ",".join(lengths)
    if not _LENGTHS.fullmatch(listed):
        return Body("bad-length")
    numbers = set(map(int, listed.replace(",", " ").split()))
    return LengthBody(numbers.pop()) if len(numbers) == 1 else Body("conflicting-lengths")
