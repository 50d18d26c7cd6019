"""Everything that is known of a launch. It costs several passes more than the verdicts alone."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct, structs

from hirsel.shared.base.errors import InputError
from hirsel.shared.curation.reports.comparison import Comparison, since_last
from hirsel.shared.curation.reports.counts import Counts, counts_of
from hirsel.shared.curation.reports.launch_report import Report, report_on
from hirsel.shared.curation.reports.renders import Rendering, rendering_of
from hirsel.shared.curation.reports.seed_reports import SeedReport
from hirsel.shared.curation.reports.stalls import stall_of
from hirsel.shared.curation.reports.unverified import Unverified, unverified_in
from hirsel.shared.curation.reports.videos import VideoReport, video_report
from hirsel.shared.curation.reports.yields import flag_low_yields
from hirsel.shared.frontier import profiles, pruned
from hirsel.shared.frontier.admit.branches import Branch, closed_branches
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.steer.change_log import Change, changes_of
from hirsel.shared.rules.policy import obeys_crawl_delay
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.settings import Settings


class FullReport(Report, kw_only=True):
    counts: Counts
    since_last: Comparison | None
    closed_branches: list[Branch]
    changes: list[Change]  # made by operators
    stalled: str | None
    rendering: Rendering
    video: VideoReport
    unverified: list[Unverified]


class Summary(Struct):
    """The parts that are worked out from the frontier, and so are stored when it is pruned."""

    counts: Counts
    since_last: Comparison | None
    rendering: Rendering
    video: VideoReport
    unverified: list[Unverified] = []


def numbered_launch(tx: Tx, job_id: str, number: int | None) -> Launch:
    """The latest, if no number is given."""
    latest = launches.latest(tx, job_id)
    if number is None:
        return latest
    sql = "SELECT id FROM launches WHERE job_id = :job AND number = :number"
    if not (
        0 < number < launches.next_number(tx, job_id)
        and (launch_id := tx.value(sql, job=job_id, number=number))
    ):
        raise InputError(f"{job_id} has no run {number}. Its latest is run {latest.number}.")
    return launches.get(tx, launch_id)


def full_report(tx: Tx, settings: Settings, launch: Launch, *, quick: bool = False) -> FullReport:
    """With `quick`, the slow parts may be empty: `since_last`, `rendering`, `video` and `unverified`."""
    report = report_on(tx, settings, launch)
    flag_low_yields(tx, launch, report.seeds)
    return FullReport(
        **structs.asdict(report),
        **structs.asdict(summarise(tx, launch, report.seeds, quick=quick)),
        closed_branches=closed_branches(tx, launch.id),
        changes=changes_of(tx, launch.id),
        stalled=stall_of(tx, launch, settings.stall_after),
    )


def summarise(tx: Tx, launch: Launch, seeds: Sequence[SeedReport], *, quick: bool = False) -> Summary:
    if kept := pruned.summary_of(tx, launch.id):
        return msgspec.json.decode(kept, type=Summary)
    obeys = any(map(obeys_crawl_delay, profiles.of_launches(tx, launch.id).values()))
    counts = counts_of(tx, launch.id, obeys_crawl_delay=obeys)
    if quick:
        return Summary(counts, None, Rendering({}, {}, {}, [], [], []), VideoReport())
    return Summary(
        counts,
        since_last(tx, launch, seeds),
        rendering_of(tx, launch.id),
        video_report(tx, launch.id),
        unverified_in(tx, launch.id),
    )
