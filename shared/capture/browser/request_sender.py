"""Sends a rendered page's requests politely: obeys robots.txt, backs off, and opens six connections a host at most."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Concatenate, ParamSpec, TypeVar
from weakref import WeakValueDictionary

from msgspec import structs

from hirsel.shared.base import clock
from hirsel.shared.capture.browser.proxy import BrowserRequest
from hirsel.shared.capture.fetcher import decisions
from hirsel.shared.capture.fetcher.recorder import PendingRecord
from hirsel.shared.capture.fetcher.requests import request_for
from hirsel.shared.frontier.lease import render_requests
from hirsel.shared.frontier.lease.claims import Lease, Task
from hirsel.shared.frontier.lease.releases import Release
from hirsel.shared.frontier.lease.render_orders import Order
from hirsel.shared.frontier.lease.render_requests import Site
from hirsel.shared.frontier.record import robots_files
from hirsel.shared.frontier.record.failures import HostFailure
from hirsel.shared.frontier.record.outcomes import Outcome
from hirsel.shared.frontier.record.robots_files import RobotsFile
from hirsel.shared.frontier.urls import Extra
from hirsel.shared.rules import politeness
from hirsel.shared.rules.causes import cause_of_status
from hirsel.shared.rules.policy import robots_usage, user_agents
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.http import Exchange, FetchError, Jar, retry_after
from hirsel.shared.web.http.client import HttpClient
from hirsel.shared.web.http.connection import ReplyReader
from hirsel.shared.web.urls import split

P = ParamSpec("P")
T = TypeVar("T")

CONNECTIONS_PER_HOST = 6
_WAIT_FOR_ROBOTS = 3.0  # seconds, if a fetcher is already requesting it
_LOOK_EVERY = 0.03

# Shared by all the pages of this process.
_connections: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()


class RequestSender:
    def __init__(
        self,
        services: Services,
        client: HttpClient,
        deliver: Callable[[PendingRecord], Awaitable[None]],
        order: Order,
        lease: Lease,
        release: Release,
        opened: list[str],
    ) -> None:
        self.services = services
        self.order = order
        self.lease = lease
        self.agent = user_agents(order.seed.settings, services.settings.user_agent)[0]
        self.answered_at = 0.0  # by any host, on the monotonic clock
        self._client = client
        self._deliver = deliver
        self._release = release
        self._opened = opened
        self._robots: dict[int, asyncio.Task[RobotsFile]] = {}  # by origin
        self._resting: dict[str, float] = {}  # by token, until when

    async def read(self, query: Callable[Concatenate[Tx, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.to_thread(lambda: self.services.db.query(query, *args, **kwargs))

    async def write(self, change: Callable[Concatenate[Tx, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.to_thread(lambda: self.services.db.in_parallel(change, *args, **kwargs))

    async def deliver(self, outcome: Outcome, exchange: Exchange | None = None) -> None:
        await self._deliver(PendingRecord(self.lease, outcome, exchange))

    async def site_of(self, url: str) -> Site:
        known = await self.read(render_requests.site_of, self.lease.launch.id, url)
        return known or await self.write(render_requests.add_site, self.order, url)

    async def learn_robots(self, site: Site, url: str) -> bool:
        """Loads the robots.txt rules into `site`. False if they are unavailable for now."""
        if site.knows_robots or robots_usage(self.order.seed.settings) == "IGNORE":
            return True
        if site.origin.id not in self._robots:
            self._robots[site.origin.id] = asyncio.create_task(self._get_robots(site, url))
        file = await asyncio.shield(self._robots[site.origin.id])
        site.origin.robots = file.text
        return not file.error

    @asynccontextmanager
    async def connection_to(self, site: Site) -> AsyncIterator[bool]:
        """Takes a connection slot, waits out a short back-off, and yields whether a request may be sent."""
        self._rest(site.token, site.rest)
        async with _connections.setdefault(site.origin.host, asyncio.Semaphore(CONNECTIONS_PER_HOST)):
            while 0 < (wait := self._resting[site.token] - time.monotonic()) <= politeness.LONGEST_SLEEP:
                await asyncio.sleep(wait)
            # An expired lease may now be another worker's, so send nothing until it is renewed.
            while time.monotonic() >= self.lease.good_until:
                await asyncio.sleep(_LOOK_EVERY)
            yield wait <= 0 < self.lease.seconds_left(self.order.seed)

    async def fetch(
        self,
        site: Site,
        task: Task,
        asked: BrowserRequest | None = None,
        watcher: Callable[[ReplyReader, bytes], None] | None = None,
        *,
        jar: Jar | None = None,
        holds_password: bool = False,
    ) -> Exchange:
        """Fetches with the browser's method, headers and body. `jar` tells which cookies are not secret."""
        seed = self.order.seed
        extra = structs.replace(task.extra, headers=dict(asked.headers) if asked else {})
        request = request_for(
            structs.replace(task, seed=seed, via=None, extra=extra),
            agents=[self.agent],
            jar=jar or Jar(),
            opened=self._opened,
            seconds_left=self.lease.seconds_left(seed),
            unless_changed=None,
            for_browser=True,
        )
        if asked:
            request.method, request.body, request.watcher = asked.method, asked.body, watcher
            request.upgrades = asked.header("upgrade") is not None
        if holds_password:
            request.is_secret, request.public_headers = True, None
        try:
            return await self._client.fetch(request)
        finally:
            self.answered_at = time.monotonic()
            if site.token == self.order.token:
                self._release.answered_at = self.answered_at

    def ready_at(self, delay: float) -> float:
        """When the last answer is `delay` seconds old, and the page's host has ended any back-off."""
        return max(self.answered_at + delay, self._resting.get(self.order.token, 0.0))

    async def back_off_if_asked(self, site: Site, outcome: Outcome, exchange: Exchange) -> None:
        """If the response asks us to slow down, backs off all requests to that host."""
        if not decisions.asks_for_rest(outcome, exchange):
            return
        retry_delay = self.order.seed.settings.retry_delay
        wait = politeness.back_off(retry_delay, 1, retry_after(exchange.headers, clock.now()))
        self._rest(site.token, wait)
        if site.token != self.order.token:
            await self.write(render_requests.make_rest, site.token, wait)
            return
        # The host served the page, so one overloaded subresource must not count towards giving it up.
        self._release.healthy = True
        self._release.trouble = HostFailure(
            cause_of_status(exchange.status), f"the server answered {exchange.status}", wait, retry_delay
        )
        self._release.next_at = max(self._release.next_at, time.monotonic() + wait)

    async def close(self) -> None:
        for task in self._robots.values():
            task.cancel()
        await asyncio.gather(*self._robots.values(), return_exceptions=True)

    def _rest(self, token: str, seconds: float) -> None:
        self._resting[token] = max(
            self._resting.get(token, 0.0), time.monotonic() + seconds if seconds else 0
        )

    async def _get_robots(self, site: Site, url: str) -> RobotsFile:
        give_up = time.monotonic() + _WAIT_FOR_ROBOTS
        while site.is_asking_for_robots and site.token != self.order.token and time.monotonic() < give_up:
            await asyncio.sleep(_LOOK_EVERY)
            if (site := await self.site_of(url)).knows_robots:
                return RobotsFile(site.origin.robots or "", error=site.origin.robots_error)
        extra = Extra(robots_for=site.origin.id)
        task = Task(0, f"{split(url).origin}/robots.txt", self.order.seed, "P", url, 0, extra)
        while (outcome := await self._ask_for_robots(site, task)) and (target := outcome.robots_moved_to):
            extra = structs.replace(extra, chain=[*extra.chain, task.url])
            task = Task(0, target, task.seed, f"{task.path}R", task.url, 0, extra)
        if not (outcome and outcome.robots) or outcome.robots.error:
            return RobotsFile(error="not yet")  # a fetcher will retry it later
        await self.write(robots_files.settle, {site.origin.id: outcome.robots})
        return outcome.robots

    async def _ask_for_robots(self, site: Site, task: Task) -> Outcome | None:
        if refused := decisions.without_request(self.lease, task, self.agent):
            return refused
        async with self.connection_to(site) as may_ask:
            try:
                exchange = await self.fetch(site, task) if may_ask else None
            except FetchError:
                return None
        if exchange is None:
            return None
        outcome = decisions.after_reply(self.lease, task, exchange, self.agent)
        await self.back_off_if_asked(site, outcome, exchange)
        await self.deliver(outcome, exchange)
        return outcome
