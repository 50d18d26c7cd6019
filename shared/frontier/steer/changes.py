"""What every change to a launch goes through: reopening it, keeping the record, and telling the agents."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from hirsel.shared.base.errors import InputError, TransientError
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.frontier import pruned
from hirsel.shared.frontier.launch import backlog, launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.presence import agents_may_be_running
from hirsel.shared.frontier.seeds import key_for
from hirsel.shared.frontier.steer import change_log
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.work_orders import for_extractor
from hirsel.shared.runtime.worker import publish_all


class Effect(NamedTuple):
    action: str
    detail: str
    to_extract: Sequence[int] = ()


class Steered(NamedTuple):
    launch: Launch  # as it is now
    detail: str
    change_id: int


def steer(services: Services, job_id: str, change: Callable[[Tx, Launch], Effect]) -> Steered:
    """Applies a change to the job's latest launch. If `change` raises an exception, nothing is changed."""
    # Otherwise the change would miss the rows that an earlier one has yet to reach.
    backlog.work_off(services.db, services.db.query(launches.latest, job_id).id)
    with services.db.write() as tx:
        # Checked under the write lock, or a crawl that began while we waited would be taken for dead.
        unattended = not agents_may_be_running(services.settings)
        launches.interrupt_abandoned(tx, everyone_gone=unattended)
        launch = launches.latest(tx, job_id)
        launches.require_crawl(launch)
        pruned.require_frontier(tx, launch.id)
        if not launches.reopen(tx, launch.id):
            raise InputError(
                f"Run {launch.number} of {job_id} was cancelled. Crawl the job again to start anew."
            )
        if unattended and launch.state == "finished":
            # As after Ctrl-C: its time limits are paused, and no other job's agents run it.
            tx.run("UPDATE launches SET attended_until = :now WHERE id = :id", id=launch.id, now=tx.now)
            launches.pause(tx, launch.id, "interrupted")
        effect = change(tx, launches.get(tx, launch.id))
        change_id = change_log.record(tx, launch.id, effect.action, effect.detail)
        launch = launches.get(tx, launch.id)
    with suppress(TransientError):  # the rate-limiter issues them again
        publish_all(services.broker, for_extractor(effect.to_extract))
    return Steered(launch, effect.detail, change_id)


def seeds_named(tx: Tx, launch: Launch, url: str) -> list[int]:
    ids = tx.column(
        "SELECT id FROM seeds WHERE launch_id = :id AND url_key = :key", id=launch.id, key=key_for(url)
    ) or tx.column("SELECT id FROM seeds WHERE launch_id = :id AND url = :url", id=launch.id, url=url)
    if not ids:
        raise InputError(
            f"{url} is not a seed of {launch.job_id}.", Remedy(Action.LIST_SEEDS, job=launch.job_id)
        )
    return ids
