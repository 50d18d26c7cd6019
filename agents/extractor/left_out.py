"""Records when a seed's own pages are kept out by its scope, or by a block that the job did not ask for."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import partial

from hirsel.shared.frontier.admit import left_out
from hirsel.shared.frontier.admit.domains import OUT_OF_SCOPE
from hirsel.shared.frontier.admit.pages import FetchedPage
from hirsel.shared.frontier.record.walls import is_own_host
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.frontier.urls import key_of, normalised
from hirsel.shared.rules.job_model import ScopeRule
from hirsel.shared.rules.order import last_hop
from hirsel.shared.rules.scope import LinkPath, Refusal, SeedScope
from hirsel.shared.rules.shortfalls import A_FEW
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.links import Hop
from hirsel.shared.web.urls import split

_KEYS_KEPT = 10


class LeftOut:
    """For one batch of pages. With no such block, it looks only at the seeds' own pages."""

    def __init__(self, domain_crawls: Collection[int]) -> None:
        self._domain_crawls = domain_crawls  # where a URL that one seed refuses may go to another
        self._outside: dict[int, left_out.LinksOutOfScope] = {}
        self._blocked: defaultdict[tuple[int, int], set[str]] = defaultdict(set)  # by launch and seed

    def look_at(
        self,
        page: FetchedPage,
        seed: SeedRow,
        way: LinkPath,
        blocks: tuple[ScopeRule, ...],
        links: Mapping[str, Hop],
    ) -> None:
        parents, scope = (page.url, *page.extra.chain), seed.settings.scope
        is_automatic = scope.covers == "prefix" and not scope.accepts
        if not last_hop(way.path) and is_automatic and page.launch_id not in self._domain_crawls:
            self._look_at_front(seed, seed.scope(blocks), way, parents, links)
        if blocks:
            bound, free = seed.scope(blocks), seed.scope(())
            self._blocked[page.launch_id, seed.id].update(
                normalised(url, seed.settings)
                for url, hop in links.items()
                if hop in (Hop.LINK, Hop.LISTED)
                and bound.blocked(url, parents)
                and not isinstance(free.follow(url, hop, way, parents), Refusal)
                and is_own_host(seed, split(url).host)
            )

    def _look_at_front(
        self,
        seed: SeedRow,
        scope: SeedScope,
        way: LinkPath,
        parents: tuple[str, ...],
        links: Mapping[str, Hop],
    ) -> None:
        outside: list[str] = []
        for url, hop in links.items():
            if (
                hop in (Hop.LINK, Hop.LISTED)
                and url.startswith("http")
                and is_own_host(seed, split(url).host)
            ):
                onward = scope.follow(url, hop, way, parents)
                if isinstance(onward, Refusal):
                    outside += [url] if onward.rule == OUT_OF_SCOPE else []
                elif url not in parents:
                    return
        if len(outside) > A_FEW:
            spread = outside[:: -(-len(outside) // _KEYS_KEPT)]
            keys = [key_of(url, seed.settings) for url in spread]
            self._outside[seed.id] = left_out.LinksOutOfScope(
                len(outside), outside[len(outside) // 2][:500], keys
            )

    def commit(self, tx: Tx, live: Collection[int]) -> None:
        left_out.note_outside(tx, self._outside)
        for (launch_id, seed_id), urls in self._blocked.items():
            if urls and launch_id in live:
                tx.with_launch(launch_id, partial(left_out.note_blocked, tx, launch_id, seed_id, urls))
