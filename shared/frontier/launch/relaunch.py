"""Rebuilds a job from one of its launches, so that it can be launched again without its file."""

import msgspec

from hirsel.shared.base.errors import Conflict
from hirsel.shared.frontier import seeds
from hirsel.shared.frontier.admit.outside_urls import STANDING_JOB
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.launch.new_launches import inputs_of, labels_of
from hirsel.shared.rules.job_model import JobSpec, Seed
from hirsel.shared.runtime.db.database import Tx


def job_as_launched(tx: Tx, launch: Launch) -> JobSpec:
    """The job with its added seeds and raised budgets, but without the domains that the crawl discovered."""
    asked = tx.value("SELECT 1 FROM crawl_requests WHERE launch_id = :id LIMIT 1", id=launch.id)
    if asked or launch.job_id == STANDING_JOB:
        raise Conflict(f"{launch.job_id} is made of URLs that were sent one by one. Send them again.")
    sql = "SELECT id, given, metadata FROM seeds WHERE launch_id = :id AND NOT found ORDER BY id"
    rows = tx.all(sql, id=launch.id)
    stored = seeds.load(tx, [row.id for row in rows])
    name, tags = labels_of(tx, launch.job_id)
    return JobSpec(
        id=launch.job_id,
        name=name,
        tags=tags,
        seeds=tuple(_as_given(stored[row.id], row.given, row.metadata) for row in rows),
        settings=launch.settings,
        defaults=seeds.defaults(tx, launch.id),
        metadata=msgspec.json.decode(tx.value("SELECT metadata FROM launches WHERE id = :id", id=launch.id)),
        inputs=inputs_of(tx, launch.id),
    )


def _as_given(seed: seeds.SeedRow, given: str, metadata: str | None) -> Seed:
    if seed.locked:
        raise Conflict(seed.locked)
    url = seed.url.replace("://", f"://{seed.userinfo}@", 1) if seed.userinfo else seed.url
    return Seed(url, given, seed.settings, msgspec.json.decode(metadata) if metadata else {})
