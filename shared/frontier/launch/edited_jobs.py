"""Settings that were edited since a job's latest launch, for its next one."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from hirsel.shared.base.masks import mask_credentials
from hirsel.shared.base.problems import JobError, Problem
from hirsel.shared.frontier.launch.named_policies import is_named
from hirsel.shared.frontier.launch.relaunch import with_seed_settings
from hirsel.shared.jobs import saved
from hirsel.shared.jobs.submitted import non_default, written_policy
from hirsel.shared.rules.job_model import JobSpec, SeedSettings
from hirsel.shared.rules.policy import time_limit
from hirsel.shared.rules.setting_changes import inherited, with_one_time_limit
from hirsel.shared.runtime.db.database import Tx

SEED_KEYS = (
    "scope",
    "policy",
    "delay",
    "max_size",
    "render",
    "render_timeout",
    "explore",
    "ignore_robots",
    "user_agent",
)
KEYS = (*SEED_KEYS, "job_limits")
MOST_SEEDS_EDITED = 10_000

Load = Callable[[dict[str, Any]], JobSpec]


class JobEdits(Struct):
    """Only what was changed, so that seeds added and budgets raised afterwards still carry over."""

    settings: dict[str, Any] = {}  # as in a job file; None is the default
    added: list[str] = []
    removed: list[str] = []


def edits_of(tx: Tx, job_id: str) -> JobEdits:
    found = saved.find(tx, "job", job_id)
    return msgspec.convert(found.document(tx), JobEdits) if found else JobEdits()


def save_edits(tx: Tx, job_id: str, edits: JobEdits, holder: str) -> None:
    saved.save(tx, "job", job_id, msgspec.to_builtins(edits), holder)


def as_written(job: JobSpec, edits: JobEdits) -> dict[str, Any]:
    """The editable settings, in a job file's keys. It has `seeds` unless they are too many."""
    policy = job.defaults.policy
    written = non_default(job.defaults) | non_default(job.settings)
    timed = replace(policy, limits=replace(policy.limits, max_duration=time_limit(job.defaults)))
    written["policy"] = policy.name if is_named(policy, job.inputs) else written_policy(timed)
    written |= edits.settings
    document = {key: written[key] for key in KEYS if written.get(key) not in (None, {})}
    if len(job.seeds) <= MOST_SEEDS_EDITED:
        removed = set(edits.removed)
        kept = [seed.given for seed in job.seeds if seed.given not in removed]
        document["seeds"] = list(dict.fromkeys([*kept, *edits.added]))
    return document


def edits_for(job: JobSpec, document: Mapping[str, Any]) -> JobEdits:
    """The edits that turn the job into the document. Without `seeds`, those stay."""
    before = as_written(job, JobEdits())
    edits = JobEdits({key: document.get(key) for key in KEYS if document.get(key) != before.get(key)})
    if "seeds" in document:
        had, wanted = {seed.given for seed in job.seeds}, set(document["seeds"])
        edits.added = [each for each in document["seeds"] if each not in had]
        edits.removed = sorted(had - wanted)
    return edits


def edited(job: JobSpec, edits: JobEdits, load: Load) -> JobSpec:
    """The job with the edits made. What a seed sets for itself stays."""
    if edits == JobEdits():
        return job
    keys = {key: value for key, value in edits.settings.items() if value is not None}
    # A job cannot be loaded without a seed. This one is never fetched.
    read = load(keys | {"seeds": edits.added or ["https://example.invalid/"]})
    changes = {key: getattr(read.defaults, key) for key in SEED_KEYS if key in edits.settings}
    if "policy" in changes and not any(is_named(each.defaults.policy, each.inputs) for each in (job, read)):
        changes["time_limit"] = None  # it was shown, and edited, as the policy's `max_duration`
    defaults = with_one_time_limit(job.defaults, replace(job.defaults, **changes))
    job = with_seed_settings(job, partial(_following, job.defaults, defaults))
    removed = set(edits.removed)
    seeds = {seed.url: seed for seed in job.seeds if seed.given not in removed}
    for seed in read.seeds if edits.added else ():
        new = replace(seed, given=mask_credentials(seed.given), settings=defaults, metadata=job.metadata)
        seeds.setdefault(seed.url, new)
    if not seeds:
        raise JobError([Problem("request", None, "there are no seeds", "Give at least one.", "seeds")])
    limits = (read if "job_limits" in edits.settings else job).settings.job_limits
    return replace(
        job,
        seeds=tuple(seeds.values()),
        settings=replace(job.settings, job_limits=limits),
        inputs=job.inputs | read.inputs,
    )


def _following(old: SeedSettings, new: SeedSettings, own: SeedSettings) -> SeedSettings:
    changed = inherited(old, new, own)
    return changed if own.policy.name == old.policy.name else replace(changed, policy=own.policy)
