"""What a launch's logins mean for each seed's verdict, and for `hirsel why`."""

from msgspec import Struct

from hirsel.shared.base.remedies import Action, Remark, Remedy
from hirsel.shared.frontier import login_sessions
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.login_sessions import Session, State
from hirsel.shared.rules.login_urls import site_key
from hirsel.shared.runtime.db.database import Tx

_WAYS = {"form": "by its form", "browser": "with the browser", "basic": "by HTTP authentication"}


class LoginReport(Struct):
    site: str
    state: State
    logins: int
    failed: bool
    reason: str
    turned_away: int = 0  # pages that asked for a login all the same


def logins_of(tx: Tx, launch_id: int) -> dict[str, LoginReport]:
    return {site: _report(site, session) for site, session in login_sessions.of_launch(tx, launch_id).items()}


def explain_login(tx: Tx, launch: Launch, url: str) -> list[Remark]:
    session = login_sessions.get(tx, launch.id, site_key(url))
    if session is None:
        return []
    report = _report(site_key(url), session)
    lines = [Remark(f"Login: {report.reason}.")]
    return [*lines, Remark("", Remedy(Action.RETRY_LOGIN, job=launch.job_id))] if report.failed else lines


def _report(site: str, session: Session) -> LoginReport:
    return LoginReport(
        site,
        session.state,
        session.logins,
        login_sessions.has_failed(session),
        _in_words(session),
        session.turned_away,
    )


def _in_words(session: Session) -> str:
    if session.state == "lost":
        return f"paused, as {session.reason}"
    if login_sessions.has_failed(session):
        return f"the login failed: {session.reason}"
    if session.state == "out" and session.awaited_solver:
        return f"not logged in, as the solver {session.awaited_solver} has not yet answered the CAPTCHA"
    if session.state == "out" and session.attempts:
        return "not logged in, as the attempt has not come to an end"
    if session.state == "out":
        return "not logged in, as no login form was found. Name its login page"
    if session.method == "cookies":
        words = "the given cookies were used"
    else:
        words = f"logged in as {session.username} {_WAYS[session.method or 'form']}"
    if session.logins > 1:
        words += f", {session.logins:,} times"
    if session.turned_away:
        words += f"; {session.turned_away:,} of its pages asked for a login all the same"
    return f"{words}, but {session.reason}" if session.reason else words
