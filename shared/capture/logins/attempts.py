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
from hirsel.shared.capture.logins.requests import Astray, Errand
from hirsel.shared.frontier.lease.credentials import is_downgrade
from hirsel.shared.frontier.lease.login_plans import Credentials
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


def can_use_browser(errand: Errand) -> bool:
    return errand.task.seed.settings.render != "never" and find_chromium(errand.post.settings) is not None


def elsewhere(errand: Errand, url: str) -> NoWayIn:
    if is_downgrade(errand.task.seed, url):
        return NoWayIn(
            f"the login form would send the password to {page_of(url)}, which is not HTTPS as the seed is."
            " Name an HTTPS login page in login_url, or if the site has none, give the seed as http://"
        )
    return NoWayIn(
        f"the login form would send the password to {page_of(url)}, which is another site or is not HTTPS."
        " If that is right, name its login page in login_url"
    )


def usable_form(errand: Errand, page: PageView) -> Form | None:
    forms = [form for form in page.forms if form.action]
    if forms and not errand.is_home(page.url):
        raise elsewhere(errand, page.url)
    # Counting the page's own URL stops an HTTPS page from posting over HTTP.
    homes = (*errand.login.homes, page.url)
    if own := [
        form for form in forms if errand.is_home(form.action or "") and may_receive(form.action or "", homes)
    ]:
        return own[0]
    if forms:
        raise elsewhere(errand, forms[0].action or "")
    return None


async def by_basic(errand: Errand, page: PageView, user: Credentials) -> LoginAttempt:
    if not errand.is_home(page.url):
        raise elsewhere(errand, page.url)
    landing = await errand.look(page.url, headers=[("Authorization", user.as_basic)])
    return LoginAttempt(method="basic", entrance=page, landing=landing, moved=True)


async def by_form(errand: Errand, page: PageView, form: Form, user: Credentials) -> LoginAttempt:
    first = await _send(errand, page, form, user)
    if form.asks != "user":
        return first
    forms = [each for each in first.landing.second_steps + first.landing.forms if each.asks != "user"]
    if not (form_after := usable_form(errand, structs.replace(first.landing, forms=forms))):
        raise NoWayIn(f"the site took the user name {user.username}, and then asked for no password")
    second = await _send(errand, first.landing, form_after, user)
    if not second.landing.can_log_out:
        second.landing.forms += second.landing.second_steps
    return structs.replace(second, entrance=page, had_captcha=first.had_captcha or second.had_captcha)


async def _send(errand: Errand, page: PageView, form: Form, user: Credentials) -> LoginAttempt:
    if refusal := errand.refusal(form.action or ""):
        raise NoWayIn(f"the login form cannot be sent, for {refusal}")
    answer = ""
    if form.captcha and form.captcha_image:
        solver = await solver_for(errand)
        answer = await read_picture(errand, solver, await _picture(errand, form.captcha_image, page.url))
    before = len(errand.post.cookies)
    try:
        reply = await errand.submit(form.submission(*user, answer), page.url)
    except Astray as astray:
        raise elsewhere(errand, errand.scrubber.text(str(astray))) from None
    return LoginAttempt(
        method="form",
        entrance=page,
        landing=await errand.follow(reply),
        moved=reply.moves_to is not None,
        posted_to=None if reply.moves_to else reply.url,
        got_cookies=any(cookie.value for cookie in errand.post.cookies[before:]),
        had_captcha=bool(answer),
    )


async def solver_for(errand: Errand) -> tuple[solvers.Solver, str]:
    name = errand.task.seed.settings.policy.captcha_solver_id
    if name is None:
        raise NoWayIn("the login form has a CAPTCHA, and the policy has no captcha_solver_id")

    def look_up() -> tuple[solvers.Solver, str]:
        with errand.post.db.read() as tx:
            solver = solvers.get_solver(tx, name)
            encrypted = solver and solvers.encrypted_key(tx, solver.id)
        if not (solver and encrypted):
            raise NoWayIn(f"the login form has a CAPTCHA, and there is no solver {name!r}")
        return solver, errand.post.db.keyring.decrypt(encrypted)

    try:
        return await asyncio.to_thread(look_up)
    except WrongKey as error:
        raise NoWayIn(str(error)) from None


async def read_picture(errand: Errand, solver: tuple[solvers.Solver, str], picture: bytes) -> str:
    if not picture:
        raise NoWayIn("the picture of the login form's CAPTCHA could not be had")
    try:
        return await solve(errand.post.client, *solver, picture)
    except Unsolved as error:
        raise NoWayIn(str(error)) from None


async def _picture(errand: Errand, source: str, page_url: str) -> bytes:
    if not source.startswith("data:"):
        return b"" if errand.refusal(source) else await errand.picture(source, page_url)
    kind, _, data = source.partition(",")
    try:
        return base64.b64decode(unquote_to_bytes(data)) if kind.endswith("base64") else unquote_to_bytes(data)
    except ValueError:
        return b""
