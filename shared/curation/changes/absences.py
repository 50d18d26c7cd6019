"""Why a launch lacks a page that the other has.

Lacking it proves nothing: a limit, an error or a block may be why. So the links that led to the page are followed back
until one of them starts on a page that both launches have. Only if that link is missing was the page off the site.
"""

from typing import Literal

from cachetools import LRUCache

from hirsel.shared.archive.records import Unreachable, open_capture, records_of
from hirsel.shared.curation.changes.answers import LaunchLog, LoggedAnswer, page_key
from hirsel.shared.curation.changes.candidates import pair_at
from hirsel.shared.curation.changes.store import LaunchPair
from hirsel.shared.curation.search.text_sources import text_sources
from hirsel.shared.frontier import seeds
from hirsel.shared.rules.order import last_hop
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.links import find_links
from hirsel.shared.web.warc.member import DamagedRecord

_LONGEST_TRAIL = 2000  # links

Absence = Literal[
    "unlinked",
    "missed",  # the link was there too, or the page that had it could not be had, or was not rendered
    "unknown",  # nothing says where the link was
]


class AbsenceFinder:
    """For the pages that one of the two launches lacks."""

    def __init__(
        self, services: Services, launches: LaunchPair, comparison_id: int, *, in_later: bool
    ) -> None:
        self._services, self._launches, self._id, self._in_later = services, launches, comparison_id, in_later
        self._log: LaunchLog = launches.later if in_later else launches.earlier
        self._known: LRUCache[int, Absence] = LRUCache(50_000)
        self._links: LRUCache[int, frozenset[str] | None] = LRUCache(64)
        self._seeds: LRUCache[int, seeds.SeedRow | None] = LRUCache(1000)

    def absence_of(self, page: LoggedAnswer) -> Absence:
        """`page` is the other launch's capture."""
        trail: dict[int, None] = {}
        step: LoggedAnswer | Absence = page
        while isinstance(step, LoggedAnswer):
            if step.id in trail or len(trail) > _LONGEST_TRAIL:
                step = "unknown"
            else:
                trail[step.id] = None
                step = self._known.get(step.id) or self._step_back(step)
        self._known.update(dict.fromkeys(trail, step))
        return step

    def was_cut_short(self, page: LoggedAnswer) -> bool:
        """Whether the launch stopped before it had been through the page's site."""
        launch, seed = self._log.launch, self._seed_of(page)
        return launch.state != "finished" or bool(launch.stopped_by or (seed and seed.stopped_by))

    def has_depth_limit(self, page: LoggedAnswer) -> bool:
        if (seed := self._seed_of(page)) is None:
            return False
        scope, policy = seed.settings.scope, seed.settings.policy
        return (
            scope.max_hops is not None
            or scope.covers in ("page", "plus1")
            or policy.limits.max_cost is not None
        )

    def _seed_of(self, page: LoggedAnswer) -> seeds.SeedRow | None:
        """This launch's seed with the same URL as the page's."""
        seed_id = page.seed_id or 0
        if seed_id not in self._seeds:
            with self._services.db.read() as tx:
                ids = tx.column(
                    """SELECT id FROM seeds WHERE launch_id = :launch
                       AND url_key = (SELECT url_key FROM seeds WHERE id = :seed) LIMIT 1""",
                    launch=self._log.launch.id,
                    seed=seed_id,
                )
                self._seeds[seed_id] = next(iter(seeds.load(tx, ids).values()), None)
        return self._seeds[seed_id]

    def _step_back(self, page: LoggedAnswer) -> LoggedAnswer | Absence:
        """The verdict, or else the page that linked to this one, which the launch lacks as well."""
        if not page.via:
            return "unknown"
        pair, _ = self._services.db.query(pair_at, self._launches, self._id, page.via)
        had, has = pair if self._in_later else reversed(pair)
        if had is None:
            return "unknown"
        if not self._in_later and (has is None or has.has_failed):
            has = self._services.db.query(self._log.held_earlier, page.via) or has
        if has is None:
            return had
        if has.is_missing:
            return "unlinked"
        # A page that is for now a redirect may be a login or a notice of repairs.
        if not (has.is_held or has.has_moved or (has.is_redirect and had.is_redirect)) or has.truncated:
            return "missed"
        key, links = page_key(page.url), self._links_in(has)
        if links is None or key in links:
            return "missed"
        # If the markup never had the link, a script made it, and only a browser would miss it.
        return "unlinked" if key in (self._links_in(had) or ()) or self._is_rendered(has) else "missed"

    def _is_rendered(self, answer: LoggedAnswer) -> bool:
        source = self._services.db.query(text_sources, [answer.capture_id]).get(answer.capture_id)
        return source is not None and source.form != "response"

    def _links_in(self, answer: LoggedAnswer) -> frozenset[str] | None:
        """None if they cannot be read."""
        if answer.id not in self._links:
            self._links[answer.id] = None
            record = self._services.db.query(records_of, [answer.capture_id]).get(answer.capture_id)
            try:
                if record:
                    with open_capture(self._services, record) as reply:
                        is_sitemap = last_hop(answer.path) == "M"
                        found = find_links(
                            answer.url, reply.status, reply.headers, reply.payload, expect_sitemap=is_sitemap
                        )
                    self._links[answer.id] = frozenset(map(page_key, found.links))
            except (Unreachable, DamagedRecord, OSError):
                pass
        return self._links[answer.id]
