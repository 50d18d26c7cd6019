"""Which faults a run is dealt, and in what order."""

import random
from typing import NamedTuple

from bench.chaos.nodes import NODES, SEARCH_INDEXER, SERVER
from hirsel.shared.frontier.lease.claims import LEASE_SECONDS
from hirsel.shared.runtime.agents import GROUPS

Sort = tuple[str, str]  # a kind of fault, and its target

# A run fails unless each of these lands. The figure is how often the deck holds it besides.
# Those that stop the whole crawl for many seconds come less often, or a run would take hours.
_REQUIRED = {
    ("kill", "rate-limiter"): 26, ("kill", "crawl-fetcher"): 24, ("kill", "extractor"): 28,
    ("kill", "indexer"): 20, ("kill", "receiver"): 9, ("kill", "render"): 4, ("kill", "chromium"): 2,
    ("kill", "packager"): 6, ("kill", SERVER): 6, ("kill", "node"): 1, ("freeze", "crawl-fetcher"): 3,
    ("restart", "rabbitmq"): 1, ("restart", "postgresql"): 3, ("purge", "queues"): 2, ("delete", "queues"): 1,
    ("cut", "loudly"): 4, ("cut", "silently"): 2, ("fill", "node"): 3, ("fill", "store"): 2,
    ("fill", "repository"): 2, ("malformed", "messages"): 3, ("kill", SEARCH_INDEXER): 2,
}  # fmt: skip
_OTHERS = {
    **{("kill", name): 2 for name in GROUPS["preservation"] if name != "packager"},
    ("freeze", "rate-limiter"): 3, ("freeze", "extractor"): 3, ("freeze", "indexer"): 2,
    ("freeze", "receiver"): 1, ("freeze", "render"): 2, ("freeze", "packager"): 2,
}  # fmt: skip
REQUIRED = tuple(_REQUIRED)
_SPARES = [("kill", name) for name in ("rate-limiter", "crawl-fetcher", "extractor", "indexer")]
_BROWSERS = ("render", "chromium")
_SECONDS = {
    "freeze": (LEASE_SECONDS + 3, LEASE_SECONDS + 8),
    "cut": (4, 2 * LEASE_SECONDS),
    "fill": (4, 14),
    "purge": (2, 4),
}
_LONGEST_LAG = 0.03


class Fault(NamedTuple):
    kind: str
    target: str
    node: int
    seconds: float
    lag: float  # after its victim is seen at work, so that some fall between a commit and what follows it

    @property
    def sort(self) -> Sort:
        return self.kind, self.target

    def __str__(self) -> str:
        return f"{self.kind} {self.target} for {self.seconds:.1f} s"


def plan(chance: random.Random, count: int) -> list[Fault]:
    """One of each required sort, and the rest from the deck."""
    deck = [sort for sort, times in (_REQUIRED | _OTHERS).items() for _ in range(times)]
    chosen = list(REQUIRED)
    while len(chosen) < count:
        chosen += chance.sample(deck, len(deck))
    # The apps may be done well before the other sites, and the browsers then have no work.
    in_order = sorted(chosen[:count], key=lambda sort: chance.uniform(0, 0.6 if sort[1] in _BROWSERS else 1))
    return [_fault(chance, *sort) for sort in in_order]


def spare(chance: random.Random) -> Fault:
    """It takes the place of one that found nothing to hit."""
    return _fault(chance, *chance.choice(_SPARES))


def _fault(chance: random.Random, kind: str, target: str) -> Fault:
    seconds, lag = chance.uniform(*_SECONDS.get(kind, (0, 3))), chance.uniform(-_LONGEST_LAG, _LONGEST_LAG)
    return Fault(kind, target, chance.randrange(len(NODES)), seconds, max(0.0, lag))
