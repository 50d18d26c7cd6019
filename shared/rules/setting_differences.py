"""A seed's settings as their difference from its job's, whose size does not depend on how long the job's lists are."""

from operator import eq
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from hirsel.shared.base.identity_cache import cached_by_identity
from hirsel.shared.rules.job_model import SeedSettings
from hirsel.shared.rules.joined_rules import JOINED_LISTS, Rules, joined, parts_of

_are_equal = cached_by_identity(eq)


class SettingsDifference(Struct, omit_defaults=True):
    changed: dict[str, Any] = {}  # nested as the settings are
    added: dict[str, Rules] = {}  # to the end of the scope's lists


def difference(base: SeedSettings, settings: SeedSettings) -> SettingsDifference:
    added, scope = {}, settings.scope
    for name in JOINED_LISTS:
        (shared, own), usual = parts_of(getattr(scope, name)), getattr(base.scope, name)
        if usual and len(shared) > len(usual) and shared[: len(usual)] == usual:
            shared, own = usual, shared[len(usual) :] + own
        if own and _is_same(usual, shared):
            added[name], own = own, ()
        scope = replace(scope, **{name: shared + own})
    return SettingsDifference(_changed_fields(base, replace(settings, scope=scope)), added)


def applied(base: SeedSettings, stored: SettingsDifference) -> SeedSettings:
    """The settings that a decoded difference was made from. They share all else with `base`."""
    settings: SeedSettings = _overlaid(base, msgspec.convert(stored.changed, SeedSettings), stored.changed)
    lists = {name: joined(getattr(base.scope, name), own) for name, own in stored.added.items()}
    return replace(settings, scope=replace(settings.scope, **lists)) if lists else settings


def _is_same(old: Any, new: Any) -> bool:
    return bool(_are_equal(old, new) if old and isinstance(old, tuple | dict) else old == new)


def _changed_fields(base: Struct, other: Struct) -> dict[str, Any]:
    changed = {}
    for name, old, new in zip(base.__struct_fields__, astuple(base), astuple(other), strict=True):
        if old is new:
            continue
        if isinstance(old, Struct) and isinstance(new, Struct):
            if inner := _changed_fields(old, new):
                changed[name] = inner
        elif not _is_same(old, new):
            changed[name] = new
    return changed


def _overlaid(base: Any, given: Any, changed: Any) -> Any:
    """`given` holds the changed fields with their proper types, and defaults in all the others."""
    if not (isinstance(base, Struct) and isinstance(given, Struct)):
        return given
    fields = {name: _overlaid(getattr(base, name), getattr(given, name), changed[name]) for name in changed}
    return replace(base, **fields)
