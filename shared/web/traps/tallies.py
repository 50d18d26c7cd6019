"""What is known of a host's and a path's views: the blocks that are held, and what came of each parameter."""

from array import array
from collections.abc import Iterable, Set

from msgspec import Struct, field

from hirsel.shared.web.traps.addresses import (
    MOST_CHANGES,
    UrlAndQuery,
    added_pairs,
    changed_names,
    choice_made,
)
from hirsel.shared.web.traps.link_kinds import LinkKinds
from hirsel.shared.web.traps.outlines import Novelty

MOST_HELD = 32_768  # hashes of four bytes each, for one path
MOST_NAMES = 300
WORN_OUT_SCORE = 24  # over all parameters of one path
LIST_PAGES = 2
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
    has_plain: bool = False  # its page without a query is held
    score: int = 0  # of its views since the last with something new
    stale: int = 0  # pages since then, wherever their links were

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

    def renew(self, hashes: Set[int]) -> None:
        """Keeps what pages still show, such as their menu, from being forgotten as the oldest."""
        if len(self.held) > 3 * MOST_HELD:
            self.hold(set(hashes).difference(array("I", self.held[-3 * MOST_HELD :])))

    def hold(self, hashes: Iterable[int]) -> None:
        self.held = (self.held + array("I", sorted(hashes)).tobytes())[-4 * MOST_HELD :]


class HostViews(Struct):
    """What is known of one host."""

    is_indexable: bool = False  # some page lacks noindex, so that it means something on the others
    names: dict[str, ParameterTally] = {}
    kinds: LinkKinds = field(default_factory=LinkKinds)
    sorts: dict[str, ParameterTally] = {}  # by name and by choice, as "by=age". Scores count reordered pages


def tally_names(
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


def tally_sort(
    site: HostViews, came_from: UrlAndQuery, own: UrlAndQuery, novelty: Novelty, *, is_reordered: bool
) -> None:
    choice = choice_made(came_from, own)
    for key in (choice, *changed_names(came_from, own)) if choice else ():
        if novelty is Novelty.NEW:
            _tally(site.sorts, key).new += 1
        elif is_reordered or (novelty is Novelty.COPY and site.sorts.get(key, ParameterTally()).score):
            _tally(site.sorts, key).score += 1  # a list may be in that order already


def _tally(names: dict[str, ParameterTally], name: str) -> ParameterTally:
    return (
        names.setdefault(name, ParameterTally())
        if len(names) < MOST_NAMES
        else names.get(name, ParameterTally())
    )
