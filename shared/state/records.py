"""Opening a capture's record, and for a revisit its original's."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager

from msgspec import Struct

from shared.errors import HirselError
from shared.remote_records import NodeFault, open_remote_stretch
from shared.services import Services
from shared.state.database import Tx
from shared.state.warcs import locate
from shared.warc import DamagedRecord, Reply, open_record, read_record
from shared.warc_ranges import BadRange, Wanted


class Unreachable(HirselError):
    """A WARC cannot be read from here. If it is `gone`, the node that wrote it does not have it either."""

    def __init__(self, message: str, *, gone: bool) -> None:
        super().__init__(message)
        self.gone = gone


class Place(Struct, frozen=True):
    node: str
    root: str
    folder: str
    name: str
    start: int
    length: int


class Record(Struct, frozen=True):
    place: Place
    original: Place | None


def records_of(tx: Tx, capture_ids: Collection[int]) -> dict[int, Record]:
    rows = tx.all(
        """SELECT c.id, w.node, w.root, w.folder, w.name, c.start, c.length,
                  ow.node AS o_node, ow.root AS o_root, ow.folder AS o_folder, ow.name AS o_name,
                  o.start AS o_start, o.length AS o_length
           FROM captures c JOIN warcs w ON w.id = c.warc_id
           LEFT JOIN captures o ON o.id = c.original_id LEFT JOIN warcs ow ON ow.id = o.warc_id
           WHERE c.id IN :ids""",
        ids=capture_ids,
    )
    return {row[0]: Record(Place(*row[1:7]), Place(*row[7:]) if row[7] else None) for row in rows}


def open_place(services: Services, place: Place) -> AbstractContextManager[Reply]:
    if path := locate(services.settings, place):
        return open_record(path, place.start, place.length)
    if place.node == services.settings.node:
        raise Unreachable(f"{place.name} is missing.", gone=True)
    return _open_on_its_node(services, place)


@contextmanager
def _open_on_its_node(services: Services, place: Place) -> Iterator[Reply]:
    wanted = Wanted(place.start, place.start + place.length - 1)
    where = f"{place.name} on {place.node} at offset {place.start}"
    try:
        with open_remote_stretch(services.db, place.node, place.name, wanted) as stretch:
            yield read_record(stretch.stream, stretch.length, where)
    except NodeFault as fault:
        raise Unreachable(str(fault), gone=fault.gone) from fault
    except BadRange:
        raise DamagedRecord(where, "the file ends before the record", cut_short=True) from None


@contextmanager
def open_capture(services: Services, record: Record) -> Iterator[Reply]:
    """The reply as a browser would have had it: a revisit gets its original's payload."""
    with open_place(services, record.place) as reply:
        if record.original is None:
            yield reply
            return
        with open_place(services, record.original) as original:
            described = original if reply.status == 304 else reply
            yield Reply(described.status, described.headers, original.payload, original.fields | reply.fields)
