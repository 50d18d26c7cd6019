"""The settings, database and broker that every agent and command uses."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from hirsel.shared.base.errors import InputError
from hirsel.shared.runtime.db.database import Database, open_database
from hirsel.shared.runtime.queues import Broker, open_broker
from hirsel.shared.runtime.settings import Settings


@dataclass(frozen=True)
class Services:
    settings: Settings
    db: Database
    broker: Broker


@contextmanager
def open_services(settings: Settings) -> Iterator[Services]:
    try:
        settings.dir.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot use {settings.dir} as the data folder: {error.strerror}. Name another with --dir."
        ) from error
    with closing(open_database(settings)) as db, open_broker(settings) as broker:
        yield Services(settings, db, broker)
