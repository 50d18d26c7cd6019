"""Decides whether a site is blocking the crawler (a "wall"), or only forbids some pages or sections.

After a run of refusals, the queued pages least like the refused ones are tried first. If they are refused too, the
crawl of the site pauses three times, for longer each time. The site is given up only if it still refuses.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate

from msgspec import Struct

from hirsel.shared.rules.order import last_hop

REFUSALS = frozenset({401, 403, 407, 429, 451})

RUN = 6  # refusals in a row before other pages are tried first, and the size of each trial
ROUNDS = 2  # rounds of trial pages, so that links found meanwhile are tried too
PLACES = 10  # separate pages or sections, refused in a row, that make a wall
CHALLENGES = 5  # challenge pages in a row that make a wall
LONGEST_PAUSE = 200  # the most refusals between checks, in a long forbidden section
_REMEMBERED = 40
_MOST_PARTS = 24

_PART = re.compile(r"\d+|[^\W\d_]+|[\W_]")
_DIGITS = re.compile(r"\d+")


class RefusalRun(Struct, omit_defaults=True):
    """The refusals since a seed's site last served a page."""

    length: int = 0
    challenges: int = 0
    urls: list[str] = []  # the latest
    answer: str = ""  # the latest
    rounds: int = 0
    trials: list[int] = []  # the URLs last moved to the front of the queue
    rests: int = 0  # pauses since the site first looked like a wall
    rests_until: float = 0.0
    look_at: int = RUN  # the `length` at which to check for a wall again

    def add(self, url: str, answer: str, is_challenge: bool = False) -> None:
        self.length += 1
        self.challenges += is_challenge
        self.urls = [*self.urls, url][-_REMEMBERED:]
        self.answer = answer

    def evidence(self) -> str:
        return f"{self.length:,} pages in a row were refused, the last ({self.urls[-1]}) with {self.answer}"


def is_inner_page(path: str) -> bool:
    """Whether the hop path ends in a link. Embeds prove nothing: walls let images through, open sites may not."""
    return last_hop(path) in ("L", "I")


def site_of(host: str) -> str:
    return host.removeprefix("www.")


def is_wall(run: RefusalRun, opened: Sequence[str]) -> bool:
    """`opened` lists inner pages that the site has served. A section with none of them counts as one refusal."""
    if run.challenges >= CHALLENGES:
        return True
    if not opened:
        return run.length >= PLACES
    known = {prefix for url in opened for prefix in _shared_with_siblings(url)}
    places = {next((each for each in _prefixes(_path(url)) if each not in known), url) for url in run.urls}
    return len(places) >= PLACES


def least_alike(waiting: Sequence[str], refused: Iterable[str], most: int = RUN) -> list[int]:
    """Indexes of the `waiting` pages to try: from untried sections first, then spread over the whole queue."""
    tried = {prefix for url in refused for prefix in _shape(url)}
    shapes = {position: _shape(waiting[position]) for position in _spread(len(waiting))}

    def likeness(position: int) -> int:
        return next((n for n, prefix in enumerate(shapes[position]) if prefix not in tried), _MOST_PARTS)

    chosen: list[int] = []
    while shapes and len(chosen) < most:
        chosen.append(min(shapes, key=likeness))
        tried.update(shapes.pop(chosen[-1]))
    return chosen


def _spread(count: int) -> list[int]:
    """All indexes below `count`, ordered to spread out: the last, the middle, the quarters and so on."""
    return sorted(range(count), key=lambda position: f"{count - 1 - position:020b}"[::-1])


def _path(url: str) -> str:
    return url.split("/", 3)[-1]


def _prefixes(path: str) -> list[str]:
    return list(accumulate(_PART.findall(path[:300])[:_MOST_PARTS]))


def _shape(url: str) -> list[str]:
    return _prefixes(_DIGITS.sub("0", _path(url)))


def _shared_with_siblings(url: str) -> list[str]:
    """The URL's path prefixes, without a final / or /index.*: an open index does not prove its folder open."""
    return _prefixes(re.sub(r"/(index\.\w+)?$", "", _path(url)))
