"""Finds the original of another tool's revisit, for replay.

pywb needs a revisit to name its original's URL and to share its digest, and the revisits of wget and of older
Heritrix do not. The import has found the original already.
"""

from typing import NamedTuple

from hirsel.shared.archive.cdx.store import stored_key
from hirsel.shared.archive.withdrawn import IS_SCREENED
from hirsel.shared.runtime.db.database import Tx


class OriginalLine(NamedTuple):
    url: str
    timestamp: str
    mime: str | None
    status: int | None
    digest: str | None
    redirect: str | None
    length: int | None
    start: int
    filename: str


def stand_in_for(tx: Tx, key: str, filename: str, start: int) -> OriginalLine | None:
    """The original, if it can be shown in place of the revisit at that offset: the same key, and the same answer."""
    rows = tx.rows(
        OriginalLine,
        f"""SELECT x.url, x.timestamp, x.mime, x.status, x.digest, x.redirect, x.length, x.start, x.filename
           FROM warcs w JOIN captures c ON c.warc_id = w.id AND c.warc_id IS NOT NULL AND c.start = :start
           JOIN captures o ON o.id = c.original_id JOIN warcs ow ON ow.id = o.warc_id
           JOIN cdx x ON x.filename = ow.name AND x.start = o.start
           WHERE w.name = :name AND x.key = :key AND c.status IN (304, o.status)
             AND COALESCE(c.redirect, '') = COALESCE(o.redirect, '') AND {IS_SCREENED}""",
        key=stored_key(key),
        name=filename,
        start=start,
    )
    return rows[0] if rows else None
