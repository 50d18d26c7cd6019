"""Which credentials go with each leased URL."""

import random
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from msgspec import Struct

from hirsel.shared.frontier import login_sessions, login_sites, seeds
from hirsel.shared.frontier.lease.claims import Task
from hirsel.shared.frontier.lease.credentials import is_https
from hirsel.shared.frontier.login_sessions import Session
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.jobs import stored_logins
from hirsel.shared.jobs.cookie_files import unpack
from hirsel.shared.rules.login_urls import is_logout, may_receive, site_key, without_nonces
from hirsel.shared.rules.walls import is_inner_page
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.encrypted_settings import secrets_in
from hirsel.shared.runtime.secrets import WrongKey
from hirsel.shared.web.http import Cookie, Exchange, domains_of
from hirsel.shared.web.http.request import basic_credentials
from hirsel.shared.web.urls import registered_domain, resolve, split
from hirsel.shared.web.urls.domains import www_twin
from hirsel.shared.web.warc.secret_masks import Scrubber

_SHORTEST_SENT = 4  # a PIN; anything shorter is in most requests by chance


class Credentials(NamedTuple):
    username: str
    password: str

    def __repr__(self) -> str:
        return f"Credentials({self.username!r})"

    @property
    def as_basic(self) -> str:
        return basic_credentials(f"{quote(self.username, safe='')}:{quote(self.password, safe='')}")


class Login(Struct, kw_only=True):
    """A task's credentials and session. With no `homes` there is no login, only secrets to mask in the archive."""

    session: Session
    scrubber: Scrubber
    site: str = ""
    homes: tuple[str, ...] = ()  # where the credentials may go
    users: list[Credentials] = []
    url: str | None = None
    test: str | None = None
    stored_for: str | None = None  # the domain, if these are stored credentials
    trusted: tuple[str, ...] = ()  # the certificates that were stored with them

    @property
    def user(self) -> Credentials | None:
        return next((each for each in self.users if each.username == self.session.username), None)

    def is_for(self, url: str) -> bool:
        return bool(self.homes) and (site_key(url) == self.site or may_receive(url, self.homes[:1]))

    def logs_out(self, url: str) -> bool:
        return bool(self.homes) and (is_logout(url) or without_nonces(url) in self.session.logouts)

    def authorization(self, url: str) -> str | None:
        basic = self.session.method == "basic" and self.session.state == "in"
        return self.user.as_basic if basic and self.user and may_receive(url, self.homes) else None

    def scrubbed(self, exchange: Exchange, spool_dir: Path, cookies: Iterable[Cookie]) -> Exchange:
        return self.scrubber.with_sessions(cookies).exchange(exchange, spool_dir, cookies=True)


def cookies_only(seed: SeedRow) -> Login:
    """For a host that is sent a login's cookies, though the seed does not log in to it."""
    return Login(session=Session(seed_id=seed.id), scrubber=Scrubber(()))


def scrubber_for_scripts(seed: SeedRow) -> Scrubber:
    """Finds a behaviour script's secrets. It may send them in any request, so even plain words are matched."""
    secrets = secrets_in(seed.settings.behavior_parameters)
    return Scrubber(tuple(each for each in secrets if len(each) >= _SHORTEST_SENT), thorough=True)


def attach(tx: Tx, tasks: Sequence[Task], host: str, cookies: list[Cookie]) -> None:
    """Sets `login` on tasks of one origin, and adds the cookies from a seed's cookie file to `cookies`."""
    shares_a_login = any(cookie.private for cookie in cookies)
    by_seed: dict[int, Login | None] = {}
    by_site: dict[str, Session] = {}
    for task in tasks:
        seed = task.seed
        if seed.id not in by_seed:
            login = by_seed[seed.id] = None if seed.locked else _login(tx, seed, task.url, shares_a_login)
            if login and login.homes:
                login.session = by_site.setdefault(login.site, login.session)
            packed = None if seed.locked else seed.settings.cookies
            if packed and _takes_cookies(seed, host, tasks):
                # What the site has set since comes later, and so wins.
                cookies[:0] = _given_cookies(packed, host, is_https(seed))
    has_secrets = any(cookie.private for cookie in cookies)
    for task in tasks:
        task.login = by_seed[task.seed.id] or (cookies_only(task.seed) if has_secrets else None)
    homes = {split(url).host for login in by_seed.values() if login for url in login.homes}
    if has_secrets or any(task.login and task.login.is_for(task.url) for task in tasks):
        homes.add(host)
    for launch_id in {task.seed.launch_id for task in tasks}:
        login_sites.note(tx, launch_id, homes)


