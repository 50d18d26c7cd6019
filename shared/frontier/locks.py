"""Locking the part of the frontier that a parallel transaction works on. `doc/transactions.md` has the rules."""

from collections.abc import Collection, Iterable

from hirsel.shared.frontier import origins
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.urls import split

_TOKENS = """SELECT (SELECT token FROM origins WHERE id = origin_id) AS token FROM (
                 SELECT origin_id FROM urls WHERE id IN :urls
                 UNION SELECT origin_id FROM urls WHERE lease_id IN :leases AND state = 'leased'
                 UNION SELECT origin_id FROM leases WHERE id IN :leases
                 UNION SELECT id FROM origins WHERE id IN :origins) AS concerned"""


def lock_hosts(
    tx: Tx,
    *,
    urls: Iterable[str] = (),
    url_ids: Collection[int] = (),
    origin_ids: Collection[int] = (),
    lease_ids: Collection[int] = (),
    seed_ids: Collection[int] = (),
    hostless: Collection[int] = (),
) -> None:
    """Locks these leases and seeds, and the tokens of all the hosts concerned, whether or not they are known yet.

    `hostless` are the ids of launches that get captures with no URL's row, which are tallied together.
    """
    if not tx.is_parallel:
        return
    tokens = {f"no host in {launch_id}" for launch_id in hostless}
    if hosts := {split(url).host for url in urls}:
        tokens.update(origins.tokens_of(tx, hosts).values())
    if url_ids or origin_ids or lease_ids:
        # No row has the id 0. It keeps each list's type the same, and so the statement's plan.
        ids = {"urls": [0, *url_ids], "origins": [0, *origin_ids], "leases": [0, *lease_ids]}
        tokens.update(filter(None, tx.column(_TOKENS, **ids)))
    tx.lock(leases=lease_ids, tokens=tokens, seeds=seed_ids)
