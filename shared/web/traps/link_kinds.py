"""Learns which kinds of link, such as `/login?next=*`, give only a form or a copy on every page that has them."""

from array import array
from collections.abc import Collection, Iterable
from typing import NamedTuple

from msgspec import Struct

from hirsel.shared.web.traps.addresses import (
    UrlAndQuery,
    address,
    kinds_for_other_pages,
    plainer_kinds,
    returns_to,
    view_kind,
)
from hirsel.shared.web.traps.outlines import ContentBlock, Novelty, PageOutline
from hirsel.shared.web.traps.sketches import hash32

MOST_KINDS = 500
KIND_PATIENCE = 5
SAMPLES = 7
PAGES_BEFORE_SAMPLES = 3
MOST_SAMPLES_A_PAGE = 3
MOST_SAMPLES = 200
ONE_IN = 16  # pages still have such a link followed, once their kind is left out
MOST_BROUGHT = 8192  # hashes of four bytes each, for one host
TOOL_BLOCKS = 5  # fewer may be a notice such as "No comments yet", in a place that other pages fill


class LinkKind(Struct, array_like=True):
    pages: int = 0  # that offered it
    nofollow_pages: int = 0  # those that marked it nofollow
    is_on_noindex: bool = True  # whether all of them are noindex
    samples: int = 0  # links that were sent ahead of the rest
    wasted: int = 0  # pages that were a form, or a marked copy
    last_wasted: int = 0  # a hash of the page that offered the latest of those
    useful: int = 0  # the others

    @property
    def is_nofollow(self) -> bool:
        """On nearly every page. A main page may be the one that lets search engines reach a tool."""
        return self.nofollow_pages >= max(1, self.pages - 1 - self.pages // 10)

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
    brought: bytes = b""  # hashes of the new blocks that pages had, each with its kind, the oldest first

    def count(
        self,
        came_from: UrlAndQuery,
        page: PageOutline,
        novelty: Novelty,
        fresh: Collection[ContentBlock],
        *,
        is_marked: bool,
    ) -> str | None:
        """Counts a page towards the kind of link that led to it. Returns the kind, if it was wrongly left out."""
        own = address(page.url)
        name = view_kind(came_from, own) or ""
        if not (kind := self.by_name.get(name)):
            return None
        was_wasted = kind.is_wasted
        is_marked = is_marked or kind.is_nofollow or returns_to(came_from, own)
        # A sort or a filter is worth a reader's first click, unless the page that offers it is itself a view.
        is_no_choice = page.is_login or page.has_text_box or kind.is_on_noindex
        is_copy = novelty is Novelty.COPY or (is_no_choice and novelty is Novelty.REARRANGED)
        is_same_tool = (is_marked or not kind.is_useful) and self._is_same_tool(name, fresh)
        if is_marked and (is_copy or is_same_tool):
            # Links from one page, such as /?id=1 and /?id=2, may be a whole site that scripts fill.
            source = hash32(f"{came_from.subject} {sorted(came_from.pairs)}")
            kind.wasted += source != kind.last_wasted
            kind.last_wasted = source
        else:
            kind.useful += 2 if was_wasted and novelty is Novelty.NEW else 1
        return name if was_wasted and not kind.is_wasted else None

    def _is_same_tool(self, name: str, fresh: Collection[ContentBlock]) -> bool:
        """Whether a page only adds what its kind has added to others, as a site's index does. Notes what it adds."""
        added = {hash32(f"{name} {block.loose}") for block in fresh}
        if len(added) < TOOL_BLOCKS:
            return False
        new = added.difference(array("I", self.brought))
        self.brought = (self.brought + array("I", sorted(new)).tobytes())[-4 * MOST_BROUGHT :]
        return not new

    def sort(
        self,
        url: str,
        links: Iterable[str],
        nofollow: Collection[str],
        *,
        is_noindex: bool,
        is_view: bool = False,
    ) -> SortedLinks:
        """Sorts a page's links by what their kinds have given on other pages, and notes the kinds.

        A view gives no samples. Its links wait until last, too late to teach anything.
        """
        result = SortedLinks({}, set())
        left = {name for name, kind in self.by_name.items() if kind.is_left(is_noindex=is_noindex)}
        for name, alike in _grouped(address(url), links, left).items():
            if name not in self.by_name and len(self.by_name) >= MOST_KINDS:
                continue
            kind = self.by_name.setdefault(name, LinkKind())
            kind.pages += 1
            kind.nofollow_pages += alike[0] in nofollow
            kind.is_on_noindex &= is_noindex
            if kind.is_left(is_noindex=is_noindex):
                spared = int(not is_view and kind.pages % ONE_IN == 0)  # other parts of the site may differ
                result.samples.update(alike[:spared])
                result.wasted[name] = alike[spared:]
            elif not is_view and self._wants_sample(kind) and len(result.samples) < MOST_SAMPLES_A_PAGE:
                result.samples.add(alike[0])
                kind.samples, self.samples = kind.samples + 1, self.samples + 1
        return result

    def _wants_sample(self, kind: LinkKind) -> bool:
        has_room = kind.samples < SAMPLES and self.samples < MOST_SAMPLES
        return has_room and kind.pages >= PAGES_BEFORE_SAMPLES and not kind.is_useful


def _grouped(own: UrlAndQuery, links: Iterable[str], left: Collection[str]) -> dict[str, list[str]]:
    """Links by kind. A kind in `left` also takes those that do the same to another page, or add this one's query."""
    grouped: dict[str, list[str]] = {}
    for link in links:
        there = address(link)
        name = view_kind(own, there)
        if left and name not in left:
            others = (*kinds_for_other_pages(there), *plainer_kinds(own, there))
            name = next((each for each in others if each in left), name)
        if name:
            grouped.setdefault(name, []).append(link)
    return grouped
