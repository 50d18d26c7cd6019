"""Trap detection for one batch. Pages are sketched as they are read, and judged in the writers' turn."""

from collections.abc import Collection, Mapping, Sequence

from shared.links import Found, Hop
from shared.rules.scope import Refusal
from shared.state import branches
from shared.state.branches import Key
from shared.state.database import Tx
from shared.state.frontier import seen_among
from shared.state.pages import Page, unread
from shared.state.seeds import Seed
from shared.state.urls import key_of
from shared.traps import Family, Sketch, family, observe, sketch, wants_sketch


class TrapWatch:
    def __init__(self, tx: Tx, pages: Sequence[Page], seeds: Mapping[int, Seed]) -> None:
        self._seeds = seeds
        self._sketches: dict[int, Sketch] = {}  # by capture, as are the keys
        self._keys: dict[int, Key] = {}
        self._watched: list[Page] = []
        for page in pages:
            # One seed judges a page for all that reach it, so that overlapping seeds leave a trap together.
            if judge := next(
                (r.seed_id for r in page.reaches if seeds[r.seed_id].settings.detect_traps), None
            ):
                self._watched.append(page)
                if page.is_new:
                    self._keys[page.id] = Key(page.launch_id, judge, family(page.url))
        plain = [page for page in pages if page.id in self._keys and not wants_sketch(None, page.url)]
        states = branches.load_families(tx, {self._keys[page.id] for page in plain})
        for page in plain:
            if not wants_sketch(states.get(self._keys[page.id]), page.url):
                del self._keys[page.id]

    def wants_text(self, page: Page) -> bool:
        return page.id in self._keys

    def look_at(self, page: Page, found: Found) -> None:
        if self.wants_text(page) and found.kind == "html":
            self._sketches[page.id] = sketch(page.url, page.status, found)

    def judge(self, tx: Tx) -> dict[int, set[int]]:
        """By URL row, the numbers of the links that are not to be followed.

        A page is observed once: read again, it keeps the judgement that it had the first time.
        """
        if sketched := [page for page in self._watched if page.id in self._sketches]:
            fresh = unread(tx, sketched)
            self._observe(tx, [page for page in sketched if page.id in fresh])
        judged = [page for page in self._watched if page.id in self._sketches or not page.is_new]
        if not judged:
            return {}
        return branches.stopped_on(tx, {page.launch_id for page in judged}, [page.url_id for page in judged])

    def _observe(self, tx: Tx, pages: Sequence[Page]) -> None:
        keys = {self._keys[page.id] for page in pages}
        reopened = branches.reopened_among(tx, keys)
        states = branches.load_families(tx, keys - reopened)
        for page in pages:
            key = self._keys[page.id]
            if key in reopened:
                continue
            if key not in states and "?" not in page.url:
                # Most such families, as of /item/7/its-title, never have a second page to compare.
                states[key] = Family()
                continue
            states[key], stopped = observe(states.get(key), self._sketches[page.id])
            if stopped and (lost := _otherwise_admitted(tx, page, self._seeds[key.seed_id], stopped)):
                branches.note_stopped(tx, key, states[key], page.url_id, lost)
        branches.save_families(tx, states)


def _otherwise_admitted(tx: Tx, page: Page, seed: Seed, links: Collection[str]) -> list[str]:
    """A branch is reported as closed only if closing it kept something out."""
    scope, way = seed.scope(()), next(reach.way for reach in page.reaches if reach.seed_id == seed.id)
    keys = {
        link: key_of(link, seed.settings)
        for link in links
        if len(page.reaches) > 1 or not isinstance(scope.follow(link, Hop.LINK, way, (page.url,)), Refusal)
    }
    known = seen_among(tx, page.launch_id, keys.values())
    return [link for link, key in keys.items() if key not in known]
