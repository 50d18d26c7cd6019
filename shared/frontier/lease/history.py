"""What this installation has captured of a URL before, in any job."""

from collections.abc import Collection
from typing import NamedTuple

from msgspec import Struct

from hirsel.shared.frontier.captures import IMPORTED_NOTE
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.rules.challenges import CHALLENGE_NOTE
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.warc.records import Original


class StoredResponse(Struct):
    """A committed, complete response that a revisit may refer to."""

    capture_id: int
    original: Original
    node: str
    root: str
    folder: str
    name: str
    store: str | None
    start: int
    length: int


class EarlierCapture(Struct):
    """The latest good capture."""

    capture_id: int
    launch_id: int
    age: float
    mime: str | None
    kind: str | None
    etag: str | None
    last_modified: str | None
    payload: StoredResponse
    revisit: StoredResponse | None  # its own record, unless that is the payload's


class _Latest(NamedTuple):
    id: int
    payload_id: int
    launch_id: int
    logged_at: float
    mime: str | None
    kind: str | None
    etag: str | None
    last_modified: str | None


_STORED = """o.id, o.record_id, o.url, o.date, o.digest, w.node, w.root, w.folder, w.name, w.store,
             o.start, o.length"""
_USABLE = "o.reusable AND w.state <> 'lost'"


def originals(tx: Tx, payloads: Collection[tuple[str, str]]) -> dict[tuple[str, str], StoredResponse]:
    """The responses that revisits could refer to, by URL and payload digest."""
    found = _stored(
        tx,
        f"o.url_key IN :keys AND o.warc_id IS NOT NULL AND o.digest IN :digests AND {_USABLE} ORDER BY o.id",
        keys={hash64(url) for url, _ in payloads},
        digests={digest for _, digest in payloads},
    )
    return {(each.original.url, each.original.digest): each for each in found}


def _stored(tx: Tx, where: str, **parameters: object) -> list[StoredResponse]:
    sql = f"SELECT {_STORED} FROM captures o JOIN warcs w ON w.id = o.warc_id WHERE {where}"
    return [StoredResponse(row[0], Original(*row[1:5]), *row[5:]) for row in tx.all(sql, **parameters)]


def latest_captures(tx: Tx, urls: Collection[str]) -> dict[str, EarlierCapture]:
    rows = tx.rows(
        _Latest,
        f"""SELECT c.id, o.id AS payload_id, c.launch_id, c.logged_at, o.mime,
                   COALESCE(c.kind, o.kind) AS kind,
                   COALESCE(c.etag, o.etag) AS etag, COALESCE(c.last_modified, o.last_modified) AS last_modified
            FROM captures c JOIN captures o ON o.id = COALESCE(c.original_id, c.id) JOIN warcs w ON w.id = o.warc_id
            JOIN warcs own ON own.id = c.warc_id AND NOT own.withdrawn
            WHERE {_USABLE} AND c.id IN (
                SELECT max(id) FROM captures WHERE url_key IN :keys AND warc_id IS NOT NULL
                AND status IN (200, 304) AND truncated IS NULL AND notes NOT LIKE :challenge
                AND notes NOT LIKE :imported GROUP BY url_key, url)""",
        imported=f"{IMPORTED_NOTE}%",
        challenge=f"%{CHALLENGE_NOTE}%",
        keys={hash64(url) for url in urls},
    )
    ids = {each for row in rows for each in (row.id, row.payload_id)}
    stored = {each.capture_id: each for each in _stored(tx, "o.id IN :ids", ids=ids)}
    return {
        stored[row.payload_id].original.url: EarlierCapture(
            row.id,
            row.launch_id,
            tx.now - row.logged_at,
            row.mime,
            row.kind,
            row.etag,
            row.last_modified,
            stored[row.payload_id],
            None if row.id == row.payload_id else stored.get(row.id),
        )
        for row in rows
    }
