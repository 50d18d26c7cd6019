"""Finds the original of an imported revisit, among all the captures of the installation."""

from collections.abc import Sequence
from typing import NamedTuple

from hirsel.shared.frontier.imported.model import ImportedCapture, Reference
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.runtime.db.database import Tx


class FoundOriginal(NamedTuple):
    number: int
    id: int
    status: int
    mime: str | None
    digest: str | None
    payload_size: int | None
    kind: str | None
    title: str | None


# `c` is the capture that the revisit names. It may be a revisit itself, as when one 304 follows another.
# A date or an ETag decides only where nothing better can: a wrong original would show what the site never sent.
_BEST = """
    SELECT :number AS number, o.id, o.status, o.mime, o.digest, o.payload_size, o.kind, o.title
    FROM captures c JOIN captures o ON o.id = COALESCE(c.original_id, c.id) JOIN warcs w ON w.id = o.warc_id
    LEFT JOIN cdx x ON x.filename = w.name AND x.start = o.start
    WHERE c.url_key = :url_key AND c.warc_id IS NOT NULL AND NOT w.withdrawn AND o.virus IS NULL
      AND (c.record_id = :record_id OR o.digest = :sha1 OR x.digest = :digest
           OR :sha1 = '' AND substr(c.date, 1, 19) = :named_date AND o.status <> 304
           OR :by_validator = 1 AND o.status = 200 AND c.date <= :own_date AND (:etag = '' OR o.etag = :etag))
    ORDER BY CASE WHEN c.record_id = :record_id THEN 0 WHEN substr(c.date, 1, 19) = :named_date THEN 1
                  WHEN c.date <= :own_date THEN 2 ELSE 3 END, c.date DESC LIMIT 1"""


def give_originals(tx: Tx, revisits: Sequence[ImportedCapture]) -> None:
    """Completes each of the revisits whose original is there."""
    asked = [
        _question(number, each, each.reference) for number, each in enumerate(revisits) if each.reference
    ]
    for original in tx.rows_for_each(FoundOriginal, _BEST, asked):
        revisit = revisits[original.number]
        record = revisit.record
        record.original_id, record.digest = original.id, original.digest
        record.mime, record.payload_size = record.mime or original.mime, original.payload_size
        record.size = (record.size or 0) + (revisit.status != 304) * (original.payload_size or 0)
        revisit.status = revisit.status or original.status
        revisit.kind, revisit.title = original.kind or "other", original.title


def lacks_original(capture: ImportedCapture) -> bool:
    return bool(capture.reference and capture.reference.needs_original and not capture.record.original_id)


def _question(number: int, revisit: ImportedCapture, named: Reference) -> dict[str, int | str]:
    return {
        "number": number,
        "url_key": hash64(named.url),
        "record_id": named.record_id,
        "sha1": named.sha1,
        "digest": named.digest,
        "named_date": named.date,
        "own_date": revisit.record.date or "",
        "etag": named.etag,
        "by_validator": int(named.is_not_modified and not (named.record_id or named.date or named.digest)),
    }
