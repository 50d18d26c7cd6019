"""Decides whether a login worked, from what changed in the site's pages. No clock or socket."""

from typing import NamedTuple

from hirsel.shared.capture.logins.attempts import LoginAttempt
from hirsel.shared.capture.logins.pages import PageView
from hirsel.shared.frontier.login_sessions import Proof, State
from hirsel.shared.rules.login_urls import is_login, page_of


class LoginFinding(NamedTuple):
    state: State
    proof: Proof | None = None
    reason: str | None = None


def holds(proof: Proof, page: PageView, form_url: str | None, text: str | None) -> bool:
    if proof.by == "logout":
        return page.can_log_out
    if proof.by == "text":
        return (text or "") in page.text
    return not (page.is_closed(form_url) or (proof.by == "formless" and page.sign(form_url) == "form"))


def weigh(
    attempt: LoginAttempt, before: PageView | None, after: PageView | None, text: str | None
) -> LoginFinding:
    """`before` and `after` are the wanted page around the login. `text` is shown only to logged-in users."""
    entrance, landing = attempt.entrance, attempt.landing
    views = [page for page in (after, landing) if page]
    if text:
        shown = next((page for page in views if text in page.text), None)
        return (
            LoginFinding("in", Proof(shown.url, "text"))
            if shown
            else _refused("the text that shows once signed in is not there")
        )
    complains = landing.complaints > entrance.complaints
    if before and after and _has_opened(before, after, entrance.url) and not (complains and after.complaints):
        return LoginFinding("in", Proof(after.url, "logout" if after.can_log_out else "formless"))
    if not (entrance.can_log_out or (before and before.can_log_out)) and (
        member := next((page for page in views if page.can_log_out), None)
    ):
        return LoginFinding("in", Proof(member.url, "logout"))
    if landing.is_challenge:
        return _refused("it answered with a challenge page")
    if landing.status >= 400 and not (attempt.moved and landing.status == 404):
        return _refused(f"it answered {landing.status}")
    if complains:
        return _refused("its answer reads like a refusal")
    if landing.forms:
        everywhere = (
            attempt.moved and attempt.got_cookies and not (is_login(landing.url) or landing.is_closed())
        )
        if everywhere or _gained_links(before, after):
            return LoginFinding(
                "unconfirmed",
                reason="the site shows its form still. To be sure, give some text that shows once signed in",
            )
        return _refused("it showed the form again")
    if not (attempt.moved or attempt.got_cookies):
        return _refused("it set no cookie")
    return LoginFinding("in")


def stays_closed(before: PageView | None, after: PageView | None, form_url: str) -> bool:
    """Whether the wanted page still demands a login. The login page does not count, as it may keep its form."""
    if not (before and after and before.is_closed(form_url) and after.is_closed(form_url)):
        return False
    return not (after.forms and (is_login(after.url) or page_of(after.url) == page_of(form_url)))


def _has_opened(before: PageView, after: PageView, form_url: str) -> bool:
    was, now = before.sign(form_url), after.sign(form_url)
    opened = after.status < 400 and not after.is_challenge and now in (None, "link")
    # A redirect from the login page is no lasting proof: it may later redirect anyone.
    return was not in (None, "link") and opened and not (after.moves_to and is_login(after.url))


def _gained_links(before: PageView | None, after: PageView | None) -> bool:
    return bool(before and after and set(map(page_of, after.links)) - set(map(page_of, before.links)))


def _refused(how: str) -> LoginFinding:
    return LoginFinding("refused", reason=how)
