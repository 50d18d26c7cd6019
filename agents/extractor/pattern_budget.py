"""Limits the time that one batch spends on a job's slow regular expressions, so that other jobs get a turn."""

from collections.abc import Mapping

from hirsel.shared.base import regexes
from hirsel.shared.frontier.admit.pages import FetchedPage
from hirsel.shared.rules.scope import LinkPath, SeedScope
from hirsel.shared.web.links import Hop

SECONDS_PER_BATCH = 0.5
_LONGEST_POSTPONED = (
    900.0  # after this a page ignores the budget, in case the cache of matches keeps overflowing
)


class PatternBudget:
    """One batch's budget. A page that exceeds it waits for the next batch, and its matches so far are cached."""

    def __init__(self) -> None:
        self._ends = regexes.seconds_spent() + SECONDS_PER_BATCH

    def postpones(self, page: FetchedPage, scope: SeedScope) -> bool:
        return scope.may_be_slow and regexes.seconds_spent() > self._ends and page.waited < _LONGEST_POSTPONED

    def decides(self, page: FetchedPage, scope: SeedScope, way: LinkPath, links: Mapping[str, Hop]) -> bool:
        """Tries the patterns on the page's links ahead of time. False if the budget ran out first."""
        if scope.may_be_slow:
            parents = (page.url, *page.extra.chain)
            for url, hop in links.items():
                if self.postpones(page, scope):
                    return False
                scope.follow(url, hop, way, parents)
        return True
