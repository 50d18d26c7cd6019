"""Lines of the index, with where their payloads are. The index lists all that can replay, which `captures` does not."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from hirsel.shared.archive.access_rules import page_url_of
from hirsel.shared.archive.cdx.query_terms import keys_of_url
from hirsel.shared.archive.cdx.store import MAX_KEY, REVISIT, timestamp_of
from hirsel.shared.archive.records import RecordLocation
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.runtime.db.database import Database, Tx
from hirsel.shared.web.urls import cdx_key, registered_domain, resolve, split

_AT_ONCE = 1000
_AFTER_ALL = "\U0010ffff"
_OF_BROWSERS = ("screenshot:", "thumbnail:", "urn:")  # how the keys of a browser's own records start
_RENDERS = ("", "screenshot:", "thumbnail:", "urn:dom:", "urn:text:", "urn:textFinal:", "urn:view:")

# `c` is the capture, if there is a row for it, and `o` a revisit's original.
_ORIGINAL = "LEFT JOIN captures o ON o.id = c.original_id LEFT JOIN warcs ow ON ow.id = o.warc_id"
_PLACES = """w.launch_id, w.node, w.root, w.folder, o.mime AS o_mime, o.digest AS o_digest, ow.node AS o_node,
             ow.root AS o_root, ow.folder AS o_folder, ow.name AS o_name, o.start AS o_start, o.length AS o_length"""
_LINES = f"""SELECT x.key, x.url, x.timestamp, x.mime, x.status, x.digest, x.redirect, x.filename, x.start, x.length,
                    {_PLACES}
             FROM cdx x LEFT JOIN warcs w ON w.name = x.filename
             LEFT JOIN captures c ON c.warc_id = w.id AND c.warc_id IS NOT NULL AND c.start = x.start {_ORIGINAL}"""
_CAPTURES = f"""SELECT c.url, c.date AS timestamp, c.mime, c.status, c.digest, c.redirect, w.name AS filename,
                       c.start, c.length, {_PLACES}
                FROM captures c JOIN warcs w ON w.id = c.warc_id {_ORIGINAL} WHERE c.virus IS NULL"""


class StoredEntry(NamedTuple):
    url: str
    timestamp: str
    launch_id: int | None
    mime: str
    status: int
    digest: str | None
    redirect: str | None
    place: RecordLocation | None  # of its payload; None if that is not known

    @property
    def page_url(self) -> str:
        return page_url_of(self.url)

    @property
    def is_render(self) -> bool:
        """A screenshot, thumbnail, DOM or text that a browser made of a page."""
        return self.page_url != self.url

    @property
    def key(self) -> str:
        return cdx_key(self.page_url)


def site_of(url: str) -> str:
    """The registered domain of a capture's page, or nothing for such as a dns: record."""
    page = resolve(page_url_of(url))
    return registered_domain(split(page).host) if page else ""


def of_url(db: Database, url: str) -> list[StoredEntry]:
    """Oldest first."""
    key = cdx_key(url)[:MAX_KEY]
    return list(_between(db, key, f"{key} "))


def of_site(db: Database, site: str) -> Iterator[StoredEntry]:
    """URL by URL, without the browser's records."""
    for prefix in keys_of_url(f"http://{site}/", "domain").prefixes:
        yield from _between(db, prefix, prefix + _AFTER_ALL)


def renders_of_site(db: Database, site: str) -> Iterator[StoredEntry]:
    for prefix in _OF_BROWSERS:
        found = _between(db, prefix, prefix + _AFTER_ALL, "x.key LIKE :site", site=f"%{site}%")
        yield from (each for each in found if each.is_render and site_of(each.url) == site)


def with_digests(tx: Tx, digests: Collection[str]) -> list[StoredEntry]:
    """On any site. It reads the whole index."""
    return [_entry(row) for row in tx.all(f"{_LINES} WHERE x.digest IN :all", all=digests)] if digests else []


def of_captures(tx: Tx, capture_ids: Collection[int]) -> list[StoredEntry]:
    """Whether they are indexed yet or not."""
    return [_entry(row) for row in tx.all(f"{_CAPTURES} AND c.id IN :ids", ids=capture_ids)]


def rendered_with(tx: Tx, renders: Collection[StoredEntry]) -> list[StoredEntry]:
    """The pages that a browser's records were made of, and its other records of them, indexed or not."""
    urls = {prefix + each.page_url for each in renders for prefix in _RENDERS}
    rows = tx.all(
        f"{_CAPTURES} AND c.url_key IN :keys AND c.warc_id IS NOT NULL AND c.launch_id + 0 IN :launches",
        keys=set(map(hash64, urls)),
        launches={each.launch_id for each in renders},
    )
    return [_entry(row) for row in rows if row.url in urls]


def _between(db: Database, low: str, high: str, also: str = "TRUE", **values: str) -> Iterator[StoredEntry]:
    """A revisit with no row in `captures` borrows the payload of an earlier line with its key and digest."""
    place: dict[str, Any] = {"key": low, "timestamp": "", "filename": "", "start": -1}
    key, originals = "", dict[str | None, StoredEntry]()
    while True:
        with db.read() as tx:
            rows = tx.all(
                f"""{_LINES} WHERE (x.key, x.timestamp) >= (:key, :timestamp) AND x.key < :high AND {also}
                    AND (x.key, x.timestamp, x.filename, x.start) > (:key, :timestamp, :filename, :start)
                    ORDER BY x.key, x.timestamp, x.filename, x.start LIMIT {_AT_ONCE}""",
                high=high,
                **place,
                **values,
            )
        for row in rows:
            if row.key != key:
                key, originals = row.key, {}
            entry = _entry(row)
            if entry.place:
                originals[entry.digest] = originals[None] = entry
            elif original := originals.get(None if entry.status == 304 else entry.digest):
                entry = entry._replace(mime=original.mime, digest=original.digest, place=original.place)
            yield entry
        if len(rows) < _AT_ONCE:
            return
        place = {name: getattr(rows[-1], name) for name in place}


def _entry(row: Any) -> StoredEntry:
    mime, digest, place = row.mime, row.digest, None
    if row.o_name:
        mime, digest = row.o_mime, row.o_digest
        place = RecordLocation(row.o_node, row.o_root, row.o_folder, row.o_name, row.o_start, row.o_length)
    elif row.node is not None and row.length and row.mime != REVISIT:
        place = RecordLocation(row.node, row.root, row.folder, row.filename, row.start, row.length)
    timestamp = timestamp_of(row.timestamp)
    return StoredEntry(
        row.url, timestamp, row.launch_id, mime or "", row.status or 200, digest, row.redirect, place
    )
