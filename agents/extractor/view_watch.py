"""Tells views from content in one batch. Pages are surveyed as they are read, and judged under the write lock."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial

from msgspec import structs

from hirsel.agents.extractor.payload_copies import copied
from hirsel.agents.extractor.trap_watch import judge_of, stop_links
from hirsel.shared.frontier.admit import branches
from hirsel.shared.frontier.admit.admission import Candidate, extract_again
from hirsel.shared.frontier.admit.branches import Key, StoppedLinks
from hirsel.shared.frontier.admit.pages import FetchedPage, unread
from hirsel.shared.frontier.admit.view_states import ViewStates
from hirsel.shared.frontier.seeds import SeedRow, note_homes
from hirsel.shared.rules.conditions import singles_out
from hirsel.shared.rules.order import last_hop
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.http import Headers
from hirsel.shared.web.links import Found, Hop, decoded_body
from hirsel.shared.web.links.charset import decode_text
from hirsel.shared.web.traps.addresses import address, is_combination
from hirsel.shared.web.traps.applications import MainPage, main_page
from hirsel.shared.web.traps.outlines import Novelty, PageOutline
from hirsel.shared.web.traps.shapes import family
from hirsel.shared.web.traps.surveys import MOST_READ, Survey, survey, wants_survey
from hirsel.shared.web.traps.views import judge_page

_BY_RULE = "the application's ready rule leaves them out"
_COMBINATIONS = "further mixes of sorts and filters only show what is held"
_RETURNS = "they carry the address of a page that only shows what is held"
_BY_KIND = "such links gave only a form, or a copy of their page"
_NOT_FOUND = (404, 410)  # how some applications answer a filter that matches nothing


class ViewWatch:
    def __init__(self, seeds: Mapping[int, SeedRow]) -> None:
        self._seeds = seeds
        self._body: tuple[Headers, list[bytes]] = [], []
        self._surveys: dict[
            int, tuple[FetchedPage, int, Survey]
        ] = {}  # by capture, with the seed that judges
        self._comparable: set[int] = set()  # captures
        self._main_pages: dict[int, MainPage] = {}  # by capture
        self._homes: dict[int, str] = {}  # by seed
        self._stopped: list[StoppedLinks] = []
        self._last: set[tuple[str, str]] = set()  # links, each with its page
        self._first: set[tuple[str, str]] = set()
        self.barren: set[int] = set()  # captures
        self.not_to_render: set[int] = set()  # captures that only sort or filter a list, under `auto`
        self.to_extract: list[int] = []  # captures whose stopped links are wanted after all

    def payload(self, headers: Headers, pieces: Iterator[bytes]) -> Iterator[bytes]:
        """A reply's payload, of which a copy is kept for `look_at`."""
        kept: list[bytes] = []
        self._body = headers, kept
        return copied(pieces, kept)

    def look_at(self, page: FetchedPage, found: Found) -> None:
        """Call it straight after reading the payload."""
        headers, is_html = self._body[0], found.kind == "html"
        if not (wants_survey(page.url, found.links) if is_html else any(h[0] == "link" for h in headers)):
            return
        seed_id, is_front = judge_of(page, self._seeds), any(not last_hop(r.way.path) for r in page.reaches)
        body = decoded_body(*self._body, MOST_READ) if is_html and (seed_id or is_front) else b""
        if is_front and (main := main_page(page.url, decode_text(headers, body))):
            self._main_pages[page.id] = main
        if seed_id:
            seed = self._seeds[seed_id]
            accepts = seed.settings.scope.accepts
            is_accepted = partial(singles_out, accepts, parents=(page.url,)) if accepts else None
            seen = survey(page.url, headers, body, found.links, seed.url, is_accepted)
            self._surveys[page.id] = page, seed_id, seen
            if is_html and (page.status < 300 or page.status in (304, *_NOT_FOUND)):
                self._comparable.add(page.id)

    def with_whole_application(self, page: FetchedPage, seed: SeedRow) -> tuple[SeedRow, dict[str, Hop]]:
        """If the seed is the main page of a wiki, the seed covering all of it, and a link to its list of pages."""
        if not (main := self._main_pages.get(page.id)) or seed.settings.scope.covers in ("page", "plus1"):
            return seed, {}
        homes = self._homes[seed.id] = " ".join(main.homes)
        return structs.replace(seed, homes=homes), {main.all_pages: Hop.LINK} if main.all_pages else {}

    def judge(self, tx: Tx, capture_ids: Collection[int]) -> dict[int, set[int]]:
        """For the URL id of each of these captures, the hashes of the links that must not be followed."""
        note_homes(tx, self._homes)
        surveys = [each for capture_id, each in self._surveys.items() if capture_id in capture_ids]
        if not surveys:
            return {}
        pages = [page for page, _, _ in surveys]
        fresh = unread(tx, pages)
        compared = fresh & self._comparable
        states = ViewStates(tx, list(_states_needed(each for each in surveys if each[0].id in compared)))
        for page, seed_id, seen in surveys:
            self._last.update((page.url, link) for link in seen.likely_views)
            for rule, links in seen.ruled_out.items():
                self._stop(page, seed_id, rule, _BY_RULE, links)
            if page.id not in fresh:
                self._judge_again(tx, page, seed_id, seen)
            elif seen.outline and page.id in compared:
                self._judge(tx, states, page, seed_id, seen, seen.outline)
        states.save(tx)
        stop_links(tx, self._stopped, pages, self._seeds)
        return branches.stopped_on(tx, {page.launch_id for page in pages}, [page.url_id for page in pages])

    def put_in_order(self, candidates: Iterable[Candidate]) -> None:
        """Puts likely views after content, and the few samples of each kind before it."""
        for each in candidates if self._last or self._first else ():
            if each.seed.settings.detect_traps and last_hop(each.way.path) == "L":
                each.is_first = (each.via, each.url) in self._first
                each.is_last |= not each.is_first and (each.via, each.url) in self._last

    def _judge(
        self, tx: Tx, states: ViewStates, page: FetchedPage, seed_id: int, seen: Survey, shown: PageOutline
    ) -> None:
        site = states.site(page.launch_id, seed_id, page.url)
        subject = states.subject(page.launch_id, seed_id, page.url)
        original = states.subject(page.launch_id, seed_id, shown.canonical) if shown.canonical else None
        via = page.reaches[0].via
        result = judge_page(site, subject, original, shown, via, seen.links, seen.next_pages)
        is_view = result.novelty is not Novelty.NEW and bool(address(page.url).pairs)
        if result.novelty is not Novelty.NEW:
            self.barren.add(page.id)
        if is_view:
            self._last.update((page.url, link) for link in seen.links)
            is_auto = all(self._seeds[each.seed_id].settings.render == "auto" for each in page.reaches)
            if is_auto and page.extra.is_last and subject.rearranged:
                self.not_to_render.add(page.id)
        self._stop(page, seed_id, _combinations_of(page), _COMBINATIONS, result.combinations)
        self._stop(page, seed_id, f"{address(page.url).host}: links back to a view", _RETURNS, result.returns)
        if result.useful_kind:
            captures = branches.reopen(tx, Key(page.launch_id, seed_id, result.useful_kind))
            self.to_extract += extract_again(tx, captures)
        if not seen.has_rules:
            links = [
                link for link in seen.links if link not in result.combinations and link not in result.returns
            ]
            is_noindex = shown.is_noindex and site.is_indexable
            wasted, samples = site.kinds.sort(
                page.url, links, seen.nofollow, is_noindex=is_noindex, is_view=is_view
            )
            self._first.update((page.url, link) for link in samples)
            for kind, alike in wasted.items():
                self._stop(page, seed_id, kind, _BY_KIND, alike)

    def _judge_again(self, tx: Tx, page: FetchedPage, seed_id: int, seen: Survey) -> None:
        """A browser may have found more mixes on a page whose mixes were stopped."""
        name = _combinations_of(page)
        mixes = [
            link for link in seen.links if is_combination(page.url, link) and link not in seen.next_pages
        ]
        if mixes and branches.has_stopped(tx, Key(page.launch_id, seed_id, name), page.url_id):
            self._stop(page, seed_id, name, _COMBINATIONS, mixes)

    def _stop(self, page: FetchedPage, seed_id: int, name: str, reason: str, links: Collection[str]) -> None:
        if links:
            key = Key(page.launch_id, seed_id, name)
            self._stopped.append(StoppedLinks(key, page.url_id, sorted(links), reason, is_view=True))


def _states_needed(surveys: Iterable[tuple[FetchedPage, int, Survey]]) -> Iterator[tuple[int, int, str]]:
    for page, seed_id, seen in surveys:
        urls = filter(None, (page.url, seen.outline.canonical)) if seen.outline else ()
        yield from ((page.launch_id, seed_id, url) for url in urls)


def _combinations_of(page: FetchedPage) -> str:
    return f"{family(page.url)}*&*"
