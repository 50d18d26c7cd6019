"""Recognizes guesses by their hop path, and decides when a site's answers say that a kind of guess should stop.

A guess is an address that no link names: a string in a script, say, or /favicon.ico. One that fails is no failure.
"""

import re

from msgspec import Struct

from hirsel.shared.web.links import Hop

# A kind stops once its misses reach the allowance, which each hit raises.
NARROW_MISSES, WIDE_MISSES, MISSES_PER_HIT = 8, 40, 3
MOST_TIMEOUTS = 2  # on an origin that has given no guess and no seed
_MOST_KINDS = 300  # of one origin
_MOST_LOOKS = 50
_NUMBERS = re.compile(r"[0-9a-f]{8,}|\d+")
_VALUES = re.compile(r"=[^&]*")
_ENDING = re.compile(r"\.\w{1,8}\Z")


def is_guess(path: str) -> bool:
    """Whether the hop path is that of a guess, or of its redirect target."""
    return path.rstrip("R")[-2:-1] == "X"


def is_guessed(path: str, hop: Hop) -> bool:
    return path.rstrip("R").endswith(hop)


def is_tile(path: str) -> bool:
    return is_guessed(path, Hop.TILE)


def is_customary(path: str) -> bool:
    """Whether it is /sitemap.xml or /favicon.ico, which are tried once on a site and count in no budget."""
    return path.rstrip("R").endswith((Hop.GUESS, Hop.ICON))


def kinds_of(url: str, path: str, via: str | None) -> tuple[str, ...]:
    """A guess's wide kind (mainly its ending) and its narrow kind (its folder too). None for those never stopped."""
    if is_customary(path) or is_tile(path):
        return ()
    place, _, query = url[:1000].partition("?")
    folder, _, name = place.rpartition("/")
    ending = found[0].lower() if (found := _ENDING.search(name)) else ""
    # A name that needs a prefix is wrongly resolved against each page's own folder, so no two folders agree.
    is_beside = (via or "").partition("?")[0].rpartition("/")[0] == folder
    wide = f"{path.rstrip('R')[-1]}{ending}"
    narrow = _NUMBERS.sub("0", f"{folder.partition('//')[2].partition('/')[2]}?{_VALUES.sub('', query)}")
    return f"{wide}{'.' * is_beside}", f"{wide} {narrow[:100]}"


class GuessResult(Struct, kw_only=True):
    """What one answer shows. A look is a hash of a page's content, or of where a redirect leads."""

    kinds: tuple[str, ...] = ()
    is_hit: bool = False
    has_timed_out: bool = False
    absent: str | None = None  # the look of the site's answer for an address that it does not have
    seen: tuple[str, str] | None = None  # a look, and a hash of the path that had it


class GuessHistory(Struct, omit_defaults=True):
    """What guessing has shown about one origin."""

    scores: dict[str, tuple[int, int]] = {}  # hits and misses, by kind
    absent: list[str] = []
    seen: dict[str, str] = {}
    timeouts: int = 0

    def add(self, result: GuessResult) -> None:
        self.timeouts += result.has_timed_out
        for kind in result.kinds:
            if kind in self.scores or len(self.scores) < _MOST_KINDS * (1 if " " in kind else 2):
                hits, misses = self.scores.get(kind, (0, 0))
                self.scores[kind] = hits + result.is_hit, misses + (not result.is_hit)
        if result.absent and result.absent not in self.absent and len(self.absent) < _MOST_LOOKS:
            self.absent.append(result.absent)
        if result.seen:
            self.seen.setdefault(*result.seen)
            if len(self.seen) > _MOST_LOOKS:
                del self.seen[list(self.seen)[1]]  # the first is usually the seed's

    def has_stopped(self, kinds: tuple[str, ...]) -> bool:
        """A folder that has given something goes on, however many other folders fail."""
        if not kinds:
            return False
        if self.timeouts >= MOST_TIMEOUTS and not (
            self.seen or any(hits for hits, _ in self.scores.values())
        ):
            return True
        (wide_hits, wide_misses), (hits, misses) = (self.scores.get(kind, (0, 0)) for kind in kinds)
        return misses >= NARROW_MISSES + MISSES_PER_HIT * hits or (
            not hits and wide_misses >= WIDE_MISSES + MISSES_PER_HIT * wide_hits
        )
