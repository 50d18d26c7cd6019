"""Where a URL stands in its host's queue."""

from typing import NamedTuple

from hirsel.shared.rules.guesses import is_customary, is_guess
from hirsel.shared.rules.scope import LinkPath

DEFAULT_PRIORITY = 50
PRIORITY_PER_LEVEL = 10

# A host's queue is sorted by tier first. ROBOTS_TIER is for Hirsel's own requests (robots.txt, /sitemap.xml and
# /favicon.ico) and for guesses that failed, which count in no budget or report.
ROBOTS_TIER, LINKED_TIER, SITEMAP_TIER, RETRY_TIER = range(4)


class QueueRank(NamedTuple):
    tier: int
    priority: int
    rank: int  # 0 for seeds and embeds


def last_hop(path: str) -> str:
    """The last letter of a hop path, ignoring redirects. Empty for a seed and its redirect targets."""
    return path.rstrip("R")[-1:]


def place(way: LinkPath, job_priority: int | None) -> QueueRank:
    hop = last_hop(way.path)
    # Priority falls with depth only if the job sets one. Otherwise any shallow job would starve a deep one.
    priority = DEFAULT_PRIORITY if job_priority is None else job_priority - PRIORITY_PER_LEVEL * way.hops
    if is_customary(way.path):
        return QueueRank(ROBOTS_TIER, priority, 1)
    if is_guess(way.path):  # after the page's real embeds, or after all real links
        return QueueRank(LINKED_TIER, priority, 1 if hop == "E" else 2)
    return QueueRank(
        SITEMAP_TIER if hop in ("M", "I") else LINKED_TIER, priority, 0 if hop in ("", "E") else 1
    )


def shorter(known: LinkPath, found: LinkPath) -> LinkPath | None:
    """Combines two routes to a URL, keeping the lower hop counts and cost. None if `found` improves nothing."""
    nearer = (found.hops, bool(last_hop(found.path))) < (known.hops, bool(last_hop(known.path)))
    if not (nearer or found.hops_off < known.hops_off or found.cost < known.cost):
        return None
    best = found if nearer else known
    return best._replace(hops_off=min(known.hops_off, found.hops_off), cost=min(known.cost, found.cost))
