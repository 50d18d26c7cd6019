"""Starbelly's domain logins: credentials that any job may use, if its policy enables authentication."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from hirsel.shared.base.masks import MASK, mask_credentials
from hirsel.shared.base.problems import Findings, Mistake, SourcePosition, shown
from hirsel.shared.jobs.addresses import read_address
from hirsel.shared.jobs.certificate_shapes import CERTIFICATES
from hirsel.shared.jobs.network_shapes import HOST
from hirsel.shared.jobs.reference_shapes import check_secret
from hirsel.shared.jobs.shapes import (
    ANYTHING,
    BOOLEAN,
    TEXT,
    Values,
    given,
    list_of,
    optional,
    record,
    scalar,
)
from hirsel.shared.rules.login_urls import may_receive
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.urls.domains import www_twin

MAX_USERS = 100


class User(Struct):
    username: str
    working: bool = True  # false from when the site refuses the user until a new password is set


class DomainLogin(Struct):
    domain: str
    login_url: str
    login_test: str | None
    users: list[User]
    trusted_certificates: tuple[str, ...] = ()


def literal_secret(value: object) -> str:
    if not isinstance(value, str):
        raise Mistake("is not text", "Put it in quotes.")
    return check_secret(value)


def plain_url(written: str) -> str:
    url = read_address(written)
    if url.scheme_assumed:
        raise Mistake(f"{shown(written)} has no scheme", "Start it with https:// or http://.")
    if mask_credentials(url.url) != url.url:
        raise Mistake("holds a user name or password", "Give those apart from it.")
    return url.url


def _without_files(certificates: tuple[object, ...]) -> tuple[object, ...]:
    if not all(isinstance(each, str) for each in certificates):
        raise Mistake(
            "is neither a certificate nor a fingerprint", "Give PEM text, or sha256: and 64 digits."
        )
    return certificates


_USER = record({"username": scalar(literal_secret), "password": scalar(literal_secret), "working": BOOLEAN})
_LOGIN = record(
    {
        "domain": ANYTHING,
        "login_url": TEXT.then(plain_url),
        "login_test": optional(TEXT),
        "users": list_of(_USER, "user"),
        "trusted_certificates": CERTIFICATES.then(_without_files),
    }
)


def list_logins(tx: Tx, after: str = "", limit: int = 1000) -> list[DomainLogin]:
    sql = "SELECT domain FROM domain_logins WHERE domain > :after ORDER BY domain LIMIT :limit"
    return [found for each in tx.column(sql, after=after, limit=limit) if (found := find_login(tx, each))]


def get_login(tx: Tx, domain: str) -> DomainLogin | None:
    return find_login(tx, _domain(domain))


def login_for(tx: Tx, host: str) -> DomainLogin | None:
    """The host's own login, or else that of the same site with or without www."""
    twin = www_twin(host)
    return find_login(tx, host) or (find_login(tx, twin) if twin else None)


def hosts_served(tx: Tx, domain: str) -> list[str]:
    """The hosts on which a login for this domain is used."""
    host = _domain(domain)
    twin = www_twin(host)
    return [host, twin] if twin and not find_login(tx, twin) else [host]


def find_login(tx: Tx, host: str) -> DomainLogin | None:
    row = tx.one("SELECT * FROM domain_logins WHERE domain = :domain", domain=host)
    if row is None:
        return None
    users = tx.all("SELECT username, working FROM domain_users WHERE domain = :d ORDER BY username", d=host)
    listed = [User(username, bool(working)) for username, working in users]
    trusted = msgspec.json.decode(row.certificates or "[]", type=tuple[str, ...])
    return DomainLogin(host, row.login_url, row.login_test, listed, trusted)


def set_login(tx: Tx, domain: str, data: Mapping[str, Any]) -> DomainLogin:
    """Creates or updates a login. Omitted fields are kept, and `users` replaces the whole list."""
    host, at = _domain(domain), SourcePosition(Findings(), "login")
    values = _LOGIN.read(data, at)
    at.findings.raise_errors()
    old = find_login(tx, host)
    url: str = values.get("login_url") or (old.login_url if old else "")
    if not url:
        at.inside("login_url").error("is missing", "Give the address of the page that has the form.")
        at.findings.raise_errors()
    # Passwords are not kept if the server changes, or an editor could redirect them to a server of their own.
    moved = old is not None and not may_receive(url, [old.login_url])
    listed = values.get("users")
    if listed is None:
        listed = [{"username": user.username} for user in old.users] if old else []
    users = _users(tx, host, listed, at, keep=not moved)
    at.findings.raise_errors()
    test = values.get("login_test", old and old.login_test)
    trusted = values.get("trusted_certificates", old and old.trusted_certificates) or ()
    delete_login(tx, host)
    tx.run(
        "INSERT INTO domain_logins VALUES (:domain, :url, :test, :trusted)",
        domain=host,
        url=url,
        test=test,
        trusted=msgspec.json.encode(trusted).decode(),
    )
    tx.each("INSERT INTO domain_users VALUES (:domain, :username, :password, :working)", users)
    return DomainLogin(host, url, test, [User(each["username"], each["working"]) for each in users], trusted)


def delete_login(tx: Tx, domain: str) -> bool:
    host = _domain(domain)
    tx.run("DELETE FROM domain_users WHERE domain = :domain", domain=host)
    return bool(tx.run("DELETE FROM domain_logins WHERE domain = :domain", domain=host))


def encrypted_passwords(tx: Tx, host: str) -> dict[str, str]:
    return dict(tx.all("SELECT username, password FROM domain_users WHERE domain = :domain", domain=host))


def mark_refused(tx: Tx, host: str, username: str) -> None:
    sql = "UPDATE domain_users SET working = FALSE WHERE domain = :domain AND username = :username"
    tx.run(sql, domain=host, username=username)


def _domain(written: str) -> str:
    at = SourcePosition(Findings(), "login")
    host: str = HOST.read(written, at.inside("domain"))
    at.findings.raise_errors()
    return host.strip("[]")


def _users(tx: Tx, host: str, listed: list[Values], at: SourcePosition, *, keep: bool) -> list[Values]:
    if len(listed) > MAX_USERS:
        at.inside("users").error(f"has more than {MAX_USERS} users", "Remove some.")
        return []
    old = {row.username: row for row in tx.all("SELECT * FROM domain_users WHERE domain = :d", d=host)}
    rows: dict[str, Values] = {}
    for index, user in enumerate(map(given, listed)):
        place = at.inside("users").inside(f"user {index + 1}", index=index)
        username, password = user.get("username", ""), user.get("password", MASK)
        if not username or username in rows:
            place.inside("username").error("is missing, or listed twice", "Name each user once.")
        elif password != MASK:
            rows[username] = {"password": tx.keyring.encrypt(password), "working": True}
        elif username in old and keep:
            working = user.get("working", bool(old[username].working))
            rows[username] = {"password": old[username].password, "working": working}
        else:
            cause = (
                "is missing" if username not in old else "cannot be kept, as login_url is on another server"
            )
            place.inside("password").error(cause, f"Give the password of {shown(username)}.")
    return [{"domain": host, "username": name, **row} for name, row in sorted(rows.items())]
