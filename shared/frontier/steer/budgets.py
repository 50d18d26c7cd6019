"""Raises budgets. A profile (stored settings) never changes, so a seed with a new budget gets a new profile."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from math import inf

from msgspec import structs

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.problems import Mistake
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.base.words import counted
from hirsel.shared.frontier import profiles, seeds
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.launch.stops import SEEDS_STOP, leave_urls
from hirsel.shared.frontier.steer.changes import Effect, LaunchChange, Steering, seeds_named
from hirsel.shared.frontier.steer.restarts import (
    clock_time,
    reweigh_launch,
    reweigh_seeds,
)
from hirsel.shared.frontier.steer.retries import CUT_BY_TIME, queue_again
from hirsel.shared.frontier.sweeps import Stage
from hirsel.shared.frontier.urls import urls_where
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


class BudgetRaise(Steering, tag="raise", kw_only=True):
    wanted: dict[str, int | float | None]  # a count must be read back as an int
    whose: str | None  # in words. None is as many seeds as were changed
    is_for_seeds: bool
    changed: int = 0

    def stages(self) -> Sequence[Stage]:
        if self.is_for_seeds:
            first = Stage("seeds", self.its_seeds, self._raise)
        else:
            first = Stage("seeds", self.its_seeds, self._reweigh, "stopped_by IS NOT NULL")
        has_time = f"COALESCE({SEEDS_STOP}, '') <> 'time_limit'"
        cut = Stage("urls", self.its_urls, self._retry, f"{CUT_BY_TIME} AND {has_time}")
        return [first, *([cut] if "max_duration" in self.wanted else []), self.requeue_among(self.its_urls)]

    @property
    def limits(self) -> str:
        return ", ".join(
            f"{stop_in_words(name)} to {_in_words(name, to)}" for name, to in self.wanted.items()
        )

    def conclusion(self, tx: Tx) -> str:
        whose, requeued = self.whose or counted(self.changed, "seed"), counted(self.requeued, "URL")
        return f"Raised {self.limits} for {whose}; {requeued} back in the queue.{self.held_back(tx)}"

    def effect(self) -> Effect:
        return Effect("raise", f"Began to raise {self.limits}.", sweep=self)

    def _raise(self, tx: Tx, seed_ids: list[int]) -> None:
        by_profile = defaultdict(list)
        for seed_id, profile_id in tx.all("SELECT id, profile_id FROM seeds WHERE id IN :ids", ids=seed_ids):
            by_profile[profile_id].append(seed_id)
        texts = profiles.texts_of(tx, self.launch_id, dict(_raised_profiles(tx, by_profile, self.wanted)))
        new = profiles.ids_of(tx, self.launch_id, texts.values())
        rows = [
            {"id": seed_id, "profile_id": new[text]}
            for old, text in texts.items()
            for seed_id in by_profile[old]
        ]
        tx.update("seeds", "profile_id = :profile_id", rows)
        changed = [row["id"] for row in rows]
        self._reweigh(tx, changed)
        self.changed += len(changed)

    def _reweigh(self, tx: Tx, seed_ids: Collection[int]) -> None:
        reweigh_seeds(tx, self.launch_id, seed_ids)

    def _retry(self, tx: Tx, url_ids: list[int]) -> None:
        cut = urls_where(tx, "id IN :ids", ids=url_ids)
        queue_again(tx, self.launch_id, cut)
        self._reweigh(tx, {url.seed_id for url in cut})
        leave_urls(tx, url_ids)
        self.requeued += len(cut)


def raise_seed_budgets(tx: Tx, launch: Launch, wanted: Raise, seed_url: str | None = None) -> LaunchChange:
    """Raises the budget of one seed, or of all seeds including future ones. No budget is lowered."""
    ids = seeds_named(tx, launch, seed_url) if seed_url else None
    sweep = BudgetRaise(
        launch_id=launch.id, seed_ids=ids, wanted=dict(wanted), whose=seed_url, is_for_seeds=True
    )
    sql = f"SELECT DISTINCT profile_id FROM seeds WHERE {sweep.its_seeds}"
    if not any(_raised_profiles(tx, tx.column(sql, launch_id=launch.id, seed_ids=ids), wanted)):
        raise _nothing_to_raise("No seed has", launch)

    def change(tx: Tx, launch: Launch) -> Effect:
        if not seed_url:
            profiles.set_defaults(tx, launch.id, _raised(seeds.defaults(tx, launch.id), wanted))
        return sweep.effect()

    return change


def _raised_profiles(
    tx: Tx, profile_ids: Collection[int], wanted: Raise
) -> Iterator[tuple[int, SeedSettings]]:
    """Those of the profiles that have a lower limit, each with its new settings."""
    for profile_id, stored in tx.all("SELECT id, settings FROM profiles WHERE id IN :ids", ids=profile_ids):
        settings = profiles.settings_in(tx, stored)
        if (raised := _raised(settings, wanted)) != settings:
            yield profile_id, raised


def raise_job_limits(tx: Tx, launch: Launch, wanted: Raise) -> LaunchChange:
    return partial(_raise_job_limits, wanted)


def _raise_job_limits(wanted: Raise, tx: Tx, launch: Launch) -> Effect:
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
    held: list[int] | None = None if launch.stopped_by else []
    return BudgetRaise(
        launch_id=launch.id, seed_ids=held, wanted=higher, whose="the whole run", is_for_seeds=False
    ).effect()


def set_job_limits(tx: Tx, launch: Launch, limits: Budget, deadline: float | None) -> None:
    """A stop by the old limits is lifted if it no longer holds. The launch's seeds must then be restarted."""
    tx.run(
        "UPDATE launches SET settings = :settings, deadline = :deadline WHERE id = :id",
        id=launch.id,
        settings=seeds.to_json(structs.replace(launch.settings, job_limits=limits)),
        deadline=deadline,
    )
    reweigh_launch(tx, launch.id)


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
