"""Taking over a WARC whose writer has died."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from hirsel.shared.web.http.headers import Headers
from hirsel.shared.web.warc.files import (
    disk_faults,
    open_name,
    opened_folder,
    seal_file,
    sync_folder,
    try_lock,
)
from hirsel.shared.web.warc.member import DamagedRecord, Member
from hirsel.shared.web.warc.reader import reply_in
from hirsel.shared.web.warc.request_keys import MAX_REQUEST_SIZE
from hirsel.shared.web.warc.scanner import Fields, WarcFault, frame_records, possible_starts

log = logging.getLogger(__name__)

_TELLING_TAIL = 16  # bytes


class RecoveredRecord(Struct):
    """A complete response, revisit or resource record. `length` is its gzip member's, and `size` its block's."""

    offset: int
    length: int
    record_id: str
    url: str
    date: str
    status: int
    headers: Headers
    digest: str
    payload_size: int
    size: int
    truncated: str | None
    address: str | None
    refers_to: str | None
    request: bytes = b""  # the start of the request; empty if it was a GET or is missing


class Orphan:
    """A WARC with no writer. `damaged` lists the offsets of bad records that `recover` had to leave in place."""

    def __init__(self, path: Path, file: BinaryIO | None, sealed: bool) -> None:
        self.missing = file is None
        self.size = os.fstat(file.fileno()).st_size if file else 0
        self.damaged: list[int] = []
        self._path = path
        self._file = file
        self._sealed = sealed
        self._recovered = False

    def recover(self, start: int) -> list[RecoveredRecord]:
        """Truncates any half-written last record, syncs, and lists the captures at or after `start`."""
        if self._file is None:
            return []
        with disk_faults("recover", self._path):
            scan = _Scan(self._file, self.size)
            # Begin only at a record boundary: any other offset would look like a half-written last record.
            begin = start if start == self.size or scan.is_whole(start) else 0
            captures = [stored for stored in scan.captures(begin) if stored.offset >= start]
            self.damaged = scan.damaged
            if not self._sealed:
                self.size = self._file.truncate(scan.end)
                os.fsync(self._file.fileno())
            elif scan.end < self.size:
                self.damaged.append(scan.end)
        for offset in self.damaged:
            log.warning(
                "damaged WARC record left in place", extra={"file": str(self._path), "offset": offset}
            )
        self._recovered = True
        return captures

    def seal(self) -> None:
        if self._file is None or self._sealed:
            return
        if not self._recovered:
            self.recover(0)
        with disk_faults("seal", self._path):
            if self.size:
                seal_file(self._file.fileno(), self._path)
            else:
                open_name(self._path).unlink(missing_ok=True)
                sync_folder(self._path.parent)
        self._sealed = True


@contextmanager
def orphan(folder: Path, name: str) -> Iterator[Orphan | None]:
    """Locks an abandoned WARC for recovery. Yields None if a writer or another recovery holds the lock."""
    with ExitStack() as files:
        with disk_faults("recover", folder / name):
            found = _take_over(folder / name, files)
        yield found


def _take_over(final: Path, files: ExitStack) -> Orphan | None:
    with suppress(FileNotFoundError):
        file = files.enter_context(open_name(final).open("r+b", buffering=0))
        if _may_be_newborn(file, final.parent) or not try_lock(file.fileno()):
            return None
        if open_name(final).exists():  # else the previous lock holder has just sealed it
            return Orphan(final, file, sealed=False)
    with suppress(FileNotFoundError):
        return Orphan(final, files.enter_context(final.open("rb", buffering=0)), sealed=True)
    return Orphan(final, None, sealed=False)


def _may_be_newborn(file: BinaryIO, folder: Path) -> bool:
    """Whether a writer may have created the file but not yet locked it. It holds the folder's lock meanwhile."""
    if os.fstat(file.fileno()).st_size:
        return False
    with opened_folder(folder) as descriptor:
        return not try_lock(descriptor)


class _Scan:
    """Tells a half-written last record, which can be cut off, from damage that has complete records after it."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        self.end = 0  # of the last complete record
        self.damaged: list[int] = []
        self._file = file
        self._size = size
        self._cut_short = False  # whether the latest run of records ended because the file did

    def captures(self, begin: int) -> Iterator[RecoveredRecord]:
        self.end = begin
        while True:
            for end, capture in self._run_from(self.end):
                if capture:
                    capture.offset, capture.length = self.end, end - self.end
                    capture.request = self._request_at(end, capture.record_id)
                    yield capture
                self.end = end
            if self.end == self._size or (resume := self._resume_after(self.end, self._cut_short)) is None:
                return
            self.damaged.append(self.end)
            self.end = resume

    def is_whole(self, offset: int) -> bool:
        return offset >= 0 and any(self._run_from(offset))

    def _run_from(self, offset: int) -> Iterator[tuple[int, RecoveredRecord | None]]:
        """The end of each record up to the first damage, with its capture if it is one."""
        self._cut_short = False
        with suppress(DamagedRecord):
            for found in frame_records(self._file, self._size, _capture_in, offset, compressed=True):
                if isinstance(found, WarcFault):
                    self._cut_short = found.cut_short
                    return
                yield found.offset + found.length, found.content

    def _request_at(self, offset: int, record_id: str) -> bytes:
        """The start of a capture's request, even of a half-written one. Empty for a GET."""
        start = b""
        with suppress(DamagedRecord):
            member = self._member_at(offset)
            if member.fields.get("warc-concurrent-to") == record_id:
                for piece in member.block:
                    start += piece[: MAX_REQUEST_SIZE - len(start)]
        return b"" if start.startswith(b"GET ") else start

    def _resume_after(self, offset: int, cut_short: bool) -> int | None:
        """The offset of the next complete record after damage, or None if there is none."""
        if cut_short and self._holds_the_rest(offset):
            return None
        reached = offset
        for candidate in possible_starts(self._file, offset + 1, self._size, compressed=True):
            if candidate < reached:
                continue
            reached = max((end for end, _ in self._run_from(candidate)), default=candidate)
            # A half-written capture of a .warc.gz contains records that are not ours, but they too end early.
            if reached > candidate and (reached == self._size or not cut_short):
                return candidate
        return None

    def _holds_the_rest(self, offset: int) -> bool:
        """Whether the rest of the file is this record's own block, which gzip may have stored uncompressed."""
        last = b""
        with suppress(DamagedRecord):
            for piece in self._member_at(offset).block:
                last = (last + piece)[-_TELLING_TAIL:]
        return len(last) == _TELLING_TAIL and last == os.pread(
            self._file.fileno(), len(last), self._size - len(last)
        )

    def _member_at(self, offset: int) -> Member:
        self._file.seek(offset)
        return Member(self._file, self._size - offset, "")


def _capture_in(fields: Fields, block: Iterator[bytes]) -> RecoveredRecord | None:
    """The caller fills in its offset and length."""
    if fields.get("warc-type") not in ("response", "revisit", "resource"):
        return None
    reply = reply_in(fields, block, "")
    return RecoveredRecord(
        offset=0,
        length=0,
        record_id=fields.get("warc-record-id", ""),
        url=fields.get("warc-target-uri", ""),
        date=fields.get("warc-date", ""),
        status=reply.status,
        headers=reply.headers,
        digest=fields.get("warc-payload-digest", ""),
        payload_size=sum(map(len, reply.payload)),
        size=int(fields["content-length"]),
        # On a revisit the field says only that the body is in the original.
        truncated=fields.get("warc-truncated") if fields["warc-type"] == "response" else None,
        address=fields.get("warc-ip-address"),
        refers_to=fields.get("warc-refers-to"),
    )
