"""Reading a batch of captures, then closing them and admitting their links in one transaction."""

import logging
from bisect import bisect
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from functools import partial
from itertools import accumulate, chain, islice

from hirsel.agents.extractor import fronts, guesses
from hirsel.agents.extractor.harvest import Harvest, LinkCache
from hirsel.agents.extractor.left_out import LeftOut
from hirsel.agents.extractor.low_priority_pool import low_priority_pool
from hirsel.agents.extractor.pattern_budget import PatternBudget
from hirsel.agents.extractor.pdf_links import PdfLinkReader
from hirsel.agents.extractor.render_choice import RenderChoice
from hirsel.agents.extractor.trap_watch import TrapWatch
from hirsel.agents.extractor.view_watch import ViewWatch
from hirsel.agents.extractor.viewer_parts import ViewerParts
from hirsel.shared.archive.records import Unreachable, open_capture, read_nearby
from hirsel.shared.archive.warcs import UNREACHABLE_FOR
from hirsel.shared.base.errors import HirselError
from hirsel.shared.frontier import seeds, staleness, videos
from hirsel.shared.frontier.admit import pages, undecided
from hirsel.shared.frontier.admit.admission import Candidate, admit
from hirsel.shared.frontier.admit.domains import Router
from hirsel.shared.frontier.admit.pages import FetchedPage, Reading
from hirsel.shared.frontier.admit.spider_links import SpiderRules
from hirsel.shared.frontier.blocks import blocks_on
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.locks import lock_hosts
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.rules.job_model import ScopeRule
from hirsel.shared.rules.login_urls import is_login
from hirsel.shared.rules.order import last_hop
from hirsel.shared.rules.scope import LinkPath, SeedScope
from hirsel.shared.rules.sitemaps import has_sitemap_name, is_seeds_own
from hirsel.shared.rules.video import takes_video
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.db.drivers import NeedsExclusive
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.links import Found, Hop, find_links
from hirsel.shared.web.links.content_codings import LazyBody
from hirsel.shared.web.robots import Robots
from hirsel.shared.web.urls import split
from hirsel.shared.web.video.renditions import Cap
from hirsel.shared.web.warc.member import DamagedRecord
from hirsel.shared.web.warc.reader import Reply

_MOST_ORIGINS_REMEMBERED = 50_000
_MOST_ADMITTED_AT_ONCE = 20_000  # their hosts are locked meanwhile
_MOST_ROBOTS_READ = 30
_MOST_READ_AHEAD = 2 * 2**20  # bytes
_BACKLOG = 10  # pages in a batch. With fewer, a fetcher is likely to be waiting for their links

log = logging.getLogger(__name__)


