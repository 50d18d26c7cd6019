"""Finding the records of any tool's WARC, compressed or not, and the places where it is damaged."""

import io
import os
import re
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, Generic, NamedTuple, TypeAlias, TypeVar

from msgspec import Struct

from hirsel.shared.web.http.headers import parse_fields
from hirsel.shared.web.warc.member import MAX_FIELDS_SIZE, DamagedRecord, inflater_at

T = TypeVar("T")
Fields = dict[str, str]
_Stream: TypeAlias = "io.BufferedReader[Any]"
# Given a record's fields, by lower-case name, and its block, which it need not read to the end.
Reading = Callable[[Fields, Iterator[bytes]], T]

_RESTORE = "Restore the file from a copy"
_RECOMPRESS = "`warcio recompress` writes a copy that can be indexed"
_WRONG_LENGTH = "the record has the wrong length: it does not end where its Content-Length says"
_GZIP_MAGIC = b"\x1f\x8b\x08"
_GZIP_START = re.compile(re.escape(_GZIP_MAGIC))
_VERSION = re.compile(rb"WARC/\d\.\d\d?[ \t\r]{0,8}\n")
_PIECE = 64 * 1024
# After damage, each wrong guess at a record's start may read to the end of the file. This bounds that rereading.
_REREAD_TIMES, _REREAD_BYTES = 4, 256 * 2**20


class WarcFault(NamedTuple):
    offset: int
    cause: str
    remedy: str = _RESTORE
    cut_short: bool = False  # a gzip member that was valid up to the end of the file
    is_misframed: bool = False  # the records may be sound, but are not one to a gzip member


class Framed(Struct, Generic[T]):
    """`length` is that of the gzip member, or of a plain record without the blank lines after it."""

    offset: int
    length: int
    content: T
    header: bytes = b""  # byte for byte, with its blank line
    block_size: int = 0
    ending: bytes = b""  # the first few of the line ends after the block
    is_gzip: bool = False


class _Broken(Exception):
    """Its arguments are those of a WarcFault, after the offset."""


def _misframed(cause: str, remedy: str = _RECOMPRESS) -> _Broken:
    return _Broken(cause, remedy, False, True)


def frame_records(
    file: BinaryIO, size: int, read: Reading[T], offset: int = 0, *, compressed: bool = False
) -> Iterator[Framed[T] | WarcFault]:
    """Yields `read`'s result for each complete record from `offset` to `size`, and a fault for any damage.

    Unless `compressed` says so, the file's first bytes tell whether it is gzip.
    """
    compressed = compressed or os.pread(file.fileno(), 2, 0) == _GZIP_MAGIC[:2]
    in_damage = False
    allowance = _REREAD_TIMES * size + _REREAD_BYTES
    while offset < size:
        if allowance < 0:
            yield WarcFault(offset, "the file is too damaged to be read any further")
            return
        source = _Member(file, offset, size) if compressed else _Source(file, offset, size)
        try:
            found = _read_record(source, offset, read)
        except _Broken as broken:
            # After damage the next offset is a guess, so a wrong guess is not reported as another fault.
            if not in_damage:
                yield WarcFault(offset, *broken.args)
            end = source.end_despite_damage()
            if in_damage := end is None:
                allowance -= source.position - offset
            offset = end or next(possible_starts(file, offset + 1, size, compressed=compressed), size)
        else:
            yield found
            offset, in_damage = source.position, False


