"""A render's way out to the web, and the manners that bind it: robots.txt, back-off, six connections a host."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Concatenate, ParamSpec, TypeVar
from weakref import WeakValueDictionary

from msgspec import structs

from shared import clock
from shared.browser import standing
from shared.browser.orders import Order
from shared.browser.proxy import Asked
from shared.browser.standing import Site
from shared.fetch import Client, Exchange, FetchError, Jar, retry_after
from shared.fetch.connection import Reception
from shared.fetching import judging
from shared.fetching.recorder import Delivery
from shared.fetching.requests import request_for
from shared.rules import politeness
from shared.rules.causes import cause_of_status
from shared.rules.policy import robots_usage, user_agents
from shared.services import Services
from shared.state import robots_files
from shared.state.claims import Lease, Task
from shared.state.database import Tx
from shared.state.failing import Trouble
from shared.state.outcomes import Outcome
from shared.state.releases import Release
from shared.state.robots_files import RobotsFile
from shared.state.urls import Extra
from shared.urls import split

P = ParamSpec("P")
T = TypeVar("T")

CONNECTIONS_PER_HOST = 6
_WAIT_FOR_ROBOTS = 3.0  # seconds, where a fetcher is about it
_LOOK_EVERY = 0.03

# Shared by all the pages of this process.
_connections: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()


class Outlet:
    def __init__(
        self,
        services: Services,
        client: Client,
        deliver: Callable[[Delivery], Awaitable[None]],
        order: Order,
        lease: Lease,
        release: Release,
        opened: list[str],
    ) -> None:
        self.services = services
        self.order = order
        self.lease = lease
        self.agent = user_agents(order.seed.settings, services.settings.user_agent)[0]
        self._client = client
        self._deliver = deliver
        self._release = release
        self._opened = opened
        self._robots: dict[int, asyncio.Task[RobotsFile]] = {}  # by origin
        self._resting: dict[str, float] = {}  # by token, until when

    async def read(self, query: Callable[Concatenate[Tx, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        def run() -> T:
            with self.services.db.read() as tx:
                return query(tx, *args, **kwargs)

        return await asyncio.to_thread(run)

    async def write(self, change: Callable[Concatenate[Tx, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        def run() -> T:
            with self.services.db.write(durable=False) as tx:
                return change(tx, *args, **kwargs)

        return await asyncio.to_thread(run)

    async def deliver(self, outcome: Outcome, exchange: Exchange | None = None) -> None:
        await self._deliver(Delivery(self.lease, outcome, exchange))

    async def site_of(self, url: str) -> Site:
        known = await self.read(standing.site_of, self.lease.launch.id, url)
        return known or await self.write(standing.add_site, self.order, url)

    async def learn_robots(self, site: Site, url: str) -> bool:
        """Puts the site's rules into it. False if they cannot be had just now."""
        if site.knows_robots or robots_usage(self.order.seed.settings) == "IGNORE":
            return True
        if site.origin.id not in self._robots:
            self._robots[site.origin.id] = asyncio.create_task(self._get_robots(site, url))
        file = await asyncio.shield(self._robots[site.origin.id])
        site.origin.robots = file.text
        return not file.error

    @asynccontextmanager
    async def connection_to(self, site: Site) -> AsyncIterator[bool]:
        """Says whether a request may be sent. A short back-off is sat out."""
        self._rest(site.token, site.rest)
        async with _connections.setdefault(site.origin.host, asyncio.Semaphore(CONNECTIONS_PER_HOST)):
            while 0 < (wait := self._resting[site.token] - time.monotonic()) <= politeness.LONGEST_SLEEP:
                await asyncio.sleep(wait)
            # Past its time the lease may be another worker's, so nothing is sent until word comes.
            while time.monotonic() >= self.lease.good_until:
                await asyncio.sleep(_LOOK_EVERY)
            yield wait <= 0 < self.lease.seconds_left(self.order.seed)

    async def fetch(
        self,
        site: Site,
        task: Task,
        asked: Asked | None = None,
        watcher: Callable[[Reception, bytes], None] | None = None,
        *,
        jar: Jar | None = None,
        holds_password: bool = False,
    ) -> Exchange:
        """As the fetcher would, but with the browser's method, headers and body. `jar` knows the public cookies."""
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
        if holds_password:
            request.is_secret, request.public_headers = True, None
        try:
            return await self._client.fetch(request)
        finally:
            if site.token == self.order.token:
                self._release.answered_at = time.monotonic()

    async def heed(self, site: Site, outcome: Outcome, exchange: Exchange) -> None:
        """A host that asks any request for a rest gets it from all."""
        if not judging.asks_for_rest(outcome, exchange):
            return
        retry_delay = self.order.seed.settings.retry_delay
        wait = politeness.back_off(retry_delay, 1, retry_after(exchange.headers, clock.now()))
        self._rest(site.token, wait)
        if site.token != self.order.token:
            await self.write(standing.make_rest, site.token, wait)
            return
        # It gave the page, so one busy part must not add up to the host being given up.
        self._release.healthy = True
        self._release.trouble = Trouble(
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
            return RobotsFile(error="not yet")  # the frontier will try again, with the fetcher's patience
        await self.write(robots_files.settle, {site.origin.id: outcome.robots})
        return outcome.robots

    async def _ask_for_robots(self, site: Site, task: Task) -> Outcome | None:
        if refused := judging.without_request(self.lease, task, self.agent):
            return refused
        async with self.connection_to(site) as may_ask:
            try:
                exchange = await self.fetch(site, task) if may_ask else None
            except FetchError:
                return None
        if exchange is None:
            return None
        outcome = judging.after_reply(self.lease, task, exchange, self.agent)
        await self.heed(site, outcome, exchange)
        await self.deliver(outcome, exchange)
        return outcome
