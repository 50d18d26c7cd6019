"""The message loop that all of the preservation agents share."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import msgspec

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.remedies import Action, Remark, Remedy
from hirsel.shared.base.stored_text import storable
from hirsel.shared.preservation import packages, stages
from hirsel.shared.preservation.heritrix_jobs import adopt_message
from hirsel.shared.preservation.orders import Backlog, orders_for
from hirsel.shared.preservation.packages import Package
from hirsel.shared.preservation.steps import Step, advance, stop
from hirsel.shared.runtime.due_rows import take_due
from hirsel.shared.runtime.messages import CHECKPOINTS_TO_PACKAGE, Checkpoint, Cipd
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.worker import Output, serve


def _refuse(services: Services, cipd: Cipd) -> Package:
    raise InputError(
        f"There is no package called {cipd.package_id[:200]!r}. "
        "Another packager's is taken only on package-to-sip."
    )


class Duty(NamedTuple):
    """What one agent does to packages."""

    steps: Mapping[str, Step]  # by stage
    adopt: Callable[[Services, Cipd], Package] = _refuse  # for a package that another system made


def serve_duty(
    services: Services, duty: Duty, until: threading.Event, chores: Callable[[], list[Output]] = list
) -> None:
    (queue,) = {stages.queue_at(stage) for stage in duty.steps}
    serve(
        services.broker,
        queue,
        lambda batch: [output for message in batch for output in work_on(services, duty, message)],
        decode=msgspec.json.Decoder(Checkpoint if queue == CHECKPOINTS_TO_PACKAGE else Cipd).decode,
        stop=until,
        most=1,
        on_park=partial(stop_parked, services, duty),
        tend=lambda: [*chores(), *_take_up_overdue(services, duty, queue)],
    )


def work_on(services: Services, duty: Duty, message: Checkpoint | Cipd) -> list[Output]:
    """A message only names a known package. What is done, and to which files, comes from the database."""
    if message.package_id is None and isinstance(message, Checkpoint):
        package = adopt_message(services, message)
    elif isinstance(message, Cipd) and not _is_known(services, message):
        return orders_for(services, duty.adopt(services, message))
    else:
        with services.db.read() as tx:
            package = packages.named(tx, str(message.package_id))
    if package.parked and package.stage in duty.steps:  # an operator has requeued its message
        with services.db.write() as tx:
            packages.update(tx, package.id, stopped=None, parked=False)
    return _pass_on(services, duty, package.id)


def _is_known(services: Services, message: Cipd) -> bool:
    with services.db.read() as tx:
        return bool(packages.where(tx, "name = :name", name=storable(message.package_id)))


def _pass_on(services: Services, duty: Duty, package_id: int) -> list[Output]:
    moved = advance(services, package_id, duty.steps)
    return orders_for(services, moved) if moved else []


def _take_up_overdue(services: Services, duty: Duty, queue: str) -> Iterator[Output]:
    backlog = Backlog(duty.steps)
    with services.db.read() as tx:
        ours = backlog.bound_to(tx, services.settings.node)
    for package_id in ours:
        yield from _pass_on(services, duty, package_id)
    for package_id in take_due(services, backlog, queue):
        with services.db.read() as tx:
            package = packages.get(tx, package_id)
        yield from orders_for(services, package)


def stop_parked(services: Services, duty: Duty, message: Checkpoint | Cipd, reason: str) -> None:
    with suppress(InputError):  # it names no package
        with services.db.read() as tx:
            package = packages.named(tx, message.package_id or "")
        if package.stage in duty.steps:
            stop(
                services,
                package,
                Remark(f"The {stages.AGENT_AT[package.stage]} gave up. {reason}", Remedy(Action.REQUEUE)),
                parked=True,
            )
