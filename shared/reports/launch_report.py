"""The report on one launch."""

from collections import Counter, defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from shared.checks import never_arrived
from shared.rules.verdicts import Evidence, verdict
from shared.settings import Settings
from shared.state import warcs
from shared.state.database import Tx
from shared.state.launches import Launch
from shared.state.urls import RETRIES_USED_UP


class SeedReport(Struct):
    url: str
    outcome: str
    reason: str | None
    moved_to: list[str]
    urls: dict[str, int]  # by state
    bytes: int
    refused_links: dict[str, int]  # by rule
    metadata: dict[str, Any]
    never_arrived: bool = False  # in the index, as the checker found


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
    seeds = _seeds(tx, launch)
    return Report(
        job=launch.job_id,
        name=launch.name,
        launch=launch.number,
        state=launch.state,
        started=datetime.fromtimestamp(launch.started_at, UTC),
        ended=datetime.fromtimestamp(launch.ended_at, UTC) if launch.ended_at else None,
        seconds=round((launch.ended_at or tx.now) - launch.started_at, 3),
        urls=dict(sum((Counter(seed.urls) for seed in seeds), Counter())),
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


def _by_seed(tx: Tx, sql: str, launch: Launch) -> dict[int, dict[Any, int]]:
    counts: dict[int, dict[Any, int]] = defaultdict(dict)
    for seed_id, label, count in tx.all(sql, id=launch.id):
        counts[seed_id][label] = count
    return counts


def _seeds(tx: Tx, launch: Launch) -> list[SeedReport]:
    states = _by_seed(
        tx,
        "SELECT seed_id, state, count(*) FROM urls WHERE launch_id = :id AND tier > 0 GROUP BY seed_id, state",
        launch,
    )
    given_up = _by_seed(
        tx,
        f"""SELECT seed_id, origin_id, count(*) FROM urls WHERE launch_id = :id AND status = {RETRIES_USED_UP}
            GROUP BY seed_id, origin_id""",
        launch,
    )
    refused = _by_seed(
        tx,
        "SELECT seed_id, rule, links FROM refusals WHERE seed_id IN (SELECT id FROM seeds WHERE launch_id = :id)",
        launch,
    )
    missing = never_arrived(tx, launch.id)
    reports = []
    for seed in tx.all(
        """SELECT s.id, s.given, s.metadata, s.landings, s.stopped_by, s.bytes, u.state, u.status, u.reason, u.origin_id
           FROM seeds s JOIN urls u ON u.id = s.front_id WHERE s.launch_id = :id ORDER BY s.id""",
        id=launch.id,
    ):
        evidence = Evidence(
            launch_is_over=launch.ended_at is not None,
            stopped_by=seed.stopped_by,
            left=states[seed.id].get("left", 0) or int(seed.state == "left"),
            given_up=given_up[seed.id].get(seed.origin_id, 0),
            front_state=seed.state,
            front_status=seed.status,
            front_reason=seed.reason,
        )
        metadata = msgspec.json.decode(seed.metadata) if seed.metadata else {}
        moved_to = (seed.landings or "").split()
        reports.append(
            SeedReport(
                seed.given,
                *verdict(evidence),
                moved_to,
                states[seed.id],
                seed.bytes,
                refused[seed.id],
                metadata,
                never_arrived=seed.id in missing,
            )
        )
    return reports
