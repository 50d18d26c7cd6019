"""Opening a capture's record, and for a revisit its original's."""

import io
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import groupby

from msgspec import Struct

from hirsel.shared.archive.warc_bytes import Unreachable as Unreachable
from hirsel.shared.archive.warc_bytes import open_warc
from hirsel.shared.archive.warcs import locate
from hirsel.shared.base.errors import TransientError
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.web.warc.files import open_either
from hirsel.shared.web.warc.member import DamagedRecord
from hirsel.shared.web.warc.ranges import BadRange, ByteRange
from hirsel.shared.web.warc.reader import Reply, read_record


class RecordLocation(Struct, frozen=True):
    node: str
    root: str
    folder: str
    name: str
    start: int
    length: int


class Record(Struct, frozen=True):
    place: RecordLocation
    original: RecordLocation | None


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
    return {
        row[0]: Record(RecordLocation(*row[1:7]), RecordLocation(*row[7:]) if row[7] else None)
        for row in rows
    }


@contextmanager
def open_place(services: Services, place: RecordLocation, *, viral_too: bool = False) -> Iterator[Reply]:
    wanted = ByteRange(place.start, place.start + place.length - 1)
    where = f"{place.folder}/{place.name} at offset {place.start}".lstrip("/")
    try:
        with open_warc(services, place, wanted, viral_too=viral_too) as opened:
            yield read_record(opened.stream, place.length, where)
    except BadRange:
        raise DamagedRecord(where, "the file ends before the record", cut_short=True) from None


@contextmanager
def open_capture(services: Services, record: Record, *, viral_too: bool = False) -> Iterator[Reply]:
    """The reply as a browser would have had it: a revisit gets its original's payload."""
    with open_place(services, record.place, viral_too=viral_too) as reply:
        if record.original is None:
            yield reply
            return
        with open_place(services, record.original) as original:
            # Some tools keep no headers in a revisit.
            described = original if reply.status == 304 or not reply.headers else reply
            yield Reply(described.status, described.headers, original.payload, original.fields | reply.fields)


def read_nearby(settings: Settings, places: Mapping[int, RecordLocation]) -> dict[int, Reply]:
    """Reads small local records, opening each file once. Failures are omitted: retry those with `open_place`."""
    replies = {}
    for _, run in groupby(places.items(), lambda each: each[1].name):
        wanted = dict(run)
        if path := locate(settings, next(iter(wanted.values()))):
            with suppress(OSError, DamagedRecord), open_either(path) as file:
                for key, place in wanted.items():
                    stored = io.BytesIO(os.pread(file.fileno(), place.length, place.start))
                    reply = read_record(stored, place.length)
                    reply.payload = iter(list(reply.payload))
                    replies[key] = reply
    return replies


def may_pass(error: Exception) -> bool:
    """Whether this failure to read a record may be temporary."""
    return isinstance(error, TransientError) or (isinstance(error, Unreachable) and not error.gone)
