"""Knowing at once, on one machine, that the last agents were killed."""

import fcntl
from collections.abc import Iterator
from contextlib import closing, contextmanager

from shared.monitoring import registry
from shared.settings import Settings
from shared.state import launches, releases
from shared.state.database import open_database
from shared.warc.files import try_lock


@contextmanager
def presence(settings: Settings) -> Iterator[None]:
    """Held while embedded agents run. The first to arrive need not wait for the dead's leases to expire."""
    if settings.database_url:
        yield
        return
    (settings.dir / "run").mkdir(parents=True, exist_ok=True)
    with (settings.dir / "run" / "agents.lock").open("a") as lock:
        if try_lock(lock.fileno()):
            with closing(open_database(settings)) as db, db.write() as tx:
                releases.expire(tx, settings.leases_per_address, everyone_gone=True)
                launches.interrupt_abandoned(tx, everyone_gone=True)
                registry.forget_all(tx)
        fcntl.flock(lock, fcntl.LOCK_SH)
        yield


def agents_may_be_running(settings: Settings) -> bool:
    """A cluster's are taken to be."""
    path = settings.dir / "run" / "agents.lock"
    if settings.database_url or not path.exists():
        return bool(settings.database_url)
    with path.open("a") as lock:
        return not try_lock(lock.fileno())