def _login(tx: Tx, seed: SeedRow, url: str, shares_a_login: bool) -> Login | None:
    login = _own(seed)
    if not (login and login.is_for(url) and login.users):
        login = _stored(tx, seed, url, login) or login
    if shares_a_login and not (login and login.is_for(url)):
        # Cookies are the launch's, so a seed on a site that another has logged in to is logged in too.
        first = login_sessions.get(tx, seed.launch_id, site_key(url))
        if first and (owner := seeds.load(tx, [first.seed_id]).get(first.seed_id)) and not owner.locked:
            login = _stored(tx, owner, url, None) if not owner.settings.password else None
            login = login or _own(owner)
    if login and login.homes:
        known = login_sessions.get(tx, seed.launch_id, login.site)
        if known and not (known.state == "out" and login.session.state == "refused"):
            login.session = known
        else:
            login_sessions.save(tx, seed.launch_id, login.site, login.session)
    return login


def _own(seed: SeedRow) -> Login | None:
    settings, session = seed.settings, Session(seed_id=seed.id)
    users = (
        [Credentials(settings.username, settings.password)] if settings.username and settings.password else []
    )
    secrets = (*(user.password for user in users), unquote((seed.userinfo or "").partition(":")[2]))
    secrets = tuple(filter(None, (*secrets, *secrets_in(settings.behavior_parameters))))
    has_cookies = settings.cookies and registered_domain(split(seed.url).host) in _sites_in(settings.cookies)
    if not (users or has_cookies):
        return Login(session=session, scrubber=Scrubber(secrets)) if secrets else None
    url = settings.login_url and resolve(settings.login_url, seed.url)
    return Login(
        session=session,
        scrubber=Scrubber(secrets),
        site=site_key(seed.url),
        homes=(seed.url, url) if url else (seed.url,),
        users=users,
        url=url,
        test=settings.login_test,
    )


def _stored(tx: Tx, seed: SeedRow, url: str, own: Login | None) -> Login | None:
    found = seed.settings.policy.authentication.enabled and stored_logins.login_for(tx, split(url).host)
    if not found:
        return None
    encrypted = stored_logins.encrypted_passwords(tx, found.domain)
    try:
        passwords = {username: tx.keyring.decrypt(password) for username, password in encrypted.items()}
    except WrongKey as error:
        seed.locked = error.remark.text
        return None
    users = [Credentials(each.username, passwords[each.username]) for each in found.users if each.working]
    random.shuffle(users)
    session = Session(seed_id=seed.id)
    if not users:
        session.state = "refused"
        session.reason = f"no stored user of {found.domain} is working"
    # The page that led here may be anyone's, so its port and scheme earn no trust on the login's own host.
    names = (found.domain, www_twin(found.domain))
    front = found.login_url if split(found.login_url).host in names else f"https://{found.domain}/"
    if split(seed.url).host in names and may_receive(seed.url, [found.login_url, seed.url]):
        front = seed.url
    return Login(
        session=session,
        scrubber=Scrubber((*passwords.values(), *(own.scrubber.secrets if own else ()))),
        site=site_key(url),
        homes=(front, found.login_url),
        users=users,
        url=found.login_url,
        test=found.login_test,
        stored_for=found.domain,
        trusted=found.trusted_certificates,
    )


def _takes_cookies(seed: SeedRow, host: str, tasks: Sequence[Task]) -> bool:
    """Whether the cookie file applies to this host. It may hold logins to many sites, which embeds must not use."""
    own = {registered_domain(split(url).host) for url in (seed.url, *(seed.landings or "").split())}
    return registered_domain(host) in own or any(
        task.seed.id == seed.id and (is_inner_page(task.path) or not task.path.rstrip("R")) for task in tasks
    )


@lru_cache(64)
def _sites_in(packed: str) -> set[str]:
    return {registered_domain(each.host) for each in unpack(packed)}


@lru_cache(256)
def _given_cookies(packed: str, host: str, https_only: bool) -> list[Cookie]:
    """The cookie file's cookies for a host. Values become UTF-8 bytes read as Latin-1, as headers are held."""
    domains = domains_of(host)
    return [
        Cookie(
            each.host,
            each.path,
            each.name,
            each.value.encode().decode("latin-1"),
            not each.subdomains,
            each.secure or https_only,
            each.expires,
            True,
        )
        for each in unpack(packed)
        if each.host in domains
    ]
