"""Fetches the URLs of one lease, one at a time, with the politeness delay after each response."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import structs

from hirsel.shared.base import clock
from hirsel.shared.base.errors import TransientError
from hirsel.shared.base.regexes import SlowPattern
from hirsel.shared.capture.fetcher import decisions
from hirsel.shared.capture.fetcher.originals import whole_among
from hirsel.shared.capture.fetcher.recorder import PendingRecord
from hirsel.shared.capture.fetcher.requests import request_for
from hirsel.shared.capture.fetcher.visit import Visit
from hirsel.shared.capture.visitor.jars import is_asked_logged_out
from hirsel.shared.capture.visitor.requests import Visitor
from hirsel.shared.frontier.lease.claims import Lease, Renewal, Task
from hirsel.shared.frontier.lease.history import EarlierCapture
from hirsel.shared.frontier.record import cookie_trails, refusal_groups
from hirsel.shared.frontier.record.outcomes import Outcome
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.frontier.urls import INTERNAL_ERROR, Extra
from hirsel.shared.rules import politeness, walls
from hirsel.shared.rules.causes import LOGIN_LOST, cause_of_status
from hirsel.shared.rules.guesses import is_guess
from hirsel.shared.rules.policy import proxy_for, user_agents
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.http import Exchange, FetchError, Jar, Request, retry_after
from hirsel.shared.web.http.client import HttpClient

if TYPE_CHECKING:
    from hirsel.shared.capture.logins.page_fetch import PageFetcher

_PAUSE_ON_OUR_OWN_FAULT = 2.0
_PAUSE_FOR_LINKS = 0.1
_ENOUGH_TO_JUDGE = 128 * 1024  # bytes to read of a witness (see `_is_given`)

log = logging.getLogger(__name__)


class _Interrupted(Exception):
    """The lease must end between two requests for one URL."""


class _Terms:
    """What holds for all of one seed's URLs in a lease."""

    def __init__(self, lease: Lease, task: Task, default_agent: str) -> None:
        self._lease, self._task = lease, task
        self.agents = user_agents(task.seed.settings, default_agent)
        self.is_slow_to_judge = decisions.may_take_long(lease, task)

    @cached_property  # not at once, since a long robots.txt is first read in a thread
    def crawl_delay(self) -> float | None:
        return decisions.crawl_delay(self._lease, self._task, self.agents[0])


