"""What the database knows of archived captures."""

from collections.abc import Collection

from msgspec import Struct

from hirsel.shared.archive.cdx.store import timestamp_of
from hirsel.shared.archive.records import RecordLocation
from hirsel.shared.frontier.captures import IMPORTED_NOTE
from hirsel.shared.runtime.db.database import Tx


class ExportedCapture(Struct, frozen=True):
    place: RecordLocation
    end: int  # the offset of the next capture, where this one's companion records end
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
    # These come from the original, if a revisit lacks them or was answered with 304.
    shown_status: int
    kind: str | None
    title: str | None
    seed_url: str | None
    seed_metadata: str | None  # JSON
    needs_mask: bool  # its WARC, or its original's, may hold a login's cookies
    # These are set only for an imported capture.
    request_start: int | None = None  # unless its request follows it
    request_length: int | None = None
    original_record: str | None = None
    original_url: str | None = None
    original_date: str | None = None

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


def load_captures(tx: Tx, capture_ids: Collection[int]) -> dict[int, ExportedCapture]:
    """The captures by id, without any that have no record or are infected."""
    rows = tx.all(
        """SELECT w.node, w.root, w.folder, w.name, c.start, c.length,
                  COALESCE((SELECT min(n.start) FROM captures n
                            WHERE n.warc_id = c.warc_id AND n.start > c.start), w.size) AS next_start,
                  c.id, c.launch_id, c.url, c.path, c.via, c.status, c.date, c.record_id,
                  CASE WHEN c.status = 304 THEN COALESCE(o.mime, c.mime) ELSE c.mime END AS mime,
                  c.digest, c.truncated, c.original_id,
                  CASE WHEN c.status = 304 THEN COALESCE(o.status, 304) ELSE c.status END AS shown_status,
                  COALESCE(c.kind, o.kind) AS kind, COALESCE(c.title, o.title) AS title,
                  s.url AS seed_url, s.metadata, w.needs_mask OR COALESCE(ow.needs_mask, FALSE) AS needs_mask,
                  c.request_start, c.request_length, i.record_id AS original_record, i.url AS original_url,
                  i.date AS original_date
           FROM captures c JOIN warcs w ON w.id = c.warc_id
           LEFT JOIN captures o ON o.id = c.original_id LEFT JOIN seeds s ON s.id = c.seed_id
           LEFT JOIN warcs ow ON ow.id = o.warc_id
           LEFT JOIN captures i ON i.id = c.original_id AND c.notes LIKE :imported
           WHERE c.id IN :ids AND c.virus IS NULL""",
        ids=capture_ids,
        imported=f"{IMPORTED_NOTE}%",
    )
    return {row.id: ExportedCapture(RecordLocation(*row[:6]), *row[6:]) for row in rows}
