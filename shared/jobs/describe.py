"""Jobs as JSON: a checked seed's merged settings, and the schemas of the files."""

from typing import Any

import msgspec

from hirsel.shared.base.identity_cache import cached_by_identity
from hirsel.shared.base.masks import mask_credentials, masked
from hirsel.shared.jobs.job_shape import JOB, SEED
from hirsel.shared.jobs.policy_shape import POLICY
from hirsel.shared.rules.job_model import Seed
from hirsel.shared.rules.joined_rules import JoinedRules

_DIALECT = "https://json-schema.org/draft/2020-12/schema"


def seed_as_json(seed: Seed) -> dict[str, Any]:
    """A seed as JSON, with secrets masked. Do not modify the nested values: seeds share them."""
    own = {"metadata": masked(seed.metadata), "collections": seed.collections}
    return {"url": mask_credentials(seed.given), **settings_as_json(seed.settings), **own}


@cached_by_identity
def settings_as_json(settings: msgspec.Struct) -> dict[str, Any]:
    """With secrets masked. What seeds share with their job is converted only once."""
    return {name: _field_as_json(name, getattr(settings, name)) for name in settings.__struct_fields__}


def _field_as_json(name: str, value: Any) -> Any:
    if isinstance(value, JoinedRules):
        return _masked_field(name, value.shared) + _masked_field(name, value.own)
    return settings_as_json(value) if isinstance(value, msgspec.Struct) else _masked_field(name, value)


@cached_by_identity
def _masked_field(name: str, value: Any) -> Any:
    return masked({name: msgspec.to_builtins(value)})[name]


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
