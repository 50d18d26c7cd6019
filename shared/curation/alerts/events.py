"""Detects the events to alert on. Each check reads first and writes last, to hold the write lock briefly."""

import shutil
from collections.abc import Sequence

from hirsel.shared.base.words import counted, in_bytes
from hirsel.shared.curation.alerts import outbox
from hirsel.shared.curation.alerts.outbox import Alert
from hirsel.shared.curation.reports.overview import LaunchLine, launch_line, missed_lines
from hirsel.shared.curation.reports.seed_reports import SeedReport
from hirsel.shared.curation.reports.stalls import stall_of
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.runtime.db.database import Database
from hirsel.shared.runtime.messages import QUEUES
from hirsel.shared.runtime.services import Services

LOOK_BACK = 86400.0  # so that setting a webhook does not bring up all of history
MOST_SEEDS = 100  # in one event
# Multiples of min_free_disk. The gap stops a disk near the threshold from alerting again and again.
DISK_IS_LOW, DISK_HAS_ROOM = 2, 3


def notice_verdicts(services: Services) -> None:
    with services.db.read() as tx:
        ids = tx.column(
            """SELECT l.id FROM launches l LEFT JOIN judged_launches j ON j.launch_id = l.id
               WHERE l.ended_at >= :since AND l.ended_at > COALESCE(j.ended_at, 0)""",
            since=tx.now - LOOK_BACK,
        )
    for launch_id in ids:
        with services.db.read() as tx:
            launch = launches.load(tx, [launch_id]).get(launch_id)
            if launch is None or launch.ended_at is None:
                continue
            events = verdict_events(launch, launch_line(tx, services.settings, launch))
        with services.db.write() as tx:
            outbox.add(tx, events)
            tx.run(
                """INSERT INTO judged_launches (launch_id, ended_at) VALUES (:id, :ended)
                   ON CONFLICT (launch_id) DO UPDATE SET ended_at = excluded.ended_at""",
                id=launch.id,
                ended=launch.ended_at,
            )


def verdict_events(launch: Launch, line: LaunchLine) -> list[Alert]:
    def event(kind: str, what: str, seeds: Sequence[SeedReport]) -> list[Alert]:
        text = f"Launch {line.launch} of {line.job}: {counted(len(seeds), 'seed')} {what}."
        details = {"job": line.job, "launch": line.launch, "count": len(seeds), "seeds": seeds[:MOST_SEEDS]}
        # A reopened launch alerts again only if the set of seeds differs.
        which = hash64(" ".join(sorted(str(seed.id) for seed in seeds)))
        return [Alert(f"{kind}:{launch.id}:{which}", kind, text, details)] if seeds else []

    bad = [seed for seed in line.seeds if seed.outcome in ("blocked", "failed")]
    low = [seed for seed in line.seeds if seed.usual_yield]
    return [
        *event("bad_verdicts", "blocked or failed", bad),
        *event(
            "partial_seeds",
            "captured only in part",
            [seed for seed in line.seeds if seed.outcome == "partial"],
        ),
        *event("low_yield", "far below the usual yield", low),
    ]


def notice_launches(services: Services) -> None:
    with services.db.read() as tx:
        events = [
            Alert(
                f"{each.fate}:{each.job}:{each.due.timestamp()}",
                f"{each.fate}_launch",
                f"{each.job} {each.sentence}",
                {"job": each.job, "due": each.due, "reason": each.reason},
            )
            for each in missed_lines(tx, tx.now - LOOK_BACK)
        ]
        # The key holds the item count, so a launch that moves on and stalls again is a new event.
        events += [
            Alert(
                f"stalled:{launch.id}:{launch.items}",
                "stalled_launch",
                f"Launch {launch.number} of {launch.job_id} has stalled: {stall}.",
                {"job": launch.job_id, "launch": launch.number},
            )
            for launch in launches.not_ended(tx)
            if (stall := stall_of(tx, launch, services.settings.stall_after))
        ]
    _raise(services.db, events)


def notice_parked(services: Services) -> None:
    for queue, counts in services.broker.overview(QUEUES).items():
        if parked := counts.parked:
            text = f"{queue} has {counted(parked, 'parked message')}, which `hirsel peek` shows."
            details = {"queue": queue, "count": parked}
            _raise(services.db, [Alert(f"parked:{queue}:{parked}", "parked_messages", text, details)])
        else:
            _clear(services.db, f"parked:{queue}:")


def notice_disk(services: Services) -> None:
    settings = services.settings
    free, key = shutil.disk_usage(settings.dir).free, f"disk:{settings.node}:{settings.dir}:"
    if free < DISK_IS_LOW * settings.min_free_disk:
        text = (
            f"{settings.dir} on {settings.node} has {in_bytes(free)} free."
            f" Fetching pauses under {in_bytes(settings.min_free_disk)}."
        )
        _raise(services.db, [Alert(key, "low_disk", text, {"node": settings.node, "free": free})])
    elif free >= DISK_HAS_ROOM * settings.min_free_disk:
        _clear(services.db, key)


def _raise(db: Database, events: Sequence[Alert]) -> None:
    with db.read() as tx:
        events = outbox.new_among(tx, events)
    if events:
        with db.write() as tx:
            outbox.add(tx, events)


def _clear(db: Database, prefix: str) -> None:
    with db.read() as tx:
        keys = outbox.keys_under(tx, prefix)
    if keys:
        with db.write() as tx:
            outbox.forget(tx, keys)
