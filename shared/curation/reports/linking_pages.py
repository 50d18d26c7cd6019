"""Finds the page that links to a refused URL. Refused links are only counted, so captured pages are read again."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from hirsel.shared.archive.records import Record, open_capture, records_of
from hirsel.shared.base.errors import HirselError
from hirsel.shared.rules.scope import LinkPath
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.links import Hop, find_links

MOST_SECONDS = 8
_BATCH = 200


class LinkingPage(NamedTuple):
    url: str
    seed_id: int
    way: LinkPath  # to the page
    hop: Hop  # from the page


class LinkSearch(NamedTuple):
    page: LinkingPage | None = None
    pages_read: int = 0
    is_cut_short: bool = False


def search_links(services: Services, launch_id: int, url: str) -> LinkSearch:
    """The first page, in order of capture, whose stored source names `url`."""
    deadline, read = time.monotonic() + MOST_SECONDS, 0
    for row, record in _pages(services, launch_id):
        if time.monotonic() > deadline:
            return LinkSearch(None, read, is_cut_short=True)
        if record is None:
            continue
        read += 1
        with suppress(HirselError, OSError), open_capture(services, record) as reply:
            found = find_links(
                row.url, reply.status, reply.headers, reply.payload, expect_sitemap=row.kind == "sitemap"
            )
            if hop := found.links.get(url):
                way = LinkPath(row.hops, row.hops_off, row.cost, row.path)
                return LinkSearch(LinkingPage(row.url, row.seed_id, way, hop), read)
    return LinkSearch(None, read)


def _pages(services: Services, launch_id: int) -> Iterator[tuple[Any, Record | None]]:
    """Every capture, with its record if it may hold links. No transaction stays open while a WARC is read."""
    after = 0
    while True:
        with services.db.read() as tx:
            rows = tx.all(
                """SELECT c.id, c.url, c.kind, c.redirect, u.seed_id, u.hops, u.hops_off, u.cost, u.path
                   FROM (SELECT * FROM captures WHERE launch_id = :launch AND id > :after ORDER BY id LIMIT :most) c
                   LEFT JOIN urls u ON u.id = c.url_id ORDER BY c.id""",
                launch=launch_id,
                after=after,
                most=_BATCH,
            )
            records = records_of(tx, [row.id for row in rows if row.seed_id and _may_link(row)])
        if not rows:
            return
        yield from ((row, records.get(row.id)) for row in rows)
        after = rows[-1].id


def _may_link(row: Any) -> bool:
    return bool(row.redirect) or row.kind in ("html", "css", "svg", "sitemap", "feed")
