"""What the chain's agents have in common."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import msgspec

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.stored_text import storable
from hirsel.shared.preservation import packages, stages
from hirsel.shared.preservation.orders import Backlog, orders_for
from hirsel.shared.preservation.steps import advance, stop
from hirsel.shared.runtime.due_rows import take_due
from hirsel.shared.runtime.messages import Checkpoint, Cipd
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.worker import Output, serve


def serve_as(
    agent: str, services: Services, until: threading.Event, chores: Callable[[], list[Output]] = list
) -> None:
    queue = stages.DUTIES[stages.of_agent(agent)[0]].queue
    serve(
        services.broker,
        queue,
        lambda batch: [output for message in batch for output in work_on(services, agent, message)],
        decode=msgspec.json.Decoder(Checkpoint if agent == "packager" else Cipd).decode,
        stop=until,
        most=1,
        on_park=partial(stop_parked, services, agent),
        tend=lambda: [*chores(), *_take_up_overdue(services, agent, queue)],
    )


def work_on(services: Services, agent: str, message: Checkpoint | Cipd) -> list[Output]:
    """A message only names a known package. What is done, and to which files, comes from the database."""
    if message.package_id is None and isinstance(message, Checkpoint):
        from hirsel.shared.preservation.heritrix_jobs import adopt_message

        package = adopt_message(services, message)
    elif isinstance(message, Cipd) and not _is_known(services, message):
        if agent != "sip-generator":
            raise InputError(
                f"There is no package called {message.package_id[:200]!r}. "
                "Another packager's is taken only on package-to-sip."
            )
        from hirsel.shared.preservation.shepherd_import import adopt_cipd

        return orders_for(services, adopt_cipd(services, message))
    else:
        with services.db.read() as tx:
            package = packages.named(tx, str(message.package_id))
    if package.parked and package.stage in stages.of_agent(agent):  # an operator has requeued its message
        with services.db.write() as tx:
            packages.update(tx, package.id, stopped=None, parked=False)
    return _pass_on(services, agent, package.id)


def _is_known(services: Services, message: Cipd) -> bool:
    with services.db.read() as tx:
        return bool(packages.where(tx, "name = :name", name=storable(message.package_id)))


def _pass_on(services: Services, agent: str, package_id: int) -> list[Output]:
    moved = advance(services, package_id, stages.of_agent(agent))
    return orders_for(services, moved) if moved else []


def _take_up_overdue(services: Services, agent: str, queue: str) -> Iterator[Output]:
    backlog = Backlog(agent)
    with services.db.read() as tx:
        ours = backlog.bound_to(tx, services.settings.node)
    for package_id in ours:
        yield from _pass_on(services, agent, package_id)
    for package_id in take_due(services, backlog, queue):
        with services.db.read() as tx:
            package = packages.get(tx, package_id)
        yield from orders_for(services, package)


def stop_parked(services: Services, agent: str, message: Checkpoint | Cipd, reason: str) -> None:
    with suppress(InputError):  # it names no package
        with services.db.read() as tx:
            package = packages.named(tx, message.package_id or "")
        if package.stage in stages.of_agent(agent):
            stop(services, package, f"The {agent} gave up. {reason}", parked=True)
