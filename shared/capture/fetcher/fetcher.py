"""The fetcher: works on thousands of leases in one event loop, with threads for all that blocks."""

import asyncio
import logging
import os
import secrets
import shutil
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress

import uvloop

from hirsel.shared.archive import warcs
from hirsel.shared.base.errors import TransientError
from hirsel.shared.capture.fetcher.damage import check_sealed
from hirsel.shared.capture.fetcher.fetch_visit import FetchVisit
from hirsel.shared.capture.fetcher.recorder import PendingRecord
from hirsel.shared.capture.fetcher.salvage import salvage
from hirsel.shared.capture.fetcher.visit import Visit
from hirsel.shared.capture.fetcher.writer_thread import WriterThread
from hirsel.shared.frontier.lease import claims
from hirsel.shared.frontier.lease.claims import Lease, Renewal
from hirsel.shared.runtime.db.database import LAUNCHES, Tx
from hirsel.shared.runtime.heartbeats import activity
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.work_orders import for_indexer
from hirsel.shared.runtime.worker import Output
from hirsel.shared.web.http.client import HttpClient
from hirsel.shared.web.http.room import LARGE

RENEW_EVERY = 0.5
IDLE_LOOK = 10.0
CHECK_SEALED_EVERY = 2.0  # seconds at least, and no more than a hundredth of the time
GRACE = 2.0  # seconds for requests in flight to finish, once we are told to stop

log = logging.getLogger(__name__)


