"""Raises budgets. A profile (stored settings) never changes, so a seed with a new budget gets a new profile."""

from collections.abc import Callable, Mapping
from math import inf

from msgspec import structs

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.problems import Mistake
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.base.words import counted
from hirsel.shared.frontier import seeds
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.steer.changes import Effect, seeds_named
from hirsel.shared.frontier.steer.restarts import (
    all_seeds,
    clock_time,
    restart,
    reweigh_launch,
    still_stopped,
)
from hirsel.shared.frontier.steer.retries import retry_cut_short
from hirsel.shared.rules.causes import stop_in_words
from hirsel.shared.rules.job_model import Budget, SeedSettings
from hirsel.shared.rules.policy import time_limit
from hirsel.shared.runtime.db.database import Tx

# New totals for any of max_items, max_bytes and max_duration. None is no limit.
Raise = Mapping[str, float | None]


def read_total(written: str, read: Callable[[str], float]) -> float | None:
    total = None if written.strip().lower() in ("none", "unlimited") else read(written)
    if total == 0:
        raise Mistake("it cannot be raised to 0", "For no limit, write none.")
    return total


def raise_seed_budgets(tx: Tx, launch: Launch, wanted: Raise, seed_url: str | None = None) -> Effect:
    """Raises the budget of one seed, or of all seeds including future ones. No budget is lowered."""
    ids = seeds_named(tx, launch, seed_url) if seed_url else all_seeds(tx, launch.id)
    profiles = tx.all(
        "SELECT id, settings FROM profiles WHERE id IN (SELECT profile_id FROM seeds WHERE id IN :ids)",
        ids=ids,
    )
    changed: list[int] = []
    for old, stored in profiles:
        settings = seeds.read_settings(stored)
        if (raised := _raised(settings, wanted)) != settings:
            changed += tx.column(
                "UPDATE seeds SET profile_id = :new WHERE id IN :ids AND profile_id = :old RETURNING id",
                new=seeds.profile_id(tx, launch.id, seeds.to_json(raised)),
                old=old,
                ids=ids,
            )
    if not changed:
        raise _nothing_to_raise("No seed has", launch)
    if not seed_url:
        defaults = seeds.profile_id(
            tx, launch.id, seeds.to_json(_raised(seeds.defaults(tx, launch.id), wanted))
        )
        tx.run("UPDATE launches SET defaults_id = :profile WHERE id = :id", profile=defaults, id=launch.id)
    return _effect(tx, launch, wanted, seed_url or counted(len(changed), "seed"), changed)


def raise_job_limits(tx: Tx, launch: Launch, wanted: Raise) -> Effect:
    old = launch.settings.job_limits
    higher = {name: value for name, value in wanted.items() if _is_higher(value, getattr(old, name))}
    if not higher:
        raise _nothing_to_raise("The run does not have", launch)
    limits, deadline = structs.replace(old, **higher), launch.deadline
    if "max_duration" in higher and deadline and old.max_duration:
        # Time since the limit stopped it does not count.
        more = (limits.max_duration or inf) - old.max_duration
        deadline = max(deadline, clock_time(tx, launch)) + more if limits.max_duration else None
    set_job_limits(tx, launch, limits, deadline)
    held = all_seeds(tx, launch.id) if launch.stopped_by else []
    return _effect(tx, launches.get(tx, launch.id), higher, "the whole run", held)


def set_job_limits(tx: Tx, launch: Launch, limits: Budget, deadline: float | None) -> None:
    """A stop by the old limits is lifted if it no longer holds. The launch's seeds must then be restarted."""
    tx.run(
        "UPDATE launches SET settings = :settings, deadline = :deadline WHERE id = :id",
        id=launch.id,
        settings=seeds.to_json(structs.replace(launch.settings, job_limits=limits)),
        deadline=deadline,
    )
    reweigh_launch(tx, launch.id)


def _effect(tx: Tx, launch: Launch, wanted: Raise, whose: str, seed_ids: list[int]) -> Effect:
    cut = retry_cut_short(tx, launch, seed_ids) if "max_duration" in wanted else 0
    requeued = counted(cut + restart(tx, launch, seed_ids), "URL")
    limits = ", ".join(f"{stop_in_words(name)} to {_in_words(name, value)}" for name, value in wanted.items())
    return Effect(
        "raise", f"Raised {limits} for {whose}; {requeued} back in the queue.{still_stopped(tx, seed_ids)}"
    )


def _raised(settings: SeedSettings, wanted: Raise) -> SeedSettings:
    limits = settings.policy.limits
    now = structs.asdict(limits) | {"max_duration": time_limit(settings)}
    higher = {name: value for name, value in wanted.items() if _is_higher(value, now[name])}
    policy = structs.replace(settings.policy, limits=structs.replace(limits, **higher))
    return structs.replace(
        settings, policy=policy, time_limit=higher.get("max_duration", settings.time_limit)
    )


def _is_higher(new: float | None, old: float | None) -> bool:
    return (new or inf) > (old or inf)


def _in_words(name: str, value: float | None) -> str:
    return f"{value:,.15g}{' s' if name == 'max_duration' else ''}" if value else "no limit"


def _nothing_to_raise(subject: str, launch: Launch) -> InputError:
    hint = f" The run was stopped by {stop_in_words(launch.stopped_by)}." if launch.stopped_by else ""
    return InputError(f"{subject} a lower limit than that.{hint}", Remedy(Action.GIVE_TOTAL))
