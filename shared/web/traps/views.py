"""Decides whether a page is only another view of what is held, and which of its links then lead to more views.

Nothing is concluded from an address or from markup alone: some pages of the same sort must have been fetched, and
have shown nothing new.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence, Set
from typing import NamedTuple

from msgspec.structs import replace

from hirsel.shared.web.traps.addresses import (
    UrlAndQuery,
    added_pairs,
    address,
    adds_a_filter,
    may_be_view,
    returns_to,
    variant_kind,
    view_kind,
)
from hirsel.shared.web.traps.link_kinds import SortedLinks
from hirsel.shared.web.traps.outlines import ContentBlock, Novelty, PageOutline
from hirsel.shared.web.traps.sketches import hash32
from hirsel.shared.web.traps.surveys import Survey
from hirsel.shared.web.traps.tallies import MOST_HELD, HostViews, Subject, tally_names, tally_sort
from hirsel.shared.web.traps.trials import ViewTrial
from hirsel.shared.web.traps.view_links import (
    MANY_VIEWS,
    ViewBranch,
    ViewReason,
    branch_by_parameters,
    combinations_of,
    may_filter_another_list,
)

MOST_COUNTS = 3  # blocks of a view that may differ from held ones in a whole number, as "63 results" does


class Judgement(NamedTuple):
    novelty: Novelty
    is_held: bool  # it has a query, and nothing new
    stopped: dict[ViewBranch, list[str]]  # links not to follow
    samples: Set[str]  # links to fetch soon, to learn what their kind gives
    last: Set[str]  # links that wait for content
    trials: dict[str, ViewTrial]  # those of them that are judged again when their turn comes
    wants_words: bool  # whether what its links lead to should be compared with its words
    useful_kind: str | None  # a kind of link that was being left out, and has proved useful


class _Comparison(NamedTuple):
    novelty: Novelty
    fresh: list[ContentBlock]  # the blocks that were not held
    is_reordered: bool = False  # it has just the paragraphs, rows and links of a held page, in a new order


def original_of(page: PageOutline, via: str | None) -> str | None:
    """The page of which this one may be a view: its canonical page, or else the one that its address is about."""
    is_about_via = via and view_kind(address(via), address(page.url))
    return page.canonical or (via if is_about_via else None)


def judge_page(
    site: HostViews,
    subject: Subject,
    original: Subject | None,
    page: PageOutline,
    seen: Survey,
    via: str | None,
    via_words: Sequence[str] = (),
) -> Judgement:
    """Judges a page, and updates `site` and `subject`. `original` is the path of `original_of` the page."""
    own, came_from = address(page.url), address(via) if via else None
    site.is_indexable |= not page.is_noindex
    is_noindex = page.is_noindex and site.is_indexable
    is_marked = page.canonical is not None or is_noindex
    novelty, fresh, is_reordered = _compare(subject, original, page)
    subject.rearranged += novelty is Novelty.REARRANGED
    subject.has_plain |= not (own.pairs or page.is_missing)
    subject.stale = 0 if novelty is Novelty.NEW else subject.stale + 1
    useful_kind = None
    if via and came_from and own.pairs:
        tally_names(site, subject, came_from, own, novelty)
        tally_sort(site, came_from, own, novelty, is_reordered=is_reordered)
        useful_kind = site.kinds.count(via, page, novelty, fresh, via_words, is_marked=is_marked)
    is_held = novelty is not Novelty.NEW and bool(own.pairs)
    is_view = is_held or bool(came_from and may_be_view(came_from, own))
    offer = ViewTrial(is_held=is_held, is_view=is_view, is_marked=is_marked, is_noindex=is_noindex)
    trials = _trials(subject, own, [link for link in seen.links if link not in seen.next_pages], offer)
    stopped = _stopped(site, subject, page, trials)
    if is_held and came_from and adds_a_filter(came_from, own) and subject.rearranged >= MANY_VIEWS:
        stopped[combinations_of(page.url)] += (
            link for link in seen.links if _is_same_selection(own, address(link))
        )
    gone = set().union(*stopped.values())
    rest = [link for link in seen.links if link not in gone]
    kinds = SortedLinks({}, set(), set(), set())
    if not seen.has_rules:
        kinds = site.kinds.sort(page.url, rest, seen.nofollow, is_noindex=is_noindex, is_view=is_held)
        stopped |= {ViewBranch(name, ViewReason.KIND): alike for name, alike in kinds.wasted.items()}
    last = set(seen.links) if is_held else {*seen.likely_views, *(kinds.undecided if is_noindex else ())}
    last.update(link for link, each in trials.items() if _leads_elsewhere(own, address(link), each))
    waiting = {
        link: replace(trials[link], is_sample=link in kinds.samples or link in kinds.spared)
        for link in last.intersection(rest, trials)
        if link in kinds.undecided
        or address(link).subject == own.subject
        or _leads_elsewhere(own, address(link), trials[link])
    }
    wants_words = bool(kinds.samples or kinds.spared)
    return Judgement(novelty, is_held, stopped, kinds.samples, last, waiting, wants_words, useful_kind)


def _stopped(
    site: HostViews, subject: Subject, page: PageOutline, trials: Mapping[str, ViewTrial]
) -> defaultdict[ViewBranch, list[str]]:
    own, stopped = address(page.url), defaultdict[ViewBranch, list[str]](list)
    offers_only_tools = page.is_missing and site.kinds.wasted >= MANY_VIEWS
    for link, trial in trials.items():
        if trial.is_held and returns_to(own, address(link)):
            stopped[ViewBranch(f"{own.host}: links back to a view", ViewReason.RETURN)].append(link)
        elif branch := branch_by_parameters(site, subject, page.url, link, trial):
            stopped[branch].append(link)
        elif offers_only_tools and trial.is_noindex and _is_tool(own, address(link)):
            stopped[ViewBranch(f"{own.host}: views of a missing page", ViewReason.MISSING)].append(link)
    return stopped


def _trials(
    subject: Subject, own: UrlAndQuery, links: Collection[str], offer: ViewTrial
) -> dict[str, ViewTrial]:
    """How the page offers each link. Notes the values that they give to its path's parameters."""
    variants = [link for link in links if address(link).subject == own.subject]
    unknown = subject.lacks({_pair_hash(pair) for link in variants for pair in address(link).pairs})
    subject.hold(unknown)
    paths = Counter(address(link).subject for link in links)
    extras = (
        link for link in links if paths[address(link).subject] > 1 and _may_be_extra(own, address(link))
    )
    return (
        dict.fromkeys(links, offer)
        | dict.fromkeys(extras, replace(offer, is_extra=True))
        | {
            link: replace(offer, has_new_value=True)
            for link in variants
            if any(_pair_hash(pair) in unknown for pair in added_pairs(own, address(link)))
        }
    )


