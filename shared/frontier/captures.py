"""Captures, and the stages that each has still to go through."""

from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple

from msgspec import Struct, structs

from hirsel.shared.base.stored_text import storable
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.runtime.db.database import FRONTIER, Tx
from hirsel.shared.web.http import Headers
from hirsel.shared.web.http.headers import first
from hirsel.shared.web.links import media_type
from hirsel.shared.web.warc.request_keys import read_request, request_key

Stage = Literal["to_extract", "to_index"]

# The records of one URL. Its short key finds them in the index, but another URL may have that key too.
OF_URL = "c.url_key = :url_key AND c.url = :url AND c.warc_id IS NOT NULL"
IMPORTED_NOTE = "imported"  # in the crawl log


class Archived(Struct, kw_only=True):
    """What is known of a record that is safely on disk."""

    warc_id: int | None = None
    start: int | None = None
    length: int | None = None
    record_id: str | None = None
    date: str | None = None
    milliseconds: int | None = None
    mime: str | None = None
    digest: str | None = None
    payload_size: int | None = None
    size: int | None = None
    truncated: str | None = None
    redirect: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    original_id: int | None = None
    reusable: bool = False
    request_key: str | None = None  # its key in the index, unless it was a GET
    cookie_key: int | None = None
    virus: str | None = None

    def describe(self, status: int, headers: Headers, location: str | None) -> None:
        self.mime = storable(media_type(headers), 200)
        self.etag = storable(first(headers, "etag"))
        self.last_modified = storable(first(headers, "last-modified"))
        self.redirect = location
        self.reusable = self.original_id is None and not self.virus and is_reusable(status, self.truncated)

    def describe_request(self, url: str, request: bytes) -> None:
        if request and not request.startswith(b"GET "):
            asked = read_request([request])
            key = request_key(url, asked.method, asked.query)
            self.request_key = storable(key, len(key))  # whole, as an outside index needs it
            self.reusable = False  # replay would look for the original under a GET's key


class CaptureRow(Struct, kw_only=True):
    """One line of the crawl log."""

    launch_id: int
    url: str
    status: int
    seed_id: int | None = None
    url_id: int | None = None
    path: str = ""
    via: str | None = None
    notes: str = ""
    to_extract: bool = False
    record: Archived | None = None
    fresh_id: int | None = None  # an earlier launch's capture, where recrawl_after spared the request


def is_reusable(status: int, truncated: str | None) -> bool:
    """Whether a revisit may refer to this payload: it is whole, and not a range, redirect or transient error."""
    return not truncated and status in (200, 203, 403, 404, 410)


def of_url(url: str) -> dict[str, Any]:
    """The parameters of OF_URL."""
    return {"url_key": hash64(url), "url": storable(url, len(url)) or ""}


def add(tx: Tx, captures: Sequence[CaptureRow]) -> list[int]:
    rows = []
    for capture in captures:
        row = structs.asdict(capture)
        row |= structs.asdict(row.pop("record") or Archived())
        row["url_key"], row["to_index"] = hash64(capture.url), capture.record is not None
        row["logged_at"] = row["issued_at"] = tx.now
        rows.append(row)
    return tx.insert("captures", rows)


def log_unfetched(tx: Tx, url_ids: Collection[int], status: int) -> None:
    tx.run(
        """INSERT INTO captures (launch_id, seed_id, url_id, url_key, url, path, via, logged_at, status, notes)
           SELECT launch_id, seed_id, id, 0, url, path, via, :now, :status, '' FROM urls WHERE id IN :ids""",
        ids=url_ids,
        now=tx.now,
        status=status,
    )


def backlog(tx: Tx, stage: Stage, limit: int) -> int:
    """Counted no further than the limit."""
    sql = f"SELECT count(*) FROM (SELECT launch_id FROM captures WHERE {stage} LIMIT :most) AS pending"
    return int(tx.value(sql, most=limit))


def overdue(tx: Tx, stage: Stage, seconds: float) -> list[int]:
    """Captures whose message may have been lost."""
    sql = f"SELECT id FROM captures WHERE {stage} AND issued_at < :since LIMIT 10000"
    return tx.column(sql, since=tx.now - seconds)


def mark_issued(tx: Tx, capture_ids: Collection[int]) -> None:
    tx.run("UPDATE captures SET issued_at = :now WHERE id IN :ids", ids=capture_ids, now=tx.now)


class ToIndex(NamedTuple):
    url: str
    date: str
    mime: str | None
    status: int
    digest: str | None
    redirect: str | None
    length: int
    start: int
    original_id: int | None
    name: str  # of its WARC
    request_key: str | None


def to_be_indexed(tx: Tx, capture_ids: Collection[int]) -> list[ToIndex]:
    return tx.rows(
        ToIndex,
        """SELECT c.url, c.date, c.mime, c.status, c.digest, c.redirect, c.length, c.start, c.original_id, w.name,
                  c.request_key
           FROM captures c JOIN warcs w ON w.id = c.warc_id WHERE c.id IN :ids AND c.virus IS NULL""",
        ids=capture_ids,
    )


def mark_before_login(tx: Tx, capture_ids: Collection[int]) -> None:
    """Replay then prefers the captures of the same URLs that were made once logged in."""
    tx.run("UPDATE captures SET before_login = TRUE WHERE id IN :ids", ids=capture_ids)


def mark_indexed(tx: Tx, capture_ids: Collection[int]) -> None:
    tx.run("UPDATE captures SET to_index = FALSE WHERE id IN :ids AND to_index", ids=capture_ids)
    if tx.value("SELECT 1 FROM launches WHERE ended_at IS NULL AND sealing LIMIT 1"):
        tx.ring(FRONTIER)
