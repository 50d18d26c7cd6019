"""Each seed's verdict, from the tallies of a launch's URLs."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any

import msgspec
from msgspec import Struct

from hirsel.shared.base.remedies import Action, Remark, Remedy, in_one_line
from hirsel.shared.curation.reports.imports import judge_import
from hirsel.shared.curation.reports.logins import LoginReport, logins_of
from hirsel.shared.curation.reports.losses import login_forms, losses_of, unrendered
from hirsel.shared.curation.reports.omitted_content import omitted_by_seed
from hirsel.shared.curation.reports.renders import screened_seeds, seeds_being_rendered
from hirsel.shared.frontier import pruned, sweeps, tallies
from hirsel.shared.frontier.admit import branches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.record import walls
from hirsel.shared.frontier.seed_checks import never_arrived
from hirsel.shared.frontier.tallies import UrlGroup
from hirsel.shared.frontier.urls import OVER_QUOTA, RETRIES_USED_UP, WAITING, read_extra
from hirsel.shared.rules.login_urls import site_key
from hirsel.shared.rules.omissions import PageOmission
from hirsel.shared.rules.scope import CHANGES_SITE, SLOW_PATTERN
from hirsel.shared.rules.shortfalls import TELLING_CAUSES, ShortfallCause
from hirsel.shared.rules.verdicts import WORST_FIRST, Evidence, Pages, SeedOutcome, verdict
from hirsel.shared.rules.walls import CHALLENGES, REFUSALS, RefusalRun, is_wall, site_of
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.http.failure import CONNECT_FAILED, DNS_FAILED


class SeedReport(Struct, kw_only=True):
    url: str
    outcome: SeedOutcome
    reason: str | None = None  # `remarks`, in the command line's words
    remarks: tuple[Remark, ...] = ()
    causes: tuple[ShortfallCause, ...] = ()  # why it is partial
    omissions: list[PageOmission] = []  # the first pages with content that could not be held
    limit: str | None = None  # the one that was reached
    left: int = 0
    captured: int = 0  # URLs that were answered with neither an error nor a challenge
    still_fresh: int = 0  # passed over because of recrawl_after
    moved_to: list[str] = []
    urls: dict[str, int] = {}  # by state
    bytes: int = 0
    refused_links: dict[str, int] = {}  # by rule
    metadata: dict[str, Any] = {}
    never_arrived: bool = False  # in the index, as the checker found
    usual_yield: int | None = None  # set only if `captured` is far below it
    login: LoginReport | None = None
    id: int = 0

    def explain(self, *remarks: Remark) -> None:
        self.remarks, self.reason = remarks, in_one_line(remarks)


def badness(seed: SeedReport) -> tuple[int, bool, bool]:
    """Lower is worse. A seed that is complete but has shrunk comes straight after the partial ones."""
    rank = WORST_FIRST.index(seed.outcome)
    if seed.usual_yield or seed.never_arrived:
        rank = min(rank, WORST_FIRST.index("limit"))
    return rank, not seed.usual_yield, not seed.never_arrived


def seed_reports(tx: Tx, launch: Launch, only: Collection[int] | None = None) -> list[SeedReport]:
    """Reports on all of the launch's seeds, or on `only` these ids."""
    if pruned.is_pruned(tx, launch.id):
        return _as_kept(tx, launch, only)
    seeds = tx.all(
        f"""SELECT s.id, s.url, s.given, s.metadata, s.landings, s.stopped_by, s.bytes, s.outside, s.blocked,
                  u.state, u.status, u.cause, u.reason
           FROM seeds s LEFT JOIN urls u ON u.id = s.front_id
           WHERE {"s.launch_id = :id" if only is None else "s.id IN :ids"} ORDER BY s.id""",
        id=launch.id,
        ids=only,
    )
    seed_ids = [seed.id for seed in seeds]
    groups, leased = tallies.groups_by_seed(tx, seed_ids), tallies.leased_by(tx, "seed_id", launch.id)
    refused = _refused_links(tx, seed_ids)
    runs = walls.runs_of(tx, seed_ids)
    busy = set() if launch.ended_at else _seeds_with_pages_in_hand(tx, launch)
    busy |= seeds_being_rendered(tx, launch.id)
    busy.update(seed_ids if sweeps.may_add_work(tx, launch.id) else ())
    screened = screened_seeds(tx, launch.id)
    without_render = unrendered(tx, launch.id)
    omitted = omitted_by_seed(tx, launch.id)
    forms = login_forms(tx, launch.id)
    missing = never_arrived(tx, launch.id)
    closed = branches.stopped_by_seed(tx, launch.id, seed_ids)
    logins = logins_of(tx, launch.id)
    reports = []
    for seed in seeds:
        report = SeedReport(
            id=seed.id,
            url=seed.given,
            outcome="running",
            captured=_captured(groups[seed.id]),
            moved_to=(seed.landings or "").split(),
            bytes=seed.bytes,
            refused_links=refused[seed.id],
            metadata=msgspec.json.decode(seed.metadata) if seed.metadata else {},
            never_arrived=seed.id in missing,
            omissions=omitted[seed.id].pages,
        )
        seen = _weigh(seed, groups[seed.id], report)
        if in_hand := leased.get(seed.id):
            report.urls = dict(Counter(report.urls) + Counter(leased=in_hand) - Counter(queued=in_hand))
        seen.has_work = not launch.ended_at and (seen.has_work or seed.id in busy)
        if not seen.has_work and (run := runs.get(seed.id)):
            seen.wall = _wall(tx, seed.id, run)
        if logins and (login := logins.get(site_key(seed.url))):
            report.login, seen.turned_away = login, login.turned_away
            seen.login_failure = login.reason if login.failed else None
        seen.screen, seen.closed = screened.get(seed.id), closed.get(seed.id, [])
        seen.change_links = report.refused_links.get(CHANGES_SITE, 0)
        if not seen.has_work:
            seen.losses = losses_of(tx, launch.id, seed, groups[seed.id], has_login=report.login is not None)
            seen.losses.renders = without_render.get(seed.id, {})
            seen.losses.omitted = omitted[seed.id].counts
            seen.losses.same_form = None if report.login else forms.get(seed.id)
            seen.losses.undecided = report.refused_links.get(SLOW_PATTERN, 0)
        report.outcome, remarks, report.limit, report.causes = verdict(seen)
        if report.login and not report.login.failed:
            remedy = Remedy(Action.MEND_LOGIN) if report.login.state in ("out", "lost") else None
            remarks += (Remark(report.login.reason, remedy),)
        report.explain(*remarks)
        report.left = seen.left
        reports.append(report)
    if launch.imported_at is not None:
        judge_import(tx, launch, reports)
    return reports


