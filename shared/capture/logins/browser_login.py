"""Logs in with a browser, where a script builds or submits the form. Only the cookies are kept afterwards."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

from msgspec import structs
from playwright.async_api import BrowserContext, ElementHandle, Error, Frame
from playwright.async_api import Page as Tab

from hirsel.shared.base.masks import MASK
from hirsel.shared.capture.browser.chromium import Chromium, NoBrowser
from hirsel.shared.capture.browser.cookies import give, held_by
from hirsel.shared.capture.browser.proxy import Answer, BrowserProxy, BrowserRequest
from hirsel.shared.capture.browser.quiet import settle
from hirsel.shared.capture.logins import attempts
from hirsel.shared.capture.logins.attempts import LoginAttempt, NoWayIn
from hirsel.shared.capture.logins.captchas import PATIENCE
from hirsel.shared.capture.logins.pages import PageView, read_markup
from hirsel.shared.capture.logins.requests import LoginClient, only_if_verified
from hirsel.shared.frontier.lease.credentials import is_https
from hirsel.shared.frontier.lease.login_plans import Credentials
from hirsel.shared.rules.login_urls import is_login
from hirsel.shared.web.http import Exchange, FetchError, domains_of
from hirsel.shared.web.http.failure import UnverifiedServer
from hirsel.shared.web.urls import split

AT_ONCE = 2  # browsers that one fetcher runs for logins
_FINDER = Path(__file__).with_name("finder.js").read_text()
_PATIENCE = 10_000  # milliseconds for a field to take what is typed

_turns: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()


class _Gate:
    """Handles the browser's requests. Once the password is typed, no request may carry it off the site."""

    def __init__(self, client: LoginClient) -> None:
        self._client = client
        self.is_typed = False
        self.has_sent = False
        self.status = 200  # of the last answer to anything that was sent, or of the last page
        self.posted_to: str | None = None
        self.refused: NoWayIn | None = None

    async def __call__(self, asked: BrowserRequest, answer: Answer) -> None:
        client = self._client
        parts = (asked.url, asked.body.decode("latin-1"), asked.body.decode(errors="replace"))
        carries = self.is_typed and any(map(client.scrubber.finds, parts))
        is_page = asked.header("upgrade-insecure-requests") is not None
        if client.refusal(asked.url) or (self.is_typed and not self._may_pass(asked, carries, is_page)):
            return
        headers = [each for each in asked.headers if each[0].lower() != "accept-encoding"]
        if not client.is_home(asked.url):
            headers = [each for each in headers if not (self.is_typed and client.scrubber.finds(each[1]))]
        request = structs.replace(client.request(asked.url, headers), method=asked.method, body=asked.body)
        is_sent = self.is_typed and client.is_home(asked.url) and (carries or asked.method == "POST")
        had_sent, self.has_sent = self.has_sent, self.has_sent or is_sent
        try:
            # Once the password is typed, a script may have put it in any request, in any form.
            exchange = await client.visit.client.fetch(
                only_if_verified(request) if self.is_typed else request
            )
        except UnverifiedServer as error:
            if is_sent:
                self.has_sent, self.refused = had_sent, NoWayIn(error.reason)
            return
        except FetchError:
            return
        if (
            is_page and exchange.cert_problem and client.is_home(asked.url)
        ):  # its scripts could read what is typed
            self.refused = NoWayIn(exchange.cert_problem.in_words(split(asked.url).host))
            exchange.close()
            return
        client.take_cookies(exchange)
        answer.whole(exchange.status, exchange.headers, b"".join(exchange.payload()))
        if is_page:
            self.posted_to = asked.url if is_sent else None
        if is_page or carries:
            self.status = exchange.status
        if is_sent:
            await client.keep(exchange if carries else _without_body(exchange), client.scrubber)
        else:
            exchange.close()

    def _may_pass(self, asked: BrowserRequest, carries: bool, is_page: bool) -> bool:
        client = self._client
        if not client.is_home(asked.url):
            if carries:
                self.refused = attempts.elsewhere(client, client.scrubber.text(asked.url))
            return is_page and asked.method == "GET" and not carries
        if is_page and carries and asked.method == "GET" and not (client.login.url or self.has_sent):
            self.refused = NoWayIn(
                "the login form has no method=POST. If it is the right one, name its page as the login page"
            )
            return False
        return True


def _without_body(exchange: Exchange) -> Exchange:
    """Masks the request body, where a script may have put a hash that works as well as the password."""
    head, _, body = exchange.request.partition(b"\r\n\r\n")
    if not body:
        return exchange
    head = head.replace(b"Content-Length: %d" % len(body), b"Content-Length: %d" % len(MASK))
    return structs.replace(
        exchange, request=head + b"\r\n\r\n" + MASK.encode(), masked=(*exchange.masked, "body")
    )


