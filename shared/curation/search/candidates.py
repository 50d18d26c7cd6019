"""Which captures are indexed: whole answers to a GET, and the answers that say a page is gone."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from hirsel.shared.curation.search.listed_captures import LISTED
from hirsel.shared.curation.search.text_sources import RENDERED_PREFIXES, page_of_render
from hirsel.shared.rules.attempts import flaw_of
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.text.payloads import may_have_text


class IndexCandidate(NamedTuple):
    id: int
    capture_id: int
    launch_id: int
    warc_id: int | None
    url: str
    date: str
    status: int
    mime: str | None
    path: str
    notes: str
    job_id: str | None  # None once its job has been deleted
    seed_key: int | None


def candidates_among(tx: Tx, ids: Collection[int]) -> list[IndexCandidate]:
    """In order of id. A browser's record brings in its page, which may have been indexed before it was rendered."""
    rows = _rows(tx, ids)
    rendered = {
        page_of_render(tx, row.id, row.url, row.launch_id)
        for row in rows
        if row.url.startswith(RENDERED_PREFIXES)
    }
    if earlier := set(filter(None, rendered)).difference(ids):
        rows = _rows(tx, earlier) + rows
    return [row for row in rows if role_of(row)]


def role_of(row: IndexCandidate) -> Literal["page", "gone"] | None:
    is_prerequisite = row.path.rstrip("R").endswith(
        "P"
    )  # such as robots.txt, which some sites answer with a page
    if is_prerequisite or not row.url.startswith(("http:", "https:")) or flaw_of(None, row.notes, False):
        return None
    if row.status in (404, 410):
        return "gone"
    return "page" if row.status in (200, 203) and may_have_text(row.mime or "", row.url) else None


def _rows(tx: Tx, ids: Collection[int]) -> list[IndexCandidate]:
    return tx.rows(
        IndexCandidate,
        f"""SELECT c.id, r.id AS capture_id, c.launch_id, c.warc_id, r.url, r.date,
                   CASE WHEN r.status = 304 THEN COALESCE(o.status, 304) ELSE r.status END AS status,
                   COALESCE(o.mime, r.mime) AS mime, c.path, r.notes, l.job_id, s.url_key AS seed_key
            FROM {LISTED} LEFT JOIN captures o ON o.id = r.original_id
            LEFT JOIN launches l ON l.id = c.launch_id LEFT JOIN seeds s ON s.id = c.seed_id
            WHERE c.id IN :ids AND r.request_key IS NULL ORDER BY c.id""",
        ids=ids,
    )
