"""Byte ranges of a WARC, as requested by HTTP's Range header."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from hirsel.shared.base.errors import InputError
from hirsel.shared.web.warc.files import open_either

_RANGE = re.compile(r"bytes=(\d{0,18})-(\d{0,19})", re.ASCII | re.IGNORECASE)


class BadRange(InputError):
    """An invalid range. Never fall back to the whole file: Wayback would show its first record by mistake."""


class ByteRange(NamedTuple):
    """A requested range. With no `first`, `last` counts bytes from the end."""

    first: int | None
    last: int | None

    def header(self) -> str:
        return "bytes=" + "-".join("" if end is None else str(end) for end in self)

    def within(self, size: int) -> tuple[int, int]:
        """The range's offset and length in a file of this size."""
        if self.first is None:
            first, end = max(size - (self.last or 0), 0), size
        else:
            first, end = self.first, size if self.last is None else min(self.last + 1, size)
        if first >= end:
            raise BadRange(f"The range is outside the file's {size} bytes.")
        return first, end - first


class OpenRange(NamedTuple):
    """An open range, with `stream` positioned at `first`. `total` is None while the WARC is still growing."""

    stream: BinaryIO
    first: int
    length: int
    total: int | None


def read_range(header: str) -> ByteRange:
    found = _RANGE.fullmatch(header.strip())
    if not found or not any(found.groups()):
        raise BadRange("Ask for one range, as in Range: bytes=1000-1999")
    return ByteRange(*(int(end) if end else None for end in found.groups()))


@contextmanager
def open_stretch(final: Path, wanted: ByteRange, committed: int | None) -> Iterator[OpenRange]:
    """Opens a range of a WARC. Bytes past `committed` are withheld, since the writer may still truncate them."""
    with open_either(final) as stream:
        size = os.fstat(stream.fileno()).st_size
        first, length = wanted.within(size if committed is None else min(size, committed))
        stream.seek(first)
        yield OpenRange(stream, first, length, size if committed is None else None)