class _Batch:
    def __init__(self, tx: Tx, capture_ids: Collection[int], link_cache: LinkCache) -> None:
        self.pages = pages.pending(tx, capture_ids)
        self.seeds: dict[int, SeedRow] = seeds.load(
            tx, {reach.seed_id for page in self.pages for reach in page.reaches}
        )
        self.blocks: dict[int, tuple[ScopeRule, ...]] = {
            launch_id: blocks_on(tx, launch_id) for launch_id in {page.launch_id for page in self.pages}
        }
        owners = launches.load(tx, self.blocks).values()
        self.domain_crawls = {each.id: (each, crawl) for each in owners if (crawl := each.settings.domains)}
        self.traps = TrapWatch(tx, self.pages, self.seeds)
        self.views = ViewWatch(self.seeds)
        self.viewers = ViewerParts(self.pages, self.seeds)
        self.render_choice = RenderChoice(tx, self.pages, self.seeds)
        self.narrowing = SpiderRules(tx, self.pages, self.seeds, [each.settings for each in owners])
        self.harvest = Harvest(link_cache, self.domain_crawls)
        self.left_out = LeftOut(self.domain_crawls)
        self._link_cache = link_cache
        self._followed: list[tuple[FetchedPage, SeedRow, LinkPath, Mapping[str, Hop]]] = []
        self.readings: list[Reading] = []
        self.videos: list[videos.Row] = []
        self.read_at = tx.now
        self.landings: list[tuple[int, str]] = []
        self.unreadable: list[tuple[FetchedPage, HirselError]] = []
        self.postponed: list[FetchedPage] = []
        self.sitemaps_opened: dict[tuple[int, int, float | None], int] = {}
        self.robots: dict[int, str | None] = {}  # by origin

    def read_robots(self, tx: Tx, first: FetchedPage) -> None:
        """Loads robots.txt for this page and the next few, which in a broad crawl will soon be wanted too."""
        coming = {page.origin_id for page in self.pages[self.pages.index(first) :][:_MOST_ROBOTS_READ]}
        self.robots = dict(tx.all("SELECT id, robots FROM origins WHERE id IN :ids", ids=coming))

    def scopes(self, page: FetchedPage) -> list[tuple[SeedScope, LinkPath]]:
        blocks = self.blocks[page.launch_id]
        return [(self.seeds[reach.seed_id].scope(blocks), reach.way) for reach in page.reaches]

    def follow(self, page: FetchedPage, seed: SeedRow, way: LinkPath, links: Mapping[str, Hop]) -> None:
        self._followed.append((page, seed, way, links))
        self.harvest.follow(page, seed, way, self.blocks[page.launch_id], links.items())

    def judge(self, tx: Tx, readings: Sequence[Reading]) -> None:
        """Leaves out the links into traps and to mere views, and puts likely views last."""
        if stopped := self.traps.judge(tx) | self.views.judge(tx, {each.page.id for each in readings}):
            self._leave_out(stopped)
        self.views.put_in_order(chain.from_iterable(self.harvest.candidates.values()))
        barren = self.traps.barren | self.views.barren
        new = [each.page for each in readings if each.kind == "html" and each.page.is_new]
        staleness.count_pages(tx, [(page.reaches[0].seed_id, page.id in barren) for page in new])

    def _leave_out(self, stopped: Mapping[int, Collection[int]]) -> None:
        """Gathers the links again without those stopped as traps, since another page may rightly offer the same."""
        followed, self._followed = self._followed, []
        self.harvest = Harvest(self._link_cache, self.domain_crawls)
        for page, seed, way, links in followed:
            if seed.settings.detect_traps and (numbers := stopped.get(page.url_id)):
                links = {url: hop for url, hop in links.items() if hash64(url) not in numbers}
            self.follow(page, seed, way, links)


