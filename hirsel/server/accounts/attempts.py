"""Limits on wrong passwords. They are counted in the database, so that all servers share them.

One address runs out of guesses at a name long before the name does, so a lone stranger locks out only themselves.
A browser in which the person has signed in before holds a key, and is counted by that alone: no number of strangers
can use up its guesses.
"""

import secrets
from collections.abc import Sequence
from ipaddress import IPv6Address, IPv6Network, ip_address, ip_network

from hirsel.server.hashed_keys import digest_of
from hirsel.shared.base.names import key_of
from hirsel.shared.runtime.db.database import Tx

WINDOW = 15 * 60.0  # seconds for which a wrong password counts
FOR_NAME_AT_ADDRESS, FOR_NAME, FOR_ADDRESS, FOR_BROWSER = 5, 20, 50, 10
MOST_BROWSERS = 10  # for each person

Limits = dict[str, int]  # by counter


def address_of(peer: str, forwarded_for: str, trusted_proxies: Sequence[str]) -> str:
    """The client's address, or its /64 for IPv6. Only the hops that trusted proxies added are believed."""
    found, proxies = peer, [ip_network(each) for each in trusted_proxies]
    for hop in (peer, *reversed(forwarded_for.split(","))):
        try:
            address = ip_address(_without_port(hop.strip()))
        except ValueError:
            break
        if isinstance(address, IPv6Address):
            address = address.ipv4_mapped or address
        found = str(address if address.version == 4 else IPv6Network((int(address), 64), strict=False))
        if not any(address in network for network in proxies):
            break
    return found


def limits_for(tx: Tx, name: str, address: str, person_id: int | None, browser_key: str) -> Limits:
    digest = digest_of(browser_key)
    known = tx.value("SELECT person_id FROM known_browsers WHERE digest = :digest", digest=digest)
    counter = _counter_of(name)
    if known is not None and known == person_id:
        return {f"{counter} {digest}": FOR_BROWSER}
    return {f"{counter} {address}": FOR_NAME_AT_ADDRESS, counter: FOR_NAME, address: FOR_ADDRESS}


def limits_when_signed_in(name: str) -> Limits:
    return {f"{_counter_of(name)} signed in": FOR_NAME_AT_ADDRESS}


def seconds_to_wait(tx: Tx, limits: Limits) -> float:
    waits = [0.0]
    for counter, most in limits.items():
        oldest = tx.value(
            """SELECT made_at FROM sign_in_attempts WHERE counter = :counter
               ORDER BY made_at DESC LIMIT 1 OFFSET :newer""",
            counter=counter,
            newer=most - 1,
        )
        waits.append(oldest + WINDOW - tx.now if oldest else 0.0)
    return max(waits)


def count(tx: Tx, limits: Limits) -> list[int]:
    """Counts an attempt before its password is checked, so that guesses sent together cannot pass a limit."""
    tx.run("DELETE FROM sign_in_attempts WHERE made_at < :old", old=tx.now - WINDOW)
    return tx.insert("sign_in_attempts", [{"counter": counter, "made_at": tx.now} for counter in limits])


def withdraw(tx: Tx, counted: list[int]) -> None:
    tx.run("DELETE FROM sign_in_attempts WHERE id IN :ids", ids=counted)


def remember_browser(tx: Tx, person_id: int, old_key: str = "") -> str:
    """A new key for the browser, in place of its old one."""
    tx.run(
        f"""DELETE FROM known_browsers WHERE person_id = :id AND (digest = :old OR digest NOT IN (
                SELECT digest FROM known_browsers WHERE person_id = :id AND digest <> :old
                ORDER BY added_at DESC LIMIT {MOST_BROWSERS - 1}))""",
        id=person_id,
        old=digest_of(old_key),
    )
    key = secrets.token_hex(24)
    tx.insert_new("known_browsers", [{"digest": digest_of(key), "person_id": person_id, "added_at": tx.now}])
    return key


def forget(tx: Tx, person_id: int, name: str) -> None:
    tx.run("DELETE FROM known_browsers WHERE person_id = :id", id=person_id)
    tx.run("DELETE FROM sign_in_attempts WHERE counter LIKE :start", start=f"{_counter_of(name)}%")


def _counter_of(name: str) -> str:
    """A digest, since people sometimes type their password as their name."""
    return digest_of(key_of(name))


def _without_port(hop: str) -> str:
    """Some proxies write 192.0.2.1:4711 or [2001:db8::1]:4711."""
    if hop.startswith("["):
        return hop[1:].partition("]")[0]
    return hop.partition(":")[0] if hop.count(":") == 1 else hop