class FetchVisit(Visit):
    def __init__(
        self,
        lease: Lease,
        client: HttpClient,
        services: Services,
        deliver: Callable[[PendingRecord], Awaitable[None]],
    ) -> None:
        super().__init__(lease, client, services, deliver)
        self._page_fetcher: PageFetcher | None = None
        self._visitor = Visitor(self._jars, self._ask_in_turn)
        self._to_do = list(lease.tasks)
        self._terms: dict[int, _Terms] = {}  # by seed
        self._bytes: dict[int, int] = {}  # by seed
        self._refusals = 0  # in a row
        self._plain_work: bool | None = None  # whether its origin has any, once that is known
        self._witnesses: dict[str, bool] = {}  # whether the site still serves each URL

    def hear(self, renewal: Renewal) -> None:
        super().hear(renewal)
        if renewal.order:
            places = {url_id: place for place, url_id in enumerate(renewal.order)}
            self._to_do.sort(key=lambda task: places.get(task.id, 0))

    async def run(self) -> None:
        ends = max(time.monotonic(), self.release.next_at) + 2 * politeness.LEASE_SLICE
        try:
            if self.lease.tasks and await self._address_is_news(self.lease.tasks[0]):
                return
            while self._to_do:
                if time.monotonic() > ends or not await self._serve(self._to_do.pop(0)):
                    return
        except TransientError as error:
            log.warning("%s", error)
            self.release.next_at = max(self.release.next_at, time.monotonic() + _PAUSE_ON_OUR_OWN_FAULT)

    async def _address_is_news(self, task: Task) -> bool:
        """Resolves a new origin. If True the lease ends, so that the cap on leases per IP address can apply."""
        if self.lease.origin.address is not None:
            return False
        self.release.address = ""
        with suppress(FetchError, SlowPattern):  # the request will meet it again, and report it
            if not proxy_for(task.seed.settings, task.url, task.seed.url):
                addresses = await self._client.addresses(self.lease.origin.host, task.seed.settings.resolve)
                self.release.address = min(addresses)
        return bool(self.release.address)

    async def _serve(self, task: Task) -> bool:
        """Fetches one URL, and returns whether to go on to the next."""
        terms = self._terms_of(task)
        agents = terms.agents
        if not task.extra.is_last:
            self._plain_work = True
        elif not await self._is_due(task):
            return False
        if task.earlier:
            task.earlier = await self._if_whole(task.earlier, task.seed)
        if (
            outcome := await asyncio.to_thread(decisions.without_request, self.lease, task, agents[0])
            if terms.is_slow_to_judge
            else decisions.without_request(self.lease, task, agents[0])
        ):
            await self._deliver(PendingRecord(self.lease, outcome))
            return True
        opened = await self._ranges_opened_by(task.seed)
        earlier = task.earlier
        if earlier and (task.extra.robots_for or not task.seed.settings.conditional):
            earlier = None
        answered_at = self.release.answered_at
        if (in_doubt := await self._doubts_refusal(task, opened) if task.tries else False) is None:
            return False
        just_asked = self.release.answered_at != answered_at  # a witness, whose result is lost with the lease
        if not (await self._rest(task, terms.crawl_delay, stay=just_asked) and self._has_budget(task.seed)):
            return False

        def build(wanted: Task, jar: Jar) -> Request:
            return request_for(
                wanted,
                agents=agents,
                jar=jar,
                opened=opened,
                seconds_left=self.lease.seconds_left(task.seed),
                unless_changed=earlier if wanted.url == task.url else None,
            )

        if is_asked_logged_out(task):
            task.login = None
        exchange = None
        try:
            if task.login:
                exchange = await self._logins().fetch(
                    task, task.login, build(task, self._jars.for_task(task))
                )
            else:
                exchange = await self._visitor.fetch(task, build)
            if exchange:
                outcome = self._take_reply(task, exchange, agents[0])
            else:
                outcome = Outcome(
                    lease_id=self.lease.id, task=task, state="queued", status=0, stops_seed=LOGIN_LOST
                )
        except _Interrupted:
            outcome = Outcome(lease_id=self.lease.id, task=task, state="queued", status=0)
        except FetchError as error:
            outcome = self._take_failure(task, error)
        except TransientError:
            raise
        except Exception as error:  # a bug must cost only this URL
            log.exception("Cannot fetch %s", task.url)
            outcome = self._take_failure(task, FetchError(INTERNAL_ERROR, repr(error), retry=False))
        outcome.in_doubt = in_doubt
        if outcome.guess:  # the rest of the lease need not wait for the commit
            self.lease.origin.guesses.add(outcome.guess)
        if task.login:
            self._logins().settle(outcome)
        else:
            filed = self._visitor.settle()
            outcome.cookies, outcome.onward = filed.changes, filed.onward
        await self._deliver(
            PendingRecord(self.lease, outcome, exchange, earlier.payload if earlier else None)
        )
        if outcome.answer:
            self._refusals = self._refusals + 1 if outcome.answer.refusal else 0
        # After a run of refusals the database decides what to try next, if anything.
        return not (
            self.release.trouble or outcome.stops_seed or outcome.robots or self._refusals >= walls.RUN
        )

    def _terms_of(self, task: Task) -> _Terms:
        if task.seed.id not in self._terms:
            self._terms[task.seed.id] = _Terms(self.lease, task, self._settings.user_agent)
        return self._terms[task.seed.id]

    async def _is_due(self, task: Task) -> bool:
        """False while a likely view, or a URL that needs a preference cookie, must wait for ordinary URLs."""
        if self._plain_work is None:
            last_ids = [each.id for each in self.lease.tasks if each.extra.is_last]
            self._plain_work = await asyncio.to_thread(
                self._db.query, cookie_trails.has_plain_work, task.seed.id, self.lease.origin.id, last_ids
            )
        if self._plain_work:
            self.release.next_at = max(self.release.next_at, time.monotonic() + _PAUSE_FOR_LINKS)
            return False
        return True

    async def _doubts_refusal(self, task: Task, opened: list[str]) -> bool | None:
        """Whether a refusal of this URL may be a passing block of the crawler. None if the lease must end."""
        if not (probe := await asyncio.to_thread(self._db.query, refusal_groups.probe_for, task)):
            return False
        if not probe.witness:
            return probe.is_patient
        if probe.witness not in self._witnesses:
            witness = structs.replace(task, url=probe.witness, tries=0, extra=Extra(), earlier=None)
            if (is_given := await self._is_given(witness, opened)) is None:
                return None
            self._witnesses[probe.witness] = is_given
        return not self._witnesses[probe.witness]

    async def _is_given(self, task: Task, opened: list[str]) -> bool | None:
        """Whether the site still serves a witness: a page captured earlier. The response is not archived."""
        agents = self._terms_of(task).agents
        if await asyncio.to_thread(decisions.without_request, self.lease, task, agents[0]):
            return False
        crawl_delay = self._terms_of(task).crawl_delay
        if not (await self._rest(task, crawl_delay) and self._has_budget(task.seed)):
            return None
        request = request_for(
            task,
            agents=agents,
            jar=self._jars.for_task(task),
            opened=opened,
            seconds_left=self.lease.seconds_left(task.seed),
            unless_changed=None,
        )
        request.max_size, request.wants = _ENOUGH_TO_JUDGE, None
        try:
            with closing(await self._ask(task, request, crawl_delay)) as exchange:
                outcome = decisions.after_reply(self.lease, task, exchange, agents[0])
        except FetchError:
            return False
        if decisions.asks_for_rest(outcome, exchange):
            reason = f"the server answered {exchange.status}"
            self._back_off(
                task, cause_of_status(exchange.status), reason, retry_after(exchange.headers, clock.now())
            )
            return None
        return outcome.status < 400 and not outcome.may_pass

    def _logins(self) -> "PageFetcher":
        if self._page_fetcher is None:
            from hirsel.shared.capture.logins.page_fetch import PageFetcher  # of no use to most crawls
            from hirsel.shared.capture.logins.requests import VisitContext

            lent = (self._settings, self._db, self._client, self.lease, self._jars)
            self._page_fetcher = PageFetcher(VisitContext(*lent, self._ask_in_turn, self._deliver))
        return self._page_fetcher

    async def _ask_in_turn(self, task: Task, request: Request) -> Exchange:
        """Sends one of several requests for a URL, keeping the lease however long the delay before it is."""
        crawl_delay = self._terms_of(task).crawl_delay
        if not await self._rest(task, crawl_delay, stay=True):
            raise _Interrupted
        return await self._ask(task, request, crawl_delay)

    def _has_budget(self, seed: SeedRow) -> bool:
        launch = self.lease.launch
        return not (
            seed.stopped_by
            or self.lease.seconds_left(seed) <= 0
            or seed.settings.policy.limits.reached(0, seed.bytes + self._bytes.get(seed.id, 0))
            or launch.settings.job_limits.reached(0, launch.bytes + sum(self._bytes.values()))
        )

    async def _if_whole(self, earlier: EarlierCapture, seed: SeedRow) -> EarlierCapture | None:
        """The earlier capture, if it can still be read. Otherwise no skipped fetch or 304 may rely on it."""
        if not (seed.settings.conditional or earlier.age < (seed.settings.recrawl_after or 0)):
            return None
        records = [earlier.payload, *filter(None, [earlier.revisit])]
        whole = await asyncio.to_thread(whole_among, self._services, records)
        return earlier if len(whole) == len(records) else None

    def _take_reply(self, task: Task, exchange: Exchange, agent: str) -> Outcome:
        outcome = decisions.after_reply(self.lease, task, exchange, agent)
        if not task.extra.robots_for:
            self._bytes[task.seed.id] = self._bytes.get(task.seed.id, 0) + outcome.unpaid_bytes
        if exchange.address and not self.lease.origin.address:
            self.release.address = exchange.address
        if decisions.asks_for_rest(outcome, exchange):
            asked = retry_after(exchange.headers, clock.now())
            cause = outcome.cause or cause_of_status(exchange.status)
            self._back_off(task, cause, outcome.reason or f"the server answered {exchange.status}", asked)
        else:
            self.release.healthy = True
        return outcome

    def _take_failure(self, task: Task, error: FetchError) -> Outcome:
        if decisions.counts_against_host(error) and not is_guess(task.path):
            self._back_off(task, "no_answer", error.reason, None)
        return decisions.after_failure(self.lease, task, error)
