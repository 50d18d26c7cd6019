"""Rebuilds a job from one of its launches, so that it can be launched again without its file."""

from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from hirsel.shared.base.errors import Conflict
from hirsel.shared.frontier import seeds
from hirsel.shared.frontier.admit.outside_urls import STANDING_JOB
from hirsel.shared.frontier.launch.launches import Launch, last_crawl
from hirsel.shared.frontier.launch.new_launches import inputs_of, labels_of
from hirsel.shared.frontier.launch.seed_batches import still_to_come
from hirsel.shared.rules.job_model import JobSpec, Seed, SeedSettings
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.encrypted_settings import decrypted


def job_as_launched(tx: Tx, launch: Launch) -> JobSpec:
    """The job with its added seeds and raised budgets, but without the domains that the crawl discovered."""
    if launch.imported_at is not None:  # its seeds were guessed, so they serve only if the job has no others
        launch = last_crawl(tx, launch.job_id) or launch
    asked = tx.value("SELECT 1 FROM crawl_requests WHERE launch_id = :id LIMIT 1", id=launch.id)
    if asked or launch.job_id == STANDING_JOB:
        raise Conflict(f"{launch.job_id} is made of URLs that were sent one by one. Send them again.")
    sql = "SELECT id, given, metadata FROM seeds WHERE launch_id = :id AND NOT found ORDER BY id"
    rows = tx.all(sql, id=launch.id)
    stored = seeds.load(tx, [row.id for row in rows])
    queued = [_as_given(stored[row.id], row.given, row.metadata) for row in rows]
    name, tags = labels_of(tx, launch.job_id)
    return JobSpec(
        id=launch.job_id,
        name=name,
        tags=tags,
        seeds=(*queued, *still_to_come(tx, launch.id)),
        settings=launch.settings,
        defaults=decrypted(tx.keyring, seeds.defaults(tx, launch.id)),
        metadata=msgspec.json.decode(tx.value("SELECT metadata FROM launches WHERE id = :id", id=launch.id)),
        inputs=inputs_of(tx, launch.id),
    )


def with_seed_settings(job: JobSpec, change: Callable[[SeedSettings], SeedSettings]) -> JobSpec:
    """Changes the defaults and each seed's settings. Seeds that shared one object still do."""
    distinct = {id(each): each for each in (job.defaults, *(seed.settings for seed in job.seeds))}
    changed = {key: change(each) for key, each in distinct.items()}
    given = tuple(replace(seed, settings=changed[id(seed.settings)]) for seed in job.seeds)
    return replace(job, defaults=changed[id(job.defaults)], seeds=given)


def _as_given(seed: seeds.SeedRow, given: str, metadata: str | None) -> Seed:
    if seed.locked:
        raise Conflict(seed.locked)
    url = seed.url.replace("://", f"://{seed.userinfo}@", 1) if seed.userinfo else seed.url
    return Seed(url, given, seed.settings, msgspec.json.decode(metadata) if metadata else {})
