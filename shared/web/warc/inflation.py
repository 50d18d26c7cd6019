"""Uncompresses a gzip file of any number of members, and carries on after damage."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import BinaryIO

from hirsel.shared.web.warc.member import DamagedRecord, inflater_at
from hirsel.shared.web.warc.scanner import WarcFault, possible_starts

_LOOK_AHEAD = 64 * 2**20
_SMALL_STEP = 64


def is_corrupt(file: BinaryIO, offset: int, size: int) -> bool:
    """Whether the member at an offset is invalid near its start. One that is only cut short is not."""
    inflater, inflated = inflater_at(file, offset, size), 0
    try:
        while inflated < _LOOK_AHEAD and (piece := inflater.read()):
            inflated += len(piece)
    except DamagedRecord as damage:
        return not damage.cut_short
    return False


def inflate(
    file: BinaryIO, size: int, output: BinaryIO, before_writing: Callable[[int], None]
) -> Iterator[WarcFault]:
    """Writes what can be read, and yields a fault for each damaged stretch.

    A corrupt member may give wrong bytes before the error shows. Its output is kept only if it is WARC, whose
    digests can tell.
    """
    offset, in_damage = 0, False
    while offset < size:
        inflater, start, head = inflater_at(file, offset, size), output.tell(), b""
        try:
            for piece in iter(inflater.read, b""):
                before_writing(len(piece))
                output.write(piece)
        except DamagedRecord as damage:
            if not in_damage:
                cause = "the file is cut off" if damage.cut_short else "the compressed data is corrupt"
                yield WarcFault(offset, cause, cut_short=damage.cut_short)
            following = next(possible_starts(file, offset + 1, size, compressed=True), size)
            if damage.cut_short and not in_damage and (offset == 0 or following == size):
                return
            with suppress(DamagedRecord):
                head = inflater_at(file, offset, size).read(5)
            if head == b"WARC/":
                output.write(_last_good_bytes(file, offset, size, output.tell() - start))
            else:
                output.truncate(output.seek(start))
            offset, in_damage = following, True
        else:
            offset, in_damage = offset + inflater.used, False


def _last_good_bytes(file: BinaryIO, offset: int, size: int, skip: int) -> bytes:
    """The read that meets an error gives nothing, so its part of the member is read again in small steps."""
    inflater, rest = inflater_at(file, offset, size), bytearray()
    with suppress(DamagedRecord):
        while skip and (piece := inflater.read(min(skip, 2**18))):
            skip -= len(piece)
        while piece := inflater.read(_SMALL_STEP):
            rest += piece
    return bytes(rest)
