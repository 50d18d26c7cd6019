"""Reading a launch's captures in order, from any point.

Captures are committed in the order of their ids: none can appear later with a lower id.
"""

import re
import zlib
from typing import Any, NamedTuple

from msgspec import structs

from hirsel.library.capture import Capture
from hirsel.shared.archive.access_rules import RuleCache, Rules
from hirsel.shared.archive.cdx.store import timestamp_of
from hirsel.shared.archive.records import Record, Unreachable, open_capture, records_of
from hirsel.shared.base.errors import HirselError, InputError, TransientError
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.heartbeats.registry import moment
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.links import decoded_body
from hirsel.shared.web.warc.files import is_viral
from hirsel.shared.web.warc.masked_copies import masked_headers
from hirsel.shared.web.warc.member import DamagedRecord

PAGE_CAPTURES = 500
PAGE_BYTES = 2**20  # a page ends with the body that takes it past this


class Head(NamedTuple):
    """How far a launch has got."""

    last_id: int
    ended: bool


def head_of(tx: Tx, launch_id: int) -> Head | None:
    """The launch's last capture id, and whether it has ended. None if its job has been deleted."""
    row = tx.one(
        """SELECT ended_at, (SELECT id FROM captures WHERE launch_id = :id
                             ORDER BY launch_id DESC, id DESC LIMIT 1) AS last_id
           FROM launches WHERE id = :id""",
        id=launch_id,
    )
    return Head(row.last_id or 0, row.ended_at is not None) if row else None


def sync_token_for(launch: Launch, capture_id: int) -> str:
    """A position to resume a sync from. Its checksum exposes a damaged token, or another installation's."""
    check = zlib.crc32(f"{launch.id} {launch.folder} {capture_id}".encode())
    return f"{launch.id}-{capture_id}-{check:08x}"


def read_sync_token(token: str) -> tuple[int, int]:
    """The launch id and capture id that a sync token holds."""
    if not (found := re.fullmatch(r"([0-9]{1,18})-([0-9]{1,18})-[0-9a-f]{8}", token)):
        raise InputError(
            "This is not a sync token. Send one as it came, or none to start from the beginning."
        )
    return int(found[1]), int(found[2])


def read_page(
    services: Services, rules: RuleCache, launch: Launch, after: int, upto: int, max_body: int | None
) -> list[Capture]:
    """The next captures, with bodies unless `max_body` is None. An unreachable body raises TransientError."""
    with services.db.read() as tx:
        rows = tx.all(
            """SELECT c.id, c.url, c.status, c.logged_at, c.mime, c.payload_size, c.digest, c.via, c.path,
                      s.url AS seed, c.original_id, c.truncated, c.notes, c.date,
                      o.url AS original_url, o.date AS original_date,
                      EXISTS (SELECT 1 FROM warcs WHERE id IN (c.warc_id, o.warc_id) AND needs_mask) AS needs_mask
               FROM captures c LEFT JOIN seeds s ON s.id = c.seed_id LEFT JOIN captures o ON o.id = c.original_id
               WHERE c.launch_id = :id AND c.id > :after AND c.id <= :upto ORDER BY c.id LIMIT :most""",
            id=launch.id,
            after=after,
            upto=upto,
            most=PAGE_CAPTURES if max_body is None else PAGE_CAPTURES // 5,
        )
        records = {} if max_body is None else records_of(tx, [row.id for row in rows])
        in_force = rules.current(tx) if records else None
    page: list[Capture] = []
    room = PAGE_BYTES
    for row in rows:
        capture = _described(launch, row)
        if in_force and row.id in records and _is_withheld(row, in_force):
            capture = structs.replace(capture, body_error="An access rule withholds this body.")
        elif max_body is not None and row.id in records:
            try:
                capture = _with_body(services, capture, records[row.id], max_body, row.needs_mask)
            except TransientError:
                if page:
                    break
                raise
        page.append(capture)
        if (room := room - len(capture.body or b"") - len(capture.url) - len(capture.via or "")) <= 0:
            break
    return page


def _described(launch: Launch, row: Any) -> Capture:
    return Capture(
        id=row.id,
        token=sync_token_for(launch, row.id),
        url=row.url,
        status=row.status,
        at=moment(row.logged_at),
        type=row.mime,
        size=row.payload_size,
        digest=row.digest,
        via=row.via,
        path=row.path,
        seed=row.seed,
        revisit=row.original_id is not None,
        truncated=row.truncated,
        notes=row.notes,
    )


def _is_withheld(row: Any, rules: Rules) -> bool:
    versions = ((row.url, row.date), (row.original_url, row.original_date))
    return any(url and rules.withholds(url, timestamp_of(date)) for url, date in versions)


def _with_body(
    services: Services, capture: Capture, record: Record, max_body: int, needs_mask: bool
) -> Capture:
    if any(place and is_viral(place.name) for place in (record.place, record.original)):
        return structs.replace(capture, body_error="The virus scanner set this body aside.")
    try:
        with open_capture(services, record) as reply:
            body = decoded_body(reply.headers, reply.payload, max_body + 1)
    except TransientError:
        raise
    except (HirselError, DamagedRecord) as error:
        if isinstance(error, Unreachable) and not error.gone:
            raise TransientError(str(error)) from error
        return structs.replace(capture, body_error=str(error))
    headers = masked_headers(reply.headers) if needs_mask else reply.headers
    return structs.replace(capture, headers=headers, body=body[:max_body], body_cut=len(body) > max_body)
