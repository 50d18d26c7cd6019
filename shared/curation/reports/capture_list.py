"""Searching a launch's crawl log, and its seeds."""

from collections.abc import Collection
from typing import Any

from msgspec import Struct

from hirsel.shared.archive.access_rules import Rules
from hirsel.shared.archive.cdx.store import timestamp_of
from hirsel.shared.base.searches import finder
from hirsel.shared.frontier.captures import OF_URL, of_url
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.db.windows import RowPage, search

THUMBNAILS = ("thumbnail:", "urn:thumbnail:")  # the second is Browsertrix's
PICTURES = ("screenshot:", *THUMBNAILS)

_COLUMNS = """id, url, status, mime, title, size, logged_at, date, via, path, digest, original_id, truncated,
              notes, url_id"""
_HAS_FAILED = "(status < 0 OR status >= 400)"


class CaptureFilter(Struct, kw_only=True):
    text: str = ""  # in the URL or the title
    url: str | None = None
    status: str | None = None  # such as 404 or 4xx
    type: str = ""  # a part of the media type
    failed: bool | None = None


def captures_of(
    tx: Tx, launch_id: int, wanted: CaptureFilter, after: int | None, limit: int, *, backwards: bool
) -> RowPage:
    """Screenshots and the like have no web address, and are left out."""
    asked = {
        "url LIKE 'http%'": True,
        "status BETWEEN :lowest AND :highest": wanted.status,
        "replace(notes, 'unwritten:', '') = notes": wanted.status,  # what a rule left out is no such answer
        "replace(lower(mime), :type, '') <> lower(mime)": wanted.type,
        _HAS_FAILED: wanted.failed is True,
        f"NOT {_HAS_FAILED}": wanted.failed is False,
        "launch_id + 0 = :launch": wanted.url,  # the sum keeps the planner to the index by URL
    }
    return search(
        tx,
        _COLUMNS,
        "captures c",
        "id",
        [condition for condition, value in asked.items() if value],
        within=OF_URL if wanted.url else "launch_id = :launch",
        after=after,
        limit=limit,
        backwards=backwards,
        launch=launch_id,
        **of_url(wanted.url or ""),
        text=wanted.text,
        text_in=("url", "title"),
        type=wanted.type.lower(),
        lowest=int((wanted.status or "0").replace("x", "0")),
        highest=int((wanted.status or "0").replace("x", "9")),
    )


def seeds_of(tx: Tx, launch_id: int, text: str, after: int | None, limit: int) -> RowPage:
    """The ids of the seeds whose URL contains `text`."""
    found = search(
        tx,
        "id, url",
        "seeds",
        "id",
        [],
        after=after,
        limit=limit,
        launch=launch_id,
        text=text,
        text_in=["url"],
    )
    return RowPage([row.id for row in found.rows], found.last)


def seeds_holding(tx: Tx, seed_ids: Collection[int], text: str) -> list[int]:
    rows, finds = tx.all("SELECT id, url FROM seeds WHERE id IN :ids ORDER BY id", ids=seed_ids), finder(text)
    return [row.id for row in rows if finds(row.url)]


def front_pages(tx: Tx, seed_ids: Collection[int]) -> dict[int, Any]:
    """For each seed that was captured, the capture that its redirects ended at."""
    rows = tx.all(
        """SELECT s.id AS seed_id, c.id, c.url, c.date, c.title FROM seeds s JOIN urls u ON u.id = s.front_id
           JOIN captures c ON c.id = u.capture_id WHERE s.id IN :ids""",
        ids=seed_ids,
    )
    return {row.seed_id: row for row in rows}


def thumbnails(tx: Tx, launch_id: int, fronts: Collection[Any]) -> dict[int, int]:
    """The capture that is each seed's thumbnail, given its front page."""
    seed_of = {prefix + front.url: front.seed_id for front in fronts for prefix in THUMBNAILS}
    rows = tx.all(
        "SELECT url, id FROM captures WHERE url_key IN :keys AND warc_id IS NOT NULL AND launch_id + 0 = :launch",
        keys=set(map(hash64, seed_of)),
        launch=launch_id,
    )
    return {seed_of[url]: capture_id for url, capture_id in rows if url in seed_of}


def open_capture_url(tx: Tx, rules: Rules, launch_id: int, capture_id: int) -> str | None:
    """The capture's URL. None if it is from another launch, infected, or withheld by an access rule."""
    row = tx.one(
        """SELECT c.url, c.date FROM captures c JOIN warcs w ON w.id = c.warc_id
           WHERE c.id = :id AND c.launch_id = :launch AND NOT w.viral""",
        id=capture_id,
        launch=launch_id,
    )
    if row is None:
        return None
    return None if rules.withholds(row.url, timestamp_of(row.date)) else str(row.url)
