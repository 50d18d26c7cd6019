"""The requests that are made for one leased URL of a site with a login."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from msgspec import structs

from hirsel.shared.capture.fetcher.recorder import PendingRecord
from hirsel.shared.capture.fetcher.requests import request_for
from hirsel.shared.capture.logins.forms import Submission
from hirsel.shared.capture.logins.pages import PageView, look_at
from hirsel.shared.capture.visitor.jars import Jars, occasion_of
from hirsel.shared.frontier.lease import credentials
from hirsel.shared.frontier.lease.claims import Lease, Task
from hirsel.shared.frontier.lease.login_plans import Login
from hirsel.shared.frontier.record.outcomes import Outcome
from hirsel.shared.frontier.urls import Extra
from hirsel.shared.rules.login_urls import is_login, may_receive
from hirsel.shared.rules.politeness import WORTH_RETRYING
from hirsel.shared.runtime.db.database import Database
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.web.http import Cookie, Exchange, FetchError, Jar, Request
from hirsel.shared.web.http.client import HttpClient
from hirsel.shared.web.http.cookie_trails import Trail
from hirsel.shared.web.http.failure import CONNECTION_LOST, UnverifiedServer
from hirsel.shared.web.http.headers import first
from hirsel.shared.web.links import decoded_body
from hirsel.shared.web.urls import split
from hirsel.shared.web.warc.secret_masks import Scrubber

NOTE = "login"
MOST_REDIRECTS = 10
_LARGEST = 16 * 2**20


@dataclass
class VisitContext:
    """What a login needs from its visit. `ask` waits out the host's delay, and raises if the lease must end."""

    settings: Settings
    db: Database
    client: HttpClient
    lease: Lease
    jars: Jars
    ask: Callable[[Task, Request], Awaitable[Exchange]]
    deliver: Callable[[PendingRecord], Awaitable[None]]
    cookies: list[Cookie] = field(default_factory=list)  # changed, and saved with the next outcome
    onward: Trail | None = None  # likewise

    @property
    def jar(self) -> Jar:
        return self.jars.plain


