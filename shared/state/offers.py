"""Lending tokens: each offer is a bounded batch of one launch's best URLs on one origin."""

from itertools import takewhile
from typing import Any

from shared.rules.order import ROBOTS_TIER
from shared.rules.politeness import batch_size
from shared.state import launches, origins
from shared.state.allowance import Allowance
from shared.state.database import Tx
from shared.state.urls import BEST_FIRST, Extra, number_of, write_extra

EVERY_HOST = "*"  # the token under which the default rate limit is kept
LOOKAHEAD = 2.0  # seconds before a token's rest is over, so that the offer is claimed in time
ROBOTS_LIFETIME = 24 * 3600.0
SNOOZE = 0.25
SUSPECT_AFTER = 2  # expired leases; from then on a URL is leased alone, in case it is what kills fetchers
_MOST_ORIGINS_TRIED = 50
_LONGEST_WAITING = 1000  # of a launch's origins, among which its share is sought

# A token's own limit outranks the default one.
RATE_LIMIT_JOIN = f"""LEFT JOIN rate_limits own ON own.token = t.name
                      LEFT JOIN rate_limits usual ON usual.token = '{EVERY_HOST}'"""
OPERATOR_DELAY = "COALESCE(own.delay, usual.delay, 0)"
CONNECTIONS = "COALESCE(NULLIF(own.connections, 0), NULLIF(usual.connections, 0), 1)"  # 0 is unset
_TOKEN = f"t.name, t.lent, {OPERATOR_DELAY} AS delay, {CONNECTIONS} AS connections"
_IS_FREE = f"t.next_at <= :soon AND t.lent < {CONNECTIONS}"


