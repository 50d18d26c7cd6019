"""The report on one launch."""

from collections import Counter
from datetime import UTC, datetime
from typing import Any, Literal

from msgspec import Struct

from hirsel.shared.archive import warcs
from hirsel.shared.curation.imports.model import ImportReport
from hirsel.shared.curation.reports.damage import flag_damage
from hirsel.shared.curation.reports.imports import import_report
from hirsel.shared.curation.reports.seed_reports import SeedReport, seed_reports
from hirsel.shared.frontier import tallies
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.web.viruses.verdicts import FAILED_NOTE

MOST_INFECTED_LISTED = 1000


class WarcReport(Struct):
    path: str
    node: str
    bytes: int
    state: str
    stored: str | None = None  # where its verified copy is
    scanner: str | None = None  # only if all of it was scanned
    viral: bool = False
    damage: Literal["missing", "short"] | None = None  # as the file is now, if it should be on this machine
    lost_captures: int = 0  # that were found to be gone during the crawl, and were queued again


class Infected(Struct):
    url: str
    virus: str


class Viruses(Struct):
    infected: int
    too_large_to_scan: int
    captures: list[Infected]
    scan_failed: list[str] = []  # URLs that the scanner gave an error for


class Report(Struct):
    job: str
    name: str
    launch: int
    state: str
    started: datetime
    ended: datetime | None
    seconds: float
    urls: dict[str, int]
    bytes: int
    folder: str
    warcs: list[WarcReport]
    seeds: list[SeedReport]
    viruses: Viruses | None = None  # None if nothing was scanned
    imported: ImportReport | None = None  # None for a crawl


def report_on(tx: Tx, settings: Settings, launch: Launch) -> Report:
    seeds = seed_reports(tx, launch)
    flag_damage(tx, settings, launch, seeds)
    files = warcs.of_launch(tx, launch.id)
    urls: Counter[str] = Counter()
    for seed in seeds:
        urls.update(seed.urls)
    return Report(
        job=launch.job_id,
        name=launch.name,
        launch=launch.number,
        state=launch.state,
        started=datetime.fromtimestamp(launch.started_at, UTC),
        ended=datetime.fromtimestamp(launch.ended_at, UTC) if launch.ended_at else None,
        seconds=launch.seconds_at_work(tx.now),
        urls=dict(urls),
        bytes=launch.bytes,
        folder=str(settings.dir / launch.folder),
        warcs=[
            WarcReport(
                warcs.whereabouts(settings, row),
                row.node,
                row.size,
                row.state,
                warcs.stored_at(settings, row),
                row.scanner,
                bool(row.viral),
                warcs.damage_to(settings, row),
                row.lost_captures,
            )
            for row in files
        ],
        seeds=seeds,
        viruses=_viruses(tx, launch.id, files) if any(row.scanner for row in files) else None,
        imported=import_report(tx, launch),
    )


def _viruses(tx: Tx, launch_id: int, files: list[Any]) -> Viruses:
    infected = "FROM captures WHERE launch_id = :id AND virus IS NOT NULL"
    listed = tx.all(f"SELECT url, virus {infected} ORDER BY id LIMIT {MOST_INFECTED_LISTED}", id=launch_id)
    too_large = sum(group.unscanned for group in tallies.answers_of(tx, launch_id))
    count = tx.value(f"SELECT count(*) {infected}", id=launch_id)
    failed = tx.column(
        f"""SELECT url FROM captures WHERE warc_id IN :unscanned AND warc_id IS NOT NULL AND notes LIKE :note
            ORDER BY id LIMIT {MOST_INFECTED_LISTED}""",
        unscanned=[row.id for row in files if not row.scanner],
        note=f"%{FAILED_NOTE}%",
    )
    return Viruses(count, too_large, [Infected(*row) for row in listed], failed)
