"""A file lock that shows at once whether agents are running on this data folder."""

import fcntl
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.lease import releases
from hirsel.shared.runtime import agent_variables
from hirsel.shared.runtime.db.database import open_database
from hirsel.shared.runtime.heartbeats import registry
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.web.warc.files import try_lock


@contextmanager
def presence(settings: Settings) -> Iterator[None]:
    """Held while embedded agents run. The first to start expires the leases that killed agents left behind."""
    agent_variables.note(settings)
    if settings.database_url and settings.amqp_url:
        yield
        return
    (settings.dir / "run").mkdir(parents=True, exist_ok=True)
    with _lock_file(settings).open("a") as lock:
        if not settings.database_url and try_lock(lock.fileno()):
            with closing(open_database(settings)) as db, db.write() as tx:
                releases.expire(tx, settings.leases_per_address, everyone_gone=True)
                launches.interrupt_abandoned(tx, everyone_gone=True)
                registry.forget_all(tx)
        fcntl.flock(lock, fcntl.LOCK_SH)
        yield


def agents_may_be_running(settings: Settings) -> bool:
    """Whether agents hold the lock. On a cluster they are assumed to be running."""
    return bool(settings.database_url) or agents_hold_lock(settings)


def agents_hold_lock(settings: Settings) -> bool:
    """Whether any are running on this data folder's own database or queues."""
    if not agents_have_run(settings):
        return False
    with _lock_file(settings).open("a") as lock:
        return not try_lock(lock.fileno())


def agents_have_run(settings: Settings) -> bool:
    return _lock_file(settings).exists()


def _lock_file(settings: Settings) -> Path:
    return settings.dir / "run" / "agents.lock"
