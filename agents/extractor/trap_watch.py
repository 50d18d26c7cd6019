"""Trap detection for one batch. Pages are sketched as they are read, and judged under their seeds' locks."""

from collections.abc import Collection, Mapping, Sequence

from hirsel.shared.frontier.admit import branches
from hirsel.shared.frontier.admit.admission import seen_among
from hirsel.shared.frontier.admit.branches import Key, StoppedLinks
from hirsel.shared.frontier.admit.pages import FetchedPage, unread
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.frontier.urls import key_of
from hirsel.shared.rules.scope import Refusal
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.links import Found, Hop
from hirsel.shared.web.traps.families import Family, observe, pass_over, wants_sketch
from hirsel.shared.web.traps.shapes import family
from hirsel.shared.web.traps.sketches import Sketch, sketch


class TrapWatch:
    def __init__(self, tx: Tx, pages: Sequence[FetchedPage], seeds: Mapping[int, SeedRow]) -> None:
        self._seeds, self._now = seeds, tx.now
        self._sketches: dict[int, Sketch] = {}  # by capture, as are the keys
        self._keys: dict[int, Key] = {}
        self._watched: list[FetchedPage] = []
        self.barren: set[int] = set()  # captures
        for page in pages:
            if judge := judge_of(page, seeds):
                self._watched.append(page)
                if page.is_new:
                    self._keys[page.id] = Key(page.launch_id, judge, family(page.url))
        self._wanted = self._choose(tx)

    def _choose(self, tx: Tx) -> set[int]:
        """The ids of the captures to sketch. Those that cannot affect their URL family are dropped from `_keys`."""
        wanted = {page.id for page in self._watched if page.id in self._keys and wants_sketch(None, page.url)}
        doubtful = [page for page in self._watched if page.id in self._keys and page.id not in wanted]
        states = branches.load_families(tx, {self._keys[page.id] for page in doubtful})
        for page in doubtful:
            key = self._keys[page.id]
            if wants_sketch(states.get(key), page.url):
                wanted.add(page.id)
            elif state := pass_over(states.get(key), page.url):
                states[key] = state
            else:
                del self._keys[page.id]
        return wanted

    def wants_text(self, page: FetchedPage) -> bool:
        return page.id in self._wanted

    def look_at(self, page: FetchedPage, found: Found) -> None:
        if found.kind != "html":
            self._keys.pop(page.id, None)
        elif self.wants_text(page):
            self._sketches[page.id] = sketch(page.url, page.status, found, self._now - page.waited)

    def judge(self, tx: Tx) -> dict[int, set[int]]:
        """For each page's URL id, the hashes of the links that must not be followed.

        A page is observed once: read again, it keeps the judgement that it had the first time.
        """
        if bearing := [page for page in self._watched if page.id in self._keys]:
            fresh = unread(tx, bearing)
            self._observe(tx, [page for page in bearing if page.id in fresh])
        judged = [page for page in self._watched if page.id in self._sketches or not page.is_new]
        if not judged:
            return {}
        return branches.stopped_on(tx, {page.launch_id for page in judged}, [page.url_id for page in judged])

    def _observe(self, tx: Tx, pages: Sequence[FetchedPage]) -> None:
        states = branches.load_families(tx, {self._keys[page.id] for page in pages})
        stopped = []
        for page in pages:
            key = self._keys[page.id]
            if page.id not in self._sketches:
                states[key] = pass_over(states.get(key), page.url) or states.get(key) or Family()
            elif key not in states and "?" not in page.url:
                # Most such families, as of /doc/RANDOM-ID/its-title, never have a second page to compare.
                states[key] = Family()
            else:
                state, links = observe(states.get(key), self._sketches[page.id])
                states[key] = state
                if state.barren:
                    self.barren.add(page.id)
                if links and state.closed:
                    stopped.append(StoppedLinks(key, page.url_id, list(links), state.closed, state.examples))
        branches.save_families(tx, states)
        stop_links(tx, stopped, pages, self._seeds)


def judge_of(page: FetchedPage, seeds: Mapping[int, SeedRow]) -> int | None:
    """The one seed that judges a page for all that reach it, so that overlapping seeds leave a trap together."""
    return next((each.seed_id for each in page.reaches if seeds[each.seed_id].settings.detect_traps), None)


def stop_links(
    tx: Tx, stopped: Collection[StoppedLinks], pages: Sequence[FetchedPage], seeds: Mapping[int, SeedRow]
) -> None:
    """Stops those of the links that are new and in scope. A branch is closed only if there are some."""
    reopened = branches.reopened_among(tx, {each.key for each in stopped})
    by_url_id = {page.url_id: page for page in pages}
    keyed = [
        (each, _keys_in_scope(by_url_id[each.url_id], seeds[each.key.seed_id], each.links))
        for each in stopped
        if each.key not in reopened
    ]
    for launch_id in {each.key.launch_id for each, _ in keyed}:
        own = [(each, keys) for each, keys in keyed if each.key.launch_id == launch_id]
        known = seen_among(tx, launch_id, {key for _, keys in own for key in keys.values()})
        new = (each._replace(links=[url for url in keys if keys[url] not in known]) for each, keys in own)
        branches.note_stopped(tx, [each for each in new if each.links])


def _keys_in_scope(page: FetchedPage, seed: SeedRow, links: Collection[str]) -> dict[str, str]:
    scope, way = seed.scope(()), next(reach.way for reach in page.reaches if reach.seed_id == seed.id)
    return {
        link: key_of(link, seed.settings)
        for link in links
        if len(page.reaches) > 1 or not isinstance(scope.follow(link, Hop.LINK, way, (page.url,)), Refusal)
    }
