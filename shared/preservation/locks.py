"""A lock for each package. A crashed worker's lock is freed at once on this machine, and after 15 s on others."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from hirsel.shared.base.errors import TransientError
from hirsel.shared.base.signals import in_background
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.web.warc.files import disk_faults, try_lock

TURN_SECONDS = 15.0
_RENEW_EVERY = 3.0


def scratch_for(settings: Settings, package_id: int) -> Path:
    """A folder that is empty when the package's lock is taken, and removed when it is released."""
    return settings.dir / "preservation" / "work" / str(package_id)


@contextmanager
def turn_at(services: Services, package_id: int) -> Iterator[bool]:
    """Holds the package's lock for the block. Yields False if another worker has it."""
    settings, path = services.settings, services.settings.dir / "run" / f"package-{package_id}.lock"
    with disk_faults("write to", path):
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = path.open("a")
    with lock:
        if not (try_lock(lock.fileno()) and _hold(services, package_id, TURN_SECONDS)):
            yield False
            return
        scratch = scratch_for(settings, package_id)
        try:
            with in_background(partial(_keep, services, package_id)), ExitStack() as stack:
                shutil.rmtree(scratch, ignore_errors=True)
                stack.callback(shutil.rmtree, scratch, ignore_errors=True)
                with disk_faults("write to", scratch):
                    scratch.mkdir(parents=True, exist_ok=True)
                yield True
        finally:
            with suppress(TransientError):
                _hold(services, package_id, -TURN_SECONDS)


def _hold(services: Services, package_id: int, seconds: float) -> bool:
    """Takes or renews the database lock. We hold the file lock, so an earlier holder with our name is dead."""
    with services.db.write(durable=False) as tx:
        return bool(
            tx.run(
                """UPDATE packages SET holder = :us, held_until = :until
                   WHERE id = :id AND (held_until < :now OR holder = :us)""",
                id=package_id,
                us=f"{services.settings.node}:{services.settings.dir}",
                until=tx.now + seconds,
                now=tx.now,
            )
        )


def _keep(services: Services, package_id: int, over: threading.Event) -> None:
    while not over.wait(_RENEW_EVERY):
        with suppress(TransientError):
            _hold(services, package_id, TURN_SECONDS)
