"""Works out a crawl's seeds, and how each capture was reached from one. A WARC records neither.

Captures are taken in order of time, pages first. A page is a seed if its file says so, or if it is the first of
its site and no earlier page led to it.
"""

from collections.abc import Iterator
from typing import NamedTuple

from hirsel.shared.curation.imports.entries import ImportEntry
from hirsel.shared.curation.imports.journal import HOPS, MADE_FROM_PAGE, PAGE, Journal, read_entry
from hirsel.shared.frontier.imported.url_rows import ROBOTS_HOP
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.rules.order import last_hop
from hirsel.shared.rules.scope import extended
from hirsel.shared.web.links import Hop
from hirsel.shared.web.urls import site_host, split

_MOST_REDIRECTS = 20
# Crawlers ask every site for these, whether or not a page names them.
_CUSTOMARY = {"/favicon.ico": Hop.ICON.value, "/sitemap.xml": Hop.GUESS.value}

_SCHEMA = """
    DROP TABLE IF EXISTS routes; DROP TABLE IF EXISTS sites; DROP TABLE IF EXISTS placed;
    CREATE TABLE routes (key INTEGER PRIMARY KEY, seed, path, via, url, date);
    CREATE TABLE sites (site TEXT PRIMARY KEY, seed) WITHOUT ROWID;
    CREATE TABLE placed (id INTEGER PRIMARY KEY, seed, path, via, title, date, turn)"""


class CaptureRoute(NamedTuple):
    seed: str
    path: str = ""
    via: str | None = None
    url: str = ""
    date: str = ""


class Clues(NamedTuple):
    """What is known of how a URL was reached."""

    may_be_page: bool
    hop: Hop | None  # of a link to it
    linker: CaptureRoute | None  # the earlier page that has that link
    referer: CaptureRoute | None
    had_no_referer: bool  # its request is there, and shows none
    is_seed: bool | None  # by a file's own account
    is_listed: bool  # as a page
    site_seed: str | None


def route_to(url: str, clues: Clues, last_seed: str | None, *, seeds_are_declared: bool) -> CaptureRoute:
    parent, hop = clues.linker or clues.referer, clues.hop
    from_seed = clues.linker and hop is Hop.REDIRECT and not last_hop(clues.linker.path)
    if clues.linker and from_seed and len(clues.linker.path) < _MOST_REDIRECTS:
        return CaptureRoute(clues.linker.seed, clues.linker.path + Hop.REDIRECT, clues.linker.url)
    target = split(url).target
    customary = ROBOTS_HOP if target == "/robots.txt" else None if hop else _CUSTOMARY.get(target)
    was_led_to = parent is not None and not (clues.had_no_referer and hop is Hop.LINK)
    begins_site = not (
        clues.site_seed or was_led_to or customary or hop is Hop.EMBED or clues.is_seed is False
    )
    owner = parent.seed if parent else clues.site_seed or last_seed
    if clues.is_seed or owner is None or (begins_site and (clues.may_be_page or not seeds_are_declared)):
        userinfo = split(url).userinfo
        return CaptureRoute(url.replace(f"{userinfo}@", "", 1) if userinfo else url)
    if customary:
        return CaptureRoute(clues.site_seed or owner, customary)
    if clues.is_listed and hop is not Hop.REDIRECT:
        hop = Hop.LINK
    elif hop is None or (hop is Hop.REDIRECT and (from_seed or not clues.linker)):
        hop = Hop.LINK if clues.may_be_page else Hop.EMBED
    return CaptureRoute(owner, extended(parent.path if parent else "", hop), parent.url if parent else None)


def trace(journal: Journal) -> None:
    """Fills the journal's tables `routes`, by URL, and `placed`, by new entry."""
    if journal.fact("traced"):
        return
    journal.sql.executescript(f"BEGIN; {_SCHEMA}; COMMIT")
    with journal.step():
        tracer = _Tracer(journal)
        for entry_id, rank, is_new, entry in _in_order(journal, seeds_first=tracer.are_declared):
            route, title = tracer.route_of(entry, rank)
            if is_new:
                # Originals go in before their revisits, and pages before what was made from them.
                turn = 2 if rank == MADE_FROM_PAGE else int(entry.capture.reference is not None)
                date = max(entry.capture.record.date or "", route.date)
                journal.sql.execute(
                    "INSERT INTO placed VALUES (?, ?, ?, ?, ?, ?, ?)",
                    (entry_id, *route[:3], title, date, turn),
                )
        journal.note("traced", True)


