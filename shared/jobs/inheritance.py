"""Merges a seed's settings over its job's."""

from typing import Any

import msgspec

from hirsel.shared.jobs.policy_shape import RULE_LISTS, build_policy
from hirsel.shared.jobs.shapes import BAD, Values, given
from hirsel.shared.rules.job_model import Scope, SeedSettings
from hirsel.shared.rules.joined_rules import JOINED_LISTS, joined
from hirsel.shared.rules.setting_differences import difference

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
        changes = {key: self._merged(key, own[key]) for key in own if key in SeedSettings.__struct_fields__}
        if not changes:
            return self.defaults
        settings = msgspec.structs.replace(self.defaults, **changes)
        found = difference(self.defaults, settings)
        if not (found.changed or found.added):
            return self.defaults
        return self._shared.setdefault(msgspec.msgpack.encode(found, order="deterministic"), settings)

    def _merged(self, key: str, own: Any) -> Any:
        if key != "scope" or not isinstance(own, dict):
            return _build(key, merge_setting(key, self._job.get(key), own))
        lists = {
            name: joined(getattr(self.defaults.scope, name), own[name])
            for name in JOINED_LISTS
            if isinstance(own.get(name), tuple)
        }
        rest = {name: value for name, value in own.items() if name not in lists}
        return msgspec.structs.replace(_build(key, merge(self._job.get(key), rest)), **lists)
