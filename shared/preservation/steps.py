"""Taking a package through its steps, and recording why it waits or has stopped."""

import logging
from collections.abc import Callable, Mapping

import msgspec

from hirsel.shared.base.errors import HirselError, TransientError
from hirsel.shared.base.remedies import Remark
from hirsel.shared.base.stored_text import storable
from hirsel.shared.preservation import packages, stages
from hirsel.shared.preservation.locks import turn_at
from hirsel.shared.preservation.packages import Package
from hirsel.shared.runtime.services import Services

LONGEST_REST = 600.0

Step = Callable[[Services, Package], None]  # the work of one stage, which must be safe to repeat

log = logging.getLogger(__name__)


def advance(services: Services, package_id: int, steps: Mapping[str, Step]) -> Package | None:
    """Takes the package on while `steps` has one for its stage. Returns the package if it has moved on."""
    with turn_at(services, package_id) as ours:
        moved = None
        while ours:
            with services.db.read() as tx:
                package = packages.get(tx, package_id)
            if package.stopped or package.stage not in steps:
                return package if moved else None
            if not _take(services, package, steps[package.stage]):
                break
            moved = True
    return None


def stop(services: Services, package: Package, reason: Remark, *, parked: bool = False) -> None:
    log.error("%s has stopped. %s", package.name, reason)
    with services.db.write() as tx:
        packages.update(
            tx,
            package.id,
            stopped=storable(str(reason)),
            remark=_stored(reason),
            parked=parked,
            waiting=None,
            updated_at=tx.now,
        )


def _stored(remark: Remark) -> str:
    return msgspec.json.encode(Remark(storable(remark.text) or "", remark.remedy)).decode()


def _take(services: Services, package: Package, step: Step) -> bool:
    try:
        step(services, package)
    except (TransientError, OSError) as error:
        _wait(services, package, error)
        return False
    except HirselError as error:
        stop(services, package, error.remark)
        return False
    with services.db.write() as tx:
        tx.run(
            """UPDATE packages SET stage = :next, waiting = NULL, awaited = FALSE, due_at = 0,
                      issued_at = :now, updated_at = :now WHERE id = :id AND stage = :stage""",
            id=package.id,
            stage=package.stage,
            next=stages.after(package.stage),
            now=tx.now,
        )
    log.info("%s has passed the %s stage.", package.name, package.stage)
    return True


def _wait(services: Services, package: Package, error: TransientError | OSError) -> None:
    """Records why the package waits. Its message is dropped, so as not to block others, and reissued later."""
    if isinstance(error, OSError):
        remark = Remark(f"Cannot use {error.filename or 'a local file'}: {error.strerror or error}.")
    else:
        remark = error.remark
    reason = storable(str(remark))
    if reason != package.waiting:
        log.info("%s is waiting. %s", package.name, reason)
    with services.db.write(durable=False) as tx:
        rest = min((tx.now - package.updated_at) / 10, LONGEST_REST)
        awaited = isinstance(error, stages.Awaited)
        packages.update(
            tx,
            package.id,
            waiting=reason,
            remark=_stored(remark),
            awaited=awaited,
            due_at=tx.now + rest,
            issued_at=None,
        )