def _is_tool(own: UrlAndQuery, link: UrlAndQuery) -> bool:
    """Whether the link is about this page. One parameter alone may ask for it in a language that it exists in."""
    return view_kind(own, link) is not None and len(link.pairs) > 1


def _may_be_extra(own: UrlAndQuery, link: UrlAndQuery) -> bool:
    """Not if it passes on a parameter of its page, as the links in one language or version of a site do."""
    return link.subject != own.subject and own.pairs.isdisjoint(link.pairs) and variant_kind(link) is not None


def _leads_elsewhere(own: UrlAndQuery, link: UrlAndQuery, trial: ViewTrial) -> bool:
    return link.subject != own.subject and (trial.is_extra or may_filter_another_list(link, trial))


def _is_same_selection(own: UrlAndQuery, link: UrlAndQuery) -> bool:
    return link.is_paged and (link.subject, link.pairs) == (own.subject, own.pairs)


def _compare(subject: Subject, original: Subject | None, page: PageOutline) -> _Comparison:
    hashes = {each for block in page.blocks for each in block[:3]}
    order = hash32(repr([block.numberless for block in page.blocks if not block.is_echo]))
    cells = {each for block in page.blocks for each in block.cells}
    # The same for paragraphs, rows and links alone. Short blocks also change with the control that is chosen.
    shown = [block.exact for block in page.blocks if block.exact == block.numberless]
    selection, contents = hash32(f"of {shown}"), hash32(f"all {sorted(set(shown))}")
    new = subject.lacks(hashes | cells | {order, selection, contents})
    unheld = original.lacks(new) if original and original is not subject else new
    has_room = len(subject.held) < 4 * MOST_HELD // 2  # cells must not crowd out a long table's rows
    subject.hold(new if has_room else new - cells)
    subject.renew(hashes)
    fresh = [block for block in page.blocks if _is_fresh(block, unheld)]
    # Where the selection is the same, a number is the page's content.
    are_counts = len(fresh) <= MOST_COUNTS and all(
        block.numberless not in unheld or (block.is_caption and subject.is_list) for block in fresh
    )
    if fresh and not (are_counts and selection in unheld):
        return _Comparison(Novelty.NEW, fresh)
    is_reordered = selection in unheld and contents not in unheld
    return _Comparison(Novelty.REARRANGED if order in unheld else Novelty.COPY, fresh, is_reordered)


def _is_fresh(block: ContentBlock, unheld: Set[int]) -> bool:
    has_held_cells = bool(block.cells) and unheld.isdisjoint(block.cells)
    return block.exact in unheld and block.loose in unheld and not has_held_cells


def _pair_hash(pair: tuple[str, str]) -> int:
    return hash32("?{}={}".format(*pair))