class _Source(io.RawIOBase):
    """A file from an offset on. Once a record has been read, `position` is where the next one starts."""

    def __init__(self, file: BinaryIO, offset: int, size: int) -> None:
        self.position = offset
        self._descriptor = file.fileno()
        self._size = size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._next(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def end_record(self, rest: _Stream) -> None:
        following = rest.read(5)
        if not b"WARC/".startswith(following):
            raise _Broken(_WRONG_LENGTH)
        unread = len(following) + len(rest.peek())  # peek() may move `position`, so call it first
        self.position -= unread

    def end_despite_damage(self) -> int | None:
        return None

    def _next(self, most: int) -> bytes:
        data = os.pread(self._descriptor, min(most, self._size - self.position), self.position)
        self.position += len(data)
        return data


class _Member(_Source):
    """The content of the gzip member at an offset."""

    def __init__(self, file: BinaryIO, offset: int, size: int) -> None:
        super().__init__(file, offset, size)
        self._start = offset
        self._inflater = inflater_at(file, offset, size)

    def end_record(self, rest: _Stream) -> None:
        if following := rest.read(5):
            if following == b"WARC/":
                raise _misframed("this gzip member holds more than one record")
            raise _Broken(_WRONG_LENGTH)

    def end_despite_damage(self) -> int | None:
        """Where the member ends, if the gzip itself is sound."""
        try:
            while self._next(_PIECE):
                pass
        except _Broken:
            return None
        return self.position

    def _next(self, most: int) -> bytes:
        try:
            return self._inflater.read(most)
        except DamagedRecord as damage:
            cause = "the file is cut off inside this record" if damage.cut_short else damage.cause
            raise _Broken(cause, _RESTORE, damage.cut_short) from damage
        finally:
            self.position = self._start + self._inflater.used


def _read_record(source: _Source, offset: int, read: Reading[T]) -> Framed[T]:
    stream, is_gzip = io.BufferedReader(source, _PIECE // 4), isinstance(source, _Member)
    try:
        fields, header = _read_fields(stream, is_gzip)
        size = fields.get("content-length", "")
        if not re.fullmatch(r"[0-9]{1,19}", size):
            raise _Broken("the record has no valid Content-Length")
        block = _read_block(stream, int(size), is_gzip)
        content = read(fields, block)
        for _ in block:
            pass
        ending = _skip_line_ends(stream)  # the standard has two, but tools write fewer or more
        source.end_record(stream)
    finally:
        stream.detach()
    length = source.position - offset if is_gzip else len(header) + int(size)
    return Framed(offset, length, content, header, int(size), ending, is_gzip)


def _read_fields(stream: _Stream, compressed: bool) -> tuple[Fields, bytes]:
    version = stream.readline(32)
    if not _VERSION.fullmatch(version):
        if version.startswith(b"filedesc://"):
            raise _misframed("this is an ARC file, not a WARC")
        if compressed:
            raise _misframed(
                "this gzip member starts in the middle of a record, or holds no WARC record",
                f"If the file is a WARC, {_RECOMPRESS}",
            )
        raise _Broken("no WARC record starts here", "Check that the file is a WARC")
    header = bytearray()
    while (line := stream.readline(MAX_FIELDS_SIZE)).lstrip(b"\r") != b"\n":
        header += line
        if len(header) >= MAX_FIELDS_SIZE:
            raise _Broken(f"the record's header is longer than {MAX_FIELDS_SIZE} bytes")
        if not line:
            raise _cut_off(compressed)
    fields = dict(reversed(parse_fields(_as_text(header))))
    return fields, version + header + line


def _as_text(header: bytearray) -> str:
    try:
        return header.decode()
    except UnicodeDecodeError:
        return header.decode("latin-1")


def _read_block(stream: _Stream, left: int, compressed: bool) -> Iterator[bytes]:
    while left:
        piece = stream.read(min(left, _PIECE))
        if not piece:
            raise _cut_off(compressed)
        left -= len(piece)
        yield piece


def _cut_off(compressed: bool) -> _Broken:
    if compressed:
        return _misframed(
            "the record has the wrong length, or goes on in another gzip member",
            f"If it goes on, {_RECOMPRESS}",
        )
    return _Broken("the record has the wrong length, or the file is cut off inside it")


def _skip_line_ends(stream: _Stream) -> bytes:
    skipped = b""
    while ahead := stream.peek():
        rest = ahead.lstrip(b"\r\n")
        skipped = (skipped + stream.read(len(ahead) - len(rest)))[:8]
        if rest:
            break
    return skipped


def possible_starts(file: BinaryIO, offset: int, size: int, *, compressed: bool) -> Iterator[int]:
    """The offsets, from `offset` on, whose bytes look like the start of a record."""
    start = _GZIP_START if compressed else _VERSION
    for base in range(offset, size, _PIECE):
        found = start.finditer(os.pread(file.fileno(), _PIECE + 32, base))
        yield from (base + each.start() for each in found if each.start() < _PIECE)
