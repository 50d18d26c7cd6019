"""Chooses which hosts' tokens to lend next: by priority, and then in equal shares among launches."""

from typing import NamedTuple

from hirsel.shared.runtime.db.database import Tx

EVERY_HOST = "*"  # the token under which the default rate limit is kept
LOOKAHEAD = 2.0  # seconds before a host's delay is over, so that the offer is claimed in time
_LONGEST_WAITING = 1000  # of a launch's origins, among which its share is sought

# A token's own limit outranks the default one.
RATE_LIMIT_JOIN = f"""LEFT JOIN rate_limits own ON own.token = t.name
                      LEFT JOIN rate_limits usual ON usual.token = '{EVERY_HOST}'"""
OPERATOR_DELAY = "COALESCE(own.delay, usual.delay, 0)"
CONNECTIONS = "COALESCE(NULLIF(own.connections, 0), NULLIF(usual.connections, 0), 1)"  # 0 is unset
_TOKEN = f"t.name, t.lent, {OPERATOR_DELAY} AS delay, {CONNECTIONS} AS connections"
_IS_FREE = f"t.next_at <= :soon AND t.lent < {CONNECTIONS}"


class FreeToken(NamedTuple):
    name: str
    lent: int
    delay: float
    connections: int


def next_in_turn(tx: Tx, most: int) -> tuple[list[FreeToken], bool]:
    """Tokens to lend, and whether more are waiting. One that another writer has locked waits for the next round."""
    tokens, more = _first_in_line(tx, most)
    if not (tx.is_parallel and tokens):
        return tokens, more
    names = [token.name for token in tokens]
    busy = tx.try_lock("tokens", names, or_wait=True)
    # Before they were locked, they may have been lent or told to rest.
    sql = f"SELECT {_TOKEN} FROM tokens t {RATE_LIMIT_JOIN} WHERE t.name IN :names AND {_IS_FREE}"
    free = {
        token.name: token for token in tx.rows(FreeToken, sql, names={*names} - busy, soon=tx.now + LOOKAHEAD)
    }
    return [free[name] for name in names if name in free], more or bool(busy)


def _first_in_line(tx: Tx, most: int) -> tuple[list[FreeToken], bool]:
    """One query per priority avoids reading tokens that are not yet due."""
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
    tokens: list[FreeToken] = []
    for priority in priorities:
        room = most - len(tokens)
        sql = f"SELECT {_TOKEN} {lendable.format(':priority')} LIMIT :most"
        found = tx.rows(FreeToken, sql, soon=soon, priority=priority, most=room + 1)
        if len(found) > room:
            fair = {token.name: token for token in (*_shared_out(tx, priority, room, soon), *found)}
            return tokens + list(fair.values())[:room], True
        tokens += found
    return tokens, False


def _shared_out(tx: Tx, priority: int, room: int, soon: float) -> list[FreeToken]:
    """Shares `room` equally among launches, however many hosts each has. Those with the fewest leases go first."""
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
    tokens: list[FreeToken] = []
    for position, launch_id in enumerate(asking):
        share = -(-(room - len(tokens)) // (len(asking) - position))
        tokens += tx.rows(FreeToken, sql, soon=soon, priority=priority, launch=launch_id, most=share)
    return tokens
