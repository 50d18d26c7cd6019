"""Copies captures' stored records, from this node, another node or a store."""

import io
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import BinaryIO, NamedTuple, cast

from msgspec import structs

from hirsel.shared.archive.records import RecordLocation
from hirsel.shared.archive.warc_bytes import open_warc
from hirsel.shared.archive.warcs import locate
from hirsel.shared.curation.exports.captures import ExportedCapture
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.http.spool import Spool
from hirsel.shared.web.warc.files import is_viral, open_either
from hirsel.shared.web.warc.masked_copies import copy_with_fields, masked_copy
from hirsel.shared.web.warc.member import DamagedRecord, Member
from hirsel.shared.web.warc.ranges import BadRange, ByteRange
from hirsel.shared.web.warc.records import revisit_profile
from hirsel.shared.web.warc.request_keys import RecordedRequest, read_request

MAX_COMPANION_BYTES = 64 * 2**20
_MOST_OPEN = 64
_WINDOW = 2**20  # bytes per remote read, as a request costs far more than a small record

Write = Callable[[bytes], object]


class RelatedRecords(NamedTuple):
    """The gzip members that follow a capture's record and belong to it, and the request among them."""

    members: bytes
    request: RecordedRequest | None


class StoredRecords:
    """Keeps files open until it is closed: finding and opening one costs as much as copying a record."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._spool_dir = services.settings.dir / "spool"
        self._files: dict[str, BinaryIO] = {}
        self._window = "", 0, b""

    def close(self) -> None:
        while self._files:
            self._files.popitem()[1].close()

    def copy(self, capture: ExportedCapture, write: Write) -> dict[str, str]:
        """Copies a record unchanged, except that a login's cookies are masked. Returns its WARC fields.

        An imported revisit is given its original's name in full.
        The record is also decompressed as a check, so that damage is not passed on.
        """
        place = capture.place
        if changes := _reference_of(capture):
            return self.copy_as(capture, changes, write) | {name.lower(): changes[name] for name in changes}
        if capture.needs_mask:
            with self._open(place) as stream:
                member = Member(stream, place.length, _named(place))
                masked = masked_copy(member, self._spool_dir)
            if masked:
                _require_record_of(capture, member)
                _pour(masked, write)
                return member.fields
        with self._open(place) as stream:
            member = Member(cast(BinaryIO, _Tee(stream, write)), place.length, _named(place))
            for _ in member.block:
                pass
        _require_record_of(capture, member)
        return member.fields

    def copy_as(self, capture: ExportedCapture, fields: dict[str, str], write: Write) -> dict[str, str]:
        """Copies a record, with these WARC fields changed. Returns its fields as they are stored."""
        with self._open(capture.place) as stream:
            member = Member(stream, capture.place.length, _named(capture.place))
            _pour(copy_with_fields(member, fields, self._spool_dir, mask=capture.needs_mask), write)
        _require_record_of(capture, member)
        return member.fields

    def companions(self, capture: ExportedCapture) -> RelatedRecords:
        following = self._following(capture)
        if following.request or capture.request_start is None or not capture.request_length:
            return following
        # Some tools, such as wget, write the request first.
        length = min(capture.request_length, MAX_COMPANION_BYTES)
        place = structs.replace(capture.place, start=capture.request_start, length=length)
        with self._open(place) as stream:
            stored = stream.read(length)
        if capture.needs_mask:
            stored = b"".join(self._without_cookies(stored, place))
        request = read_request(Member(io.BytesIO(stored), len(stored), _named(place)).block)
        return RelatedRecords(stored + following.members, request)

    def _following(self, capture: ExportedCapture) -> RelatedRecords:
        start = capture.place.start + capture.place.length
        length = min(capture.end - start, MAX_COMPANION_BYTES)
        if length <= 0:
            return RelatedRecords(b"", None)
        place = structs.replace(capture.place, start=start, length=length)
        with self._open(place) as stream:
            found = _companions_in(stream.read(length), place, capture.record_id)
        if not capture.needs_mask:
            return found
        masked = b"".join(self._without_cookies(found.members, place))
        return _companions_in(masked, structs.replace(place, length=len(masked)), capture.record_id)

    def _without_cookies(self, members: bytes, place: RecordLocation) -> Iterator[bytes]:
        while members:
            member = Member(io.BytesIO(members), len(members), _named(place))
            masked = masked_copy(member, self._spool_dir)
            deque(member.block, maxlen=0)
            yield from masked or [members[: member.length]]
            members = members[member.length :]

    @contextmanager
    def _open(self, place: RecordLocation) -> Iterator[BinaryIO]:
        if file := self._files.get(place.name) or self._open_here(place):
            file.seek(place.start)
            yield file
            return
        try:
            if place.length <= _WINDOW:
                yield io.BytesIO(self._from_window(place))
                return
            wanted = ByteRange(place.start, place.start + place.length - 1)
            with open_warc(self._services, place, wanted) as opened:
                yield opened.stream
        except BadRange as error:
            raise DamagedRecord(_named(place), "the file ends before this record", cut_short=True) from error

    def _from_window(self, place: RecordLocation) -> bytes:
        name, first, data = self._window
        if name != place.name or not first <= place.start <= first + len(data) - place.length:
            # Read ahead only from the second record of a file, as many callers want just one.
            first, length = place.start, _WINDOW if name == place.name else place.length
            with open_warc(self._services, place, ByteRange(first, first + length - 1)) as opened:
                data = opened.stream.read(opened.length)
            self._window = place.name, first, data
        return data[place.start - first : place.start - first + place.length]

    def _open_here(self, place: RecordLocation) -> BinaryIO | None:
        if not is_viral(place.name) and (path := locate(self._services.settings, place)):
            if len(self._files) == _MOST_OPEN:
                self._files.pop(next(iter(self._files))).close()
            with suppress(FileNotFoundError):  # it has just moved to a store
                self._files[place.name] = open_either(path)
        return self._files.get(place.name)


def _reference_of(capture: ExportedCapture) -> dict[str, str]:
    """The fields by which viewers find the original of an imported revisit. Its tool may have left them out."""
    if not (capture.original_record and capture.original_url and capture.original_date and capture.digest):
        return {}
    return {
        "WARC-Target-URI": capture.url,
        "WARC-Profile": revisit_profile(not_modified=capture.is_not_modified),
        "WARC-Refers-To": capture.original_record,
        "WARC-Refers-To-Target-URI": capture.original_url,
        "WARC-Refers-To-Date": capture.original_date,
        "WARC-Payload-Digest": capture.digest,
    }


def _require_record_of(capture: ExportedCapture, member: Member) -> None:
    if member.length != capture.place.length or member.fields.get("warc-record-id") != capture.record_id:
        raise DamagedRecord(member.place, f"this is not the record of {capture.url}")


def _pour(copy: Spool, write: Write) -> None:
    with closing(copy):
        for piece in copy:
            write(piece)


def _companions_in(data: bytes, place: RecordLocation, record_id: str) -> RelatedRecords:
    taken, request, stream = 0, None, io.BytesIO(data)
    while taken < place.length:
        stream.seek(taken)
        member = Member(stream, place.length - taken, _named(place, taken))
        kind = member.fields.get("warc-type")
        named = (member.fields.get("warc-concurrent-to"), member.fields.get("warc-refers-to"))
        if kind not in ("request", "metadata") or record_id not in named:
            break
        if kind == "request":
            request = read_request(member.block)
        for _ in member.block:
            pass
        taken += member.length
    return RelatedRecords(data[:taken], request)


class _Tee:
    def __init__(self, stream: BinaryIO, write: Write) -> None:
        self._stream = stream
        self._write = write

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self._write(data)
        return data


def _named(place: RecordLocation, further: int = 0) -> str:
    return f"{place.folder}/{place.name} at offset {place.start + further}"
