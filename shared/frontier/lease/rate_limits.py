"""The operator's rate limits: a default, one for a host, or one for a group of hosts that share a token."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import Literal

from msgspec import Struct

from hirsel.shared.base import names
from hirsel.shared.base.errors import InputError
from hirsel.shared.base.problems import nearest, shown
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.frontier import origins
from hirsel.shared.frontier.lease import releases
from hirsel.shared.frontier.lease.turns import EVERY_HOST
from hirsel.shared.runtime.db.database import FRONTIER, LAUNCHES, Tx
from hirsel.shared.web.urls import resolve, split

MAX_CONNECTIONS = 64
MAX_DELAY = 86_400.0

_GROUP = "@"  # no host name starts with it
_CLOCK_SLACK = 1.0


class Limit(Struct):
    """A rate limit. A value that is None comes from the default limit."""

    kind: Literal["default", "host", "group"]
    name: str
    delay: float | None
    connections: int | None
    hosts: list[str] = []
    outranked_by: str | None = None  # the group that this host is in

    @property
    def token(self) -> str:
        return {"default": EVERY_HOST, "host": self.name, "group": _GROUP + self.name}[self.kind]


def host_token(written: str) -> str:
    """A host name as the frontier spells it. A URL stands for its host."""
    text = written.strip()
    if "*" in text:
        raise InputError(
            f"{shown(written)} is a pattern. Name each host, or set the default for all of them."
        )
    if "://" not in text:
        is_ipv6 = text.count(":") > 1 and not text.startswith("[")
        text = f"http://[{text}]" if is_ipv6 else f"http://{text}"
    url = resolve(text)
    host = split(url).host.removesuffix(".") if url and "@" not in written else ""
    if not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63}){0,126}|[0-9a-f:]+", host):
        raise InputError(f"{shown(written)} is not a host name. Write it like www.example.org.")
    return host


def token_named(name: str) -> str:
    """The token for `default`, for `@group`, or for a host."""
    if name.startswith("@"):
        return group_token(name[1:])
    return EVERY_HOST if name.lower() in ("default", "*") else host_token(name)


def group_token(name: str) -> str:
    if not names.is_allowed(name.lstrip("_")):
        raise InputError(
            f"{shown(name)} cannot name a group. Use up to 100 letters, digits, spaces and marks such as . ’ -"
        )
    return _GROUP + name


def list_limits(tx: Tx) -> list[Limit]:
    groups = dict(tx.all("SELECT host, token FROM host_groups ORDER BY host"))
    members = defaultdict(list)
    for host, token in groups.items():
        members[token].append(host)
    limits = []
    for token, delay, connections in tx.all("SELECT token, delay, connections FROM rate_limits"):
        if token == EVERY_HOST:
            limits.append(Limit("default", "default", delay, connections or None))
        elif token.startswith(_GROUP):
            limits.append(Limit("group", token[1:], delay, connections or None, members[token]))
        else:
            limits.append(
                Limit("host", token, delay, connections or None, [], groups.get(token, "")[1:] or None)
            )
    return sorted(limits, key=lambda limit: (limit.kind, limit.name))


def set_limit(tx: Tx, token: str, delay: float | None, connections: int | None) -> None:
    """Sets a rate limit. A value that is None is left unchanged."""
    if delay is not None and not 0 <= delay <= MAX_DELAY:
        raise InputError(f"The delay is {delay:g} s. Give one from 0 to {MAX_DELAY:,.0f} s, which is a day.")
    if connections is not None and not 1 <= connections <= MAX_CONNECTIONS:
        raise InputError(f"{connections} connections cannot be used. Give from 1 to {MAX_CONNECTIONS}.")
    if group := tx.value("SELECT token FROM host_groups WHERE host = :host", host=token):
        raise InputError(
            f"{token} shares the limit of the group {group[1:]!r}.", Remedy(Action.LEAVE_GROUP, group[1:])
        )
    before = _delay_of(tx, token)
    old = tx.one("SELECT delay, connections FROM rate_limits WHERE token = :token", token=token)
    tx.run(
        """INSERT INTO rate_limits (token, delay, connections) VALUES (:token, :delay, :connections)
           ON CONFLICT (token) DO UPDATE SET delay = excluded.delay, connections = excluded.connections""",
        token=token,
        delay=old.delay if old and delay is None else delay,
        connections=connections or (old.connections if old else 0),
    )
    _put_into_effect(tx, token, before)


def clear_values(tx: Tx, token: str, *, delay: bool, connections: bool) -> None:
    """Makes a limit's values come from the default limit again."""
    before = _delay_of(tx, token)
    if delay:
        tx.run("UPDATE rate_limits SET delay = NULL WHERE token = :token", token=token)
    if connections:
        tx.run("UPDATE rate_limits SET connections = 0 WHERE token = :token", token=token)
    _put_into_effect(tx, token, before)


def remove_limit(tx: Tx, token: str) -> None:
    """A group's hosts go back to their own tokens."""
    _require(tx, token)
    _regroup(tx, dict.fromkeys(_members(tx, token)))
    before = _delay_of(tx, token)
    tx.run("DELETE FROM rate_limits WHERE token = :token", token=token)
    _put_into_effect(tx, token, before)


def set_group(
    tx: Tx, group: str, hosts: Collection[str], delay: float | None, connections: int | None
) -> None:
    """Adds the hosts, taking them out of any other group."""
    if not (hosts or _members(tx, group)):
        raise InputError(f"There is no group called {group[1:]!r} yet. Name its hosts too.")
    set_limit(tx, group, delay, connections)
    _regroup(tx, dict.fromkeys(hosts, group))


