"""One gzip member that holds one WARC record, inflated piece by piece."""

import os
from collections.abc import Callable, Iterator
from typing import BinaryIO

from zlib_ng import zlib_ng

from hirsel.shared.base.errors import HirselError

MAX_FIELDS_SIZE = 4 * 1024 * 1024

_READ = 64 * 1024
_PIECE = 256 * 1024
_END = b"\r\n\r\n"


class DamagedRecord(HirselError):
    """`cut_short` means that the record was valid up to the point where the data ended."""

    def __init__(self, place: str, cause: str, cut_short: bool = False) -> None:
        super().__init__(f"{place}: {cause}. Restore the file from a copy, or fetch the URL again.")
        self.cause = cause
        self.cut_short = cut_short


class Inflater:
    """The content of one gzip member. `fetch(used)` returns the compressed bytes after the first `used`."""

    def __init__(self, fetch: Callable[[int], bytes], place: str = "") -> None:
        self.used = 0  # compressed bytes; the member's length once it has been read to its end
        self._fetch = fetch
        self._place = place
        self._zlib = zlib_ng.decompressobj(31)

    def read(self, most: int = _PIECE) -> bytes:
        """Empty only at the end of the member."""
        zlib = self._zlib
        while not zlib.eof:
            if not (data := zlib.unconsumed_tail):
                data = self._fetch(self.used)
                self.used += len(data)
            try:
                piece = zlib.decompress(data, most)
            except zlib_ng.error as error:  # type: ignore[misc]  # its stub declares an instance
                raise DamagedRecord(self._place, f"the record is not valid gzip ({error})") from error
            if zlib.eof:
                self.used -= len(zlib.unused_data)
            elif not data and not piece:
                raise DamagedRecord(self._place, "the record is cut off", cut_short=True)
            if piece:
                return piece
        return b""


def inflater_at(file: BinaryIO, offset: int, size: int) -> Inflater:
    """For the member at an offset of a file, which is read no further than `size`."""
    descriptor = file.fileno()
    return Inflater(lambda used: os.pread(descriptor, min(_READ // 4, size - offset - used), offset + used))


class Member:
    """Reads at most `limit` bytes of the stream. `length` is final once `block` is exhausted."""

    def __init__(self, stream: BinaryIO, limit: int, place: str) -> None:
        self.place = place
        self.header = b""  # the WARC header, byte for byte
        self._inflater = Inflater(lambda used: stream.read(min(_READ, limit - used)), place)
        self._pieces = iter(self._inflater.read, b"")
        self.fields, start = self._read_fields()
        size = self.fields.get("content-length", "")
        if not (size.isascii() and size.isdigit() and len(size) < 20):
            raise DamagedRecord(place, "the record has no valid Content-Length")
        self.block_size = int(size)
        self.block = self._read_block(start)

    @property
    def length(self) -> int:
        return self._inflater.used

    def _read_fields(self) -> tuple[dict[str, str], bytes]:
        seen = b""
        for piece in self._pieces:
            seen += piece
            header, ended, rest = seen.partition(_END)
            if not b"WARC/".startswith(seen[:5]) or len(header) > MAX_FIELDS_SIZE:
                break
            if ended:
                self.header = header
                lines = (line.partition(":") for line in header.decode(errors="replace").split("\r\n")[1:])
                return {name.lower(): value.strip() for name, _, value in lines}, rest
        raise DamagedRecord(self.place, "this is not a WARC record")

    def _read_block(self, piece: bytes) -> Iterator[bytes]:
        left, ending = self.block_size, b""
        while True:
            if len(piece) > left:
                ending += piece[left:]
                piece = piece[:left]
                if not _END.startswith(ending):
                    break
            if piece:
                left -= len(piece)
                yield piece
            if not (piece := next(self._pieces, b"")):
                break
        if left or ending != _END:
            raise DamagedRecord(self.place, "the record is not as long as it says")
