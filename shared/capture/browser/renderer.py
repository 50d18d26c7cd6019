"""A fetcher that renders its leases in the browser. Playwright is imported with the first lease."""

import asyncio
import logging
import os
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from hirsel.shared.base.errors import TransientError
from hirsel.shared.capture.browser.executable import NO_BROWSER, find_chromium
from hirsel.shared.capture.fetcher.fetcher import Fetcher
from hirsel.shared.capture.fetcher.recorder import Recorder
from hirsel.shared.capture.fetcher.visit import Visit
from hirsel.shared.frontier.lease import claims, releases, render_offers, render_orders
from hirsel.shared.frontier.lease.claims import Lease
from hirsel.shared.frontier.lease.releases import Release
from hirsel.shared.frontier.lease.render_orders import Order, Result
from hirsel.shared.frontier.locks import lock_hosts
from hirsel.shared.frontier.record.commit_locks import lock_for
from hirsel.shared.frontier.record.outcomes import Committed, Outcome
from hirsel.shared.runtime.db.database import FRONTIER, Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.worker import Output

if TYPE_CHECKING:
    from hirsel.shared.capture.browser.tabs import Tabs

ANNOUNCE_EVERY = render_offers.HEARD_WITHIN / 3
TRY_AGAIN_AFTER = 300.0  # seconds, when Chromium would not start

log = logging.getLogger(__name__)


class _Recorder(Recorder):
    """Also saves each render's result, after its records, in the transaction that ends its lease."""

    pages: dict[int, tuple[Order, Result]]  # by lease

    def _commit(self, results: Sequence[Outcome], ended: Sequence[Release]) -> Committed:
        committed, asked_at = super()._commit(results, []), time.monotonic()
        if ended:
            committed.to_extract += self._services.db.in_parallel(self._close, ended, asked_at)
            for each in ended:
                self.pages.pop(each.lease_id, None)
        return committed

    def _close(self, tx: Tx, ended: Sequence[Release], asked_at: float) -> list[int]:
        pages = {each.lease_id: self.pages[each.lease_id] for each in ended if each.lease_id in self.pages}
        lock_for(tx, [], ended, rendered=[order.as_task() for order, _ in pages.values()])
        again = [
            each for lease_id, page in pages.items() for each in render_orders.close(tx, lease_id, *page)
        ]
        releases.release(tx, ended, asked_at, self._services.settings.leases_per_address)
        return again


class Renderer(Fetcher):
    def __init__(self, services: Services, stop: threading.Event) -> None:
        tabs = services.settings.browser.render_tabs or min((os.cpu_count() or 1) + 1, 8)
        super().__init__(services, stop, tabs)
        self._recorder = self._pipeline.recorder = _Recorder(services, self._pipeline.files, stop)
        self._recorder.pages = {}
        self._orders: dict[int, Order] = {}  # by lease, until it is begun
        self._tabs: Tabs | None = None
        self._trouble: tuple[str, float] | None = None  # why Chromium failed, and when to retry
        self._announce_at = 0.0

    def take(self, lease_ids: Sequence[int]) -> None:
        can_render = self._load_browser_code()  # slow, so before the lease's time runs
        asked_at = time.monotonic()

        def claim(tx: Tx) -> tuple[list[Lease], dict[int, Order]]:
            lock_hosts(tx, lease_ids=lease_ids)
            won = claims.claim(tx, lease_ids, self._worker, asked_at)
            orders = render_orders.take_up(tx, [lease.id for lease in won if can_render])
            for lease in won:
                if order := orders.get(lease.id):
                    render_orders.attach_login(tx, order, lease)
            return won, orders

        won, orders = self._services.db.in_parallel(claim)
        self._orders |= orders
        self._held.update((lease.id, lease) for lease in won)
        self._loop.call_soon_threadsafe(self._begin, won)

    def _load_browser_code(self) -> bool:
        try:
            import hirsel.shared.capture.browser.render_visit  # noqa: F401
        except Exception as error:  # or the agent would go on announcing tabs that it cannot fill
            self._lack_browser(f"the code that drives it cannot be loaded: {error!r}")
            return False
        return True

    def tend(self) -> list[Output]:
        outputs = super().tend()
        if time.monotonic() >= self._announce_at:
            self._announce(self._capacity)
            if self._tabs:
                asyncio.run_coroutine_threadsafe(self._tabs.close_if_idle(), self._loop)
        return outputs

    def take_leave(self) -> None:
        with suppress(TransientError):
            self._announce(0)

    def _announce(self, tabs: int) -> None:
        self._announce_at = time.monotonic() + ANNOUNCE_EVERY
        trouble = None if find_chromium(self._services.settings) else NO_BROWSER
        if self._trouble and time.monotonic() < self._trouble[1]:
            trouble = self._trouble[0]
        with self._services.db.write(durable=False) as tx:
            render_offers.announce(tx, self._worker, tabs, trouble)
            if tx.value("SELECT 1 FROM origins WHERE to_render LIMIT 1"):
                tx.ring(FRONTIER)

    def _lack_browser(self, reason: str) -> None:
        if not self._trouble or time.monotonic() > self._trouble[1]:
            log.warning("Pages go without a browser, as %s.", reason)
        self._trouble, self._announce_at = (reason, time.monotonic() + TRY_AGAIN_AFTER), 0.0

    def _visit_for(self, lease: Lease) -> Visit:
        if not (order := self._orders.pop(lease.id, None)):
            return super()._visit_for(lease)  # it has no tasks, and so gives the lease back
        from hirsel.shared.capture.browser.render_visit import RenderVisit
        from hirsel.shared.capture.browser.tabs import Tabs

        self._tabs = self._tabs or Tabs(self._services.settings, self._capacity)
        visit = RenderVisit(
            lease,
            self._client,
            self._services,
            self._deliver,
            order=order,
            tabs=self._tabs,
            on_no_browser=self._lack_browser,
        )
        if lease.launch.state != "running" or (self._trouble and time.monotonic() < self._trouble[1]):
            visit.leave()
        self._recorder.pages[lease.id] = order, visit.result
        return visit

    async def _wind_down(self) -> None:
        for visit, _ in self._visits.values():
            visit.leave()
        if self._tabs:
            await self._tabs.close()  # first, so that a frozen browser cannot hold up the rest
        await super()._wind_down()
        if self._tabs:
            await self._tabs.close()
