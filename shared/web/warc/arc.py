"""Converts an uncompressed ARC file, of version 1 or 2, into WARC records. Each record's content stays as it is."""

import hashlib
import re
from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple

from hirsel.shared.web.warc.repacked import derived_id
from hirsel.shared.web.warc.scanner import WarcFault

HEADER_FIELD = "Hirsel-ARC-Header"  # the ARC record's own header line

_LONGEST_LINE = 40_000
_PIECE = 256 * 1024
_SCHEME = re.compile(rb"[A-Za-z][A-Za-z0-9+.-]{1,20}:\S")
# Old crawlers left spaces in URLs and in media types, so a line is split at its address and date.
_MIDDLE = re.compile(rb" (\S{1,45}) ([0-9]{12,18}) (\S+) ")


class _Header(NamedTuple):
    line: bytes
    url: bytes
    address: bytes
    date: bytes
    media_type: bytes
    length: int

    @property
    def describes_file(self) -> bool:
        return self.url.startswith(b"filedesc:")


def is_arc(start: bytes) -> bool:
    return start.startswith(b"filedesc://") or _header_in(start.partition(b"\n")[0] + b"\n") is not None


def convert(file: BinaryIO, size: int, write: Callable[[bytes], object]) -> Iterator[WarcFault]:
    """Writes an uncompressed WARC, and yields a fault for each stretch of the ARC that it passes over."""
    offset, in_damage = 0, False
    while offset < size:
        file.seek(offset)
        line = file.readline(_LONGEST_LINE)
        header, start = _header_in(line), offset + len(line)
        if header and _ends_well(file, start + header.length, size):
            _write_record(file, header, start, write)
            offset, in_damage = start + header.length, False
            continue
        # Writers disagree on the length of a file's first record, which holds no capture.
        if not line.startswith(b"filedesc:") and line.strip() and (header or not in_damage):
            cause = (
                "the record has the wrong length, or is cut off" if header else "no ARC record starts here"
            )
            yield WarcFault(offset, cause)
        offset, in_damage = start, in_damage or bool(line.strip())
        if not line:
            return


def _header_in(line: bytes) -> _Header | None:
    if not (line.endswith(b"\n") and _SCHEME.match(line)):
        return None
    line = line.rstrip()
    length = line.rpartition(b" ")[2]
    if not (length.isdigit() and len(length) < 19 and (middle := _MIDDLE.search(line))):
        return None
    return _Header(line, line[: middle.start()], middle[1], middle[2], middle[3], int(length))


def _ends_well(file: BinaryIO, end: int, size: int) -> bool:
    """An ARC has no digests, so the only check of a length is that the next record starts after it."""
    if end > size:
        return False
    file.seek(end)
    while (line := file.readline(_LONGEST_LINE)) and not line.strip():
        pass
    # A line that the end of the file cuts short is the next record's fault.
    is_cut = file.tell() == size and not line.endswith(b"\n") and bool(_SCHEME.match(line))
    return not line or is_cut or _header_in(line) is not None


def _write_record(file: BinaryIO, header: _Header, start: int, write: Callable[[bytes], object]) -> None:
    digest = hashlib.sha256(header.line)
    for piece in _content(file, start, header.length):
        digest.update(piece)
    date = header.date.ljust(14, b"0")
    fields = {
        b"WARC-Type": b"warcinfo" if header.describes_file else b"response",
        b"WARC-Record-ID": derived_id(digest.hexdigest()).encode(),
        b"WARC-Date": b"%s-%s-%sT%s:%s:%sZ" % (date[:4], *(date[at : at + 2] for at in range(4, 14, 2))),
        b"Content-Type": header.media_type,
        HEADER_FIELD.encode(): header.line,
        b"Content-Length": b"%d" % header.length,
    }
    if not header.describes_file:
        fields[b"WARC-Target-URI"] = header.url.replace(b" ", b"%20")
    if header.url.lower().startswith((b"http:", b"https:")):
        fields[b"Content-Type"] = b"application/http;msgtype=response"
        if header.address not in (b"-", b"0.0.0.0"):
            fields[b"WARC-IP-Address"] = header.address
    lines = (b"%s: %s\r\n" % (name, value.replace(b"\r", b" ")) for name, value in fields.items())
    write(b"WARC/1.1\r\n%s\r\n" % b"".join(lines))
    for piece in _content(file, start, header.length):
        write(piece)
    write(b"\r\n\r\n")


def _content(file: BinaryIO, start: int, left: int) -> Iterator[bytes]:
    file.seek(start)
    while left and (piece := file.read(min(left, _PIECE))):
        left -= len(piece)
        yield piece
