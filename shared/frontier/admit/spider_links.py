"""How spiders and crawl requests narrow what the extractor follows."""

from collections import Counter
from collections.abc import Collection, Sequence

from hirsel.shared.base.remedies import Action, Remark, Remedy
from hirsel.shared.frontier import parses, senders
from hirsel.shared.frontier.admit.admission import Candidate
from hirsel.shared.frontier.admit.domain_pages import is_full, within_limits
from hirsel.shared.frontier.admit.embedded_pages import kept_apart
from hirsel.shared.frontier.admit.pages import FetchedPage
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.rules.job_model import JobSettings
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.spider_kinds import LINK, has_items
from hirsel.shared.web.links import Hop

_NEEDED_FOR_REPLAY = (Hop.EMBED, Hop.REDIRECT, Hop.GUESSED_EMBED, Hop.TILE)


def explain_absence(tx: Tx, seed: SeedRow, url: str) -> str | Remark | None:
    """For `hirsel why`, about a URL that the seed's scope accepts."""
    sender = senders.of_seeds(tx, [seed.id])[seed.id]
    if (most := sender.domain_max_pages) and is_full(tx, seed.launch_id, url, most):
        return Remark(
            f"But its domain has had the {most:,} pages that its request allows.",
            Remedy(Action.CHANGE_JOB, "domain_max_pages"),
        )
    if sender.spider != LINK:
        return f"But the spider {sender.spider} chooses the links, and has not yielded it from a page within reach."
    return None


class SpiderRules:
    """Applies spiders' and crawl requests' rules to one batch of pages. An ordinary job's links are unchanged."""

    def __init__(
        self, tx: Tx, pages: Sequence[FetchedPage], seed_ids: Collection[int], jobs: Collection[JobSettings]
    ) -> None:
        steered = any(map(has_items, jobs))
        self._senders = senders.of_seeds(tx, seed_ids) if steered else {}
        self._chosen = parses.chosen_links(tx, [page.id for page in pages]) if steered else {}

    def links(self, page: FetchedPage, seed_id: int, found: dict[str, Hop]) -> dict[str, Hop]:
        sender = self._senders.get(seed_id)
        if sender is None or sender.spider == LINK:
            return found
        chosen = self._chosen.get((page.id, sender.spider), ())
        needed = {url: hop for url, hop in found.items() if hop in _NEEDED_FOR_REPLAY}
        return dict.fromkeys(chosen, Hop.LINK) | needed

    def chosen_embeds(self, page: FetchedPage, seed_id: int, links: dict[str, Hop]) -> dict[str, Hop]:
        """The page's subresources, such as frames, that the spider also follows as links."""
        if (sender := self._senders.get(seed_id)) is None:
            return {}
        chosen = self._chosen.get((page.id, sender.spider), ())
        return {url: Hop.LINK for url in chosen if links.get(url) is Hop.EMBED}

    def ration(
        self, tx: Tx, launch_id: int, candidates: list[Candidate], refusals: Counter[tuple[int, str]]
    ) -> list[Candidate]:
        """Applies domain_max_pages and `kept_apart`. Call it in the transaction that admits the candidates."""
        if spidered := {seed for seed, sender in self._senders.items() if sender.spider != LINK}:
            candidates = kept_apart(tx, launch_id, candidates, spidered)
        limits = {seed: most for seed, sender in self._senders.items() if (most := sender.domain_max_pages)}
        return within_limits(tx, launch_id, candidates, limits, refusals) if limits else candidates
