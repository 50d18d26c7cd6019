"""Where a URL stands in its host's queue."""

from typing import NamedTuple

from hirsel.shared.rules.scope import Way
from hirsel.shared.rules.sitemaps import is_guess

DEFAULT_PRIORITY = 50
PRIORITY_PER_LEVEL = 10

# Tiers come before every other consideration. The first is for what is asked of a site on Hirsel's own account,
# robots.txt and the guess at /sitemap.xml, which count in no budget or report.
ROBOTS_TIER, LINKED_TIER, SITEMAP_TIER, RETRY_TIER = range(4)


class Place(NamedTuple):
    tier: int
    priority: int
    rank: int  # 0 for seeds and embeds


def last_hop(path: str) -> str:
    """The hop that led to a URL, redirects aside. Empty for a seed and for where a seed redirects to."""
    return path.rstrip("R")[-1:]


def place(way: Way, job_priority: int | None) -> Place:
    hop = last_hop(way.path)
    # Without a priority of its own a job does not sink, or any shallow job would starve a deep one.
    priority = DEFAULT_PRIORITY if job_priority is None else job_priority - PRIORITY_PER_LEVEL * way.hops
    if is_guess(way.path):
        return Place(ROBOTS_TIER, priority, 1)
    return Place(SITEMAP_TIER if hop in ("M", "I") else LINKED_TIER, priority, 0 if hop in ("", "E") else 1)


def shorter(known: Way, found: Way) -> Way | None:
    """The best of both ways, or None if the one found adds nothing."""
    nearer = (found.hops, bool(last_hop(found.path))) < (known.hops, bool(last_hop(known.path)))
    if not (nearer or found.hops_off < known.hops_off or found.cost < known.cost):
        return None
    best = found if nearer else known
    return best._replace(hops_off=min(known.hops_off, found.hops_off), cost=min(known.cost, found.cost))
