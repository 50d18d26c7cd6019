"""Each launch has one queue for each origin (scheme, host and port), served under its host's token.

An origin is `idle` with nothing to lease, or `ready`. One that has work but must wait is `snoozed`
(on a budget), `crowded` (on its address), `unclaimed` (on max_claimed_sites) or `paused`.
"""

from collections.abc import Collection, Mapping

from hirsel.shared.rules.job_model import SeedSettings
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.db.database import FRONTIER, Tx
from hirsel.shared.web.http import fixed_address
from hirsel.shared.web.urls import split

_BEST = """(SELECT priority FROM urls WHERE origin_id = origins.id AND state = 'queued'
            ORDER BY tier, priority DESC LIMIT 1)"""
MATCH_QUEUE = (
    f"priority = COALESCE({_BEST}, 0), state = CASE WHEN {_BEST} IS NULL THEN 'idle' ELSE 'ready' END"
)


def ids_for(tx: Tx, launch_id: int, wanted: Mapping[str, SeedSettings]) -> dict[str, int]:
    """The launch's rows for these origins, made where they are missing."""
    rows = tx.all(
        "SELECT origin, id FROM origins WHERE launch_id = :launch AND origin IN :names",
        launch=launch_id,
        names=wanted,
    )
    ids = dict(rows)
    hosts = {origin: split(f"{origin}/").host for origin in wanted if origin not in ids}
    if hosts:
        tokens = tokens_of(tx, hosts.values())
        tx.require_locked("tokens", tokens.values())
        tx.insert_new("tokens", [{"name": token} for token in set(tokens.values())])
        new = [
            {
                "launch_id": launch_id,
                "origin": origin,
                "host": host,
                "token": tokens[host],
                "address": fixed_address(host, wanted[origin].resolve),
            }
            for origin, host in hosts.items()
        ]
        ids.update(zip(hosts, tx.insert("origins", new), strict=True))
    return ids


def tokens_of(tx: Tx, hosts: Collection[str]) -> dict[str, str]:
    names = {host: host.removesuffix(".") for host in hosts}
    groups = dict(tx.all("SELECT host, token FROM host_groups WHERE host IN :hosts", hosts=names.values()))
    return {host: groups.get(name, name) for host, name in names.items()}


def wake(tx: Tx, origin_ids: Collection[int]) -> None:
    """Brings origins, and their tokens, into line with what is queued on them."""
    if not origin_ids:
        return
    tokens = tx.column(f"UPDATE origins SET {MATCH_QUEUE} WHERE id IN :ids RETURNING token", ids=origin_ids)
    recount_demand(tx, set(tokens))
    tx.ring(FRONTIER)


def lock_free_ones(tx: Tx, origin_ids: Collection[int]) -> Collection[int]:
    """Locks the origins that no other writer is at work on, and returns them. For chores that come round again."""
    if not (tx.is_parallel and origin_ids):
        return origin_ids
    tokens = dict(tx.all("SELECT id, token FROM origins WHERE id IN :ids", ids=origin_ids))
    busy = tx.try_lock("tokens", tokens.values())
    return [origin_id for origin_id, token in tokens.items() if token not in busy]


def recount_demand(tx: Tx, tokens: Collection[str]) -> None:
    tx.require_locked("tokens", tokens)
    tx.run(
        """UPDATE tokens SET wanted = (SELECT max(priority) FROM origins
                                       WHERE token = tokens.name AND state = 'ready')
           WHERE name IN :tokens""",
        tokens=tokens,
    )


def recall_leases(tx: Tx, tokens: Collection[str]) -> None:
    """Asks the holders of these tokens to give up their leases, which they learn at their next renewal."""
    tx.lock(tokens=tokens)
    tx.run("UPDATE tokens SET slowed_at = :now WHERE name IN :tokens", tokens=tokens, now=tx.now)


def set_aside(tx: Tx, origin_ids: Collection[int]) -> None:
    """Pauses idle origins that have been given work, which spares the rate-limiter from trying them one by one."""
    tx.run("UPDATE origins SET state = 'paused' WHERE id IN :ids AND state = 'idle'", ids=origin_ids)


def wake_due(tx: Tx) -> None:
    """Wakes a batch of the retries and snoozed origins that are due."""
    retries = tx.all(
        """SELECT u.id, u.origin_id FROM launches l CROSS JOIN urls u
           WHERE l.ended_at IS NULL AND u.launch_id = l.id AND u.state = 'deferred' AND u.not_before <= :now
           LIMIT :most""",
        now=tx.now,
        most=batches.AT_ONCE,
    )
    sql = "SELECT id FROM origins WHERE state = 'snoozed' AND snoozed_until <= :now ORDER BY snoozed_until LIMIT :most"
    rested = tx.column(sql, now=tx.now, most=batches.AT_ONCE)
    free = set(lock_free_ones(tx, {*rested, *(url.origin_id for url in retries)}))
    if ids := [url.id for url in retries if url.origin_id in free]:
        # Checked again under the lock, and written so that the rows are found by id.
        is_due = "state || '' = 'deferred' AND not_before <= :now"
        tx.run(f"UPDATE urls SET state = 'queued' WHERE id IN :ids AND {is_due}", ids=ids, now=tx.now)
    wake(tx, free)


def leases_on(tx: Tx, addresses: Collection[str]) -> dict[str, int]:
    """How many leases each IP address has."""
    sql = "SELECT address, count(*) FROM leases WHERE address IN :addresses GROUP BY address"
    return dict.fromkeys(addresses, 0) | dict(tx.all(sql, addresses=addresses))


def wake_crowded(tx: Tx, addresses: Collection[str], cap: int) -> None:
    """Wakes as many crowded origins on each address as there is room for, by priority and then longest wait."""
    crowded = "SELECT DISTINCT address FROM origins WHERE state = 'crowded' AND address IN :addresses"
    for address in tx.column(crowded, addresses=addresses) if addresses else ():
        room = cap - leases_on(tx, [address])[address]
        if room > 0:
            waiting = tx.column(
                """SELECT id FROM origins WHERE state = 'crowded' AND address = :address
                   ORDER BY priority DESC, served_at LIMIT :room""",
                address=address,
                room=room,
            )
            wake(tx, lock_free_ones(tx, waiting))
