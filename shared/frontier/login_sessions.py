"""Each launch's login state for each site, and the lock that lets one worker at a time log in."""

from collections.abc import Callable, Collection
from typing import Literal

import msgspec
from msgspec import Struct

from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.rules.login_urls import site_key
from hirsel.shared.runtime.db.database import Tx

State = Literal["out", "in", "unconfirmed", "refused", "lost"]
Method = Literal["form", "browser", "basic", "cookies"]


class Proof(Struct, frozen=True):
    """A page that tells whether the login still holds."""

    url: str
    # The page demands no login; has no login form; has a logout link; contains login_test.
    by: Literal["open", "formless", "logout", "text"]


class Session(Struct, kw_only=True, omit_defaults=True):
    seed_id: int
    state: State = "out"
    reason: str | None = None
    awaited_solver: str | None = None  # has been sent a CAPTCHA, and has not answered
    logins: int = 0
    attempts: int = 0  # since the last that succeeded, counted before they are made
    searches: int = 0  # for a form, on pages that were not due
    browser_searches: int = 0
    needless: int = 0  # repeat logins that turned out to be unnecessary
    turned_away: int = 0  # pages that stayed closed
    username: str | None = None
    method: Method | None = None
    form_url: str | None = None
    proof: Proof | None = None
    logouts: list[str] = []  # logout links that only their text identified


_decode = msgspec.json.Decoder(Session).decode


def of_launch(tx: Tx, launch_id: int) -> dict[str, Session]:
    rows = tx.all("SELECT site, session FROM sessions WHERE launch_id = :launch", launch=launch_id)
    return {site: _decode(stored) for site, stored in rows}


def get(tx: Tx, launch_id: int, site: str) -> Session | None:
    sql = "SELECT session FROM sessions WHERE launch_id = :launch AND site = :site"
    stored = tx.value(sql, launch=launch_id, site=site)
    return _decode(stored) if stored else None


def save(tx: Tx, launch_id: int, site: str, session: Session) -> None:
    tx.run(
        """INSERT INTO sessions (launch_id, site, session) VALUES (:launch, :site, :session)
           ON CONFLICT (launch_id, site) DO UPDATE SET session = excluded.session""",
        launch=launch_id,
        site=site,
        session=msgspec.json.encode(session).decode(),
    )


def change(tx: Tx, launch_id: int, site: str, edit: Callable[[Session], None]) -> Session | None:
    """None if the launch has been deleted."""
    if session := get(tx, launch_id, site):
        edit(session)
        save(tx, launch_id, site, session)
    return session


def withhold(tx: Tx, seed: SeedRow, method: Method, reason: str) -> None:
    """Records why a password from a seed's URL or behaviour script was not sent, for the seed's verdict."""
    if not get(tx, seed.launch_id, site := site_key(seed.url)):
        save(
            tx, seed.launch_id, site, Session(seed_id=seed.id, state="refused", method=method, reason=reason)
        )


def hold(tx: Tx, launch_id: int, site: str, lease_id: int) -> bool:
    """Takes the site's login lock, if it is free. The lock ends with the lease, so a dead worker blocks nobody."""
    if tx.value(
        """SELECT 1 FROM sessions s JOIN leases l ON l.id = s.held_by
           WHERE s.launch_id = :launch AND site = :site AND l.id <> :lease AND l.expires_at > :now""",
        launch=launch_id,
        site=site,
        lease=lease_id,
        now=tx.now,
    ):
        return False
    sql = "UPDATE sessions SET held_by = :lease WHERE launch_id = :launch AND site = :site"
    tx.run(sql, launch=launch_id, site=site, lease=lease_id)
    return True


def let_go(tx: Tx, launch_id: int, site: str, lease_id: int) -> None:
    tx.run(
        "UPDATE sessions SET held_by = NULL WHERE launch_id = :launch AND site = :site AND held_by = :lease",
        launch=launch_id,
        site=site,
        lease=lease_id,
    )


def failed_sites(tx: Tx, launch_id: int, sites: Collection[str], seed_ids: Collection[int]) -> set[str]:
    """The sites of the failed logins, among those of these sites and seeds."""
    return {
        site
        for site, session in of_launch(tx, launch_id).items()
        if (site in sites or session.seed_id in seed_ids) and has_failed(session)
    }


def try_again(tx: Tx, launch_id: int, sites: Collection[str]) -> None:
    """Gives the failed logins of these sites a clean slate."""
    for site, session in of_launch(tx, launch_id).items() if sites else ():
        if site not in sites or not has_failed(session):
            continue
        if session.state == "lost":
            fresh = msgspec.structs.replace(session, state="in", reason=None, attempts=0, needless=0)
        else:
            fresh = Session(seed_id=session.seed_id, logouts=session.logouts)
        save(tx, launch_id, site, fresh)


def has_failed(session: Session) -> bool:
    return session.state in ("refused", "lost") or (session.state == "out" and session.reason is not None)