class Fetcher:
    def __init__(self, services: Services, stop: threading.Event, capacity: int) -> None:
        self._services = services
        self._stop = stop
        self._capacity = capacity
        self._worker = f"{services.settings.node}/{os.getpid()}/{secrets.token_hex(4)}"
        # A lease is held, and renewed, until its end is committed: a stuck disk must not make it look dead.
        self._held: dict[int, Lease] = {}
        self._pipeline = WriterThread(services, stop, on_released=self._held.pop)
        self._visits: dict[int, tuple[Visit, asyncio.Task[None]]] = {}
        self._loop = uvloop.new_event_loop()
        activity.loops.add(self._loop)
        self._roused = threading.Event()
        self._pipeline.recorder.spool.mkdir(parents=True, exist_ok=True)
        self._client = HttpClient(self._pipeline.recorder.spool, services.settings.min_free_disk)
        self._disk_is_low = False
        self._check_sealed_at = 0.0
        self._crash: BaseException | None = None

    @property
    def room(self) -> int:
        """How many more leases it can take."""
        return 0 if self._disk_is_low else max(0, self._capacity - len(self._held))

    def take(self, lease_ids: Sequence[int]) -> None:
        asked_at = time.monotonic()
        won = self._services.db.in_parallel(claims.claim, lease_ids, self._worker, asked_at)
        self._held.update((lease.id, lease) for lease in won)
        self._loop.call_soon_threadsafe(self._begin, won)

    def tend(self) -> list[Output]:
        settings = self._services.settings
        low = shutil.disk_usage(settings.dir).free < settings.min_free_disk
        if low and not self._disk_is_low:
            log.warning(
                "%s has under %d MB free. Fetching waits for room.",
                settings.dir,
                settings.min_free_disk // 10**6,
            )
        self._disk_is_low = low
        if (began := time.monotonic()) >= self._check_sealed_at:
            check_sealed(self._services)
            self._check_sealed_at = began + max(CHECK_SEALED_EVERY, 100 * (time.monotonic() - began))
        return for_indexer(salvage(self._services, {warc.id for warc in self._pipeline.files.all()}))

    @contextmanager
    def running(self) -> Iterator[None]:
        done = threading.Event()
        visiting, recording = self._thread(self._loop.run_forever), self._thread(self._pipeline.run)
        self._thread(lambda: self._keep_leases(done))
        try:
            yield
        finally:
            self._stop.set()
            asyncio.run_coroutine_threadsafe(self._wind_down(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._pipeline.close()
            recording.join()
            visiting.join()
            done.set()
            self._roused.set()
            self._loop.close()
        if self._crash:
            raise self._crash

    def _thread(self, work: Callable[[], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                work()
            except BaseException as error:  # crash, rather than renew leases that cannot be served
                self._crash = error
                self._stop.set()

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    def _visit_for(self, lease: Lease) -> Visit:
        return FetchVisit(lease, self._client, self._services, self._deliver)

    def _begin(self, leases: Sequence[Lease]) -> None:
        self._roused.set()
        for lease in leases:
            visit = self._visit_for(lease)
            task = self._loop.create_task(visit.run())
            self._visits[lease.id] = visit, task
            task.add_done_callback(lambda _, lease_id=lease.id: self._end(lease_id))  # type: ignore[misc]

    def _end(self, lease_id: int) -> None:
        visit, task = self._visits.pop(lease_id)
        if not task.cancelled() and (error := task.exception()):
            # The lease is left to expire. That counts against its URLs, so the error cannot repeat for ever.
            log.error("A lease on %s failed.", visit.lease.origin.host, exc_info=error)
            del self._held[lease_id]
        else:
            self._pipeline.end(visit.release)

    async def _deliver(self, delivery: PendingRecord) -> None:
        if (
            delivery.exchange and delivery.exchange.size > LARGE
        ):  # compressed separately, so that it delays no other commit
            with suppress(TransientError):  # the recorder retries, which saves a second download
                await asyncio.to_thread(self._pipeline.recorder.pack, [delivery])
        self._pipeline.add(delivery)
        while self._pipeline.is_full:
            await asyncio.sleep(0.01)

    def _keep_leases(self, done: threading.Event) -> None:
        with closing(self._services.db.listen(LAUNCHES)) as news:
            while not done.is_set():
                began = time.monotonic()
                try:
                    self._renew()
                except TransientError as error:
                    log.debug(
                        "Cannot renew: %s", error
                    )  # visits stop by themselves, and the recorder reports it
                # However many notifications come, renewing thousands of leases must not take all the time.
                pause = min(RENEW_EVERY, 20 * (time.monotonic() - began))
                done.wait(pause)
                self._roused.clear()
                if not (self._held or self._pipeline.files.all() or done.is_set()):
                    self._roused.wait(IDLE_LOOK)
                news.wait(RENEW_EVERY - pause)

    def _renew(self) -> None:
        held, files, asked_at = list(self._held.values()), self._pipeline.files.all(), time.monotonic()
        if not (held or files):
            return

        def renew(tx: Tx) -> tuple[dict[int, Renewal], set[int]]:
            renewals = claims.renew(tx, held, self._worker, asked_at) if held else {}
            warcs.still_writing(tx, [warc.id for warc in files])
            return renewals, warcs.launches_writing(tx, {warc.launch_id for warc in files})

        renewals, wanted = self._services.db.in_parallel(renew)
        if held and not self._stop.is_set():
            self._loop.call_soon_threadsafe(self._pass_on, held, renewals)
        self._pipeline.seal({warc.launch_id for warc in files} - wanted)

    def _pass_on(self, held: Sequence[Lease], renewals: dict[int, Renewal]) -> None:
        for lease in held:
            if lease.id in self._visits:
                visit, task = self._visits[lease.id]
                if lease.id not in renewals:
                    task.cancel()
                    continue
                visit.hear(renewals[lease.id])
                if self._disk_is_low:
                    visit.leave()

    async def _wind_down(self) -> None:
        for visit, _ in self._visits.values():
            visit.leave()
        if tasks := [task for _, task in self._visits.values()]:
            _, unfinished = await asyncio.wait(tasks, timeout=GRACE)
            for task in unfinished:
                task.cancel()
            await asyncio.wait(tasks)
        await asyncio.sleep(0)  # lets the last visits hand in their releases
        self._client.close()
