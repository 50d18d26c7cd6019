"""Carries a change from one set of settings to another that was derived from it."""

from typing import Any, TypeVar

from msgspec import Struct, structs

from hirsel.shared.rules.job_model import SeedSettings
from hirsel.shared.rules.joined_rules import JoinedRules, joined

T = TypeVar("T")


def imposed(old: T, new: T, derived: T) -> T:
    """`derived`, with each field that differs between `old` and `new` set as in `new`."""
    return _changed(old, new, derived, keeps_own=False)  # type: ignore[no-any-return]


def inherited(old: T, new: T, derived: T) -> T:
    """Like `imposed`, but a value that `derived` had set for itself stays."""
    return _changed(old, new, derived, keeps_own=True)  # type: ignore[no-any-return]


def with_one_time_limit(before: SeedSettings, after: SeedSettings) -> SeedSettings:
    """Raising a seed's time sets `time_limit` too, and that copy must not outlast a change to the limit."""
    old, new = before.policy.limits.max_duration, after.policy.limits.max_duration
    return structs.replace(after, time_limit=None) if new != old == after.time_limit else after


def _changed(old: Any, new: Any, derived: Any, *, keeps_own: bool) -> Any:
    if old == new:
        return derived
    if old == derived:
        return new
    if isinstance(derived, Struct) and type(old) is type(new) is type(derived):
        fields = zip(derived.__struct_fields__, *map(structs.astuple, (old, new, derived)), strict=True)
        return type(derived)(**{name: _changed(*values, keeps_own=keeps_own) for name, *values in fields})
    if not keeps_own:
        return new
    if isinstance(derived, JoinedRules):
        return joined(_changed(old, new, derived.shared, keeps_own=True), derived.own)
    is_extended = isinstance(derived, tuple) and isinstance(old, tuple) and derived[: len(old)] == old
    return (*new, *derived[len(old) :]) if is_extended else derived