class LoginClient:
    def __init__(self, visit: VisitContext, task: Task, login: Login, request: Request) -> None:
        self.visit, self.task, self.login = visit, task, login
        self._first = request
        self._held: Exchange | None = None
        self.unverified: UnverifiedServer | None = (
            None  # set once credentials were withheld over unverified TLS
        )
        self.spool = visit.settings.dir / "spool"
        self.scrubber = Scrubber(login.scrubber.secrets, thorough=True)

    def own_request(self) -> Request:
        """The request for the leased URL, with the current cookies and credentials."""
        return self._build(self.task)

    def _build(self, task: Task) -> Request:
        agent = first([(name.lower(), value) for name, value in self._first.headers], "user-agent")
        return request_for(
            task,
            agents=[agent or self.visit.settings.user_agent],
            jar=self.visit.jars.for_task(task),
            opened=self._first.allowed,
            seconds_left=max(0.0, self.visit.lease.seconds_left(task.seed)),
            unless_changed=None,
        )

    def request(self, url: str, headers: Sequence[tuple[str, str]] = ()) -> Request:
        aside = structs.replace(
            self.task, url=url, via=None, earlier=None, extra=Extra(headers=dict(headers))
        )
        request = structs.replace(self._build(aside), wants=None, max_size=_LARGEST)
        return only_if_verified(request) if self.login.scrubber.finds(url) else request

    async def send(self, request: Request) -> Exchange:
        exchange = await self.visit.ask(self.task, request)
        self.take_cookies(exchange)
        if exchange.withheld and exchange.cert_problem and self.is_home(exchange.url):
            self.unverified = UnverifiedServer(split(exchange.url).host, exchange.cert_problem)
        return exchange

    def take_cookies(self, exchange: Exchange) -> None:
        """Stores every cookie of a login step. Those of the leased page may be preferences, so they are sorted."""
        visit, task = self.visit, self.task
        if exchange.url != task.url or not exchange.request.startswith(b"GET "):
            visit.cookies += credentials.take_cookies(visit.jar, task.seed, exchange)
            return
        cookies = credentials.take_cookies(visit.jars.for_task(task), task.seed, exchange)
        filed = visit.jars.file(task, cookies, occasion_of(task, exchange))
        visit.cookies += filed.changes
        visit.onward = filed.onward

    def refusal(self, url: str) -> str | None:
        if blocked := self.task.seed.scope(self.visit.lease.blocks).blocked(url):
            return blocked.detail
        return "it logs out" if self.login.logs_out(url) else None

    async def look(
        self, url: str, *, named: bool = False, headers: Sequence[tuple[str, str]] = ()
    ) -> PageView:
        """Fetches a page to inspect it. Only a login page is archived: others are crawled once logged in."""
        exchange = await self.send(self.request(url, headers))
        page = look_at(exchange, named=named)
        if page.forms and url != self.task.url and is_login(url):
            await self.keep(exchange, self.login.scrubber)
        else:
            exchange.close()
        return _unless_busy(page)

    async def look_again(self) -> PageView:
        """Fetches the leased URL after a login, and keeps the response for `own_reply`."""
        self.drop_held()
        self._held = await self.send(self.own_request())
        return look_at(self._held)

    async def own_reply(self) -> Exchange:
        held, self._held = self._held, None
        return held or await self.send(self.own_request())

    def drop_held(self) -> None:
        if self._held:
            self._held.close()
            self._held = None

    async def follow(self, page: PageView, *, named: bool = False) -> PageView:
        for _ in range(MOST_REDIRECTS):
            there = page.moves_to
            if not there or self.refusal(there) or (self.scrubber.finds(there) and not self.is_home(there)):
                break
            page = await self.look(there, named=named)
        return page

    def is_home(self, url: str) -> bool:
        return may_receive(url, self.login.homes) and not credentials.is_downgrade(self.task.seed, url)

    async def submit(self, sent: Submission, referrer: str) -> PageView:
        """Submits the form. It is sent again only for a 307 or 308 redirect that stays on the site."""
        origin = "/".join(referrer.split("/", 3)[:3])
        headers = [("Referer", referrer)]
        if sent.body:
            headers += [("Origin", origin), ("Content-Type", sent.content_type)]
        url = sent.url
        for _ in range(MOST_REDIRECTS):
            request = structs.replace(self.request(url, headers), method=sent.method, body=sent.body)
            exchange = await self.send(only_if_verified(request))
            page = look_at(exchange, named=self.login.url is not None)
            await self.keep(exchange, self.scrubber)
            if not (page.status in (307, 308) and page.moves_to and sent.body):
                break
            if not may_receive(page.moves_to, (*self.login.homes, url)) or not self.is_home(page.moves_to):
                raise OffSiteRedirect(page.moves_to)
            url = page.moves_to
        return _unless_busy(page)

    async def keep(self, exchange: Exchange, scrubber: Scrubber) -> None:
        """Archives a step of the login. It is under no lease, so it changes no URL's row."""
        exchange = scrubber.with_sessions(self.visit.jar.all()).exchange(exchange, self.spool, cookies=True)
        step = structs.replace(self.task, id=0, url=exchange.url, via=self.task.url, tries=0, extra=Extra())
        notes = [*exchange.notes, NOTE]
        outcome = Outcome(
            lease_id=0, task=step, state="fetched", status=exchange.status, tried=True, notes=notes
        )
        await self.visit.deliver(PendingRecord(self.visit.lease, outcome, exchange))

    async def picture(self, url: str, referrer: str) -> bytes:
        with closing(await self.send(self.request(url, [("Referer", referrer)]))) as reply:
            return decoded_body(reply.headers, reply.payload(), _LARGEST) if reply.status == 200 else b""


class OffSiteRedirect(Exception):
    """A redirect would send the credentials to this URL, which is on another site."""


def only_if_verified(request: Request) -> Request:
    """Marks a request to fail over unverified TLS, rather than be sent without its secret."""
    return structs.replace(request, is_secret=True, public_headers=None)


def _unless_busy(page: PageView) -> PageView:
    if page.status in WORTH_RETRYING and not page.is_challenge:
        raise FetchError(CONNECTION_LOST, f"while logging in, the server answered {page.status}", retry=True)
    return page