def _in_order(journal: Journal, *, seeds_first: bool) -> Iterator[tuple[int, int, bool, ImportEntry]]:
    """Declared seeds go first, with the redirects that may have led to them.

    A seed goes by its last capture, since an export also holds the older originals of its revisits.
    """
    rows = journal.sql.execute(
        """SELECT id, rank, is_new FROM (
               SELECT id, rank, is_new, date, CASE WHEN NOT :seeds_first THEN NULL
                   WHEN is_seed OR url_key IN (SELECT key FROM pages WHERE is_seed)
                       THEN (SELECT max(date) FROM entries WHERE url_key = e.url_key)
                   WHEN url_key IN (SELECT source FROM links WHERE strength = :redirect)
                       AND NOT EXISTS (SELECT 1 FROM links WHERE key = e.url_key AND strength <> :redirect)
                       THEN date END AS early
               FROM entries e)
           ORDER BY rank, early NULLS LAST, date, id""",
        {"seeds_first": seeds_first, "redirect": HOPS.index(Hop.REDIRECT)},
    )
    for entry_id, rank, is_new in rows:
        entry = read_entry(journal.value("SELECT entry FROM entries WHERE id = ?", entry_id))
        yield entry_id, rank, is_new, entry


def site_of(url: str) -> str:
    parts = split(url)
    return site_host(parts.host) + ("" if parts.port in (80, 443) else f":{parts.port}")


class _Tracer:
    def __init__(self, journal: Journal) -> None:
        self._journal, self._sql = journal, journal.sql
        self._last_seed: str | None = None
        self.are_declared = bool(
            journal.value("SELECT 1 FROM pages WHERE is_seed UNION ALL SELECT 1 FROM entries WHERE is_seed")
        )

    def route_of(self, entry: ImportEntry, rank: int) -> tuple[CaptureRoute, str | None]:
        """The entry's route, and the title that a list of pages gives it."""
        url, capture = entry.address, entry.capture
        if url is None:
            return CaptureRoute(self._last_seed or capture.url, Hop.LINK.value), None
        key = hash64(url)
        known = self._route_to(url)
        if rank == MADE_FROM_PAGE:
            page = known or CaptureRoute(self._site_seed(url) or self._last_seed or url)
            return page._replace(path=extended(page.path, Hop.LISTED), via=url), None
        listed = self._sql.execute("SELECT is_seed, title FROM pages WHERE key = ?", (key,)).fetchone()
        route = known or self._new_route(entry, url, key, rank, listed)
        return route, listed and listed[1]

    def _new_route(
        self, entry: ImportEntry, url: str, key: int, rank: int, listed: tuple[int | None, str] | None
    ) -> CaptureRoute:
        link = self._sql.execute(
            "SELECT strength, source FROM links WHERE key = ? AND url = ?", (key, url)
        ).fetchone()
        linker = self._known(link[1]) if link else None
        clues = Clues(
            may_be_page=rank == PAGE,
            hop=HOPS[link[0]] if link else None,
            linker=linker,
            referer=self._route_to(entry.referer) if entry.referer and not linker else None,
            had_no_referer=entry.referer == "",
            is_seed=entry.is_seed or (None if not listed or listed[0] is None else bool(listed[0])),
            is_listed=listed is not None,
            site_seed=self._site_seed(url),
        )
        route = route_to(url, clues, self._last_seed, seeds_are_declared=self.are_declared)
        route = route._replace(url=url, date=entry.capture.record.date or "")
        self._sql.execute("INSERT OR IGNORE INTO routes VALUES (?, ?, ?, ?, ?, ?)", (key, *route))
        if not last_hop(route.path):
            self._last_seed = route.seed
            self._sql.execute("INSERT OR IGNORE INTO sites VALUES (?, ?)", (site_of(url), route.seed))
        return route

    def _route_to(self, url: str) -> CaptureRoute | None:
        route = self._known(hash64(url))
        return route if route and route.url == url else None

    def _known(self, key: int) -> CaptureRoute | None:
        row = self._sql.execute(
            "SELECT seed, path, via, url, date FROM routes WHERE key = ?", (key,)
        ).fetchone()
        return CaptureRoute(*row) if row else None

    def _site_seed(self, url: str) -> str | None:
        seed: str | None = self._journal.value("SELECT seed FROM sites WHERE site = ?", site_of(url))
        return seed
