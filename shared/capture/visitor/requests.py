"""Requests a URL as a first-time visitor, with any extra requests needed to get in or to start a new session.

The extra responses are not archived, since those pages are crawled in their own right.
"""

from collections.abc import Awaitable, Callable
from contextlib import closing, suppress

from msgspec import structs

from hirsel.shared.base import clock
from hirsel.shared.capture.fetcher.decisions import location
from hirsel.shared.capture.visitor import reach
from hirsel.shared.capture.visitor.jars import (
    PLAIN,
    SPARE,
    SPARE_CHOICES,
    Filed,
    Jars,
    home_variant,
    occasion_of,
    trail_of,
    variant_of,
)
from hirsel.shared.capture.visitor.variants import is_switch
from hirsel.shared.frontier.lease.claims import Task
from hirsel.shared.frontier.urls import Extra
from hirsel.shared.rules.guesses import is_guess
from hirsel.shared.web.http import Cookie, Exchange, FetchError, Jar, Request
from hirsel.shared.web.http.cookie_roles import looks_random, role_of
from hirsel.shared.web.urls import split

MOST_REDIRECTS = 5
_LARGEST_FRONT = 2**20  # bytes; only its headers matter
_REFUSALS = (400, 401, 403, 412, 428)

Build = Callable[[Task, Jar], Request]


class Visitor:
    """Fetches one lease's URLs. `ask` waits out the host's delay. `settle` hands over the changed cookies."""

    def __init__(self, jars: Jars, ask: Callable[[Task, Request], Awaitable[Exchange]]) -> None:
        self._jars = jars
        self._ask = ask
        self._started: set[str] = set()  # variants that the front page has been asked to give a session
        self._in_vain: set[tuple[int, str | None, str | None]] = set()  # retries that did not help
        self._filed = Filed([], None)

    def settle(self) -> Filed:
        filed, self._filed = self._filed, Filed([], None)
        return filed

    async def fetch(self, task: Task, build: Build) -> Exchange:
        if self._jars.plain and self._lacks_a_session(task):
            await self._start_session(task, build)
        jar = self._jars.for_task(task)
        exchange = await self._ask(task, build(task, jar))
        try:
            if spares := self._spares_for(task, exchange, jar):
                task, exchange, jar = await self._try_again(task, exchange, jar, spares, build)
            cookies = jar.store(exchange.url, exchange.headers, clock.now())
            if cookies or jar:
                await self._take(task, exchange, cookies, build)
        except BaseException:
            exchange.close()
            raise
        return exchange

    async def _take(self, task: Task, exchange: Exchange, cookies: list[Cookie], build: Build) -> None:
        occasion, variant, trail = occasion_of(task, exchange), variant_of(task), trail_of(task)
        if trail and task.url in task.extra.chain and exchange.status < 300:  # it has come through a gate
            self._share(task, list(trail.cookies))
        # The server may keep the setting in the session, which must then go with this link alone.
        spent = self._jars.sessions_in(variant) if occasion.may_switch and not occasion.is_choice else []
        filed = self._jars.file(task, [*spent, *cookies], occasion)
        self._filed.changes += filed.changes
        self._filed.onward = filed.onward
        if spent:
            self._filed.changes += self._jars.remove(variant, spent)
            await self._start_session(task, build)
            # A session cookie that the front page does not renew came from elsewhere, and may be needed to get in.
            renewed = {each.name for each in self._jars.sessions_in(variant)}
            self._filed.changes += self._jars.put(variant, [c for c in spent if c.name not in renewed])

    def _lacks_a_session(self, task: Task) -> bool:
        variant = variant_of(task)
        if variant in (PLAIN, *self._started) or home_variant(task.seed) or trail_of(task):
            return False
        return bool(self._jars.sessions_in(PLAIN)) and not self._jars.sessions_in(variant)

    async def _start_session(self, task: Task, build: Build) -> None:
        """Gets a new session from the seed's own page, as a new visitor would."""
        variant, origin = variant_of(task), split(task.url).origin
        self._started.add(variant)
        fronts = (task.seed.url, *(task.seed.landings or "").split())
        url = next((each for each in fronts if split(each).origin == origin), None)
        jar = Jar(
            c for c in self._jars.plain.all() if role_of(c.name, c.value) != "session" and not c.private
        )
        for _ in range(MOST_REDIRECTS):
            if url is None or split(url).origin != origin:
                break
            front = structs.replace(task, url=url, path="", via=None, earlier=None, extra=Extra())
            request = structs.replace(build(front, jar), wants=None, max_size=_LARGEST_FRONT)
            url = None
            with suppress(FetchError), closing(await self._ask(task, request)) as reply:
                jar.store(reply.url, reply.headers, clock.now())
                url = location(reply.url, reply.status, reply.headers)
        sessions = [each for each in jar.all() if role_of(each.name, each.value) == "session"]
        self._filed.changes += self._jars.put(variant, sessions)

    def _spares_for(self, task: Task, exchange: Exchange, jar: Jar) -> list[Cookie]:
        """The cookies that were held back, if their absence may explain this refusal or redirect."""
        status, trail = exchange.status, task.extra.trail
        if status < 300 or not task.path.strip("R") or task.extra.robots_for or is_guess(task.path):
            return []
        spares = self._jars.held_in(SPARE)
        target = location(exchange.url, status, exchange.headers)
        if target and (is_switch(task.url) or not (reach.leads_away(task.url, target) or target == task.url)):
            return []
        if trail and trail.if_refused and (target or status in (*_REFUSALS, 404)):
            spares += [*self._jars.held_in(trail.variant or SPARE), *trail.cookies]
        elif target and reach.sends_to_the_door(task.url, target):
            spares = self._jars.held_in(SPARE_CHOICES) + spares
        elif not (target or status in _REFUSALS):
            return []
        wider = Jar([*jar.all(), *spares]).header(task.url, clock.now())
        if wider == jar.header(task.url, clock.now()) or (status, target, wider) in self._in_vain:
            return []
        return [] if target and _sets_a_preference(exchange) else spares  # a switch is followed as it is

    async def _try_again(
        self, task: Task, first: Exchange, jar: Jar, spares: list[Cookie], build: Build
    ) -> tuple[Task, Exchange, Jar]:
        wider = Jar([*jar.all(), *spares])
        try:
            second = await self._ask(task, build(task, wider))
        except FetchError:
            return task, first, jar
        if not 200 <= second.status < 300:
            second.close()
            target = location(first.url, first.status, first.headers)
            if first.status != 404:  # which says nothing of the next page
                self._in_vain.add((first.status, target, wider.header(task.url, clock.now())))
            return task, first, jar
        first.close()
        if (trail := task.extra.trail) and trail.if_refused:
            taken = structs.replace(trail, is_choice=True, if_refused=False)
            return structs.replace(task, extra=structs.replace(task.extra, trail=taken)), second, wider
        self._share(task, spares)
        return task, second, wider

    def _share(self, task: Task, cookies: list[Cookie]) -> None:
        """Sends the cookies that opened this page with all later requests, except for preferences."""
        needed = [c for c in cookies if role_of(c.name, c.value) != "preference" or looks_random(c.value)]
        self._filed.changes += self._jars.put(variant_of(task), needed)


def _sets_a_preference(exchange: Exchange) -> bool:
    cookies = Jar().store(exchange.url, exchange.headers, clock.now())
    return any(role_of(each.name, each.value) == "preference" for each in cookies)