def _as_kept(tx: Tx, launch: Launch, only: Collection[int] | None) -> list[SeedReport]:
    sql = f"SELECT report FROM seeds WHERE {'launch_id = :id' if only is None else 'id IN :ids'} ORDER BY id"
    reports = list(map(_read_kept, tx.column(sql, id=launch.id, ids=only)))
    missing = never_arrived(tx, launch.id)  # the checker may have looked since
    for report in reports:
        report.never_arrived = report.id in missing
    return reports


def _read_kept(stored: str) -> SeedReport:
    report = msgspec.json.decode(stored, type=SeedReport)
    if report.reason and not report.remarks:  # kept by a release that stored only the sentence
        report.explain(Remark(report.reason))
    return report


def captured_by_seed(tx: Tx, seed_ids: Collection[int]) -> Counter[int]:
    """`SeedReport.captured` alone, for seeds of any launches, pruned or not."""
    sql = "SELECT id, report FROM seeds WHERE id IN :ids AND launch_id IN (SELECT launch_id FROM prunings)"
    counts = {seed: _captured(groups) for seed, groups in tallies.groups_by_seed(tx, seed_ids).items()}
    return Counter(counts | {row.id: _read_kept(row.report).captured for row in tx.all(sql, ids=seed_ids)})


def _captured(groups: list[UrlGroup]) -> int:
    return sum(group.urls for group in groups if group.is_captured)


