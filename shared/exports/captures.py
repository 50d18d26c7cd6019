"""Archived captures, and their records as they are stored."""

import io
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple, cast

from msgspec import Struct, structs

from shared.cdx.files_requests import Request, read_request
from shared.cdx.store import timestamp_of
from shared.remote_records import NodeFault, open_remote_stretch
from shared.services import Services
from shared.state.database import Tx
from shared.state.records import Place, Unreachable
from shared.state.warcs import locate
from shared.warc.member import DamagedRecord, Member
from shared.warc_ranges import BadRange, Wanted, open_stretch

MAX_COMPANION_BYTES = 64 * 2**20


class Capture(Struct, frozen=True):
    place: Place
    end: int  # of the records that follow its own, up to the next capture
    id: int
    launch_id: int
    url: str
    path: str
    via: str | None
    status: int
    date: str
    record_id: str
    mime: str | None
    digest: str | None
    truncated: str | None
    original_id: int | None
    # These are its original's, where a revisit has none or was answered with 304.
    shown_status: int
    kind: str | None
    title: str | None
    seed_url: str | None
    seed_metadata: str | None  # JSON

    @property
    def timestamp(self) -> str:
        return timestamp_of(self.date)

    @property
    def is_not_modified(self) -> bool:
        return self.status == 304 and self.original_id is not None

    @property
    def was_asked_for(self) -> bool:
        """False for robots.txt, and for what was made from a page, such as its screenshot."""
        return self.url.startswith(("http:", "https:")) and not self.path.rstrip("R").endswith("P")


class Companions(NamedTuple):
    """The gzip members that follow a capture's record and belong to it, and the request among them."""

    members: bytes
    request: Request | None


def load_captures(tx: Tx, capture_ids: Collection[int]) -> dict[int, Capture]:
    """Those that are archived."""
    rows = tx.all(
        """SELECT w.node, w.root, w.folder, w.name, c.start, c.length,
                  COALESCE((SELECT min(n.start) FROM captures n
                            WHERE n.warc_id = c.warc_id AND n.start > c.start), w.size) AS next_start,
                  c.id, c.launch_id, c.url, c.path, c.via, c.status, c.date, c.record_id,
                  CASE WHEN c.status = 304 THEN COALESCE(o.mime, c.mime) ELSE c.mime END AS mime,
                  c.digest, c.truncated, c.original_id,
                  CASE WHEN c.status = 304 THEN COALESCE(o.status, 304) ELSE c.status END AS shown_status,
                  COALESCE(c.kind, o.kind) AS kind, COALESCE(c.title, o.title) AS title,
                  s.url AS seed_url, s.metadata
           FROM captures c JOIN warcs w ON w.id = c.warc_id
           LEFT JOIN captures o ON o.id = c.original_id LEFT JOIN seeds s ON s.id = c.seed_id
           WHERE c.id IN :ids""",
        ids=capture_ids,
    )
    return {row.id: Capture(Place(*row[:6]), *row[6:]) for row in rows}


def copy_record(services: Services, capture: Capture, write: Callable[[bytes], object]) -> dict[str, str]:
    """Byte for byte, but inflated on the way, so that damage is not passed on. Returns its fields."""
    place = capture.place
    with _open_bytes(services, place) as stream:
        member = Member(cast(BinaryIO, _Tee(stream, write)), place.length, _named(place))
        for _ in member.block:
            pass
    if member.length != place.length or member.fields.get("warc-record-id") != capture.record_id:
        raise DamagedRecord(member.place, f"this is not the record of {capture.url}")
    return member.fields


def companions_of(services: Services, capture: Capture) -> Companions:
    start = capture.place.start + capture.place.length
    place = structs.replace(capture.place, start=start, length=min(capture.end - start, MAX_COMPANION_BYTES))
    if place.length <= 0:
        return Companions(b"", None)
    with _open_bytes(services, place) as stream:
        data = stream.read(place.length)
    taken, request, following = 0, None, io.BytesIO(data)
    while taken < place.length:
        following.seek(taken)
        member = Member(following, place.length - taken, _named(place, taken))
        fields = member.fields
        if capture.record_id not in (fields.get("warc-concurrent-to"), fields.get("warc-refers-to")):
            break
        if fields.get("warc-type") == "request":
            request = read_request(member.block)
        elif fields.get("warc-type") != "metadata":
            break
        for _ in member.block:
            pass
        taken += member.length
    return Companions(data[:taken], request)


class _Tee:
    def __init__(self, stream: BinaryIO, write: Callable[[bytes], object]) -> None:
        self._stream = stream
        self._write = write

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self._write(data)
        return data


def _named(place: Place, further: int = 0) -> str:
    return f"{place.folder}/{place.name} at offset {place.start + further}"


@contextmanager
def _open_bytes(services: Services, place: Place) -> Iterator[BinaryIO]:
    wanted = Wanted(place.start, place.start + place.length - 1)
    if path := locate(services.settings, place):
        opening = open_stretch(path, wanted, None)
    elif place.node == services.settings.node:
        raise Unreachable(f"{place.folder}/{place.name} is missing.", gone=True)
    else:
        opening = open_remote_stretch(services.db, place.node, place.name, wanted)
    try:
        with opening as stretch:
            yield stretch.stream
    except BadRange as error:
        raise DamagedRecord(_named(place), "the file ends before this record", cut_short=True) from error
    except NodeFault as fault:
        raise Unreachable(str(fault), gone=fault.gone) from fault
