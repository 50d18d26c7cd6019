"""A launch's report, cut to a size that does not grow with the launch."""

import heapq
from array import array
from collections import defaultdict
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

from msgspec import structs

from hirsel.shared.curation.imports.model import ImportedFile, ImportReport
from hirsel.shared.curation.reports.full_report import FullReport, full_report, summarise
from hirsel.shared.curation.reports.seed_reports import badness, seed_reports
from hirsel.shared.frontier.launch import launches
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.settings import Settings

MOST_LISTED = 100
SLOW_PARTS = ("since_last", "rendering", "video")


class ShortReport(FullReport, kw_only=True):
    """Each list is cut at 100, and the seeds are the worst. Ask again for what is still `counting`."""

    seeds_total: int
    outcomes: dict[str, int]
    counted_at: datetime
    counting: tuple[str, ...] = ()


class ReportDigest(NamedTuple):
    report: ShortReport
    seed_ids: dict[str, "array[int]"]  # by outcome, in order


def digest_of(tx: Tx, settings: Settings, launch_id: int) -> ReportDigest:
    full = full_report(tx, settings, launches.get(tx, launch_id), quick=True)
    seed_ids: dict[str, array[int]] = defaultdict(partial(array, "q"))
    for seed in full.seeds:
        seed_ids[seed.outcome].append(seed.id)
    counts = full.counts
    cut: dict[str, Any] = {
        "seeds": heapq.nsmallest(MOST_LISTED, full.seeds, key=badness),
        "imported": full.imported and structs.replace(full.imported, files=_worst_files(full.imported)),
        "warcs": full.warcs[-MOST_LISTED:],
        "changes": full.changes[-MOST_LISTED:],
        "closed_branches": full.closed_branches[:MOST_LISTED],
        "counts": structs.replace(
            counts,
            by_type=counts.by_type[:MOST_LISTED],
            by_host=counts.by_host[:MOST_LISTED],
            waited_on=counts.waited_on[:MOST_LISTED],
        ),
    }
    report = ShortReport(
        **structs.asdict(full) | cut,
        seeds_total=len(full.seeds),
        outcomes={outcome: len(ids) for outcome, ids in seed_ids.items()},
        counted_at=datetime.fromtimestamp(tx.now, UTC),
    )
    return ReportDigest(report, dict(seed_ids))


def _worst_files(imported: ImportReport) -> list[ImportedFile]:
    return heapq.nsmallest(MOST_LISTED, imported.files, key=lambda file: not file.fault_count)


def slow_parts_of(tx: Tx, launch_id: int) -> dict[str, Any]:
    """The parts of the report that `digest_of` leaves empty because they are slow to count."""
    launch = launches.get(tx, launch_id)
    summary = summarise(tx, launch, seed_reports(tx, launch))
    if summary.since_last:
        del summary.since_last.seeds[MOST_LISTED:]
    return {part: getattr(summary, part) for part in SLOW_PARTS}
