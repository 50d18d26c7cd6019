"""What every change to a launch goes through: reopening it, keeping the record, and telling the agents."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from shared.errors import InputError, TransientError
from shared.presence import agents_may_be_running
from shared.services import Services
from shared.state import launches, pruned, steering
from shared.state.database import Tx
from shared.state.launches import Launch
from shared.state.seeds import key_for
from shared.work_orders import for_extractor
from shared.worker import publish_all


class Effect(NamedTuple):
    action: str
    detail: str
    to_extract: Sequence[int] = ()


class Steered(NamedTuple):
    launch: Launch  # as it is now
    detail: str


def steer(services: Services, job_id: str, change: Callable[[Tx, Launch], Effect]) -> Steered:
    """Applies a change to the job's latest launch. One that raises leaves the launch as it was."""
    with services.db.write() as tx:
        # Asked in our turn, or a crawl that began while we waited for it would be taken for a dead one.
        unattended = not agents_may_be_running(services.settings)
        launches.interrupt_abandoned(tx, everyone_gone=unattended)
        launch = launches.latest(tx, job_id)
        pruned.require_frontier(tx, launch.id)
        if not launches.reopen(tx, launch.id):
            raise InputError(
                f"Launch {launch.number} of {job_id} was cancelled. Crawl the job again to start anew."
            )
        if unattended and launch.state == "finished":
            # As after Ctrl-C: its clocks stand, and no other job's agents take it up.
            tx.run("UPDATE launches SET attended_until = :now WHERE id = :id", id=launch.id, now=tx.now)
            launches.pause(tx, launch.id, "interrupted")
        effect = change(tx, launches.get(tx, launch.id))
        steering.record(tx, launch.id, effect.action, effect.detail)
        launch = launches.get(tx, launch.id)
    with suppress(TransientError):  # the rate-limiter issues them again
        publish_all(services.broker, for_extractor(effect.to_extract))
    return Steered(launch, effect.detail)


def seeds_named(tx: Tx, launch: Launch, url: str) -> list[int]:
    ids = tx.column(
        "SELECT id FROM seeds WHERE launch_id = :id AND url_key = :key", id=launch.id, key=key_for(url)
    ) or tx.column("SELECT id FROM seeds WHERE launch_id = :id AND url = :url", id=launch.id, url=url)
    if not ids:
        raise InputError(f"{url} is not a seed of {launch.job_id}. `hirsel report` lists them.")
    return ids
