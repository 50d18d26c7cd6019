"""What every change to a launch goes through: reopening it, keeping the record, and telling the agents."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from math import inf
from typing import NamedTuple

from hirsel.shared.base.errors import Conflict, InputError, TransientError
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.frontier import pruned, sweeps
from hirsel.shared.frontier.launch import backlog, launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.presence import agents_may_be_running
from hirsel.shared.frontier.seeds import key_for
from hirsel.shared.frontier.steer import change_log
from hirsel.shared.frontier.steer.restarts import Requeue, all_seeds, still_stopped
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.work_orders import for_extractor
from hirsel.shared.runtime.worker import publish_all


class Steering(Requeue):
    """A sweep that an operator asked for. What it did goes into the launch's record of changes."""

    change_id: int = 0

    def finish(self, tx: Tx, conclusion: str) -> None:
        change_log.amend(tx, self.change_id, conclusion)

    def held_back(self, tx: Tx) -> str:
        return still_stopped(tx, all_seeds(tx, self.launch_id) if self.seed_ids is None else self.seed_ids)


class Effect(NamedTuple):
    action: str
    detail: str  # until its sweep, if it has one, is over
    to_extract: Sequence[int] = ()
    sweep: Steering | None = None


LaunchChange = Callable[[Tx, Launch], Effect]
# Checks a request in a read transaction, where a search may take as long as it needs.
ChangePlan = Callable[[Tx, Launch], LaunchChange]


class Steered(NamedTuple):
    launch: Launch  # as the change found or reopened it
    detail: str


def steer_by(services: Services, job_id: str, plan: ChangePlan, seconds: float = inf) -> Steered:
    """Makes the change that `plan` returns. The rate-limiter does whatever is left of it after `seconds`."""
    # Otherwise the plan would miss the rows that an earlier change has yet to reach.
    backlog.work_off(services.db, services.db.query(launches.latest, job_id).id)
    with services.db.read() as tx:
        planned_for = _steerable(tx, job_id)
        change = plan(tx, planned_for)

    def if_unchanged(tx: Tx, launch: Launch) -> Effect:
        if launch.id != planned_for.id:
            raise Conflict(f"Run {launch.number} of {job_id} has just begun. Nothing was changed.")
        return change(tx, launch)

    return steer(services, job_id, if_unchanged, seconds)


def steer(services: Services, job_id: str, change: LaunchChange, seconds: float = inf) -> Steered:
    """Applies a change to the job's latest launch. If `change` raises an exception, nothing is changed."""
    with services.db.write() as tx:
        # Checked under the write lock, or a crawl that began while we waited would be taken for dead.
        unattended = not agents_may_be_running(services.settings)
        launches.interrupt_abandoned(tx, everyone_gone=unattended)
        launch = _steerable(tx, job_id)
        launches.reopen(tx, launch.id)
        if unattended and launch.state == "finished":
            # As after Ctrl-C: its time limits are paused, and no other job's agents run it.
            tx.run("UPDATE launches SET attended_until = :now WHERE id = :id", id=launch.id, now=tx.now)
            launches.pause(tx, launch.id, "interrupted")
        effect = change(tx, launches.get(tx, launch.id))
        change_id = change_log.record(tx, launch.id, effect.action, effect.detail)
        if effect.sweep:
            effect.sweep.change_id = change_id
            sweeps.begin(tx, effect.sweep)
        launch = launches.get(tx, launch.id)
    with suppress(TransientError):  # the rate-limiter issues them again
        publish_all(services.broker, for_extractor(effect.to_extract))
    backlog.work_off(services.db, launch.id, seconds)
    return Steered(launch, services.db.query(change_log.detail_of, change_id))


def _steerable(tx: Tx, job_id: str) -> Launch:
    launch = launches.latest(tx, job_id)
    launches.require_crawl(launch)
    pruned.require_frontier(tx, launch.id)
    if launch.state == "cancelled":
        raise InputError(f"Run {launch.number} of {job_id} was cancelled. Crawl the job again to start anew.")
    return launch


def seeds_named(tx: Tx, launch: Launch, url: str) -> list[int]:
    ids = tx.column(
        "SELECT id FROM seeds WHERE launch_id = :id AND url_key = :key", id=launch.id, key=key_for(url)
    ) or tx.column("SELECT id FROM seeds WHERE launch_id = :id AND url = :url", id=launch.id, url=url)
    if not ids:
        raise InputError(
            f"{url} is not a seed of {launch.job_id}.", Remedy(Action.LIST_SEEDS, job=launch.job_id)
        )
    return ids
