"""What any worker does while it holds a lease: it keeps the host's pace, and leaves when it is told to."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import suppress

from hirsel.shared.capture.fetcher.recorder import PendingRecord
from hirsel.shared.capture.visitor.jars import Jars
from hirsel.shared.frontier.lease.claims import Lease, Renewal, Task
from hirsel.shared.frontier.lease.releases import Release
from hirsel.shared.frontier.record.failures import HostFailure
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.rules import politeness
from hirsel.shared.rules.causes import Cause
from hirsel.shared.rules.policy import proxy_for
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.http import Exchange, FetchError, Request, fixed_address, range_of
from hirsel.shared.web.http.client import HttpClient
from hirsel.shared.web.urls import split


class Visit(ABC):
    def __init__(
        self,
        lease: Lease,
        client: HttpClient,
        services: Services,
        deliver: Callable[[PendingRecord], Awaitable[None]],
    ) -> None:
        self.lease = lease
        self.release = Release(lease.id, lease.answered_at, lease.next_at, lease.origin.id)
        if lease.launch.settings.max_claimed_sites:
            self.release.claimed_sites = {task.seed.id for task in lease.tasks}
        self._client, self._services = client, services
        self._settings, self._db = services.settings, services.db
        self._deliver = deliver
        self._jars = Jars(lease.cookies)
        self._fixed_ranges: dict[int, list[str]] = {}  # of the seeds whose address needs no lookup
        self._leaving = False
        self._news = asyncio.Event()

    @abstractmethod
    async def run(self) -> None:
        """Does the lease's work. Afterwards `release` says how the host is left."""

    def hear(self, renewal: Renewal) -> None:
        is_news = renewal.give_back or renewal.operator_delay != self.lease.operator_delay
        if is_news or not self._holds_token():  # or every renewal would wake every sleeping visit
            self._news.set()
        self.lease.good_until, self.lease.operator_delay = renewal.good_until, renewal.operator_delay
        self._leaving |= renewal.give_back

    def leave(self) -> None:
        """Ends the visit once the request in flight, if any, has been answered."""
        self._leaving = True
        self._news.set()

    async def _ask(self, task: Task, request: Request, crawl_delay: float | None) -> Exchange:
        request.may_send = self._holds_token
        try:
            return await self._client.fetch(request)
        finally:
            self.release.answered_at = time.monotonic()
            self.release.next_at = self.release.answered_at + self._delay(task, crawl_delay)

    def _holds_token(self) -> bool:
        return time.monotonic() < self.lease.good_until

    def _delay(self, task: Task, crawl_delay: float | None) -> float:
        return politeness.rest(task.seed.settings.delay, self.lease.operator_delay, crawl_delay)

    async def _rest(self, task: Task, crawl_delay: float | None, *, stay: bool = False) -> bool:
        """Waits out the last request's delay or this one's, whichever is longer. False if the lease must end."""
        release = self.release
        while stay or not self._leaving:
            release.next_at = max(release.next_at, release.answered_at + self._delay(task, crawl_delay))
            now = time.monotonic()
            wait = release.next_at - now
            if wait > politeness.LONGEST_SLEEP and (self._leaving or not stay):
                return False
            # An expired lease may now be another worker's, so send nothing until it is renewed.
            if wait <= 0 and now < self.lease.good_until:
                return True
            self._news.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(max(wait, 0.001) if wait > 0 else None):
                    await self._news.wait()
        return False

    async def _ranges_opened_by(self, seed: SeedRow) -> list[str]:
        """The private ranges that the seed may reach. Fixed by its first lookup, to prevent DNS rebinding."""
        if seed.opened is None:
            if seed.id in self._fixed_ranges:
                return self._fixed_ranges[seed.id]
            host, settings = split(seed.url).host, seed.settings
            if address := fixed_address(host, settings.resolve):
                return self._fixed_ranges.setdefault(seed.id, list(range_of(address)))
            if proxy_for(settings, seed.url, seed.url):
                return []
            try:
                ranges = [range_of(address) for address in await self._client.addresses(host, {})]
            except FetchError:
                return []
            seed.opened = " ".join({cidr for each in ranges for cidr in each}) if all(ranges) else ""
            self.release.opened[seed.id] = seed.opened
        return seed.opened.split()

    def _back_off(self, task: Task, cause: Cause, reason: str, asked: float | None) -> None:
        release, retry_delay = self.release, task.seed.settings.retry_delay
        wait = politeness.back_off(
            retry_delay, 1 if release.healthy else self.lease.origin.failures + 1, asked
        )
        release.trouble = HostFailure(cause, reason, wait, retry_delay)
        release.next_at = max(release.next_at, release.answered_at + wait)
