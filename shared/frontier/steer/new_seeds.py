"""Adding seeds to a launch."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import msgspec

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.masks import mask_credentials
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.base.words import counted
from hirsel.shared.frontier.launch import new_launches, seed_batches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.seeds import key_for
from hirsel.shared.frontier.steer import change_log
from hirsel.shared.frontier.steer.changes import Effect, LaunchChange, Steering
from hirsel.shared.frontier.sweeps import Stage
from hirsel.shared.jobs.inheritance import merge
from hirsel.shared.rules import job_model
from hirsel.shared.rules.job_model import JobSpec
from hirsel.shared.runtime.db.database import Tx

_SEEDS_NAMED = 3


class SeedAddition(Steering, tag="add", kw_only=True):
    last_batch: int
    said: str

    def stages(self) -> Sequence[Stage]:
        return new_launches.queueing(self.launch_id, partial(_not_in, self.launch_id))

    def conclusion(self, tx: Tx) -> str:
        return self.said


def add_seeds(tx: Tx, launch: Launch, addition: JobSpec) -> LaunchChange:
    """`addition` was loaded over the launch's defaults. Seeds that the launch has already are passed over."""
    new = _not_in(launch.id, tx, addition.seeds)
    if not new:
        raise InputError(
            f"{launch.job_id} has those seeds already.", Remedy(Action.RETRY_SEED, job=launch.job_id)
        )
    inherited = msgspec.json.decode(tx.value("SELECT metadata FROM launches WHERE id = :id", id=launch.id))
    # Those that it has already are among them, since they may join collections.
    packed = seed_batches.pack(
        tx, [_completed(seed, inherited, addition.collections) for seed in addition.seeds], addition.defaults
    )
    repeats = len(addition.seeds) - len(new)
    which = f"{counted(len(new), 'seed')}: {_named(new)}."
    which += f" It had {repeats:,} of those given already." if repeats else ""

    def change(tx: Tx, launch: Launch) -> Effect:
        _keep_inputs(tx, launch, addition.inputs)
        said = f"Added {which}" + (
            f" They are held back by {launch.stopped_by}." if launch.stopped_by else ""
        )
        last = seed_batches.store(tx, launch.id, packed)[-1]
        sweep = SeedAddition(launch_id=launch.id, last_batch=last, said=said)
        return Effect("add", f"Began to add {which}", sweep=sweep)

    return change


def _not_in(launch_id: int, tx: Tx, given: Sequence[job_model.Seed]) -> list[job_model.Seed]:
    keys = [key_for(seed.url) for seed in given]
    sql = "SELECT url_key FROM seeds WHERE launch_id = :id AND url_key IN :keys"
    known = set(tx.column(sql, id=launch_id, keys=keys))
    return [seed for seed, key in zip(given, keys, strict=True) if key not in known]


def _completed(seed: job_model.Seed, metadata: dict[str, Any], collections: Sequence[str]) -> job_model.Seed:
    return msgspec.structs.replace(
        seed, metadata=merge(metadata, seed.metadata), collections=(*collections, *seed.collections)
    )


def _keep_inputs(tx: Tx, launch: Launch, inputs: dict[str, bytes]) -> None:
    """Stores the added seed files. They are numbered, since two may have the same name."""
    number = len(change_log.changes_of(tx, launch.id)) + 1
    new_launches.add_inputs(tx, launch.id, {f"added-{number}-{name}": data for name, data in inputs.items()})


def _named(seeds: Sequence[job_model.Seed]) -> str:
    names = ", ".join(mask_credentials(seed.url) for seed in seeds[:_SEEDS_NAMED])
    return names if len(seeds) <= _SEEDS_NAMED else f"{names} and {len(seeds) - _SEEDS_NAMED:,} more"