class Extraction:
    """Extracts and admits the links of captures. It keeps nothing between batches except caches."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._link_cache = LinkCache()
        self._pdfs = PdfLinkReader()
        self._low_priority_pool = low_priority_pool()
        self._sitemaps_opened: dict[tuple[int, int, float | None], int] = {}  # at how many hops

    def close(self) -> None:
        self._pdfs.close()

    def extract(self, capture_ids: Collection[int]) -> list[int]:
        """Extracts one batch, and returns the ids of the captures that must be read again."""
        try:
            return self._extract(capture_ids, self._services.db.parallel())
        except NeedsExclusive:  # from the start, since judging changes the batch
            return self._extract(capture_ids, self._services.db.write(durable=False))

    def _extract(self, capture_ids: Collection[int], writing: AbstractContextManager[Tx]) -> list[int]:
        with self._services.db.read() as tx:
            batch = _Batch(tx, capture_ids, self._link_cache)
        unread = deque(batch.pages)
        if len(unread) < _BACKLOG:
            self._gather(batch, unread)
        else:
            self._low_priority_pool.submit(self._gather, batch, unread).result()
        again = self._commit(batch, writing) if batch.readings or batch.unreadable else []
        return [page.id for page in (*unread, *batch.postponed)] + again

    def _gather(self, batch: _Batch, unread: deque[FetchedPage]) -> None:
        budget = PatternBudget()
        while unread and sum(map(len, batch.harvest.candidates.values())) <= _MOST_ADMITTED_AT_ONCE:
            for page, found in self._read_some(batch, unread, budget):
                for reach in page.reaches:
                    self._follow(batch, page, found, reach.seed_id, reach.way)

    def _read_some(
        self, batch: _Batch, unread: deque[FetchedPage], budget: PatternBudget
    ) -> list[tuple[FetchedPage, Found]]:
        """Reads and parses some pages. Doing one step for many pages keeps its code in the CPU's cache."""
        sizes = accumulate(page.size + page.record.place.length for page in unread)
        small = list(islice(unread, bisect(list(sizes), _MOST_READ_AHEAD)))
        places = {page.id: page.record.place for page in small if not page.record.original}
        replies, read, links = read_nearby(self._services.settings, places), [], 0
        for _ in range(len(small) or 1):
            page = unread.popleft()
            scopes = batch.scopes(page)
            if any(budget.postpones(page, scope) for scope, _ in scopes):
                batch.postponed.append(page)
            elif opened := self._read(batch, page, replies.get(page.id)):
                found, body = opened
                batch.viewers.add_to(self._services.db, page, found)
                if not all(budget.decides(page, scope, way, found.links) for scope, way in scopes):
                    batch.postponed.append(page)
                    continue
                batch.traps.look_at(page, guesses.as_if_linked(found, Hop.GUESSED_LINK))
                batch.render_choice.look_at(page, found, body)
                batch.views.look_at(
                    page, guesses.as_if_linked(found, Hop.GUESSED_LINK, Hop.GUESSED_EMBED), body
                )
                to_login = _moves_to_login(page, found)
                form = found.login_form if found.login_form and not is_login(page.url) else None
                batch.readings.append(Reading(page, found.kind, found.title, found.notes, to_login, form))
                read.append((page, found))
                if (links := links + len(found.links)) > _MOST_ADMITTED_AT_ONCE:
                    break
        return read

    def _read(self, batch: _Batch, page: FetchedPage, at_hand: Reply | None) -> tuple[Found, LazyBody] | None:
        hops = {last_hop(reach.way.path) for reach in page.reaches}
        seed = batch.seeds[page.reaches[0].seed_id]
        is_sitemap = "M" in hops or ("" in hops and has_sitemap_name(page.url))
        try:
            opening = (
                nullcontext(at_hand) if at_hand else open_capture(self._services, page.record, viral_too=True)
            )
            with opening as reply, closing(LazyBody(reply.headers, reply.payload)) as body:
                batch.views.read_ahead(body)
                found = find_links(
                    page.url,
                    reply.status,
                    reply.headers,
                    body,
                    expect_sitemap=is_sitemap,
                    want_text=batch.traps.wants_text(page),
                    cap=Cap.of_record(reply.fields),
                    captured_at=batch.read_at - page.waited,
                    size=page.size,
                    loaded_by=guesses.loading_page(page, seed),
                )
            if found.pdf:
                self._pdfs.add_links(found, page.url)
            if found.has_more_guesses and seed.settings.guess and page.status < 400:
                found.note("guess-limit")
            return found, body
        except Unreachable as error:
            # Otherwise it stays pending and is issued again, perhaps to an extractor that can reach it.
            if error.gone or page.waited > UNREACHABLE_FOR:
                batch.unreadable.append((page, error))
        except DamagedRecord as error:
            batch.unreadable.append((page, error))
        return None

    def _follow(self, batch: _Batch, page: FetchedPage, found: Found, seed_id: int, way: LinkPath) -> None:
        seed, hop = batch.seeds[seed_id], last_hop(way.path)
        links = found.links if takes_video(seed.settings) or not found.stream else {}
        links = fronts.links_for(seed, page, way, found, links)
        if not hop:
            seed, index = batch.views.with_whole_application(page, seed)
            batch.seeds[seed_id], links = seed, index | links
        if (found.stream or found.videos) and not page.fresh_id:
            batch.videos += videos.rows_of(seed, page.url, page.reaches[0].via, found)
        if hop not in ("E", "M") and not way.hops_off and Hop.REDIRECT not in links.values():
            if not hop and way.path and page.status < 400:
                for url in fronts.landings(page):
                    seed = batch.seeds[seed_id] = seeds.with_landing(seed, url)
                    batch.landings.append((seed_id, url))
            if _opens_sitemaps(seed.scope(batch.blocks[page.launch_id]), page, way, found):
                links = links | self._sitemaps(batch, page, seed, way, links)
        links = guesses.with_guesses(seed, page, way, found, links)
        links = batch.narrowing.links(page, seed_id, links)
        batch.left_out.look_at(page, seed, way, batch.blocks[page.launch_id], links)
        batch.follow(page, seed, way, links)
        if chosen := batch.narrowing.chosen_embeds(page, seed_id, links):
            batch.follow(page, seed, way, chosen)

    def _sitemaps(
        self, batch: _Batch, page: FetchedPage, seed: SeedRow, way: LinkPath, links: Mapping[str, Hop]
    ) -> dict[str, Hop]:
        """The sitemaps to queue for the page's origin: those in robots.txt, and /sitemap.xml."""
        key = seed.id, page.origin_id, page.robots_at
        opened_at = batch.sitemaps_opened.get(key, self._sitemaps_opened.get(key))
        if opened_at is not None and opened_at <= way.hops:
            return {}
        batch.sitemaps_opened[key] = way.hops
        if page.origin_id not in batch.robots:
            with self._services.db.read() as tx:
                batch.read_robots(tx, page)
        text, origin = batch.robots.get(page.origin_id), split(page.url).origin
        named = dict.fromkeys(Robots(text).sitemaps(f"{origin}/robots.txt") if text else (), Hop.SITEMAP)
        scope, usual = seed.scope(batch.blocks[page.launch_id]), f"{origin}/sitemap.xml"
        if scope.reads_sitemaps(way) and (not last_hop(way.path) or scope.holds(f"{origin}/")):
            named.setdefault(usual, Hop.SITEMAP if usual in links else Hop.GUESS)
        return named

    def _commit(self, batch: _Batch, writing: AbstractContextManager[Tx]) -> list[int]:
        admitted = {}
        with writing as tx:
            links = chain.from_iterable(batch.harvest.candidates.values())
            urls = chain((page.url for page in batch.pages), (link.url for link in links))
            lock_hosts(tx, urls=urls, seed_ids=batch.seeds)
            current = pages.revisions(tx, batch.pages)
            readings = [each for each in batch.readings if each.page.id in current]
            outdated = {each.page.id for each in readings if each.page.revision != current[each.page.id]}
            batch.judge(tx, readings)
            pages.close(tx, readings, outdated)
            live = {each.page.launch_id for each in readings}
            for launch_id in live:
                # A parked message may be requeued long after its launch has finished.
                if launches.reopen(tx, launch_id):
                    admitted[launch_id] = admit(tx, launch_id, _up_to_date(tx, batch, launch_id))
                    undecided.fail(tx, launch_id, batch.harvest.undecided[launch_id])
            batch.left_out.commit(tx, admitted)
            for launch_id in live.intersection(row["launch"] for row in batch.videos):
                rows = [row for row in batch.videos if row["launch"] == launch_id]
                tx.with_launch(launch_id, partial(videos.note_videos, tx, rows))
            closed = {each.page.id for each in readings if each.page.launch_id in admitted}
            outdated.update(batch.viewers.commit(tx, closed))
            batch.render_choice.commit(tx, closed - batch.views.not_to_render, self._services.settings)
            for seed_id, url in batch.landings:
                if batch.seeds[seed_id].launch_id in live:
                    seeds.adopt(tx, seed_id, url)
            if readings:
                pages.count_refusals(tx, +batch.harvest.refusals)
            for page, error in batch.unreadable:
                log.warning("%s %s will be fetched again.", error, page.url)
                pages.fetch_again(tx, page, str(error))
        for launch_id, result in admitted.items():
            batch.harvest.remember(launch_id, result.not_queued)
        if len(self._sitemaps_opened) > _MOST_ORIGINS_REMEMBERED:
            self._sitemaps_opened.clear()
        self._sitemaps_opened |= batch.sitemaps_opened
        shared = (capture for result in admitted.values() for capture in result.to_extract)
        return [*outdated, *batch.views.to_extract, *shared]


