"""Sharing an extractor fairly with a job whose patterns are slow."""

from collections.abc import Mapping

from hirsel.shared.base import regexes
from hirsel.shared.frontier.admit.pages import FetchedPage
from hirsel.shared.rules.scope import SeedScope, Way
from hirsel.shared.web.links import Hop

SECONDS_PER_BATCH = 0.5
_LONGEST_POSTPONED = (
    900.0  # then a page is finished in one go, in case answers are forgotten as fast as they come
)


class PatternBudget:
    """For one batch. A page that needs more is left for the next, and its answers so far are remembered."""

    def __init__(self) -> None:
        self._ends = regexes.seconds_spent() + SECONDS_PER_BATCH

    def postpones(self, page: FetchedPage, scope: SeedScope) -> bool:
        return scope.may_be_slow and regexes.seconds_spent() > self._ends and page.waited < _LONGEST_POSTPONED

    def decides(self, page: FetchedPage, scope: SeedScope, way: Way, links: Mapping[str, Hop]) -> bool:
        """Tries the patterns on the page's links ahead of time. False if the budget ran out first."""
        if scope.may_be_slow:
            parents = (page.url, *page.extra.chain)
            for url, hop in links.items():
                if self.postpones(page, scope):
                    return False
                scope.follow(url, hop, way, parents)
        return True
