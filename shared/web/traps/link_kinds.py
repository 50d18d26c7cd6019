"""Learns which kinds of link, such as `/login?next=*`, give only a form or a copy on every page that has them."""

from array import array
from collections.abc import Collection, Iterable, Sequence, Set
from typing import NamedTuple

from msgspec import Struct

from hirsel.shared.web.traps.addresses import (
    UrlAndQuery,
    address,
    kinds_for_other_pages,
    narrower_kinds,
    plainer_kinds,
    returns_to,
    variant_kind,
    view_kind,
)
from hirsel.shared.web.traps.outlines import ContentBlock, Novelty, PageOutline
from hirsel.shared.web.traps.restatements import compare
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
    restated: int = 0  # those of the wasted that gave their page's words in another form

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
    undecided: set[str]  # links whose kind may yet prove wasted
    spared: set[str]  # links to fetch even then


class LinkKinds(Struct):
    """The kinds of one host, by the names that `view_kind` gives."""

    by_name: dict[str, LinkKind] = {}
    samples: int = 0
    brought: bytes = b""  # hashes of the new blocks that pages had, each with its kind, the oldest first

    @property
    def wasted(self) -> int:
        return sum(kind.wasted for kind in self.by_name.values())

    def count(
        self,
        via: str,
        page: PageOutline,
        novelty: Novelty,
        fresh: Collection[ContentBlock],
        via_words: Sequence[str],
        *,
        is_marked: bool,
    ) -> str | None:
        """Counts a page towards the kind of link that led to it. Returns the kind, if it was wrongly left out.

        `via_words` are those of the page that offered the link, if they were kept.
        """
        own, came_from = address(page.url), address(via)
        others = _other_kinds(came_from, own, is_noindex=True) if page.is_noindex else ()
        name = next((each for each in (view_kind(came_from, own), *others) if each in self.by_name), None)
        if not name:
            return None
        kind = self.by_name[name]
        is_marked = is_marked or kind.is_nofollow or returns_to(came_from, own)
        # A sort or a filter is worth a reader's first click, unless the page that offers it is itself a view.
        is_form = page.is_login or page.has_text_box
        is_copy = novelty is Novelty.COPY or (
            (is_form or kind.is_on_noindex) and novelty is Novelty.REARRANGED
        )
        has_new_prose = bool(
            self._bring({hash32(f"{name}#{each.exact}") for each in fresh if each.paragraph})
        )
        is_same_tool = (is_marked or not kind.is_useful) and self._is_same_tool(name, fresh)
        if (is_marked and (is_copy or is_same_tool)) or (page.is_missing and kind.is_on_noindex):
            return self._note(name, via if novelty is Novelty.COPY else page.url, 0)
        if page.is_missing or (is_form and page.is_noindex and not has_new_prose):
            return None  # an error, or a form with another notice, is no reason to fetch the rest
        if is_marked and (listing := _listing(fresh)):
            if kind.restated and not via_words:
                return None
            if via_words:
                return self._note(name, via, 0 if self._is_restated(name, via_words, listing) else 1)
        # One changed paragraph, as in another version of a manual, outweighs the pages that were the same.
        is_weighty = (
            novelty is Novelty.NEW and not is_form and (kind.is_wasted or (has_new_prose and kind.wasted > 0))
        )
        return self._note(name, via, 2 if is_weighty else 1)

    def count_export(self, via: str, url: str, words: Sequence[str], via_words: Sequence[str]) -> str | None:
        """Likewise for a file. `words` is empty if it cannot be compared."""
        name = view_kind(address(via), address(url)) or ""
        if not (kind := self.by_name.get(name)) or (words and not via_words):
            return None
        is_wasted = kind.is_nofollow and self._is_restated(name, via_words, words)
        return self._note(name, via, 0 if is_wasted else 1)

    def _note(self, name: str, source: str, worth: int) -> str | None:
        kind = self.by_name[name]
        was_wasted = kind.is_wasted
        kind.useful += worth
        if not worth:
            # Copies that one page links to, such as /?id=1 and /?id=2, may be a whole site that scripts fill.
            kind.wasted += hash32(source) != kind.last_wasted
            kind.last_wasted = hash32(source)
        return name if was_wasted and not kind.is_wasted else None

    def _is_restated(self, name: str, via_words: Sequence[str], words: Sequence[str]) -> bool:
        found = compare(via_words, words)
        if not found.is_in_order:
            return False
        added = {hash32(f"{name} {word}") for word in found.new_words if word.isalpha()}
        is_restated = found.restates(usual=len(added) - len(self._bring(added)))
        self.by_name[name].restated += is_restated
        return is_restated

    def _is_same_tool(self, name: str, fresh: Collection[ContentBlock]) -> bool:
        """Whether a page only adds what its kind has added to others, as a site's index does. Notes what it adds."""
        added = {hash32(f"{name} {block.loose}") for block in fresh}
        return len(added) >= TOOL_BLOCKS and not self._bring(added)

    def _bring(self, hashes: Set[int]) -> set[int]:
        """Notes the hashes, and returns those that had not been brought before."""
        new = set(hashes).difference(array("I", self.brought))
        self.brought = (self.brought + array("I", sorted(new)).tobytes())[-4 * MOST_BROUGHT :]
        return new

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
        result, own, links = SortedLinks({}, set(), set(), set()), address(url), list(links)
        left = {name for name, kind in self.by_name.items() if kind.is_left(is_noindex=is_noindex)}
        for name, alike in _grouped(own, links, left, is_noindex=is_noindex).items():
            if name not in self.by_name and len(self.by_name) >= MOST_KINDS:
                continue
            kind = self.by_name.setdefault(name, LinkKind())
            kind.pages += 1
            kind.nofollow_pages += alike[0] in nofollow
            kind.is_on_noindex &= is_noindex
            spared = int(not is_view and kind.pages % ONE_IN == 0)  # other parts of the site may differ
            if kind.is_left(is_noindex=is_noindex):
                result.samples.update(alike[:spared])
                result.wasted[name] = alike[spared:]
            elif is_noindex or not kind.is_useful:
                result.spared.update(alike[:spared])
                result.undecided.update(alike)
                if not is_view and self._wants_sample(kind) and len(result.samples) < MOST_SAMPLES_A_PAGE:
                    result.samples.add(alike[0])
                    kind.samples, self.samples = kind.samples + 1, self.samples + 1
        for link in set(links) - result.undecided if is_noindex else ():
            if not self.by_name.keys().isdisjoint(_other_kinds(own, address(link), is_noindex=True)):
                result.undecided.add(link)
        return result

    def left_kind(self, own: UrlAndQuery, link: UrlAndQuery, *, is_noindex: bool) -> str | None:
        """The kind that leaves out a link on this page, if any does."""
        names = (view_kind(own, link), *_other_kinds(own, link, is_noindex=is_noindex))
        return next((name for name in names if self.is_left(name, is_noindex=is_noindex)), None)

    def is_left(self, name: str | None, *, is_noindex: bool) -> bool:
        kind = self.by_name.get(name or "")
        return kind is not None and kind.is_left(is_noindex=is_noindex)

    def _wants_sample(self, kind: LinkKind) -> bool:
        has_room = kind.samples < SAMPLES and self.samples < MOST_SAMPLES
        return has_room and kind.pages >= PAGES_BEFORE_SAMPLES and not kind.is_useful


def _listing(fresh: Collection[ContentBlock]) -> list[str]:
    """The words of a page's new lines and paragraphs, if most are in numbered lines."""
    lines = [word for block in fresh for word in block.line]
    prose = [word for block in fresh for word in block.paragraph]
    return lines + prose if len(lines) > len(prose) else []


def _other_kinds(own: UrlAndQuery, link: UrlAndQuery, *, is_noindex: bool) -> list[str]:
    kinds = [*kinds_for_other_pages(link), *plainer_kinds(own, link)]
    if is_noindex:
        kinds += narrower_kinds(link)
        kinds += filter(None, [variant_kind(link)] if link.subject == own.subject else ())
    return kinds


def _grouped(
    own: UrlAndQuery, links: Iterable[str], left: Collection[str], *, is_noindex: bool
) -> dict[str, list[str]]:
    """Links by kind. A kind in `left` also takes those that do the same to another page, or add this one's query."""
    grouped: dict[str, list[str]] = {}
    for link in links:
        there = address(link)
        name = view_kind(own, there)
        if left and name not in left:
            others = _other_kinds(own, there, is_noindex=is_noindex)
            name = next((each for each in others if each in left), name)
        if name:
            grouped.setdefault(name, []).append(link)
    return grouped
