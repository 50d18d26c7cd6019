"""Explains why a replayed page did not get a subresource that it requested."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from hirsel.qa.model import Kind, Miss
from hirsel.qa.replay_requests import ReplayRequest, without_stamps
from hirsel.qa.sample import SampledPage
from hirsel.shared.archive.access_rules import Rules, load_rules
from hirsel.shared.archive.cdx.query import Hit, Index, Query
from hirsel.shared.archive.cdx.query_terms import Keys
from hirsel.shared.capture.fetcher.decisions import read_robots
from hirsel.shared.frontier import seeds
from hirsel.shared.frontier.blocks import blocks_on
from hirsel.shared.frontier.urls import BLOCKED, WAITING, key_of
from hirsel.shared.rules.policy import robots_usage, user_agents
from hirsel.shared.rules.politeness import WORTH_RETRYING
from hirsel.shared.rules.scope import LinkPath, Refusal
from hirsel.shared.rules.step_omissions import name_of
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.links import Hop
from hirsel.shared.web.urls import split

_MOST_NEIGHBOURS = 5000


class Gap(NamedTuple):
    """A missing subresource that a patch could fetch."""

    page: SampledPage
    request: ReplayRequest
    way: LinkPath
    was_tried: bool


class PageGaps(NamedTuple):
    missing: list[Miss]
    gaps: set[str]  # the `identity` of each request that is a gap
    patchable: list[Gap]


class Causes:
    """Explains one page's failed requests, by the current scope and access rules."""

    def __init__(self, services: Services, page: SampledPage) -> None:
        self._services, self._page = services, page
        with services.db.read() as tx:
            self._seed = seeds.load(tx, [page.seed_id])[page.seed_id]
            self._scope = self._seed.scope(blocks_on(tx, self._seed.launch_id))
            self._rules = load_rules(tx)
        self._open, self._whole = Index(services.db, self._rules), Index(services.db, Rules(()))

    def explain(self, requests: Sequence[ReplayRequest]) -> PageGaps:
        findings = PageGaps([], set(), [])
        for request in requests:
            if hit := self._captured(request):
                cause = _of_a_capture(request, hit)
                if (
                    cause
                    and cause[0] == "origin"
                    and request.method == "GET"
                    and request.status in WORTH_RETRYING
                ):
                    findings.patchable.extend(self._second_try(request))
            else:
                cause = self._of_an_absence(request, findings.patchable)
            if cause:
                control = name_of(request.control) if request.control else None
                findings.missing.append(Miss(request.url, request.method, request.type, *cause, control))
                findings.gaps.update([request.identity] if cause[0] == "gap" else [])
        findings.missing.sort(key=lambda miss: (miss.kind != "gap", miss.url))
        return findings

    def was_a_get(self, request: ReplayRequest) -> bool:
        """Whether the crawl knows the URL. One that was only posted to, or was refused, has no row."""
        return self._on_record(request.url)[0] is not None

    def _captured(self, request: ReplayRequest) -> Hit | None:
        """The request's capture. pywb's fuzzy match can hide a gap, so it counts only if a cache-buster differs."""
        query = Query(Keys((request.key,)), order="closest", closest=self._page.timestamp, limit=1)
        if hit := next(self._open.search(query), None):
            return hit
        if not request.is_archived:
            return None
        path = request.key.partition("?")[0]
        near = Query(Keys((path,), prefixes=(f"{path}?",)), limit=_MOST_NEIGHBOURS)
        return next(
            (hit for hit in self._open.search(near) if without_stamps(hit.key) == request.identity), None
        )

    def _of_an_absence(self, request: ReplayRequest, patchable: list[Gap]) -> tuple[Kind, str]:
        page = self._page
        if self._rules.withholds(request.url, page.timestamp) or any(
            self._whole.search(Query(Keys((request.key,)), limit=1))
        ):
            return "withheld", "an access rule withholds it"
        way = self._scope.follow(
            request.url, Hop.LINK if request.is_move else Hop.EMBED, page.way, (page.url,)
        )
        if isinstance(way, Refusal):
            return "blocked" if "blocks" in way.rule else "refused", way.detail
        row, robots = self._on_record(request.url)
        if self._forbids(robots, request.url):
            return "robots", "robots.txt forbids it"
        if row and request.method == "GET" and (cause := _of_a_row(row)):
            return cause
        patchable.append(Gap(page, request, way, was_tried=row is not None))
        if row and row.state == "failed":
            return "gap", f"fetching it failed: {row.reason}"
        instead = ", and replay gave a capture of a similar URL instead" if request.is_archived else ""
        return "gap", f"it was not captured{instead}"

    def _second_try(self, request: ReplayRequest) -> list[Gap]:
        """A captured error that may be temporary is not a gap, but a patch fetches the URL again."""
        way = self._scope.follow(request.url, Hop.EMBED, self._page.way, (self._page.url,))
        return [] if isinstance(way, Refusal) else [Gap(self._page, request, way, was_tried=True)]

    def _on_record(self, url: str) -> tuple[Any, str | None]:
        launch_id = self._seed.launch_id
        with self._services.db.read() as tx:
            row = tx.one(
                """SELECT u.state, u.status, u.reason, c.virus FROM urls u LEFT JOIN captures c ON c.id = u.capture_id
                   WHERE u.launch_id = :id AND u.key = :key""",
                id=launch_id,
                key=key_of(url, self._seed.settings),
            )
            sql = "SELECT robots FROM origins WHERE launch_id = :id AND origin = :origin"
            return row, tx.value(sql, id=launch_id, origin=split(url).origin)

    def _forbids(self, robots: str | None, url: str) -> bool:
        settings = self._seed.settings
        if not robots or robots_usage(settings) != "OBEY":
            return False
        return not read_robots(robots).allows(
            url, user_agents(settings, self._services.settings.user_agent)[0]
        )


def _of_a_capture(request: ReplayRequest, hit: Hit) -> tuple[Kind, str] | None:
    if request.is_move:
        return None
    if request.status is None:
        return "replay", "it was captured, but the page asked the live web for it"
    if request.status < 400:
        return None
    if request.is_archived and request.status != 416:
        return "origin", f"the origin itself answered {request.status}"
    return "replay", f"it is in {hit.filename}, but replay answered {request.status}"


def _of_a_row(row: Any) -> tuple[Kind, str] | None:
    """The cause that the URL's frontier row gives, or None if fetching it again might help."""
    if row.virus:
        return "withheld", f"it is infected with {row.virus}"
    if row.state == "forbidden":
        return "robots", row.reason
    if row.state == "skipped":
        return "blocked" if row.status == BLOCKED else "refused", row.reason or "a rule of the job refuses it"
    if row.state == "left":
        return "gap", f"its seed was stopped by {row.reason}"
    return ("gap", "it is still waiting to be fetched") if row.state in WAITING else None
