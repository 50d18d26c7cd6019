"""Reports, and seeds with their verdicts."""

from bisect import bisect_right
from typing import Annotated, Literal

from fastapi import Query, Response
from msgspec import structs

from hirsel.server.api.cursors import ListPage, Paged, Paging, Search, page_to
from hirsel.server.api.description import file_of
from hirsel.server.api.files import attachment
from hirsel.server.api.lookups import ReplayBase, TheLaunch, picture_path, replay_link
from hirsel.server.api.router import api_router
from hirsel.server.auth import Context, Here
from hirsel.server.roles import needs
from hirsel.shared.base import clock
from hirsel.shared.base.masks import masked
from hirsel.shared.curation.reports import capture_list
from hirsel.shared.curation.reports.comparison import launch_before
from hirsel.shared.curation.reports.damage import flag_damage
from hirsel.shared.curation.reports.digest import (
    MOST_LISTED,
    SLOW_PARTS,
    ReportDigest,
    ShortReport,
    digest_of,
    slow_parts_of,
)
from hirsel.shared.curation.reports.full_report import full_report
from hirsel.shared.curation.reports.overview import Overview, overview, recent_launches
from hirsel.shared.curation.reports.seed_reports import SeedReport, seed_reports
from hirsel.shared.curation.reports.tables import as_csv, report_rows
from hirsel.shared.curation.reports.yields import flag_low_yields
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.steer.retries import seeds_to_retry
from hirsel.shared.rules.verdicts import SeedOutcome
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.db.windows import WINDOW, RowPage

router = api_router("reports")


class SeedLine(SeedReport, kw_only=True):
    title: str | None
    replay_url: str | None
    thumbnail: str | None
    can_retry: bool


@router.get("/jobs/{job}/report")
@needs("viewer")
def get_report(launch: TheLaunch, context: Here) -> ShortReport:
    report = _digest(context, launch).report
    seeds = [_without_secrets(seed) for seed in report.seeds]
    db = context.services.db
    with db.read() as tx:
        compared = list(filter(None, (launch_before(tx, launch), launch.id)))
    slow = context.kept.if_ready(db, compared, "slow parts", lambda tx: slow_parts_of(tx, launch.id))
    parts = slow or {"counting": SLOW_PARTS}
    return structs.replace(report, name=launch.name, state=launch.state, seeds=seeds, **parts)


@router.get("/jobs/{job}/report.csv", response_class=Response, responses=file_of("text/csv"))
@needs("viewer")
def get_report_table(
    launch: TheLaunch, context: Here, table: Literal["seeds", "status", "type", "host", "waits"] = "seeds"
) -> Response:
    """One table of the report, whole."""
    with context.services.db.read() as tx:
        report = full_report(tx, context.services.settings, launch, quick=table != "seeds")
    report.seeds = [_without_secrets(seed) for seed in report.seeds]
    name = f"{launch.job_id}-{launch.number}-{table}"
    return Response(
        as_csv(report_rows(report, table)), media_type="text/csv", headers=attachment(name, "csv")
    )


@router.get("/jobs/{job}/seeds")
@needs("viewer")
def list_seeds(
    launch: TheLaunch,
    context: Here,
    paging: Paged,
    replay: ReplayBase,
    outcome: SeedOutcome | None = None,
    q: Search = "",
) -> ListPage[SeedLine]:
    """The launch's seeds with their verdicts, in the order that they were given."""
    db = context.services.db
    if outcome:
        ids, last = _seeds_with(context, launch, outcome, q, paging)
    else:
        with db.read() as tx:
            ids, last = capture_list.seeds_of(tx, launch.id, q, paging.after(int), paging.limit)

    def judge(tx: Tx) -> list[SeedReport]:
        judged = seed_reports(tx, now := launches.get(tx, launch.id), ids)
        flag_damage(tx, context.services.settings, now, judged)
        flag_low_yields(tx, now, judged)
        return [_without_secrets(seed) for seed in judged]

    judged = context.kept.get(db, [launch.id], ("seeds", *ids), judge)
    failing = context.kept.get(db, [launch.id], ("to retry", *ids), lambda tx: seeds_to_retry(tx, ids))
    with db.read() as tx:
        fronts = capture_list.front_pages(tx, ids)
        pictures = capture_list.thumbnails(tx, launch.id, fronts.values())
    lines = []
    for seed in judged:
        front, picture = fronts.get(seed.id), pictures.get(seed.id)
        lines.append(
            SeedLine(
                **structs.asdict(seed),
                title=front and front.title,
                replay_url=front and replay_link(replay, front.date, front.url),
                thumbnail=picture_path(launch, picture),
                can_retry=seed.id in failing or bool(seed.login and seed.login.failed),
            )
        )
    return page_to(lines, last)


@router.get("/overview")
@needs("viewer")
def get_overview(
    context: Here,
    days: Annotated[int, Query(ge=1, le=3660)] = 7,
    tag: Annotated[list[str] | None, Query()] = None,
) -> Overview:
    """How all jobs have done lately, worst first. Each list is cut at 100."""
    services, since, tags = context.services, clock.now() - days * 86_400, tuple(tag or ())

    def survey(tx: Tx) -> Overview:
        made = overview(tx, services.settings, since, tags)
        made.missed, made.launches = made.missed[:MOST_LISTED], made.launches[:MOST_LISTED]
        for line in made.launches:
            line.seeds = [_without_secrets(seed) for seed in line.seeds[:MOST_LISTED]]
        return made

    with services.db.read() as tx:
        ids = [row.id for row in recent_launches(tx, since)]
    return context.kept.get(services.db, ids, ("overview", days, tags), survey)


def _digest(context: Context, launch: Launch) -> ReportDigest:
    db, settings = context.services.db, context.services.settings
    return context.kept.get(db, [launch.id], "digest", lambda tx: digest_of(tx, settings, launch.id))


def _seeds_with(context: Context, launch: Launch, outcome: str, text: str, paging: Paging) -> RowPage:
    every = _digest(context, launch).seed_ids.get(outcome, ())
    first = bisect_right(every, paging.after(int) or 0)
    looked_at = ids = list(every[first : first + (WINDOW if text else paging.limit)])
    if text:
        with context.services.db.read() as tx:
            ids = capture_list.seeds_holding(tx, looked_at, text)
    if len(ids) > paging.limit:
        return RowPage(ids[: paging.limit], ids[paging.limit - 1])
    return RowPage(ids, looked_at[-1] if first + len(looked_at) < len(every) else None)


def _without_secrets(seed: SeedReport) -> SeedReport:
    return structs.replace(seed, metadata=masked(seed.metadata)) if seed.metadata else seed
