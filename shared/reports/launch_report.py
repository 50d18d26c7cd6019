"""The report on one launch."""

from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from shared.reports.seed_reports import SeedReport, seed_reports
from shared.settings import Settings
from shared.state import warcs
from shared.state.database import Tx
from shared.state.launches import Launch


class WarcReport(Struct):
    path: str
    node: str
    bytes: int
    state: str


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


def report_on(tx: Tx, settings: Settings, launch: Launch) -> Report:
    seeds = seed_reports(tx, launch)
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
        seconds=round((launch.ended_at or tx.now) - launch.started_at, 3),
        urls=dict(urls),
        bytes=launch.bytes,
        folder=str(settings.dir / launch.folder),
        warcs=[
            WarcReport(
                str(warcs.locate(settings, row) or Path(row.root, row.folder, row.name)),
                row.node,
                row.size,
                row.state,
            )
            for row in warcs.of_launch(tx, launch.id)
        ],
        seeds=seeds,
    )
