"""How all jobs have done lately, worst first."""

from collections import Counter
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec import Struct

from hirsel.shared.base.names import key_of
from hirsel.shared.curation.reports.damage import flag_damage
from hirsel.shared.curation.reports.seed_reports import SeedReport, badness, seed_reports
from hirsel.shared.curation.reports.stalls import stall_of
from hirsel.shared.curation.reports.yields import flag_low_yields
from hirsel.shared.curation.schedules.ledger import Fate
from hirsel.shared.curation.schedules.missed import missed_launches
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.rules.verdicts import WORST_FIRST
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.settings import Settings


class LaunchLine(Struct):
    job: str
    launch: int
    state: str
    started: datetime
    items: int
    bytes: int
    stalled: str | None
    outcomes: dict[str, int]
    low_yields: int
    seeds: list[SeedReport]  # those that need a look, worst first


class MissedLine(Struct):
    job: str
    due: datetime
    reason: str
    fate: Fate = "missed"

    @property
    def sentence(self) -> str:
        """What follows the job's name."""
        did = {"missed": "missed", "put_off": "put off", "replaced": "cut a crawl short for"}[self.fate]
        return f"{did} the launch due at {self.due:%Y-%m-%d %H:%M}Z: {self.reason}"


class Overview(Struct):
    since: datetime
    missed: list[MissedLine]
    launches: list[LaunchLine]


def overview(tx: Tx, settings: Settings, since: float, tags: Collection[str] = ()) -> Overview:
    """Launches that were open at any time since then, of the jobs that have all of the tags."""
    wanted = {key_of(tag) for tag in tags}
    jobs = {
        job.id
        for job in tx.all("SELECT id, tags FROM jobs")
        if wanted <= {key_of(tag) for tag in msgspec.json.decode(job.tags)}
    }
    recent = recent_launches(tx, since)
    chosen = launches.load(tx, [row.id for row in recent if row.job_id in jobs])
    lines = [launch_line(tx, settings, launch) for launch in chosen.values()]
    missed = [each for each in missed_lines(tx, since) if not wanted or each.job in jobs]
    return Overview(datetime.fromtimestamp(since, UTC), missed, sorted(lines, key=_worst_first))


def recent_launches(tx: Tx, since: float) -> list[Any]:
    sql = """SELECT id, job_id FROM launches
             WHERE ended_at IS NULL OR COALESCE(imported_at, ended_at) >= :since ORDER BY id"""
    return tx.all(sql, since=since)


def missed_lines(tx: Tx, since: float) -> list[MissedLine]:
    return [
        MissedLine(each.job_id, datetime.fromtimestamp(each.at, UTC), each.reason, each.fate)
        for each in missed_launches(tx, since)
    ]


def launch_line(tx: Tx, settings: Settings, launch: Launch) -> LaunchLine:
    seeds = seed_reports(tx, launch)
    flag_damage(tx, settings, launch, seeds)
    flag_low_yields(tx, launch, seeds)
    return LaunchLine(
        job=launch.job_id,
        launch=launch.number,
        state=launch.state,
        started=datetime.fromtimestamp(launch.started_at, UTC),
        items=launch.items,
        bytes=launch.bytes,
        stalled=stall_of(tx, launch, settings.stall_after),
        outcomes=dict(Counter(seed.outcome for seed in seeds)),
        low_yields=sum(seed.usual_yield is not None for seed in seeds),
        seeds=sorted((seed for seed in seeds if badness(seed)[0] <= WORST_FIRST.index("limit")), key=badness),
    )


def _worst_first(line: LaunchLine) -> tuple[object, ...]:
    worst = badness(line.seeds[0]) if line.seeds else (len(WORST_FIRST), True, True)
    return not line.stalled, worst, -len(line.seeds), -line.started.timestamp()
