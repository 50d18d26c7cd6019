"""Logging in once for all workers, with few enough attempts that no account is locked."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple, TypeVar

from msgspec import structs

from hirsel.shared.base.errors import TransientError
from hirsel.shared.capture.logins import attempts
from hirsel.shared.capture.logins.attempts import LoginAttempt, NoWayIn, SolverFault
from hirsel.shared.capture.logins.evidence import LoginFinding, holds, stays_closed, weigh
from hirsel.shared.capture.logins.pages import PageView
from hirsel.shared.capture.logins.requests import LoginClient
from hirsel.shared.frontier import cookies, login_sessions
from hirsel.shared.frontier.lease.login_plans import Credentials
from hirsel.shared.frontier.login_sessions import Proof, Session
from hirsel.shared.jobs import stored_logins
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.http import Cookie, domains_of
from hirsel.shared.web.http.failure import UnverifiedServer
from hirsel.shared.web.urls import resolve, split

MOST_ATTEMPTS = 3  # in a row that an error cut short; a refused login is never retried
MOST_BROWSER_SEARCHES = 3
MOST_USERS_TRIED = 5
_LOOK_EVERY = 0.2

T = TypeVar("T")
log = logging.getLogger(__name__)


class LoginResult(NamedTuple):
    finding: LoginFinding
    attempt: LoginAttempt
    user: Credentials


class LoginManager:
    def __init__(self, client: LoginClient) -> None:
        self._client, self._login, self._visit = client, client.login, client.visit
        self._key = client.task.seed.launch_id, client.login.site
        self.has_sent = False

    async def in_database(self, work: Callable[[Tx], T]) -> T:
        def run() -> T:
            with self._visit.db.write() as tx:
                return work(tx)

        return await asyncio.to_thread(run)

    async def note(self, edit: Callable[[Session], None] | None = None, **fields: object) -> None:
        """Updates the login session, both in the database and in memory."""

        def apply(session: Session) -> None:
            for name, value in fields.items():
                setattr(session, name, value)
            if edit:
                edit(session)

        await self.in_database(lambda tx: login_sessions.change(tx, *self._key, apply))
        apply(self._login.session)

    async def catch_up(self) -> bool:
        """Whether another worker has logged in meanwhile. If so, its cookies are now ours."""
        hosts = [split(url).host for url in (self._client.task.url, *self._login.homes)]

        def read() -> tuple[Session | None, list[Cookie]]:
            with self._visit.db.read() as tx:
                jars = cookies.load(tx, self._key[0], {each for host in hosts for each in domains_of(host)})
                return login_sessions.get(tx, *self._key), [cookie for jar in jars.values() for cookie in jar]

        latest, theirs = await asyncio.to_thread(read)
        ours = self._login.session
        is_news = latest is not None and latest.logins != ours.logins
        for name, value in structs.asdict(latest or ours).items():
            setattr(ours, name, value)
        if is_news:
            self._visit.jars.add(theirs)
            self._visit.cookies.clear()
        return is_news

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Holds the site's login lock."""
        lease_id = self._visit.lease.id
        while not await self.in_database(lambda tx: login_sessions.hold(tx, *self._key, lease_id)):
            await asyncio.sleep(_LOOK_EVERY)
        try:
            yield
        finally:
            with suppress(TransientError):  # it ends with the lease anyway
                await self.in_database(lambda tx: login_sessions.let_go(tx, *self._key, lease_id))

    async def log_in(
        self, url: str, before: PageView | None, *, fresh: PageView | None = None
    ) -> LoginResult:
        """`url` has the form, or leads to it; `fresh` is that page if it is at hand. Raises NoWayIn."""
        login = self._login
        if login.session.attempts >= MOST_ATTEMPTS:
            raise NoWayIn(f"{MOST_ATTEMPTS} attempts in a row were cut short by errors")
        # The user who was logged in goes first.
        users = sorted(login.users, key=lambda user: user != login.user)[:MOST_USERS_TRIED]
        for user in users:
            try:
                result = await self._as_user(url, before, fresh, user)
            except UnverifiedServer as error:
                raise NoWayIn(error.reason) from None
            fresh = None
            if result.finding.state != "refused":
                break
            # A site does not say whether the password or the solver's answer was wrong.
            if (domain := login.stored_for) and not result.attempt.had_captcha:
                await self._mark_refused(domain, user)
        return result

    async def record(self, result: LoginResult) -> None:
        finding, attempt, user = result
        launch_id, changed = self._key[0], list(self._visit.cookies)
        await self.in_database(lambda tx: cookies.save(tx, [(launch_id, each) for each in changed]))
        session = self._login.session
        await self.note(
            state=finding.state,
            reason=finding.reason,
            logins=session.logins + 1,
            attempts=0,
            username=user.username,
            method=attempt.method,
            form_url=None if attempt.method == "basic" else self._client.scrubber.text(attempt.entrance.url),
            proof=finding.proof or session.proof,
        )
        log.info("Logged in to %s as %s.", self._login.site, user.username)

    async def _mark_refused(self, domain: str, user: Credentials) -> None:
        await self.in_database(lambda tx: stored_logins.mark_refused(tx, domain, user.username))

    async def _as_user(
        self, url: str, before: PageView | None, fresh: PageView | None, user: Credentials
    ) -> LoginResult:
        by_browser = self._login.session.method == "browser"
        attempt = await self._attempt(url, fresh, user, by_browser=by_browser)
        finding = await self._weigh(attempt, before)
        if finding.state == "refused" and self._client.unverified:  # then the user is not at fault
            raise self._client.unverified
        # The password may be right: the form may need its script, or the CAPTCHA answer may have been wrong.
        unscripted = attempt.method == "form" and attempt.entrance.has_scripts
        by_browser = unscripted and attempts.can_use_browser(self._client) and not attempt.had_captcha
        if finding.state == "refused" and (by_browser or attempt.had_captcha):
            with suppress(NoWayIn):
                attempt = await self._attempt(url, None, user, by_browser=by_browser)
                finding = await self._weigh(attempt, before)
        return LoginResult(finding, attempt, user)

    async def _attempt(
        self, url: str, page: PageView | None, user: Credentials, *, by_browser: bool
    ) -> LoginAttempt:
        client, named = self._client, url == self._login.url
        if refusal := client.refusal(url):
            raise NoWayIn(f"the login page cannot be fetched, for {refusal}")
        page = await client.follow(page or await client.look(url, named=named), named=named)
        if page.is_challenge:
            raise NoWayIn("a challenge page stands before the login form")
        form = None if by_browser else attempts.usable_form(client, page)
        made_by_script = (
            form is None and page.has_scripts and not page.asks_for_basic and not page.can_log_out
        )
        scripted = by_browser or (form.is_scripted if form else made_by_script)
        if page.cert_problem and (form or scripted or page.asks_for_basic):
            raise UnverifiedServer(split(page.url).host, page.cert_problem)
        if scripted and attempts.can_use_browser(client) and (form or self._may_search()):
            from hirsel.shared.capture.logins.browser_login import (
                by_browser as in_browser,  # Playwright is slow to import
            )

            await self.note(browser_searches=self._login.session.browser_searches + 1)
            try:
                return await in_browser(client, page, user, self._count)
            except NoWayIn as cause:
                if form is None or self.has_sent or isinstance(cause, SolverFault):
                    raise
        if form is None and not page.asks_for_basic:
            raise NoWayIn(f"no login form was found at {url}, which answered {page.status}" if named else "")
        if form and form.method != "post" and not self._login.url:
            raise NoWayIn("the login form has no method=POST, so it needs a browser, or its page to be named")
        await self._count()
        return await (
            attempts.by_form(client, page, form, user) if form else attempts.by_basic(client, page, user)
        )

    def _may_search(self) -> bool:
        session = self._login.session
        return session.method == "browser" or session.browser_searches < MOST_BROWSER_SEARCHES

    async def _count(self) -> None:
        self.has_sent = True
        self._client.drop_held()
        await self.note(attempts=self._login.session.attempts + 1)

    async def _weigh(self, attempt: LoginAttempt, before: PageView | None) -> LoginFinding:
        client, test, form_url = self._client, self._login.test, attempt.entrance.url
        if attempt.method == "basic":
            refused = attempt.landing.status == 401
            proof = Proof(attempt.landing.url, "open")
            return LoginFinding("refused", reason="it answered 401") if refused else LoginFinding("in", proof)
        if test and test.startswith(("/", "http://", "https://")):
            proof = Proof(resolve(test, self._login.homes[0]) or test, "formless")
            page = await client.look(proof.url)
            if page.status < 400 and holds(proof, page, form_url, None):
                return LoginFinding("in", proof)
            return LoginFinding(
                "refused", reason=f"the page that tests the login answered {page.status}, and stayed closed"
            )
        after = await client.look_again() if before else None
        finding = weigh(attempt, before, after, test)
        if finding.proof and (
            finding.proof.url == attempt.posted_to or client.scrubber.finds(finding.proof.url)
        ):
            finding = finding._replace(proof=None)  # that URL cannot be requested again
        is_first = self._login.session.state == "out"
        if (
            is_first
            and finding == LoginFinding("in")
            and not attempt.got_cookies
            and stays_closed(before, after, form_url)
        ):
            return LoginFinding("refused", reason="the page stayed closed")
        return finding
