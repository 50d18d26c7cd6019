"""Asking for a job to be preserved, or for a package to be tried again."""

from contextlib import suppress

from hirsel.shared.base.errors import Conflict, InputError, TransientError
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.base.stored_text import storable
from hirsel.shared.frontier.launch import launches
from hirsel.shared.preservation import checkpoints, packages, stages
from hirsel.shared.preservation.orders import orders_for
from hirsel.shared.preservation.packages import Package
from hirsel.shared.preservation.status import PackageStatus, status_of
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.stores import open_store
from hirsel.shared.runtime.worker import Output, publish_all


def start(services: Services, job_id: str) -> list[PackageStatus]:
    """Checkpoints the job into the installation's store, and leaves the rest to the agents."""
    wanted = services.settings.preservation
    if not wanted.store:
        raise InputError("There is no store to preserve it in.", Remedy(Action.SET_SETTING, "HIRSEL_STORE"))
    store = open_store(wanted.store, services.settings).address
    with services.db.write() as tx:
        taken = checkpoint_job(tx, job_id, store, delete_local=wanted.delete_local)
        statuses = [status_of(tx, package) for package in taken]
    hand_to_agents(services, taken)
    return statuses


def retry(services: Services, name: str, *, accept_losses: bool = False) -> PackageStatus:
    with services.db.write() as tx:
        package = packages.named(tx, name)
        if accept_losses and not status_of(tx, package).has_losses:
            raise Conflict(f"{name} is not held up by a lost or damaged file.")
        package = take_up(tx, package, accept_losses=accept_losses)
        status = status_of(tx, package)
    hand_to_agents(services, [package])
    return status


def retry_stuck(services: Services, job_id: str) -> list[PackageStatus]:
    """Tries again the job's packages that have stopped, or wait for a fault to pass. Returns them as they were."""
    with services.db.write() as tx:
        stuck = [each for each in of_job(tx, job_id) if each.stopped or (each.waiting and not each.awaited)]
        statuses = [status_of(tx, package) for package in stuck]
        taken = [take_up(tx, package) for package in stuck]
    hand_to_agents(services, taken)
    return statuses


def take_up(tx: Tx, package: Package, *, accept_losses: bool = False) -> Package:
    if accept_losses and package.stage != stages.DONE:
        packages.update(tx, package.id, accept_losses=True)
    if package.stopped:
        packages.try_again(tx, package)
    elif package.stage != stages.DONE:
        packages.update(tx, package.id, due_at=0.0)
    return packages.get(tx, package.id)


def checkpoint_job(tx: Tx, job_id: str, store: str, *, delete_local: bool) -> list[Package]:
    """Creates a package for each launch that has anything new. A deleted job is accepted if it has packages."""
    ids = tx.column("SELECT id FROM launches WHERE job_id = :job ORDER BY id", job=storable(job_id))
    if not (ids or of_job(tx, job_id)):
        launches.latest(tx, job_id)  # raises, with the nearest name
    return [taken for each in ids if (taken := checkpoints.take(tx, each, store, delete_local=delete_local))]


def of_job(tx: Tx, job_id: str) -> list[Package]:
    return packages.where(tx, "job_id = :job ORDER BY id", job=storable(job_id))


def checkpoint_those_due(services: Services) -> list[Output]:
    """Checkpoints the launches that have ended, or whose timer has run out."""
    wanted = services.settings.preservation
    if not wanted.store:
        return []
    with services.db.read() as tx:
        if not checkpoints.launches_due(tx, wanted.checkpoint_every):
            return []
    store = open_store(wanted.store, services.settings).address
    with services.db.write() as tx:
        due = checkpoints.launches_due(tx, wanted.checkpoint_every)  # another packager may have been first
        taken = [checkpoints.take(tx, each, store, delete_local=wanted.delete_local) for each in due]
    return [order for package in taken if package for order in orders_for(services, package)]


def hand_to_agents(services: Services, chosen: list[Package]) -> None:
    with suppress(TransientError):  # the rows are committed, so the messages will be issued again
        publish_all(services.broker, [order for each in chosen for order in orders_for(services, each)])
