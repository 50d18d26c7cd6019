"""Decides whether a page is only another view of what is held, and which of its links then lead to more views.

Nothing is concluded from an address or from markup alone: some pages of the same sort must have been fetched, and
have shown nothing new.
"""

from array import array
from collections.abc import Collection, Iterable, Set
from typing import NamedTuple

from msgspec import Struct, field

from hirsel.shared.web.traps.addresses import (
    MOST_CHANGES,
    UrlAndQuery,
    added_pairs,
    address,
    adds_a_filter,
    changed_names,
    is_combination,
    is_description,
    is_other_format,
    returns_to,
)
from hirsel.shared.web.traps.link_kinds import LinkKinds
from hirsel.shared.web.traps.outlines import ContentBlock, Novelty, PageOutline
from hirsel.shared.web.traps.sketches import hash32

MOST_HELD = 32_768  # hashes of four bytes each, for one path
MOST_NAMES = 300
MOST_COUNTS = 3  # blocks of a view that may differ from held ones in a whole number, as "63 results" does
# A parameter is idle once the pages that it led to have scored this much in a row. See `_SCORES`.
KNOWN_VALUE_PATIENCE = 6
MARKED_PATIENCE = 16
NEW_VALUE_PATIENCE = 200
EARNED_PATIENCE = 3  # more, for each page with something new
SITE_PATIENCE = 60  # over all paths
WORN_OUT_SCORE = 24  # over all parameters of one path
LIST_PAGES = 2
MANY_VIEWS = 24  # rearranged pages of one path, after which a held combination's next pages are left


# A copy proves less: the page may be a shell that a script fills, or ask for a second parameter.
_SCORES = {Novelty.REARRANGED: 3, Novelty.COPY: 1}


class ParameterTally(Struct, array_like=True):
    """What came of adding or changing one parameter."""

    new: int = 0  # pages with something new
    score: int = 0  # of those without. On one path, only since the last with something new


class Subject(Struct):
    """What is known of one path, with any query."""

    held: bytes = b""  # hashes of blocks, of their arrangements and of parameters offered, the oldest first
    names: dict[str, ParameterTally] = {}
    rearranged: int = 0  # pages
    score: int = 0  # of its views since the last with something new

    @property
    def is_list(self) -> bool:
        """Whether its parameters have been seen to sort or filter what it holds."""
        return self.rearranged >= LIST_PAGES or self.is_worn_out

    @property
    def is_worn_out(self) -> bool:
        """Whether so many views in a row had nothing new that an untried parameter is not worth combining."""
        return self.score >= WORN_OUT_SCORE

    def lacks(self, hashes: Set[int]) -> Set[int]:
        return set(hashes).difference(array("I", self.held))

    def hold(self, hashes: Iterable[int]) -> None:
        self.held = (self.held + array("I", sorted(hashes)).tobytes())[-4 * MOST_HELD :]


class HostViews(Struct):
    """What is known of one host."""

    is_indexable: bool = False  # some page lacks noindex, so that it means something on the others
    names: dict[str, ParameterTally] = {}
    kinds: LinkKinds = field(default_factory=LinkKinds)


class Judgement(NamedTuple):
    novelty: Novelty
    # Links not to follow:
    combinations: set[str]
    returns: set[str]  # those that carry the address of this view
    useful_kind: str | None  # a kind of link that was being left out, and has proved useful


def judge_page(
    site: HostViews,
    subject: Subject,
    original: Subject | None,
    page: PageOutline,
    via: str | None,
    links: Collection[str],
    next_pages: Collection[str],
) -> Judgement:
    """Judges a page, and updates `site` and `subject`. `original` is what is known of its canonical URL's path."""
    own, came_from = address(page.url), address(via) if via else None
    site.is_indexable |= not page.is_noindex
    is_marked = page.canonical is not None or (page.is_noindex and site.is_indexable)
    novelty, fresh = _compare(subject, original, page)
    subject.rearranged += novelty is Novelty.REARRANGED
    useful_kind = None
    if came_from and own.pairs:
        _tally_names(site, subject, came_from, own, novelty)
        useful_kind = site.kinds.count(came_from, page, novelty, fresh, is_marked=is_marked)
    variants = (each for each in map(address, links) if each.subject == own.subject)
    unknown = subject.lacks({_pair_hash(pair) for each in variants for pair in each.pairs})
    subject.hold(unknown)
    stopped = {
        link for link in links if link not in next_pages and _is_third_filter(site, subject, own, link)
    }
    if novelty is Novelty.NEW or not own.pairs:
        return Judgement(novelty, stopped, set(), useful_kind)
    if came_from and adds_a_filter(came_from, own) and subject.rearranged >= MANY_VIEWS:
        stopped.update(link for link in links if _is_same_selection(own, address(link)))
    returns = set()
    for link in set(links).difference(next_pages):
        there = address(link)
        if returns_to(own, there):
            returns.add(link)
        elif _says_it_again(own, there) or (
            subject.is_list and (_passes_on(own, there) or adds_a_filter(there, own))
        ):
            stopped.add(link)
        elif is_combination(page.url, link):
            has_new_value = any(_pair_hash(pair) in unknown for pair in added_pairs(own, there))
            patience = _patience(subject, there, has_new_value=has_new_value, is_marked=is_marked)
            if all(_is_idle(site, subject, name, patience) for name in changed_names(own, there)):
                stopped.add(link)
    return Judgement(novelty, stopped, returns, useful_kind)