def _refused_links(tx: Tx, seed_ids: Collection[int]) -> dict[int, dict[str, int]]:
    counts: dict[int, dict[str, int]] = defaultdict(dict)
    for seed_id, rule, links in tx.all(
        "SELECT seed_id, rule, links FROM refusals WHERE seed_id IN :ids", ids=seed_ids
    ):
        counts[seed_id][rule] = links
    return counts


def _seeds_with_pages_in_hand(tx: Tx, launch: Launch) -> set[int]:
    """The seeds with links still to be extracted, or that wait for a URL charged to another seed."""
    rows = tx.all(
        """SELECT u.seed_id, u.extra FROM captures c JOIN urls u ON u.id = c.url_id
           WHERE c.launch_id = :id AND c.to_extract
           UNION SELECT seed_id, extra FROM urls WHERE launch_id = :id AND extra IS NOT NULL AND state IN :waiting""",
        id=launch.id,
        waiting=WAITING,
    )
    others = {other.seed_id for row in rows for other in read_extra(row.extra).others}
    return others | {row.seed_id for row in rows}


def _wall(tx: Tx, seed_id: int, run: RefusalRun) -> str | None:
    """The evidence of a wall, even if the site ran out of pages before the wall stopped the seed."""
    return (
        run.evidence() if run.length >= CHALLENGES and is_wall(run, walls.opened_pages(tx, seed_id)) else None
    )


def _weigh(seed: Any, groups: list[UrlGroup], report: SeedReport) -> Evidence:
    seen = Evidence(
        has_work=seed.state in WAITING,
        stopped_by=seed.stopped_by,
        front_state=seed.state or "fetched",
        front_status=seed.status,
        front_cause=seed.cause,
        front_reason=seed.reason,
    )
    own = walls.own_sites(seed.url, seed.landings)
    for group in groups:
        state, urls = group.state, group.urls
        report.urls[state] = report.urls.get(state, 0) + urls
        report.still_fresh += urls * group.is_fresh
        seen.has_work |= state in WAITING
        seen.left += urls * (state == "left")
        seen.cut += urls * (group.cause in ("cut_at_size", "cut_at_time"))
        seen.over_quota += urls * (group.status == OVER_QUOTA)
        if site_of(group.host) in own:
            if state == "failed" and group.status in (RETRIES_USED_UP, CONNECT_FAILED, DNS_FAILED):
                _count_given_up(seen, group)
            if group.is_page and not (state == "failed" and group.cause in TELLING_CAUSES):
                _count_pages(seen.pages, group)
    seen.left = seen.left or int(seed.state == "left")
    return seen


def _count_given_up(seen: Evidence, group: UrlGroup) -> None:
    """Links to a port or scheme that the host does not serve are broken links, and no sign that it died."""
    if group.has_answered:
        seen.given_up += group.urls
        seen.given_up_cause, seen.given_up_because = group.cause, group.reason or ""


def _count_pages(pages: Pages, group: UrlGroup) -> None:
    state, status, urls = group.state, group.status, group.urls
    if state == "forbidden":
        pages.forbidden += urls
    elif state == "fetched" and (group.cause == "challenge" or status in REFUSALS):
        pages.refused += urls
        pages.challenged += urls * (group.cause == "challenge")
        pages.refusal = group.reason if group.cause == "challenge" else f"status {status}"
    elif state == "failed" and group.cause == "too_many_requests":
        pages.refused += urls
        pages.refusal = "status 429"
    elif (state == "failed" and group.has_answered) or (
        state == "fetched" and (status >= 500 or group.cause == "broken_reply")
    ):
        pages.lost += urls
        pages.loss = group.reason if state == "failed" or status < 500 else f"status {status}"
    elif state == "fetched" and status in (404, 410):
        pages.missing += urls
    elif group.is_given:
        pages.given += urls
