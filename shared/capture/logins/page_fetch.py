"""Fetching a page of a site with a login: logging in when it asks for that, and again when the login is lost."""

import asyncio
import logging
from collections.abc import Callable

from hirsel.shared.capture.logins.attempts import NoWayIn, SolverFault
from hirsel.shared.capture.logins.coordination import LoginManager, LoginResult, T
from hirsel.shared.capture.logins.evidence import holds
from hirsel.shared.capture.logins.first_login import FirstLogin
from hirsel.shared.capture.logins.pages import PageView, look_at
from hirsel.shared.capture.logins.requests import LoginClient, VisitContext
from hirsel.shared.frontier import login_sessions
from hirsel.shared.frontier.lease.claims import Task
from hirsel.shared.frontier.lease.credentials import is_downgrade
from hirsel.shared.frontier.lease.login_plans import Login
from hirsel.shared.frontier.login_sessions import Proof, Session
from hirsel.shared.frontier.record import walls
from hirsel.shared.frontier.record.outcomes import Outcome
from hirsel.shared.rules.guesses import is_customary
from hirsel.shared.rules.login_urls import is_login, is_logout, page_of, without_nonces
from hirsel.shared.rules.order import last_hop
from hirsel.shared.rules.walls import is_inner_page, site_of
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.http import Exchange, Request
from hirsel.shared.web.http.cookie_roles import role_of
from hirsel.shared.web.urls import resolve, split

MOST_SEARCHES = 3
MOST_NEEDLESS = 2
MOST_LOGOUTS = 50
NO_FORM = "the seed asks for a login, but has no form that Hirsel knows. Name its login page"
_ROUNDS = 4
_IN_A_THREAD = 64 * 1024  # bytes; a larger reply would hold up other leases while it is read

log = logging.getLogger(__name__)


