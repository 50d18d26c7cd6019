"""Adding seeds to a launch."""

from collections.abc import Sequence
from typing import Any

import msgspec

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.masks import mask_credentials
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.base.words import counted
from hirsel.shared.frontier.launch import memberships, new_launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.seeds import key_for
from hirsel.shared.frontier.steer import change_log
from hirsel.shared.frontier.steer.changes import Effect
from hirsel.shared.jobs.inheritance import merge
from hirsel.shared.rules import job_model
from hirsel.shared.rules.job_model import JobSpec
from hirsel.shared.runtime.db.database import Tx

_SEEDS_NAMED = 3


def add_seeds(tx: Tx, launch: Launch, addition: JobSpec) -> Effect:
    """`addition` was loaded over the launch's defaults. Seeds that the launch has already are passed over."""
    known = set(
        tx.column(
            "SELECT url_key FROM seeds WHERE launch_id = :id AND url_key IN :keys",
            id=launch.id,
            keys=[key_for(seed.url) for seed in addition.seeds],
        )
    )
    new = [seed for seed in addition.seeds if key_for(seed.url) not in known]
    if not new:
        raise InputError(
            f"{launch.job_id} has those seeds already.", Remedy(Action.RETRY_SEED, job=launch.job_id)
        )
    inherited = msgspec.json.decode(tx.value("SELECT metadata FROM launches WHERE id = :id", id=launch.id))
    again = new_launches.add_seeds(tx, launch.id, [_with_metadata(seed, inherited) for seed in new])
    memberships.enrol_seeds(tx, launch.job_id, addition.seeds, addition.collections)
    _keep_inputs(tx, launch, addition.inputs)
    repeats = len(addition.seeds) - len(new)
    detail = f"Added {counted(len(new), 'seed')}: {_named(new)}."
    detail += f" It had {repeats:,} of those given already." if repeats else ""
    detail += f" They are held back by {launch.stopped_by}." if launch.stopped_by else ""
    return Effect("add", detail, again)


def _with_metadata(seed: job_model.Seed, inherited: dict[str, Any]) -> job_model.Seed:
    return msgspec.structs.replace(seed, metadata=merge(inherited, seed.metadata)) if inherited else seed


def _keep_inputs(tx: Tx, launch: Launch, inputs: dict[str, bytes]) -> None:
    """Stores the added seed files. They are numbered, since two may have the same name."""
    number = len(change_log.changes_of(tx, launch.id)) + 1
    new_launches.add_inputs(tx, launch.id, {f"added-{number}-{name}": data for name, data in inputs.items()})


def _named(seeds: Sequence[job_model.Seed]) -> str:
    names = ", ".join(mask_credentials(seed.url) for seed in seeds[:_SEEDS_NAMED])
    return names if len(seeds) <= _SEEDS_NAMED else f"{names} and {len(seeds) - _SEEDS_NAMED:,} more"
