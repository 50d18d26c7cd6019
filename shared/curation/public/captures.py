"""Applies the rule of publicity to stored captures. Nothing is cached, so a change shows in the next request."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from hirsel.shared.archive.access_rules import Rules
from hirsel.shared.archive.cdx.store import timestamp_of
from hirsel.shared.curation.collections.membership import capture_is_published
from hirsel.shared.curation.search.listed_captures import is_unscreened
from hirsel.shared.frontier import login_sites
from hirsel.shared.frontier.captures import IMPORTED_NOTE
from hirsel.shared.frontier.renders import PART_NOTE
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.rules.order import last_hop
from hirsel.shared.rules.publicity import CaptureFacts, Publicity, RevisitFacts, publicity_of
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.urls import UrlParts, split

_DEEPEST_EMBED = 4  # a frame's style sheet's import's font
_MOST_SHARERS = 20
_SAME_FOR_ALL = (
    "image/",
    "font/",
    "audio/",
    "video/",
    "text/css",
    "text/javascript",
    "application/javascript",
)


class _JudgedCapture(NamedTuple):
    id: int
    launch_id: int
    url: str
    url_id: int | None
    path: str
    via: str | None
    date: str
    status: int
    mime: str | None
    notes: str
    original_id: int | None
    seed_url: str | None  # None once its job is deleted
    job_id: str | None
    is_sound: bool
    is_unscreened: bool  # it may yet prove to be a copy of what was taken down
    is_withdrawn: bool
    is_published: bool


# A capture that a published launch took as still fresh, in place of fetching the URL, is that launch's too.
_SELECT = f"""SELECT c.id, c.launch_id, c.url, c.url_id, c.path, c.via, c.date, c.status, c.mime, c.notes,
                     c.original_id, s.url AS seed_url, l.job_id, c.virus IS NULL AS is_sound,
                     {is_unscreened("c")} AS is_unscreened, w.withdrawn AS is_withdrawn,
                     {capture_is_published("c")} OR EXISTS (
                         SELECT 1 FROM captures f WHERE f.fresh_id = c.id AND f.fresh_id IS NOT NULL
                         AND NOT EXISTS (SELECT 1 FROM login_sites WHERE launch_id = f.launch_id)
                         AND {capture_is_published("f")}) AS is_published
              FROM captures c JOIN warcs w ON w.id = c.warc_id LEFT JOIN seeds s ON s.id = c.seed_id
              LEFT JOIN launches l ON l.id = c.launch_id"""


def public_among(tx: Tx, rules: Rules, capture_ids: Collection[int]) -> set[int]:
    """Those of the captures that the public may see."""
    return {
        number for number, found in publicities(tx, rules, capture_ids).items() if found is Publicity.PUBLIC
    }


def publicities(tx: Tx, rules: Rules, capture_ids: Collection[int]) -> dict[int, Publicity]:
    """By capture. One that has no record is left out."""
    rows = _load(tx, capture_ids)
    originals = _load(tx, {row.original_id for row in rows.values() if row.original_id})
    with_login = _made_with_login(tx, [*rows.values(), *originals.values()])

    def facts(row: _JudgedCapture, *, is_published: bool, is_available: bool) -> CaptureFacts:
        is_withheld = bool(rules) and rules.withholds(row.url, timestamp_of(row.date))
        return CaptureFacts(is_published, is_available, row.id in with_login, is_withheld)

    found = {}
    parts = _parts_of_published(tx, [row for row in rows.values() if not row.is_published])
    for row in rows.values():
        original = originals.get(row.original_id or 0)
        has_payload = row.is_sound and bool(original or not row.original_id)
        is_available = has_payload and not (row.is_withdrawn or row.is_unscreened)
        own = facts(row, is_published=row.is_published or row.id in parts, is_available=is_available)
        is_imported = IMPORTED_NOTE in row.notes.split(",")
        revisit = original and RevisitFacts(
            facts(original, is_published=original.is_published, is_available=original.is_sound),
            has_same_bytes=row.status != 304 and not is_imported,
            is_imported_elsewhere=is_imported and row.job_id != original.job_id,
        )
        found[row.id] = publicity_of(own, revisit)
    return found


def _load(tx: Tx, capture_ids: Collection[int]) -> dict[int, _JudgedCapture]:
    rows = tx.rows(_JudgedCapture, f"{_SELECT} WHERE c.id IN :ids", ids=capture_ids) if capture_ids else []
    return {row.id: row for row in rows}


def _is_part(row: _JudgedCapture) -> bool:
    """An embed, or what has no URL in the frontier: a page's POST, screenshot or text."""
    return last_hop(row.path) == "E" or row.url_id is None


def _parts_of_published(tx: Tx, rows: list[_JudgedCapture], depth: int = _DEEPEST_EMBED) -> set[int]:
    """The parts of published pages. Of a page that seeds share, the parts may be noted under only one of them."""
    parts = {row.id: (row.launch_id, row.via) for row in rows if row.via and _is_part(row)}
    if not (parts and depth):
        return set()
    pages = tx.rows(
        _JudgedCapture,
        f"""{_SELECT} WHERE c.url_key IN :keys AND c.warc_id IS NOT NULL AND c.launch_id IN :launches
            AND EXISTS (SELECT 1 FROM shared_urls WHERE launch_id = c.launch_id)""",
        keys={hash64(url) for _, url in parts.values()},
        launches={launch for launch, _ in parts.values()},
    )
    above = _parts_of_published(tx, [page for page in pages if not page.is_published], depth - 1)
    published = {(page.launch_id, page.url) for page in pages if page.is_published or page.id in above}
    return {number for number, page in parts.items() if page in published}


def _made_with_login(tx: Tx, rows: list[_JudgedCapture]) -> set[int]:
    """The captures of a site that was sent credentials, and those that were found behind them.

    The second kind are such as a members' page's pictures on another site, whose only lock is their address.
    """
    urls = {row.id: _web_addresses([row.url, row.via, row.seed_url]) for row in rows}
    hosts = {each.host for some in urls.values() for each in some}
    notes = login_sites.among(tx, {row.launch_id for row in rows}, hosts)

    def is_locked(launch_id: int, addresses: list[UrlParts]) -> bool:
        return any(each.userinfo or login_sites.covers(notes, launch_id, each.host) for each in addresses)

    return {
        row.id
        for row in rows
        if row.seed_url is None
        or is_locked(row.launch_id, _web_addresses([row.url]))
        or (is_locked(row.launch_id, urls[row.id]) and not _is_reached_without_login(tx, row))
    }


def _is_reached_without_login(tx: Tx, row: _JudgedCapture) -> bool:
    """Whether a seed with no login reaches it too, as with a library that two sites embed."""
    if PART_NOTE in row.notes.split(",") and not (row.mime or "").startswith(_SAME_FOR_ALL):
        return False  # a script may have sent the login's token to another site
    seeds = tx.column(
        """SELECT s.url FROM shared_urls u JOIN seeds s ON s.id = u.seed_id
           WHERE u.url_id = :url AND s.url <> :own ORDER BY u.seed_id LIMIT :most""",
        url=row.url_id or 0,
        own=row.seed_url,
        most=_MOST_SHARERS,
    )
    hosts = [each.host for each in _web_addresses(seeds)]
    notes = login_sites.among(tx, [row.launch_id], hosts) if hosts else set()
    return not all(login_sites.covers(notes, row.launch_id, host) for host in hosts)


def _web_addresses(urls: Iterable[str | None]) -> list[UrlParts]:
    return [split(url) for url in urls if url and url.startswith(("http://", "https://"))]