class PageFetcher:
    """Fetches one lease's URLs on a site with a login."""

    def __init__(self, visit: VisitContext) -> None:
        self._visit = visit
        self._first_login: FirstLogin | None = None
        self._last_open: str | None = None

    def settle(self, outcome: Outcome) -> None:
        """Attaches changed cookies to the outcome, so that an earlier outcome's commit cannot overwrite them."""
        outcome.cookies = list(self._visit.cookies)
        self._visit.cookies.clear()
        outcome.onward, self._visit.onward = self._visit.onward, None
        outcome.then, self._first_login = self._first_login.apply if self._first_login else None, None

    async def fetch(self, task: Task, login: Login, request: Request) -> Exchange | None:
        """The response, with secrets masked. None if the login is lost for good."""
        client, before = LoginClient(self._visit, task, login, request), self._visit.jar.all()
        is_plain = is_downgrade(task.seed, task.url)
        if is_plain and not last_hop(task.path):
            await _note_move_to_http(client)
        is_outside = is_plain and login.session.state != "out"
        if task.extra.robots_for or is_customary(task.path) or is_outside or not login.is_for(task.url):
            exchange = await client.send(request)
            if exchange.withheld and not (login.homes or last_hop(task.path)):
                await _note_withheld(client, exchange)
        elif admitted := await self._let_in(client, LoginManager(client), request):
            exchange = admitted
        else:
            return None
        cookies = [*before, *self._visit.jar.all()]
        return await _unblocking(exchange, lambda: login.scrubbed(exchange, client.spool, cookies))

    async def _let_in(self, client: LoginClient, manager: LoginManager, request: Request) -> Exchange | None:
        login, task = client.login, client.task
        if login.session.state == "out" and login.url and login.users:
            await self._in_turn(client, manager, login.url, None)
            request = client.own_request()
        for round_number in range(_ROUNDS):
            if login.session.state == "lost" and walls.is_own_host(task.seed, self._visit.lease.origin.host):
                return None
            exchange = await (client.own_reply() if round_number else client.send(request))
            try:
                page = await _read(exchange)
                await _note_logouts(manager, login, page)
                if round_number == _ROUNDS - 1 or not await self._mend(client, manager, page):
                    return exchange
            except BaseException:
                exchange.close()
                raise
            exchange.close()
        raise AssertionError("the last round returns")

    async def _mend(self, client: LoginClient, manager: LoginManager, page: PageView) -> bool:
        """Logs in if the page calls for it. Returns whether the page must be fetched again."""
        session, task = client.login.session, client.task
        sign = page.sign(session.form_url)
        if page.cert_problem and session.state in ("in", "unconfirmed"):
            return await _shut_out(client, manager, page, page.cert_problem.in_words(split(page.url).host))
        if session.state == "out":
            return await (self._enter if client.login.users else self._try_cookies)(client, manager, page)
        if not sign:
            if page.status == 200 and not is_login(page.url) and is_inner_page(task.path):
                self._last_open = page.url
            if page.can_log_out and session.state == "in" and not session.proof:
                await manager.note(proof=Proof(page.url, "logout"))
            return False
        if session.state in ("refused", "lost") or (session.state == "unconfirmed" and not page.is_closed()):
            return False
        if await manager.catch_up() or client.login.session.state == "lost":
            return True
        if not manager.has_sent and await self._is_lost(client, page):
            return await self._renew(client, manager, page)
        if sign == "redirect":
            await manager.note(_count_turned_away)
        return False

    async def _enter(self, client: LoginClient, manager: LoginManager, page: PageView) -> bool:
        session, sign = client.login.session, page.sign()
        is_front = not last_hop(client.task.path)
        # Where there are scripts, the browser looks into the frames.
        frames = page.frames if is_front and not page.has_scripts else []
        links = [link for link in page.login_links + frames if client.is_home(link)]
        if page.forms or page.asks_for_basic:
            return await self._in_turn(client, manager, page.url, page)
        if page.is_challenge or page.can_log_out or session.searches >= MOST_SEARCHES:
            return False
        if sign == "redirect" or links or (page.has_scripts and (is_front or is_login(page.url) or sign)):
            await manager.note(searches=session.searches + 1)
            return await self._in_turn(client, manager, links[0] if links else page.url, page)
        return False

    async def _in_turn(
        self, client: LoginClient, manager: LoginManager, url: str, before: PageView | None
    ) -> bool:
        """Does the first login, holding the site's login lock. Returns whether to fetch the page again."""
        session = client.login.session
        async with manager.turn():
            if await manager.catch_up() or session.state != "out":
                return session.state != "refused"
            first_login = FirstLogin.starting(client)
            is_fresh = not self._forget_public_sessions() and before is not None and before.url == url
            try:
                result = await manager.log_in(url, before, fresh=before if is_fresh else None)
            except NoWayIn as cause:
                if str(cause):
                    is_found = manager.has_sent or session.attempts or isinstance(cause, SolverFault)
                    final = is_found or url == client.login.url
                    await manager.note(state="refused" if final else "out", reason=str(cause))
                elif before and before.is_closed() and not last_hop(client.task.path):
                    await manager.note(reason=NO_FORM)
                return False
            if result.finding.state == "refused":
                await manager.note(state="refused", reason=_refusal(result))
                log.warning("The login to %s failed: %s.", client.login.site, session.reason)
                return False
            await manager.record(result)
            self._first_login = first_login.to(result.attempt)
            return True

    def _forget_public_sessions(self) -> bool:
        """Drops session cookies that are already in the archive, as many sites keep the session after a login."""
        public = [c for c in self._visit.jar.all() if not c.private and role_of(c.name, c.value) == "session"]
        self._visit.cookies += self._visit.jar.remove(public)
        return bool(public)

    async def _try_cookies(self, client: LoginClient, manager: LoginManager, page: PageView) -> bool:
        if client.unverified:
            await manager.note(state="refused", method="cookies", reason=client.unverified.reason)
            return False
        if is_downgrade(client.task.seed, page.url):
            return False
        if page.moves_to and not page.sign():
            return False
        test = client.login.test
        proof = Proof(page.url, "logout" if page.can_log_out else "open")
        if test and test.startswith(("/", "http://", "https://")):
            proof = Proof(resolve(test, page.url) or page.url, "formless")
            page = await client.look(proof.url)
        elif test:
            proof = Proof(page.url, "text")
        if holds(proof, page, None, test):
            await manager.note(state="in", method="cookies", proof=proof)
        else:
            reason = f"the cookies did not open {page.url}. Export them again"
            await manager.note(state="refused", method="cookies", reason=reason)
        return False

    async def _is_lost(self, client: LoginClient, page: PageView) -> bool:
        """Whether we have been logged out. Some pages refuse even members, so this tries a page that was open."""
        login, session = client.login, client.login.session
        proof, sign = session.proof, page.sign(session.form_url)
        if proof and proof.url == page.url:
            return not holds(proof, page, session.form_url, login.test)
        if is_login(page.url) or page.url == session.form_url:
            return False
        if sign == "link" and not (proof and proof.by in ("logout", "text")):
            return False
        if proof and not holds(proof, await client.look(proof.url), session.form_url, login.test):
            return True
        if not page.is_closed(session.form_url) and not (sign == "form" and login.users):
            return False
        if proof and (proof.by != "open" or login.users):
            return False
        if (witness := await self._witness(client)) and (await client.look(witness)).is_closed(
            session.form_url
        ):
            return True
        # With nothing to go by, logging in again is the only test. A refusal alone is too common for that.
        is_strong = sign != "refusal" or page.status == 401
        return bool(login.users) and is_strong and session.needless < MOST_NEEDLESS

    async def _witness(self, client: LoginClient) -> str | None:
        def read(tx: Tx) -> str | None:
            opened = walls.opened_pages(tx, client.task.seed.id)
            return next((url for url in opened if client.login.is_for(url) and not is_login(url)), None)

        return self._last_open or await LoginManager(client).in_database(read)

    async def _renew(self, client: LoginClient, manager: LoginManager, page: PageView) -> bool:
        login, session = client.login, client.login.session
        async with manager.turn():
            if await manager.catch_up() or session.state == "lost":
                return True
            reason = (
                "no stored user is working"
                if login.stored_for
                else "the given cookies no longer open the site"
            )
            if login.users:
                try:
                    result = await self._log_in_again(client, manager, page)
                except NoWayIn as cause:
                    # There is no form, for we are still in.
                    if not (session.proof or manager.has_sent or isinstance(cause, SolverFault)):
                        await manager.note(needless=session.needless + 1)
                        return False
                    reason = str(cause) or "no login form was found"
                else:
                    if result.finding.state != "refused":
                        await manager.record(result)
                        await manager.note(needless=0 if session.proof else session.needless + 1)
                        return True
                    reason = _refusal(result)
            await manager.note(state="lost", reason=f"the login was lost at {page.url}, and {reason}")
            log.warning("%s is paused: %s.", client.task.seed.url, session.reason)
            return True

    async def _log_in_again(self, client: LoginClient, manager: LoginManager, page: PageView) -> LoginResult:
        url = client.login.url or client.login.session.form_url or page.url
        try:
            return await manager.log_in(url, page)
        except NoWayIn as cause:
            if manager.has_sent or url == page.url or isinstance(cause, SolverFault):
                raise
        return await manager.log_in(page.url, page)