class Lender:
    """One round of offers, in one transaction."""

    def __init__(self, tx: Tx, leases_per_address: int) -> None:
        self._tx = tx
        self._address_cap = leases_per_address
        self._allowances: dict[int, Allowance] = {}
        self.leases: list[int] = []
        self.more = False  # whether another round at once might find more

    def lend(self, most: int) -> None:
        tx = self._tx
        tokens, self.more = _next_in_turn(tx, most)
        if not tokens:
            return
        lent = [{"name": token.name, "more": self._lend_token(token)} for token in tokens]
        tx.each(
            "UPDATE tokens SET lent = lent + :more WHERE name = :name", [row for row in lent if row["more"]]
        )
        origins.recount_demand(tx, [token.name for token in tokens])

    def _lend_token(self, token: Any) -> int:
        lent = 0
        for _ in range(_MOST_ORIGINS_TRIED + token.connections):
            if token.lent + lent >= token.connections:
                break
            origin = self._tx.one(
                """SELECT id, launch_id, origin, address, priority, robots_asked, robots_at, crawl_delay FROM origins
                   WHERE token = :token AND state = 'ready' ORDER BY priority DESC, served_at LIMIT 1""",
                token=token.name,
            )
            if origin is None:
                break
            lent += self._serve(origin, token, token.connections - token.lent - lent)
        return lent

    def _serve(self, origin: Any, token: Any, free_connections: int) -> bool:
        """Offers the origin's best URLs, or sets it aside with the reason."""
        if origin.launch_id not in self._allowances:
            self._allowances[origin.launch_id] = Allowance(self._tx, launches.get(self._tx, origin.launch_id))
        allowance = self._allowances[origin.launch_id]
        if allowance.launch.state != "running":
            return self._set_aside(origin, "paused")
        if origin.address and self._leases_on(origin.address) >= self._cap_on(origin.address, token):
            self._make_room_for(origin)
            return self._set_aside(origin, "crowded")
        queued = self._best_urls(origin)
        if not queued:
            return self._set_aside(origin, "idle")
        known = allowance.seeds({url.seed_id for url in queued})
        delay = max(known[queued[0].seed_id].settings.delay, token.delay)
        # Several connections share a short queue, or the first would take it all.
        size = min(batch_size(max(delay, origin.crawl_delay or 0)), -(-len(queued) // free_connections))
        chosen, waiting_on = allowance.take(_alike(queued), size)
        if not chosen:
            return self._set_aside(origin, waiting_on)
        self._offer(origin, token, chosen, max(delay, *(known[url.seed_id].settings.delay for url in chosen)))
        return True

    def _best_urls(self, origin: Any) -> list[Any]:
        """Nothing but robots.txt is fetched until robots.txt is known. Stale rules hold until new ones come."""
        queued = self._queued(origin.id)
        stale = origin.robots_at is None or origin.robots_at < self._tx.now - ROBOTS_LIFETIME
        page = next((url for url in queued if url.tier != ROBOTS_TIER), None)
        if page and stale and not origin.robots_asked:
            self._ask_for_robots(origin, page)
            queued = self._queued(origin.id)
        return queued if origin.robots_at else [url for url in queued if url.tier == ROBOTS_TIER]

    def _queued(self, origin_id: int) -> list[Any]:
        return self._tx.all(
            f"""SELECT id, seed_id, tier, priority, expiries FROM urls WHERE origin_id = :id AND state = 'queued'
               ORDER BY {BEST_FIRST} LIMIT :most""",
            id=origin_id,
            most=batch_size(0),
        )

    def _ask_for_robots(self, origin: Any, page: Any) -> None:
        key = number_of(f"robots.txt of {origin.origin}")
        self._tx.run(
            "DELETE FROM urls WHERE launch_id = :launch AND key = :key", launch=origin.launch_id, key=key
        )
        row = {
            "launch_id": origin.launch_id,
            "seed_id": page.seed_id,
            "origin_id": origin.id,
            "key": key,
            "url": f"{origin.origin}/robots.txt",
            "state": "queued",
            "tier": ROBOTS_TIER,
            "priority": page.priority,
            "path": "P",
            "via": self._tx.value("SELECT url FROM urls WHERE id = :id", id=page.id),
            "extra": write_extra(Extra(robots_for=origin.id)),
        }
        self._tx.insert("urls", [row | dict.fromkeys(("rank", "cost", "hops", "hops_off"), 0)])
        self._tx.run("UPDATE origins SET robots_asked = TRUE WHERE id = :id", id=origin.id)

    def _leases_on(self, address: str) -> int:
        return int(self._tx.value("SELECT count(*) FROM leases WHERE address = :address", address=address))

    def _cap_on(self, address: str, token: Any) -> int:
        """A token may have more connections than the cap, but not while that keeps other sites waiting."""
        if token.connections <= self._address_cap or self._tx.value(
            "SELECT 1 FROM origins WHERE state = 'crowded' AND address = :address AND token <> :token LIMIT 1",
            address=address,
            token=token.name,
        ):
            return self._address_cap
        return int(token.connections)

    def _make_room_for(self, origin: Any) -> None:
        """An urgent job does not wait for others on its server to use up their leases."""
        if lesser := self._tx.column(
            """SELECT token FROM leases WHERE address = :address AND priority < :priority
               ORDER BY priority, id LIMIT 1""",
            address=origin.address,
            priority=origin.priority,
        ):
            origins.recall_leases(self._tx, lesser)

    def _set_aside(self, origin: Any, state: str) -> bool:
        self._tx.run(
            "UPDATE origins SET state = :state, snoozed_until = :until WHERE id = :id",
            id=origin.id,
            state=state,
            until=self._tx.now + SNOOZE,
        )
        return False

    def _offer(self, origin: Any, token: Any, chosen: list[Any], delay: float) -> None:
        tx = self._tx
        row = {"launch_id": origin.launch_id, "origin_id": origin.id, "token": token.name}
        row |= {
            "address": origin.address,
            "priority": chosen[0].priority,
            "delay": delay,
            "offered_at": tx.now,
        }
        (lease_id,) = tx.insert("leases", [row])
        tx.run(
            "UPDATE urls SET state = 'leased', lease_id = :lease WHERE id IN :ids",
            lease=lease_id,
            ids=[url.id for url in chosen],
        )
        tx.run(
            f"UPDATE origins SET served_at = :now, {origins.MATCH_QUEUE} WHERE id = :id",
            id=origin.id,
            now=tx.now,
        )
        self.leases.append(lease_id)


def _next_in_turn(tx: Tx, most: int) -> tuple[list[Any], bool]:
    """Tokens to lend, and whether more are waiting. Each priority is sought apart, so none that rests is read."""
    soon = tx.now + LOOKAHEAD
    lendable = f"FROM tokens t {RATE_LIMIT_JOIN} WHERE {_IS_FREE} AND t.wanted = {{}} ORDER BY t.next_at"
    priorities = tx.column(
        f"""WITH RECURSIVE levels (priority) AS (
                SELECT max(wanted) FROM tokens WHERE wanted IS NOT NULL
                UNION ALL SELECT (SELECT max(wanted) FROM tokens WHERE wanted < priority) FROM levels
                          WHERE priority IS NOT NULL)
            SELECT priority FROM levels WHERE (SELECT 1 {lendable.format("priority")} LIMIT 1) = 1
            ORDER BY priority DESC""",
        soon=soon,
    )
    tokens: list[Any] = []
    for priority in priorities:
        room = most - len(tokens)
        sql = f"SELECT {_TOKEN} {lendable.format(':priority')} LIMIT :most"
        found = tx.all(sql, soon=soon, priority=priority, most=room + 1)
        if len(found) > room:
            fair = {token.name: token for token in (*_shared_out(tx, priority, room, soon), *found)}
            return tokens + list(fair.values())[:room], True
        tokens += found
    return tokens, False


def _shared_out(tx: Tx, priority: int, room: int, soon: float) -> list[Any]:
    """Equal shares, however many hosts each launch has. Those that hold the fewest leases go first."""
    if not tx.value("SELECT 1 FROM launches WHERE ended_at IS NULL LIMIT 1 OFFSET 1"):
        return []
    own = f"""FROM (SELECT token FROM origins WHERE launch_id = {{}} AND state = 'ready' AND priority = :priority
                    ORDER BY served_at LIMIT {_LONGEST_WAITING}) AS o
              CROSS JOIN tokens t {RATE_LIMIT_JOIN} WHERE t.name = o.token AND {_IS_FREE}"""
    asking = tx.column(
        f"""SELECT id FROM (SELECT id, (SELECT t.next_at {own.format("launches.id")} LIMIT 1) AS due
                            FROM launches WHERE ended_at IS NULL) AS l
            WHERE due IS NOT NULL ORDER BY (SELECT count(*) FROM leases WHERE launch_id = l.id), due LIMIT :most""",
        soon=soon,
        priority=priority,
        most=room,
    )
    sql = f"SELECT {_TOKEN} {own.format(':launch')} LIMIT :most"
    tokens: list[Any] = []
    for position, launch_id in enumerate(asking):
        share = -(-(room - len(tokens)) // (len(asking) - position))
        tokens += tx.all(sql, soon=soon, priority=priority, launch=launch_id, most=share)
    return tokens


def _alike(queued: list[Any]) -> list[Any]:
    """The URLs that may share a lease with the first, so that none jumps ahead of a better one to come."""
    first = queued[0]
    if first.expiries >= SUSPECT_AFTER:
        return [first]
    return list(
        takewhile(
            lambda url: (
                (url.tier, url.priority) == (first.tier, first.priority) and url.expiries < SUSPECT_AFTER
            ),
            queued,
        )
    )


def unclaimed(tx: Tx) -> int:
    return int(tx.value("SELECT count(*) FROM leases WHERE worker IS NULL"))


def overdue(tx: Tx, seconds: float) -> list[int]:
    """Offers that nobody has claimed. They count as made again. Those for the browser expire instead."""
    return tx.column(
        """UPDATE leases SET offered_at = :now
           WHERE worker IS NULL AND expires_at IS NULL AND offered_at < :since RETURNING id""",
        now=tx.now,
        since=tx.now - seconds,
    )
