"""The launcher without cron: a round over a folder and the saved schedules each minute, and when they change."""

import logging
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path

from hirsel.shared.base import clock
from hirsel.shared.base.errors import TransientError
from hirsel.shared.base.signals import in_background
from hirsel.shared.curation.schedules.rounds import Round, RoundEvent
from hirsel.shared.curation.schedules.saved_jobs import read_saved
from hirsel.shared.curation.schedules.sources import documents_in, read_path
from hirsel.shared.jobs import saved
from hirsel.shared.runtime.services import Services

LOOK_EVERY = 1.0
LOOK_EVERY_WITHOUT_FILES = 2.0
_CLOCK_SLACK = 1.0  # seconds past the minute, in case the database's clock is a little behind ours

log = logging.getLogger(__name__)

Stamps = list[tuple[object, ...]]


def scheduler(
    services: Services, folder: Path | None, say: Callable[[str], None]
) -> AbstractContextManager[None]:
    def tell(event: RoundEvent) -> None:
        if event.is_news:
            (log.warning if event.action == "error" else say)(str(event))

    # A round that is cut short loses nothing.
    return in_background(partial(_watch, Round(services, tell), folder), wait=5)


def _watch(each_round: Round, folder: Path | None, stop: threading.Event) -> None:
    done: tuple[float, Stamps] | None = None
    services = each_round.services
    before = _stamps(services, folder)
    while not stop.is_set():
        minute, stamps = (clock.now() - _CLOCK_SLACK) // 60, _stamps(services, folder)
        # A file that has changed since the last look may be only half written.
        if done is None or minute != done[0] or before == stamps != done[1]:
            try:
                with saved.policies_in(services.db):
                    listings = [read_path(folder)] if folder else []
                each_round.run([*listings, read_saved(services)])
            except TransientError as error:
                log.warning("%s The schedules are tried again in a minute.", error)
            except Exception:  # schedules must outlive any one round
                log.exception("A round of the scheduler failed.")
            done = minute, stamps
        before = stamps
        stop.wait(LOOK_EVERY if folder else LOOK_EVERY_WITHOUT_FILES)


def _stamps(services: Services, folder: Path | None) -> Stamps:
    stamps: Stamps = []
    with suppress(TransientError), services.db.read() as tx:
        stamps.append(saved.edition(tx))
    for each in (folder, folder / "policies") if folder else ():
        with suppress(OSError):  # the round reports it
            for path in documents_in(each):
                with suppress(OSError):
                    status = path.stat()
                    stamps.append((path, status.st_mtime_ns, status.st_size))
    return stamps