def _is_third_filter(site: HostViews, subject: Subject, own: UrlAndQuery, link: str) -> bool:
    """Whether the link adds an idle parameter to two others. Then it is left even if its page is new."""
    there = address(link)
    if not (
        subject.is_list and len(own.pairs) > 1 and there.subject == own.subject and adds_a_filter(own, there)
    ):
        return False
    return all(_is_idle(site, subject, name, KNOWN_VALUE_PATIENCE) for name in changed_names(own, there))


def _is_same_selection(own: UrlAndQuery, link: UrlAndQuery) -> bool:
    return link.is_paged and (link.subject, link.pairs) == (own.subject, own.pairs)


def _patience(subject: Subject, link: UrlAndQuery, *, has_new_value: bool, is_marked: bool) -> int:
    if has_new_value:
        return MARKED_PATIENCE if is_marked else NEW_VALUE_PATIENCE
    is_deep = subject.is_list and len(link.pairs) + link.is_paged > 2
    return 0 if is_deep or subject.is_worn_out else KNOWN_VALUE_PATIENCE


def _compare(
    subject: Subject, original: Subject | None, page: PageOutline
) -> tuple[Novelty, list[ContentBlock]]:
    """Also returns the blocks that were not held."""
    hashes = {each for block in page.blocks for each in block[:3]}
    order = hash32(repr([block.numberless for block in page.blocks if not block.is_echo]))
    cells = {each for block in page.blocks for each in block.cells}
    # The same for paragraphs, rows and links alone. Short blocks also change with the control that is chosen.
    selection = hash32(f"of {[block.exact for block in page.blocks if block.exact == block.numberless]}")
    new = subject.lacks(hashes | cells | {order, selection})
    unheld = original.lacks(new) if original else new
    has_room = len(subject.held) < 4 * MOST_HELD // 2  # cells must not crowd out a long table's rows
    subject.hold(new if has_room else new - cells)
    fresh = [block for block in page.blocks if _is_fresh(block, unheld)]
    # Where the selection is the same, a number is the page's content.
    are_counts = len(fresh) <= MOST_COUNTS and all(
        block.numberless not in unheld or (block.is_caption and subject.is_list) for block in fresh
    )
    if fresh and not (are_counts and selection in unheld):
        return Novelty.NEW, fresh
    return Novelty.REARRANGED if order in unheld else Novelty.COPY, fresh


def _is_fresh(block: ContentBlock, unheld: Set[int]) -> bool:
    has_held_cells = bool(block.cells) and unheld.isdisjoint(block.cells)
    return block.exact in unheld and block.loose in unheld and not has_held_cells


def _tally_names(
    site: HostViews, subject: Subject, came_from: UrlAndQuery, own: UrlAndQuery, novelty: Novelty
) -> None:
    if came_from.subject != own.subject or len(added_pairs(came_from, own)) > MOST_CHANGES:
        return  # too much differs to tell which parameter did what
    if novelty is Novelty.COPY and len(own.pairs) < 2:
        return
    subject.score = 0 if novelty is Novelty.NEW else subject.score + _SCORES[novelty]
    for name in changed_names(came_from, own):
        here, anywhere = _tally(subject.names, name), _tally(site.names, name)
        if novelty is Novelty.NEW:
            here.new, here.score, anywhere.new = here.new + 1, 0, anywhere.new + 1
        else:
            here.score += _SCORES[novelty]
            anywhere.score += _SCORES[novelty]


def _tally(names: dict[str, ParameterTally], name: str) -> ParameterTally:
    return (
        names.setdefault(name, ParameterTally())
        if len(names) < MOST_NAMES
        else names.get(name, ParameterTally())
    )


def _is_idle(site: HostViews, subject: Subject, name: str, patience: int) -> bool:
    """The more that a parameter has given, the longer it is given to do so again."""
    here, anywhere = subject.names.get(name, ParameterTally()), site.names.get(name, ParameterTally())
    if here.score >= patience + min(EARNED_PATIENCE * here.new, NEW_VALUE_PATIENCE):
        return True
    is_idle_elsewhere = anywhere.score >= SITE_PATIENCE + 4 * EARNED_PATIENCE * anywhere.new
    return patience <= KNOWN_VALUE_PATIENCE and not here.new and is_idle_elsewhere


def _says_it_again(own: UrlAndQuery, link: UrlAndQuery) -> bool:
    return link.says_twice and link.subject == own.subject and link.pairs == own.pairs and not link.is_paged


def _passes_on(own: UrlAndQuery, link: UrlAndQuery) -> bool:
    """Whether the link asks another path for this same selection, as an export or a feed does."""
    has_same_filters = link.subject != own.subject and len(link.pairs & own.pairs) > 1
    return has_same_filters or is_other_format(own, link) or is_description(own, link)


def _pair_hash(pair: tuple[str, str]) -> int:
    return hash32("?{}={}".format(*pair))