def _opens_sitemaps(scope: SeedScope, page: FetchedPage, way: LinkPath, found: Found) -> bool:
    """Whether to look for the site's sitemaps. Not if the seed is a sitemap or feed, unless its scope is wider."""
    if not is_seeds_own(way.path):
        return True
    return found.kind not in ("sitemap", "feed") and (not last_hop(way.path) or scope.holds(page.url))


def _moves_to_login(page: FetchedPage, found: Found) -> bool:
    """Whether a meta refresh or a script leads to a login page. HTTP redirects are stored with the capture."""
    if page.status >= 300 or Hop.REDIRECT not in found.links.values() or is_login(page.url):
        return False
    return any(hop is Hop.REDIRECT and is_login(url) for url, hop in found.links.items())


def _up_to_date(tx: Tx, batch: _Batch, launch_id: int) -> list[Candidate]:
    """The launch's candidates, rechecked: a seed may have reached its limit while its pages were being read."""
    candidates = batch.harvest.candidates[launch_id]
    if candidates:
        stopped = dict(tx.all("SELECT id, stopped_by FROM seeds WHERE id IN :ids", ids=batch.seeds))
        for candidate in candidates:
            candidate.seed.stopped_by = stopped[candidate.seed.id]
    if launch_id in batch.domain_crawls:
        router = Router(tx, *batch.domain_crawls[launch_id], batch.harvest.refusals)
        return router.route(candidates, batch.harvest.outside[launch_id])
    return batch.narrowing.ration(tx, launch_id, candidates, batch.harvest.refusals)
