"""Finds the WARCs in a file, by its content and not its name: it may be gzipped in any way, an ARC, or a WACZ.

Whatever is unpacked goes into a temporary file that has no name. So no path inside a WACZ ever reaches the disk.
"""

import copy
import hashlib
import io
import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, cast

from hirsel.shared.base.stored_text import storable
from hirsel.shared.curation.imports import wacz_lists
from hirsel.shared.curation.imports.limits import TooMuchContent
from hirsel.shared.curation.imports.model import ImportFault
from hirsel.shared.curation.imports.warc_copy import Misframed, SourceReading, WarcCopy, WarcPart
from hirsel.shared.web.warc import arc
from hirsel.shared.web.warc.inflation import inflate
from hirsel.shared.web.warc.scanner import WarcFault

ENDINGS = tuple(
    f".{kind}{gz}{end}" for kind in ("warc", "arc") for gz in ("", ".gz") for end in ("", ".open")
)
ENDINGS += (".wacz",)
MAX_LAYERS = 5  # a WACZ of WACZs of gzipped ARCs has three
MAX_DIRECTORY = 16 * 2**20  # bytes of a ZIP's list of members, which is read whole

_PIECE = 256 * 1024
_DAMAGED = "it is damaged in the ZIP"
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # zipfile unpacks the others without a bound
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)


def read_source(reading: SourceReading, file: BinaryIO) -> None:
    try:
        _read(reading, WarcPart(file), MAX_LAYERS)
    except TooMuchContent as error:
        reading.report.is_archive = True
        reading.report.add_fault(ImportFault(str(error)))
    reading.report.losses *= (
        reading.report.is_archive
    )  # a stray file is no sign that the crawl lacks anything


def _read(reading: SourceReading, part: WarcPart, layers: int) -> None:
    start = os.pread(part.file.fileno(), 2**16, 0)
    if not layers:
        _fault(reading, part, "it is packed in too many layers")
    elif not start:
        _fault(reading, part, "the file is empty")
    elif start.startswith(b"\x1f\x8b"):
        _read_gzip(reading, part, layers)
    elif arc.is_arc(start):
        _read_arc(reading, part)
    elif start.startswith(b"WARC/"):
        if not WarcCopy(reading, part).run(as_gzip=False):
            reading.report.is_archive = True
            _fault(reading, part, "it starts as a WARC, but has no whole record")
    elif not (start.startswith(b"PK") and _read_zip(reading, part, layers)):
        _salvage(reading, part, is_zip=start.startswith(b"PK\x03\x04"))


def _salvage(reading: SourceReading, part: WarcPart, *, is_zip: bool) -> None:
    """Looks for records in a file whose start is damaged, or in a WACZ that has lost its end."""
    if is_zip:
        _fault(reading, part, "the ZIP's list of members is cut off or damaged")
    if not (
        WarcCopy(reading, part).run(as_gzip=True) or WarcCopy(reading, part).run(as_gzip=False) or is_zip
    ):
        _fault(reading, part, "it is not a WARC, ARC or WACZ file")


def _read_gzip(reading: SourceReading, part: WarcPart, layers: int) -> None:
    with suppress(Misframed):
        if WarcCopy(reading, part).run(as_gzip=True, may_uncompress=True):
            return
    with _scratch(reading) as plain:
        is_corrupt = False
        for fault in inflate(part.file, part.size, plain, reading.limit.unpack):
            is_corrupt |= not fault.cut_short
            _warc_fault(reading, part, fault)
        plain.flush()
        if plain.tell() or not reading.report.fault_count:
            _read(reading, WarcPart(plain, part.member, True, part.needs_digests or is_corrupt), layers - 1)


def _read_arc(reading: SourceReading, part: WarcPart) -> None:
    reading.report.is_archive = True
    with _scratch(reading) as converted:

        def write(piece: bytes) -> None:
            reading.limit.unpack(len(piece))
            converted.write(piece)

        for fault in arc.convert(part.file, part.size, write):
            _warc_fault(reading, part, fault)
        converted.flush()
        WarcCopy(reading, WarcPart(converted, part.member, True)).run(as_gzip=False)


