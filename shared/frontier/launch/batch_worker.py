"""The rate-limiter's thread for large changes that no command is carrying out. Jobs take turns, a batch each."""

import logging
import threading
import time
from collections.abc import Iterator

from hirsel.shared.base.errors import HirselError, TransientError
from hirsel.shared.frontier.launch import backlog, deleted_launches
from hirsel.shared.frontier.launch.warc_removal import remove_unneeded
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services

_STOP_CHECK = 1.0
_AFTER_FAULT = 10.0  # seconds before that launch is tried again

log = logging.getLogger(__name__)


class BatchWorker:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._is_called = threading.Event()
        self._under_way: dict[int, Iterator[None]] = {}  # by launch's id, negated once it is deleted
        self._retry_at: dict[int, float] = {}

    def call_if_due(self, tx: Tx) -> None:
        if backlog.due(tx) or deleted_launches.due(tx):
            self._is_called.set()

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            if self._is_called.wait(_STOP_CHECK):
                self._is_called.clear()
                try:
                    while not stop.is_set() and self.take_turns():
                        pass
                except TransientError:  # the rate-limiter reports the outage, and calls again after it
                    self._under_way.clear()

    def take_turns(self) -> bool:
        """Does one batch for each launch that is due. False if there is none."""
        with self._services.db.read() as tx:
            due = {each: backlog.LaunchBacklog(self._services.db, each).steps() for each in backlog.due(tx)}
            due |= {-each: self._removal(each) for each in deleted_launches.due(tx)}
        now = time.monotonic()
        self._retry_at = {each: at for each, at in self._retry_at.items() if at > now}
        self._under_way = {
            each: self._under_way.get(each, steps)
            for each, steps in due.items()
            if each not in self._retry_at
        }
        turns = list(self._under_way.items())
        for launch_id, steps in turns:
            try:
                next(steps)
            except StopIteration:
                del self._under_way[launch_id]
            except TransientError:
                raise
            except Exception as error:  # one launch's fault must not hold up the others
                is_bug = not isinstance(error, HirselError | OSError)
                log.warning("Work on launch %d must wait: %s", abs(launch_id), error, exc_info=is_bug)
                self._retry_at[launch_id] = now + _AFTER_FAULT
        return bool(turns)

    def _removal(self, launch_id: int) -> Iterator[None]:
        yield from deleted_launches.RowRemoval([launch_id]).steps(self._services.db)
        remove_unneeded(self._services)
