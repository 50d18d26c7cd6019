"""One login attempt: finds the form, and sends the credentials."""

import asyncio
import base64
from typing import Literal
from urllib.parse import unquote_to_bytes

from msgspec import Struct, structs

from hirsel.shared.capture.browser.executable import find_chromium
from hirsel.shared.capture.logins.captchas import Unsolved, solve
from hirsel.shared.capture.logins.forms import Form
from hirsel.shared.capture.logins.pages import PageView
from hirsel.shared.capture.logins.requests import LoginClient, OffSiteRedirect
from hirsel.shared.frontier import login_sessions
from hirsel.shared.frontier.lease.credentials import is_downgrade
from hirsel.shared.frontier.lease.login_plans import Credentials
from hirsel.shared.frontier.login_sessions import Session
from hirsel.shared.jobs import solvers
from hirsel.shared.rules.login_urls import may_receive, page_of
from hirsel.shared.runtime.secrets import WrongKey


class LoginAttempt(Struct, kw_only=True):
    method: Literal["form", "browser", "basic"]
    entrance: PageView
    landing: PageView
    moved: bool = False  # the site answered with a redirect
    posted_to: str | None = None  # the landing page's URL, if it directly answered the form
    got_cookies: bool = False
    had_captcha: bool = False


class NoWayIn(Exception):
    """The login could not be attempted. The message says why, and is empty if the page simply has no form."""


class SolverFault(NoWayIn):
    """The form was found, but its CAPTCHA was not read. Looking for another form would not help."""


def can_use_browser(client: LoginClient) -> bool:
    return client.task.seed.settings.render != "never" and find_chromium(client.visit.settings) is not None


def elsewhere(client: LoginClient, url: str) -> NoWayIn:
    if is_downgrade(client.task.seed, url):
        return NoWayIn(
            f"the login form would send the password to {page_of(url)}, which is not HTTPS as the seed is."
            " Name an HTTPS login page, or if the site has none, give the seed as http://"
        )
    return NoWayIn(
        f"the login form would send the password to {page_of(url)}, which is another site or is not HTTPS."
        " If that is right, name its login page"
    )


def usable_form(client: LoginClient, page: PageView) -> Form | None:
    forms = [form for form in page.forms if form.action]
    if forms and not client.is_home(page.url):
        raise elsewhere(client, page.url)
    # Counting the page's own URL stops an HTTPS page from posting over HTTP.
    homes = (*client.login.homes, page.url)
    if own := [
        form for form in forms if client.is_home(form.action or "") and may_receive(form.action or "", homes)
    ]:
        return own[0]
    if forms:
        raise elsewhere(client, forms[0].action or "")
    return None


async def by_basic(client: LoginClient, page: PageView, user: Credentials) -> LoginAttempt:
    if not client.is_home(page.url):
        raise elsewhere(client, page.url)
    landing = await client.look(page.url, headers=[("Authorization", user.as_basic)])
    return LoginAttempt(method="basic", entrance=page, landing=landing, moved=True)


async def by_form(client: LoginClient, page: PageView, form: Form, user: Credentials) -> LoginAttempt:
    first = await _send(client, page, form, user)
    if form.asks != "user":
        return first
    forms = [each for each in first.landing.second_steps + first.landing.forms if each.asks != "user"]
    if not (form_after := usable_form(client, structs.replace(first.landing, forms=forms))):
        raise NoWayIn(f"the site took the user name {user.username}, and then asked for no password")
    second = await _send(client, first.landing, form_after, user)
    if not second.landing.can_log_out:
        second.landing.forms += second.landing.second_steps
    return structs.replace(second, entrance=page, had_captcha=first.had_captcha or second.had_captcha)


async def _send(client: LoginClient, page: PageView, form: Form, user: Credentials) -> LoginAttempt:
    if refusal := client.refusal(form.action or ""):
        raise NoWayIn(f"the login form cannot be sent, for {refusal}")
    answer = ""
    if form.captcha and form.captcha_image:
        solver = await solver_for(client)
        answer = await read_picture(client, solver, await _picture(client, form.captcha_image, page.url))
    before = len(client.visit.cookies)
    try:
        reply = await client.submit(form.submission(*user, answer), page.url)
    except OffSiteRedirect as error:
        raise elsewhere(client, client.scrubber.text(str(error))) from None
    return LoginAttempt(
        method="form",
        entrance=page,
        landing=await client.follow(reply),
        moved=reply.moves_to is not None,
        posted_to=None if reply.moves_to else reply.url,
        got_cookies=any(cookie.value for cookie in client.visit.cookies[before:]),
        had_captcha=bool(answer),
    )


async def solver_for(client: LoginClient) -> tuple[solvers.Solver, str]:
    name = client.task.seed.settings.policy.captcha_solver_id
    if name is None:
        raise NoWayIn("the login form has a CAPTCHA, and the policy names no solver")

    def look_up() -> tuple[solvers.Solver, str]:
        with client.visit.db.read() as tx:
            solver = solvers.get_solver(tx, name)
            encrypted = solver and solvers.encrypted_key(tx, solver.id)
        if not (solver and encrypted):
            raise NoWayIn(f"the login form has a CAPTCHA, and there is no solver {name!r}")
        return solver, client.visit.db.keyring.decrypt(encrypted)

    try:
        return await asyncio.to_thread(look_up)
    except WrongKey as error:
        raise NoWayIn(str(error)) from None


async def read_picture(client: LoginClient, solver: tuple[solvers.Solver, str], picture: bytes) -> str:
    if not picture:
        raise NoWayIn("the picture of the login form's CAPTCHA could not be had")
    await _note_solver(client, solver[0].name)
    try:
        answer = await solve(client.visit.client, *solver, picture)
    except Unsolved as error:
        await _note_solver(client, None)
        raise SolverFault(str(error)) from None
    await _note_solver(client, None)
    return answer


async def _note_solver(client: LoginClient, name: str | None) -> None:
    """Tells reports what the login is waiting for. If the crawl ends meanwhile, the note stays."""

    def apply(session: Session) -> None:
        session.awaited_solver = name

    def write() -> None:
        with client.visit.db.write() as tx:
            login_sessions.change(tx, client.task.seed.launch_id, client.login.site, apply)

    await asyncio.to_thread(write)


async def _picture(client: LoginClient, source: str, page_url: str) -> bytes:
    if not source.startswith("data:"):
        return b"" if client.refusal(source) else await client.picture(source, page_url)
    kind, _, data = source.partition(",")
    try:
        return base64.b64decode(unquote_to_bytes(data)) if kind.endswith("base64") else unquote_to_bytes(data)
    except ValueError:
        return b""