def _read_zip(reading: SourceReading, part: WarcPart, layers: int) -> bool:
    """False if it cannot be opened as a ZIP."""
    try:
        archive = zipfile.ZipFile(_BoundedReads(part.file))
    except _ZIP_FAULTS:
        return False
    with archive:
        members = [each for each in archive.infolist() if _is_archive(each.filename)]
        lists = [each for each in archive.infolist() if wacz_lists.is_list(each.filename)]
        listed: dict[str, str | None] = {}
        for info in lists:
            with _unpacked(reading, part, archive, info, is_loss=False) as (inner, _):
                inner.file.seek(0)
                listed |= wacz_lists.read_list(reading.journal, info.filename, inner.file)
        absent = sorted(set(filter(_is_archive, listed)) - {each.filename for each in members})
        for path in absent:
            _fault(reading, _inside(part, path), "the package lists it, but does not hold it")
        if not (members or absent):
            _fault(reading, part, "it is a ZIP that holds no WARC, ARC or WACZ file")
        reading.report.is_archive |= bool(members or absent)
        for info in members:
            with _unpacked(reading, part, archive, info, is_loss=True) as (inner, sha256):
                if sha256 and listed.get(info.filename) not in (None, sha256):
                    _fault(reading, inner, "it does not have the hash that the package gives", is_loss=False)
                if sha256 or inner.size:
                    _read(reading, inner, layers - 1)
    return True


@contextmanager
def _unpacked(
    reading: SourceReading, outer: WarcPart, archive: zipfile.ZipFile, info: zipfile.ZipInfo, *, is_loss: bool
) -> Iterator[tuple[WarcPart, str | None]]:
    """As much of a member as can be read, and its SHA-256 if that is all of it."""
    with _scratch(reading) as file:
        part, digest = _inside(outer, info.filename)._replace(file=file), hashlib.sha256()
        trouble = None
        if info.compress_type not in _METHODS or info.flag_bits & 1:
            trouble = "it is encrypted, or compressed in a way that a WACZ does not allow"
        else:
            try:
                # zipfile's own check of the CRC would withhold the member's last records.
                unchecked: Any = copy.copy(info)
                unchecked.CRC, crc = None, 0
                with archive.open(unchecked) as member:
                    while piece := member.read(_PIECE):
                        crc = zlib.crc32(piece, crc)
                        reading.limit.unpack(len(piece))
                        digest.update(piece)
                        file.write(piece)
                trouble = None if crc == info.CRC else _DAMAGED
            except _ZIP_FAULTS:
                trouble = _DAMAGED
        if trouble:
            _fault(reading, part, trouble, is_loss=is_loss)
        file.flush()
        is_plain = not os.pread(file.fileno(), 2, 0).startswith((b"\x1f\x8b", b"PK"))  # those have checksums
        yield part._replace(needs_digests=bool(trouble) and is_plain), None if trouble else digest.hexdigest()


def _is_archive(path: str) -> bool:
    return path.lower().endswith(ENDINGS) and not path.startswith("__MACOSX/")


def _inside(outer: WarcPart, path: str) -> WarcPart:
    return WarcPart(outer.file, storable("/".join(filter(None, (outer.member, path))), 500))


@contextmanager
def _scratch(reading: SourceReading) -> Iterator[BinaryIO]:
    with tempfile.TemporaryFile(dir=reading.journal.folder) as file:
        yield cast(BinaryIO, file)


def _fault(reading: SourceReading, part: WarcPart, cause: str, *, is_loss: bool = True) -> None:
    reading.report.add_fault(ImportFault(cause, part.member, is_loss=is_loss))


def _warc_fault(reading: SourceReading, part: WarcPart, fault: WarcFault) -> None:
    reading.report.add_fault(ImportFault(fault.cause, part.member, fault.offset, part.is_uncompressed))


class _BoundedReads(io.RawIOBase):
    """A file that refuses a huge read, and a seek before its start, as a ZIP's own numbers may ask for either."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._size = os.fstat(file.fileno()).st_size

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        target = offset + (0, self._file.tell(), self._size)[whence]
        return self._file.seek(min(max(target, 0), self._size))

    def read(self, size: int = -1) -> Any:
        if (self._size - self._file.tell() if size < 0 else size) > MAX_DIRECTORY:
            raise zipfile.BadZipFile("too long a list of members")
        return self._file.read(size)
