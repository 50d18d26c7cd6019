"""Merges a seed's settings over its job's."""

from hashlib import sha256
from typing import Any

import msgspec

from hirsel.shared.jobs.policy_shape import RULE_LISTS, build_policy
from hirsel.shared.jobs.shapes import BAD, Values, given
from hirsel.shared.rules.job_model import Scope, SeedSettings

_DEFAULTS = SeedSettings()


class WholePolicy(dict[str, Any]):
    """A policy chosen by name. It replaces an inherited policy instead of merging with it."""


def merge(below: Any, above: Any) -> Any:
    """Maps merge at every depth and lists join. Otherwise the value above wins, even a null."""
    if isinstance(below, dict) and isinstance(above, dict):
        return below | {key: merge(below.get(key), value) for key, value in above.items()}
    if isinstance(below, list | tuple) and isinstance(above, list | tuple):
        return type(below)((*below, *above))
    return above


def merge_setting(key: str, below: Any, above: Any) -> Any:
    if key != "policy" or not (isinstance(below, dict) and isinstance(above, dict)):
        return merge(below, above)
    if isinstance(above, WholePolicy):
        return above
    # Rule lists replace rather than join: each ends in a catch-all, so appended rules would never be reached.
    return type(below)(merge(below, above) | {name: above[name] for name in RULE_LISTS if name in above})


def merge_settings(below: Values, above: Values) -> Values:
    return below | {key: merge_setting(key, below.get(key), value) for key, value in above.items()}


def _build(key: str, value: Any) -> Any:
    if value is None or value is BAD:
        return getattr(_DEFAULTS, key)
    if key == "scope":
        return Scope(**given(value))
    if key == "policy":
        return build_policy(value)
    return given(value) if key in ("resolve", "warcprox_meta") else value


def values_of(settings: SeedSettings) -> Values:
    """Converts built settings back to plain values, so that others can be merged over them."""
    asdict = msgspec.structs.asdict
    parts = asdict(settings.policy).items()
    policy = {key: asdict(part) if isinstance(part, msgspec.Struct) else part for key, part in parts}
    return asdict(settings) | {"scope": asdict(settings.scope), "policy": policy}


class Inheritance:
    """Builds each seed's settings. Seeds with equal settings share one object."""

    def __init__(self, job: Values) -> None:
        self._job = job
        self.metadata: Values = given(job).get("metadata", {})
        self.defaults = SeedSettings(
            **{key: _build(key, job[key]) for key in SeedSettings.__struct_fields__ if key in job}
        )
        self._shared: dict[bytes, SeedSettings] = {}

    def settings(self, own: Values) -> SeedSettings:
        changes = {}
        for key, value in own.items():
            if key in SeedSettings.__struct_fields__:
                built = _build(key, merge_setting(key, self._job.get(key), value))
                if built != getattr(self.defaults, key):
                    changes[key] = built
        if not changes:
            return self.defaults
        # A digest, since a seed's scope repeats all the job's rules.
        identity = sha256(msgspec.msgpack.encode(changes, order="deterministic")).digest()
        if identity not in self._shared:
            self._shared[identity] = msgspec.structs.replace(self.defaults, **changes)
        return self._shared[identity]