async def _shut_out(client: LoginClient, manager: LoginManager, page: PageView, reason: str) -> bool:
    """Handles a page that came over unverified TLS after the login. Returns whether the seed is paused."""
    seed = client.task.seed
    fronts = (seed.url, *(seed.landings or "").split(), *client.login.homes[:1])
    if split(page.url).origin in {split(url).origin for url in fronts}:
        await manager.note(state="lost", reason=reason)
        return True
    if page.is_closed():
        await manager.note(_count_turned_away)
    return False


async def _note_move_to_http(client: LoginClient) -> None:
    seed, url = client.task.seed, client.task.url
    if site_of(split(url).host) != site_of(split(seed.url).host):
        return
    reason = (
        f"the seed redirects to {page_of(url)}, which is not HTTPS, so no password or cookie was sent there."
        " If the site has no HTTPS, give the seed as http://"
    )
    if client.login.homes:
        await LoginManager(client).note(state="refused", reason=reason)
    elif seed.userinfo:
        await LoginManager(client).in_database(lambda tx: login_sessions.withhold(tx, seed, "basic", reason))


async def _note_withheld(client: LoginClient, exchange: Exchange) -> None:
    if exchange.cert_problem:
        reason = exchange.cert_problem.in_words(split(exchange.url).host)
        await LoginManager(client).in_database(
            lambda tx: login_sessions.withhold(tx, client.task.seed, "basic", reason)
        )


def _refusal(result: LoginResult) -> str:
    whom = f"the user {result.user.username}"
    if result.attempt.had_captcha:
        whom = f"the solver's answer to its CAPTCHA, or else the password of {result.user.username}"
    return f"the site refused {whom}: {result.finding.reason}"


def _count_turned_away(session: Session) -> None:
    session.turned_away += 1


async def _note_logouts(manager: LoginManager, login: Login, page: PageView) -> None:
    """Stores the page's logout links before it is recorded, so that no worker follows them."""
    known = login.session.logouts
    new = {without_nonces(link) for link in page.logout_links if not is_logout(link)} - set(known)

    def add(session: Session) -> None:
        session.logouts = sorted({*session.logouts, *map(login.scrubber.text, new)})[:MOST_LOGOUTS]

    if new and len(known) < MOST_LOGOUTS:
        await manager.note(add)


async def _read(exchange: Exchange) -> PageView:
    return await _unblocking(exchange, lambda: look_at(exchange))


async def _unblocking(exchange: Exchange, work: Callable[[], T]) -> T:
    return await asyncio.to_thread(work) if exchange.size > _IN_A_THREAD else work()