async def by_browser(
    client: LoginClient, page: PageView, user: Credentials, count: Callable[[], Awaitable[None]]
) -> LoginAttempt:
    if not client.is_home(page.url):
        raise attempts.elsewhere(client, page.url)
    gate, timeout = _Gate(client), client.task.seed.settings.render_timeout
    agent = dict(client.request(page.url).headers).get("User-Agent")
    turn = _turns.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(AT_ONCE))
    try:
        async with turn, BrowserProxy(gate) as proxy, Chromium(client.visit.settings) as chromium:
            context = await chromium.new_context(proxy.url, agent)
            async with asyncio.timeout(3 * timeout + PATIENCE):
                return await _log_in(client, gate, context, page.url, user, count)
    except (Error, NoBrowser, TimeoutError) as error:
        # Playwright's later lines quote what was typed.
        cause = client.scrubber.text(str(error).partition("\n")[0]) or "it ran out of time"
        raise gate.refused or NoWayIn(f"the browser could not log in: {cause}") from None


async def _log_in(
    client: LoginClient,
    gate: _Gate,
    context: BrowserContext,
    url: str,
    user: Credentials,
    count: Callable[[], Awaitable[None]],
) -> LoginAttempt:
    timeout = client.task.seed.settings.render_timeout
    await give(context, client.visit.jar.all())
    tab = await context.new_page()
    await tab.goto(url, wait_until="domcontentloaded", timeout=timeout * 1000)
    await settle(tab, timeout / 2)
    fields = await _find_fields(client, tab)
    if not fields and (opener := (await _parts(tab.main_frame, client)).get("opener")):
        await opener.click(timeout=_PATIENCE)
        await settle(tab, timeout / 2)
        fields = await _find_fields(client, tab)
    if not fields and (client.login.url or is_login(tab.url)):
        fields = await _find_fields(client, tab, "first")
    if not fields:
        raise gate.refused or NoWayIn(
            f"no login form was found at {url}, even by the browser" if client.login.url else ""
        )
    entrance, cookies = await _view(tab, 200), await context.cookies()
    attempts.usable_form(client, entrance)
    if "answer" in fields and "picture" in fields:
        solver = await attempts.solver_for(client)
        picture = await fields["picture"].screenshot(timeout=_PATIENCE)
        await fields["answer"].fill(await attempts.read_picture(client, solver, picture), timeout=_PATIENCE)
    await count()
    await fields["username"].fill(user.username, timeout=_PATIENCE)
    if "password" not in fields:
        await _press(tab, fields, timeout)
        if not (fields := await _find_fields(client, tab, "second")):
            raise NoWayIn(f"the site took the user name {user.username}, and then asked for no password")
    gate.is_typed = True
    await fields["password"].fill(user.password, timeout=_PATIENCE)
    await _submit(tab, gate, fields, timeout)
    if gate.refused and not gate.has_sent:
        raise gate.refused
    await _take_cookies(client, context)
    landing = await _view(tab, gate.status)
    if not await _find_fields(client, tab):
        landing.forms = []  # a script may only have hidden it
    return LoginAttempt(
        method="browser",
        entrance=entrance,
        landing=landing,
        moved=landing.url != entrance.url,
        posted_to=gate.posted_to or (landing.url if landing.url == entrance.url else None),
        got_cookies=await context.cookies() != cookies,
        had_captcha="answer" in fields,
    )


async def _press(tab: Tab, fields: dict[str, ElementHandle], timeout: float) -> None:
    settling = asyncio.create_task(settle(tab, timeout))
    try:
        if button := fields.get("button"):
            with suppress(Error):  # the page may have moved on already
                await button.evaluate("button => button.click()")
        else:
            await (fields.get("password") or fields["username"]).press("Enter", timeout=_PATIENCE)
        await settling
    finally:
        settling.cancel()


async def _submit(tab: Tab, gate: _Gate, fields: dict[str, ElementHandle], timeout: float) -> None:
    await _press(tab, fields, timeout)
    # On a busy machine the page can seem quiet before its request has left.
    deadline = time.monotonic() + min(timeout, _PATIENCE / 1000)
    while not (gate.has_sent or gate.refused) and time.monotonic() < deadline:
        await asyncio.sleep(0.05)
    await settle(tab, timeout)


async def _find_fields(client: LoginClient, tab: Tab, step: str = "") -> dict[str, ElementHandle]:
    for frame in tab.frames:
        if frame.url.startswith("http") and client.is_home(frame.url):
            found = await _parts(frame, client, step)
            if found.keys() & {"password", "username"}:
                return found
    return {}


async def _parts(frame: Frame, client: LoginClient, step: str = "") -> dict[str, ElementHandle]:
    found = await frame.evaluate_handle(_FINDER, [client.login.url is not None, step])
    handles = await found.get_properties()
    return {name: element for name, handle in handles.items() if (element := handle.as_element())}


async def _view(tab: Tab, status: int) -> PageView:
    page = PageView(url=tab.url.partition("#")[0], status=status, text=await tab.content())
    read_markup(page)
    page.moves_to = None
    return page


async def _take_cookies(client: LoginClient, context: BrowserContext) -> None:
    """Copies the browser's cookies for the site, since scripts set some that no response shows."""
    hosts = {each for home in client.login.homes for each in domains_of(split(home).host)}
    https_only = is_https(client.task.seed)
    taken = [
        structs.replace(each, private=True, secure=each.secure or https_only)
        for each in (await held_by(context)).values()
        if each.domain in hosts
    ]
    client.visit.jar.add(taken)
    client.visit.cookies += taken
