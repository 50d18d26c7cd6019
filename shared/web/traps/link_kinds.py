"""Learns which kinds of link, such as `/login?next=*`, give only a form or a copy on every page that has them."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from msgspec import Struct

from hirsel.shared.web.traps.addresses import (
    UrlAndQuery,
    address,
    kinds_for_other_pages,
    returns_to,
    view_kind,
)
from hirsel.shared.web.traps.outlines import Novelty, PageOutline
from hirsel.shared.web.traps.sketches import hash32

MOST_KINDS = 500
KIND_PATIENCE = 5
SAMPLES = 7
PAGES_BEFORE_SAMPLES = 3
MOST_SAMPLES_A_PAGE = 3
MOST_SAMPLES = 200
ONE_IN = 16  # pages still have such a link followed, once their kind is left out


class LinkKind(Struct, array_like=True):
    pages: int = 0  # that offered it
    is_nofollow: bool = True  # on all of those
    is_on_noindex: bool = True  # likewise
    samples: int = 0  # links that were sent ahead of the rest
    wasted: int = 0  # pages that were a form, or a marked copy
    last_wasted: int = 0  # a hash of the page that offered the latest of those
    useful: int = 0  # the others

    @property
    def is_useful(self) -> bool:
        return self.useful > 1 + self.wasted // 10  # a form's own words are new the first time

    @property
    def is_wasted(self) -> bool:
        return self.wasted >= KIND_PATIENCE and not self.is_useful

    def is_left(self, *, is_noindex: bool) -> bool:
        """Whether to leave its links out. On a noindex page, it is enough that most are wasted."""
        return self.is_wasted or (is_noindex and self.wasted >= KIND_PATIENCE + 2 * self.useful)


class SortedLinks(NamedTuple):
    wasted: dict[str, list[str]]  # links not to follow, by kind
    samples: set[str]  # links to fetch soon, to learn what their kind gives


class LinkKinds(Struct):
    """The kinds of one host, by the names that `view_kind` gives."""

    by_name: dict[str, LinkKind] = {}
    samples: int = 0

    def count(
        self, came_from: UrlAndQuery, page: PageOutline, novelty: Novelty, *, is_marked: bool
    ) -> str | None:
        """Counts a page towards the kind of link that led to it. Returns the kind, if it was wrongly left out."""
        own = address(page.url)
        name = view_kind(came_from, own)
        if not (kind := self.by_name.get(name or "")):
            return None
        was_wasted = kind.is_wasted
        is_marked = is_marked or kind.is_nofollow or returns_to(came_from, own)
        # A sort or a filter is worth a reader's first click, unless the page that offers it is itself a view.
        is_no_choice = page.is_login or page.has_text_box or kind.is_on_noindex
        if is_marked and (novelty is Novelty.COPY or (is_no_choice and novelty is Novelty.REARRANGED)):
            # Links from one page, such as /?id=1 and /?id=2, may be a whole site that scripts fill.
            source = hash32(f"{came_from.subject} {sorted(came_from.pairs)}")
            kind.wasted += source != kind.last_wasted
            kind.last_wasted = source
        else:
            kind.useful += 2 if was_wasted and novelty is Novelty.NEW else 1
        return name if was_wasted and not kind.is_wasted else None

    def sort(
        self, url: str, links: Iterable[str], nofollow: Collection[str], *, is_noindex: bool
    ) -> SortedLinks:
        """Sorts a page's links by what their kinds have given on other pages, and notes the kinds."""
        result = SortedLinks({}, set())
        left = {name for name, kind in self.by_name.items() if kind.is_left(is_noindex=is_noindex)}
        for name, alike in _grouped(address(url), links, left).items():
            if name not in self.by_name and len(self.by_name) >= MOST_KINDS:
                continue
            kind = self.by_name.setdefault(name, LinkKind())
            kind.pages += 1
            kind.is_nofollow &= alike[0] in nofollow
            kind.is_on_noindex &= is_noindex
            if kind.is_left(is_noindex=is_noindex):
                spared = int(kind.pages % ONE_IN == 0)  # other parts of the site may differ
                result.samples.update(alike[:spared])
                result.wasted[name] = alike[spared:]
            elif self._wants_sample(kind) and len(result.samples) < MOST_SAMPLES_A_PAGE:
                result.samples.add(alike[0])
                kind.samples, self.samples = kind.samples + 1, self.samples + 1
        return result

    def _wants_sample(self, kind: LinkKind) -> bool:
        has_room = kind.samples < SAMPLES and self.samples < MOST_SAMPLES
        return has_room and kind.pages >= PAGES_BEFORE_SAMPLES and not kind.is_useful


def _grouped(own: UrlAndQuery, links: Iterable[str], left: Collection[str]) -> dict[str, list[str]]:
    """Links by kind. One that does to another page what a kind in `left` does to this one is of that kind too."""
    grouped: dict[str, list[str]] = {}
    for link in links:
        there = address(link)
        name = view_kind(own, there)
        if left and name not in left:
            name = next((each for each in kinds_for_other_pages(there) if each in left), name)
        if name:
            grouped.setdefault(name, []).append(link)
    return grouped
