"""Tells views from content in one batch. Pages are surveyed as they are read, and judged under their seeds' locks."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial

from msgspec import structs

from hirsel.agents.extractor.trap_watch import judge_of, stop_links
from hirsel.shared.frontier.admit import branches
from hirsel.shared.frontier.admit.admission import Candidate, extract_again
from hirsel.shared.frontier.admit.branches import Key, StoppedLinks
from hirsel.shared.frontier.admit.pages import FetchedPage, unread
from hirsel.shared.frontier.admit.view_states import ViewStates, keep_words, kept_words
from hirsel.shared.frontier.seeds import SeedRow, note_homes
from hirsel.shared.rules.conditions import singles_out
from hirsel.shared.rules.order import last_hop
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.links import Found, Hop
from hirsel.shared.web.links.charset import decode_text
from hirsel.shared.web.links.content_codings import LazyBody
from hirsel.shared.web.traps.addresses import address, is_combination, view_kind
from hirsel.shared.web.traps.applications import MainPage, main_page
from hirsel.shared.web.traps.outlines import Novelty, PageOutline
from hirsel.shared.web.traps.restatements import MOST_COMPARED, export_words, is_comparable, page_words
from hirsel.shared.web.traps.surveys import MOST_READ, Survey, survey, wants_survey
from hirsel.shared.web.traps.trials import ViewTrial
from hirsel.shared.web.traps.view_links import ViewBranch, ViewReason, combinations_of
from hirsel.shared.web.traps.views import judge_page, original_of

_NOT_FOUND = (404, 410)  # how some applications answer a filter that matches nothing


class ViewWatch:
    def __init__(self, seeds: Mapping[int, SeedRow]) -> None:
        self._seeds = seeds
        self._surveys: dict[
            int, tuple[FetchedPage, int, Survey]
        ] = {}  # by capture, with the seed that judges
        self._exports: dict[int, tuple[FetchedPage, int, list[str]]] = {}  # likewise, with their words
        self._comparable: set[int] = set()  # captures
        self._main_pages: dict[int, MainPage] = {}  # by capture
        self._homes: dict[int, str] = {}  # by seed
        self._stopped: list[StoppedLinks] = []
        self._last: set[tuple[str, str]] = set()  # links, each with its page
        self._first: set[tuple[str, str]] = set()
        self._trials: dict[tuple[str, str], ViewTrial] = {}
        self._words: dict[tuple[int, int, str], list[str]] = {}  # to keep, by launch, seed and page
        self.barren: set[int] = set()  # captures
        self.not_to_render: set[int] = set()  # captures that only sort or filter a list, under `auto`
        self.to_extract: list[int] = []  # captures whose stopped links are wanted after all

    def read_ahead(self, body: LazyBody) -> None:
        """Takes what `look_at` needs while the record is open. Nothing else may read a table or a text to its end."""
        if is_comparable(body.headers):
            body.read_coded(MOST_COMPARED)

    def look_at(self, page: FetchedPage, found: Found, content: LazyBody) -> None:
        headers, is_html = content.headers, found.kind == "html"
        if not is_html and _may_be_export(page) and (judge := judge_of(page, self._seeds)):
            words = export_words(headers, content.read(MOST_COMPARED), found.links)
            self._exports[page.id] = page, judge, words
        if not (wants_survey(page.url, found.links) if is_html else any(h[0] == "link" for h in headers)):
            return
        seed_id, is_front = judge_of(page, self._seeds), any(not last_hop(r.way.path) for r in page.reaches)
        body = content.read(MOST_READ) if is_html and (seed_id or is_front) else b""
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
        exports = [each for capture_id, each in self._exports.items() if capture_id in capture_ids]
        if not (surveys or exports):
            return {}
        pages = [page for page, _, _ in surveys]
        fresh = unread(tx, [*pages, *(page for page, _, _ in exports)])
        compared = [each for each in surveys if each[0].id in fresh & self._comparable]
        exports = [each for each in exports if each[0].id in fresh]
        files = [(page.launch_id, seed_id, page.url) for page, seed_id, _ in exports]
        states = ViewStates(tx, [*_states_needed(compared), *files])
        offers = {_offered_by(page, seed_id) for page, seed_id, _ in (*compared, *exports) if "?" in page.url}
        words = kept_words(tx, offers)
        for page, seed_id, seen in surveys:
            self._last.update((page.url, link) for link in seen.likely_views)
            for rule, links in seen.ruled_out.items():
                self._stop(page, seed_id, ViewBranch(rule, ViewReason.RULE), links)
            if page.id not in fresh:
                self._judge_again(tx, page, seed_id, seen)
            elif seen.outline and page.id in self._comparable:
                shown = seen.outline._replace(is_missing=page.status in _NOT_FOUND)
                self._judge(tx, states, page, seed_id, seen, shown, words.get(_offered_by(page, seed_id), ()))
        for page, seed_id, own_words in exports:
            kinds, offer = states.site(page.launch_id, seed_id, page.url).kinds, _offered_by(page, seed_id)
            useful = kinds.count_export(offer[2], page.url, own_words, words.get(offer, ()))
            self._reopen(tx, page, seed_id, useful)
        states.save(tx)
        keep_words(tx, self._words)
        stop_links(tx, self._stopped, pages, self._seeds)
        return branches.stopped_on(tx, {page.launch_id for page in pages}, [page.url_id for page in pages])

    def put_in_order(self, candidates: Iterable[Candidate]) -> None:
        """Puts likely views after content, and the few samples of each kind before it."""
        doubts = Counter(link for _, link in self._trials)
        for each in candidates if self._last or self._first else ():
            if each.seed.settings.detect_traps and last_hop(each.way.path) == "L":
                each.is_first = (each.via, each.url) in self._first
                each.is_last |= not each.is_first and (each.via, each.url) in self._last
                # A candidate stands for all of the batch's links to its URL, and one may be beyond doubt.
                if each.via and each.times <= doubts[each.url]:
                    each.trial = self._trials.get((each.via, each.url))

    def _judge(
        self,
        tx: Tx,
        states: ViewStates,
        page: FetchedPage,
        seed_id: int,
        seen: Survey,
        shown: PageOutline,
        via_words: Sequence[str],
    ) -> None:
        site = states.site(page.launch_id, seed_id, page.url)
        subject = states.subject(page.launch_id, seed_id, page.url)
        other = original_of(shown, page.reaches[0].via)
        original = states.subject(page.launch_id, seed_id, other) if other else None
        result = judge_page(site, subject, original, shown, seen, page.reaches[0].via, via_words)
        if result.novelty is not Novelty.NEW:
            self.barren.add(page.id)
        is_auto = all(self._seeds[each.seed_id].settings.render == "auto" for each in page.reaches)
        if result.is_held and is_auto and page.extra.is_last and subject.rearranged:
            self.not_to_render.add(page.id)
        self._reopen(tx, page, seed_id, result.useful_kind)
        for branch, links in result.stopped.items():
            self._stop(page, seed_id, branch, links)
        self._first.update((page.url, link) for link in result.samples)
        self._last.update((page.url, link) for link in result.last)
        for link, trial in result.trials.items() if len(page.reaches) == 1 else ():
            self._trials[page.url, link] = structs.replace(trial, page_id=page.url_id)
        if result.wants_words:
            self._words[page.launch_id, seed_id, page.url] = page_words(shown)

    def _reopen(self, tx: Tx, page: FetchedPage, seed_id: int, kind: str | None) -> None:
        if kind:
            self.to_extract += extract_again(tx, branches.reopen(tx, Key(page.launch_id, seed_id, kind)))

    def _judge_again(self, tx: Tx, page: FetchedPage, seed_id: int, seen: Survey) -> None:
        """A browser may have found more mixes on a page whose mixes were stopped."""
        branch = combinations_of(page.url)
        mixes = [
            link for link in seen.links if is_combination(page.url, link) and link not in seen.next_pages
        ]
        if mixes and branches.has_stopped(tx, Key(page.launch_id, seed_id, branch.name), page.url_id):
            self._stop(page, seed_id, branch, mixes)

    def _stop(self, page: FetchedPage, seed_id: int, branch: ViewBranch, links: Collection[str]) -> None:
        if links:
            key = Key(page.launch_id, seed_id, branch.name)
            self._stopped.append(
                StoppedLinks(key, page.url_id, sorted(links), branch.reason.value, is_view=True)
            )


def _may_be_export(page: FetchedPage) -> bool:
    reach = page.reaches[0]
    is_linked = "?" in page.url and page.status == 200 and reach.way.path.endswith("L")
    return bool(is_linked and reach.via and view_kind(address(reach.via), address(page.url)))


def _offered_by(page: FetchedPage, seed_id: int) -> tuple[int, int, str]:
    return page.launch_id, seed_id, page.reaches[0].via or ""


def _states_needed(surveys: Iterable[tuple[FetchedPage, int, Survey]]) -> Iterator[tuple[int, int, str]]:
    for page, seed_id, seen in surveys:
        urls = (
            filter(None, (page.url, original_of(seen.outline, page.reaches[0].via))) if seen.outline else ()
        )
        yield from ((page.launch_id, seed_id, url) for url in urls)
