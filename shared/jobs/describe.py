"""Jobs as JSON: a checked seed's merged settings, and the schemas of the files."""

from typing import Any

import msgspec

from hirsel.shared.base.masks import mask_credentials, masked
from hirsel.shared.jobs.job_shape import JOB, SEED
from hirsel.shared.jobs.policy_shape import POLICY
from hirsel.shared.rules.job_model import Seed, SeedSettings

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_REMEMBERED = 4096

# Cached by id(), since settings are not hashable. Holding the object keeps its id from being reused.
_described: dict[int, tuple[SeedSettings, dict[str, Any]]] = {}


def seed_as_json(seed: Seed) -> dict[str, Any]:
    """A seed as JSON, with secrets masked. Do not modify the nested values: seeds share them."""
    known = _described.get(id(seed.settings))
    if known is None:
        if len(_described) >= _REMEMBERED:
            _described.clear()
        known = _described[id(seed.settings)] = seed.settings, masked(msgspec.to_builtins(seed.settings))
    own = {"metadata": masked(seed.metadata), "collections": seed.collections}
    return {"url": mask_credentials(seed.given), **known[1], **own}


def json_schemas() -> dict[str, dict[str, Any]]:
    """Schemas for job and policy files. The loader accepts more spellings than these, and checks more."""
    seed = {"anyOf": [{"type": "string"}, {**SEED.schema, "required": ["url"]}]}
    seeds = {"anyOf": [{"type": "array", "items": {"$ref": "#/$defs/seed"}}, {"$ref": "#/$defs/seed"}]}
    job = {
        "$schema": _DIALECT,
        "title": "Hirsel job",
        **JOB.schema,
        "properties": JOB.schema["properties"] | {"seeds": seeds},
        "anyOf": [{"required": ["seeds"]}, {"required": ["seeds_file"]}],
        "$defs": {"seed": seed},
    }
    return {"job": job, "policy": {"$schema": _DIALECT, "title": "Hirsel policy", **POLICY.schema}}