def leave_group(tx: Tx, group: str, hosts: Collection[str]) -> None:
    _require(tx, group)
    if strangers := set(hosts) - set(_members(tx, group)):
        raise InputError(f"{min(strangers)} is not in {group[1:]!r}.", Remedy(Action.LIST_LIMITS))
    _regroup(tx, dict.fromkeys(hosts))


def _members(tx: Tx, group: str) -> list[str]:
    return tx.column("SELECT host FROM host_groups WHERE token = :token", token=group)


def _require(tx: Tx, token: str) -> None:
    known = tx.column("SELECT token FROM rate_limits")
    if token in known:
        return
    name = "every host" if token == EVERY_HOST else token.replace(_GROUP, "the group ")
    unset = f"No limit is set for {name}."
    if group := tx.value("SELECT token FROM host_groups WHERE host = :host", host=token):
        raise InputError(f"{unset} It is in the group {group[1:]!r}.", Remedy(Action.LEAVE_GROUP, group[1:]))
    if close := nearest(token, tuple(known)):
        raise InputError(f"{unset} Did you mean {close.replace(_GROUP, 'the group ')}?")
    raise InputError(unset, Remedy(Action.LIST_LIMITS))


def _delay_of(tx: Tx, token: str) -> float:
    delays = dict(tx.all("SELECT token, delay FROM rate_limits WHERE token IN :t", t=[token, EVERY_HOST]))
    return next((delay for each in (token, EVERY_HOST) if (delay := delays.get(each)) is not None), 0.0)


def _put_into_effect(tx: Tx, token: str, old_delay: float) -> None:
    if token == EVERY_HOST:
        lent = tx.column("SELECT DISTINCT token FROM leases")
        resting = tx.column(
            """SELECT name FROM tokens WHERE next_at > :now
               AND name NOT IN (SELECT token FROM rate_limits WHERE delay IS NOT NULL)""",
            now=tx.now,
        )
    else:
        lent = resting = [token]
    _shorten_rests(tx, resting, old_delay, _delay_of(tx, token))
    _take_back(tx, lent)


def _shorten_rests(tx: Tx, tokens: Collection[str], old_delay: float, new_delay: float) -> None:
    """Shortens waits in progress when a delay is lowered. A back-off that the host asked for is kept."""
    if new_delay < old_delay:
        tx.run(
            """UPDATE tokens SET next_at = LEAST(next_at, answered_at + :new)
               WHERE name IN :tokens AND next_at <= answered_at + :old
                 AND name NOT IN (SELECT token FROM origins WHERE failures > 0 AND failing_since > :recently)""",
            tokens=tokens,
            new=new_delay,
            old=old_delay + _CLOCK_SLACK,
            recently=tx.now - 7 * MAX_DELAY,
        )


def _take_back(tx: Tx, tokens: Collection[str]) -> None:
    """Withdraws offers, and has leases made under the old limit end after their current request."""
    offers = tx.column("SELECT id FROM leases WHERE token IN :tokens AND worker IS NULL", tokens=tokens)
    # address_cap=0 wakes no crowded origin here; the rate-limiter does that.
    releases.release(tx, [releases.Release(offer, 0.0, 0.0) for offer in offers], tx.now, address_cap=0)
    origins.recall_leases(tx, tokens)
    tx.ring(LAUNCHES)
    tx.ring(FRONTIER)


def _regroup(tx: Tx, groups: dict[str, str | None]) -> None:
    """`groups` gives each host its new group, or none. A group that is left empty goes."""
    before = origins.tokens_of(tx, groups)
    tx.run("DELETE FROM host_groups WHERE host IN :hosts", hosts=groups)
    tx.each(
        "INSERT INTO host_groups (host, token) VALUES (:host, :token)",
        [{"host": host, "token": group} for host, group in groups.items() if group],
    )
    moves = defaultdict(list)
    for host, group in groups.items():
        if before[host] != (group or host):
            moves[before[host], group or host].append(host)
    rows = tx.all("SELECT id, host FROM origins WHERE token IN :tokens", tokens={old for old, _ in moves})
    ids = defaultdict(list)
    for row in rows:
        ids[row.host.removesuffix(".")].append(row.id)
    touched = set()
    for (old, new), hosts in moves.items():
        if origin_ids := [each for host in hosts for each in ids[host]]:
            _move(tx, origin_ids, old, new)
            touched |= {old, new}
    tx.run(
        "UPDATE tokens SET lent = (SELECT count(*) FROM leases WHERE token = tokens.name) WHERE name IN :tokens",
        tokens=touched,
    )
    origins.recount_demand(tx, touched)
    _take_back(tx, touched)
    tx.run(
        "DELETE FROM rate_limits WHERE token IN :old AND token NOT IN (SELECT token FROM host_groups)",
        old={old for old, _ in moves if old.startswith(_GROUP)},
    )


def _move(tx: Tx, origin_ids: list[int], old: str, new: str) -> None:
    """Moves origins to another token, along with their leases and any delay still owed."""
    tx.run(
        """INSERT INTO tokens (name, answered_at, next_at)
           SELECT :new, answered_at, next_at FROM tokens WHERE name = :old
           ON CONFLICT (name) DO UPDATE SET answered_at = GREATEST(tokens.answered_at, excluded.answered_at),
                                            next_at = GREATEST(tokens.next_at, excluded.next_at)""",
        old=old,
        new=new,
    )
    tx.run("UPDATE origins SET token = :new WHERE id IN :ids", new=new, ids=origin_ids)
    tx.run("UPDATE leases SET token = :new WHERE origin_id IN :ids", new=new, ids=origin_ids)
    _shorten_rests(tx, [new], _delay_of(tx, old), _delay_of(tx, new))
