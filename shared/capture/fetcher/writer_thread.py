"""The writer thread, which batches a fetcher's responses and finished leases for the recorder."""

import logging
import threading
import time
from collections.abc import Callable

from hirsel.shared.base.errors import TransientError
from hirsel.shared.capture.fetcher.open_warcs import OpenWarcs
from hirsel.shared.capture.fetcher.recorder import PendingRecord, Recorder
from hirsel.shared.frontier.lease.releases import Release
from hirsel.shared.runtime.services import Services

COMMIT_EVERY = 0.1  # seconds at most
HOST_CAN_WAIT = 0.4  # seconds. A lease whose host is due again sooner is committed at once
MOST_WAITING = 1000  # replies, before visits are held up
MOST_BYTES_WAITING = 32 * 2**20

log = logging.getLogger(__name__)


class WriterThread:
    def __init__(
        self, services: Services, give_up: threading.Event, on_released: Callable[[int], object]
    ) -> None:
        self._on_released = on_released
        self.files = OpenWarcs(services)
        self.recorder = Recorder(services, self.files, give_up)
        self._changed = threading.Condition()
        self._deliveries: list[PendingRecord] = []
        self._ended: list[Release] = []
        self._bytes = 0
        self._host_waits = False
        self._to_seal: set[int] | None = None
        self._closing = False

    @property
    def is_full(self) -> bool:
        return (
            self.recorder.is_held_up
            or len(self._deliveries) >= MOST_WAITING
            or self._bytes >= MOST_BYTES_WAITING
        )

    def add(self, delivery: PendingRecord) -> None:
        with self._changed:
            self._deliveries.append(delivery)
            self._bytes += delivery.exchange.size if delivery.exchange else 0
            if len(self._deliveries) == 1 or self._is_urgent():
                self._changed.notify()

    def end(self, release: Release) -> None:
        with self._changed:
            self._ended.append(release)
            self._host_waits |= release.next_at - time.monotonic() < HOST_CAN_WAIT
            if len(self._ended) == 1 or self._is_urgent():
                self._changed.notify()

    def seal(self, launch_ids: set[int]) -> None:
        with self._changed:
            self._to_seal = launch_ids
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()

    def run(self) -> None:
        try:
            while self._round():
                pass
            self.files.seal()
        except TransientError as error:
            log.warning("%s The next fetcher to start here will recover the open WARCs.", error)
        finally:
            self.files.abandon()

    def _is_urgent(self) -> bool:
        return self._host_waits or self._closing or self._bytes >= MOST_BYTES_WAITING // 4 or self.is_full

    def _round(self) -> bool:
        with self._changed:
            self._changed.wait_for(
                lambda: self._deliveries or self._ended or self._is_urgent() or self._to_seal is not None
            )
            if self._deliveries or self._ended:
                self._changed.wait_for(self._is_urgent, COMMIT_EVERY)
            deliveries, ended, to_seal, closing = self._deliveries, self._ended, self._to_seal, self._closing
            self._deliveries, self._ended, self._to_seal, self._bytes = [], [], None, 0
            self._host_waits = False
        if deliveries or ended:
            self.recorder.record(deliveries, ended)
            for release in ended:
                self._on_released(release.lease_id)
        try:
            self.files.seal(to_seal or set())
        except TransientError as error:
            log.warning("%s", error)
            time.sleep(COMMIT_EVERY)
        return not closing
