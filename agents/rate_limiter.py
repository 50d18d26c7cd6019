"""Lends each host's token to one fetcher at a time, issues lost work again, sees launches end, and prunes them."""

import threading
import time
from contextlib import closing, suppress
from functools import partial

from hirsel.shared.archive import warcs
from hirsel.shared.base.errors import TransientError
from hirsel.shared.curation.prune import keep_pruning
from hirsel.shared.frontier import captures, origins
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.batch_worker import BatchWorker
from hirsel.shared.frontier.launch.stops import stop_what_is_overdue
from hirsel.shared.frontier.lease import offers, releases
from hirsel.shared.frontier.lease.allowance import wake_unclaimed
from hirsel.shared.frontier.lease.render_offers import RenderLender
from hirsel.shared.interop.scrapy_cluster.expiry import stop_what_has_expired
from hirsel.shared.runtime.db.database import FRONTIER, Tx
from hirsel.shared.runtime.due_rows import take_lost
from hirsel.shared.runtime.messages import CAPTURES_TO_EXTRACT, LEASES_TO_FETCH, URIS_TO_INDEX
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.work_orders import for_extractor, for_fetcher, for_indexer, for_renderer
from hirsel.shared.runtime.worker import Output, patiently, publish_all

TICK = 0.1  # seconds between looks at the clocks, while any launch is open
IDLE_TICK = 5.0
FIRST_STOP_CHECK = 0.015
IDLE_STOP_CHECK = 1.0
REISSUE_EVERY = 2.0
STALL = 3.0
OVERDUE_AFTER = 5.0
OFFERS_AT_ONCE = 200
MOST_UNCLAIMED = 400  # so that an urgent job does not find a long queue of offers ahead of it
MOST_TO_EXTRACT = 5000
MOST_TO_INDEX = 100_000


class RateLimiter:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._tick_at = self._reissue_at = self._patient_until = self._idle_until = time.monotonic()
        self._renders = RenderLender(services.settings)
        self.batch_worker = BatchWorker(services)
        self._backed_up = False
        self._busy = True
        self._crowded: set[str] = (
            set()
        )  # the addresses at which origins were made to wait, since the last tick

    def step(self) -> float:
        """One round. Returns how long to wait for the next, unless a database notification comes first."""
        ticking = time.monotonic() >= self._tick_at
        self._renders.tidy_if_due(self._services.db)
        lender, to_render = self._services.db.in_parallel(self._round, ticking)
        if ticking:
            self._tick_at, self._crowded = time.monotonic() + TICK, set()
        self._crowded |= lender.crowded
        publish_all(self._services.broker, for_fetcher(lender.leases) + for_renderer(to_render))
        if time.monotonic() >= self._reissue_at:
            publish_all(self._services.broker, self._reissue())
            self._reissue_at = time.monotonic() + REISSUE_EVERY
        if lender.more:
            return 0.0
        if self._busy:
            return self._tick_at - time.monotonic()
        self._idle_until = time.monotonic() + IDLE_TICK
        return IDLE_TICK

    def _round(self, tx: Tx, ticking: bool) -> tuple[offers.Lender, list[int]]:
        if ticking:
            self._keep_time(tx)
        to_render = self._renders.lend(tx, backed_up=self._backed_up)
        lender = offers.Lender(tx, self._services.settings.leases_per_address)
        room = 0 if self._backed_up else min(OFFERS_AT_ONCE, MOST_UNCLAIMED - offers.unclaimed(tx))
        if room > 0:
            lender.lend(room)
        if ticking or not lender.leases:
            self._busy = launches.finish_those_done(tx)
        tx.topics.discard(FRONTIER)  # do not wake ourselves for this round's own changes
        return lender, to_render

    def _keep_time(self, tx: Tx) -> None:
        # If the database kept us waiting, fetchers could not renew their leases either. Give them a moment.
        now = time.monotonic()
        if now - max(self._tick_at, self._idle_until) > STALL:
            self._patient_until = now + STALL
        if now >= self._patient_until:
            releases.expire(tx, self._services.settings.leases_per_address)
            launches.interrupt_abandoned(tx)
        stop_what_is_overdue(tx)
        stop_what_has_expired(tx)
        origins.wake_due(tx)
        if tx.is_parallel:  # a lease that was ending just then could not see them, and so has not woken them
            origins.wake_crowded(tx, self._crowded, self._services.settings.leases_per_address)
        wake_unclaimed(tx)
        self.batch_worker.call_if_due(tx)
        if self._backed_up:
            self._weigh_backlogs(tx)

    def _weigh_backlogs(self, tx: Tx) -> None:
        self._backed_up = (
            captures.backlog(tx, "to_extract", MOST_TO_EXTRACT) >= MOST_TO_EXTRACT
            or captures.backlog(tx, "to_index", MOST_TO_INDEX) >= MOST_TO_INDEX
        )

    def _reissue(self) -> list[Output]:
        """Work that is overdue while its queue is empty has been lost by the broker, or by an agent's death."""
        self._services.db.in_parallel(self._look_over)
        unclaimed = partial(offers.overdue, seconds=OVERDUE_AFTER)
        return [
            *for_fetcher(take_lost(self._services, LEASES_TO_FETCH, unclaimed, offers.mark_issued)),
            *for_extractor(self._lost_captures(CAPTURES_TO_EXTRACT, "to_extract")),
            *for_indexer(self._lost_captures(URIS_TO_INDEX, "to_index")),
        ]

    def _look_over(self, tx: Tx) -> None:
        self._weigh_backlogs(tx)
        warcs.give_up_on_silent(tx)
        crowded = tx.column("SELECT DISTINCT address FROM origins WHERE state = 'crowded'")
        origins.wake_crowded(tx, crowded, self._services.settings.leases_per_address)

    def _lost_captures(self, queue: str, stage: captures.Stage) -> list[int]:
        overdue = partial(captures.overdue, stage=stage, seconds=OVERDUE_AFTER)
        return take_lost(self._services, queue, overdue, captures.mark_issued)


def run(services: Services, stop: threading.Event) -> None:
    limiter = RateLimiter(services)
    # In its own thread, since reporting on a large launch takes minutes. It is safe to kill at any point.
    threading.Thread(target=keep_pruning, args=(services, stop), name="pruning", daemon=True).start()
    threading.Thread(target=limiter.batch_worker.run, args=(stop,), name="batches", daemon=True).start()
    with closing(services.db.listen(FRONTIER)) as news, suppress(TransientError):
        while not stop.is_set():
            wake_at = time.monotonic() + patiently(limiter.step, stop)
            # Wait in short steps to notice a stop, which is likeliest just after a launch has ended.
            check = FIRST_STOP_CHECK
            while not (news.wait(min(check, wake_at - time.monotonic())) or stop.is_set()):
                if time.monotonic() >= wake_at:
                    break
                check = min(check * 1.5, IDLE_STOP_CHECK)
