"""Ending leases, whether their worker gives them back or they expire."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from hirsel.shared.frontier import origins
from hirsel.shared.frontier.launch.stops import leave_the_rest
from hirsel.shared.frontier.lease.allowance import CLAIM_LINGERS
from hirsel.shared.frontier.record.failures import HostFailure, count_against, fail
from hirsel.shared.frontier.urls import INTERNAL_ERROR
from hirsel.shared.rules.politeness import rest
from hirsel.shared.runtime.db.database import FRONTIER, Tx

MAX_EXPIRIES = 8
_TIMES = ("answered_at", "next_at", "slowed_at")


class Release(Struct):
    """How a lease ended. Its times are on this machine's monotonic clock."""

    lease_id: int
    answered_at: float
    next_at: float
    origin_id: int | None = None
    healthy: bool = False  # whether the host gave any ordinary answer
    trouble: HostFailure | None = None
    address: str | None = None  # where the host turned out to be, if that is news
    opened: dict[int, str] = {}  # the private ranges that seeds turned out to open
    claimed_sites: set[int] = set()  # seeds that keep their place under max_claimed_sites


class _Ended(NamedTuple):
    id: int
    origin_id: int
    token: str
    address: str | None


class _Returned(NamedTuple):
    """A URL that is back in its queue."""

    id: int
    seed_id: int
    origin_id: int
    expiries: int


def release(tx: Tx, releases: Sequence[Release], asked_at: float, address_cap: int) -> None:
    """Ends leases. `asked_at` is a monotonic time from before the transaction, so delays err on the long side."""
    by_id = {each.lease_id: each for each in releases}
    leases = _delete(tx, by_id)
    offset = tx.now - asked_at
    _rest_tokens(
        tx,
        [
            (lease.token, end.answered_at + offset, end.next_at + offset, end.trouble is not None)
            for lease in leases
            if (end := by_id[lease.id])
        ],
    )
    # A back-off applies even if the lease expired before it was reported.
    ended = {lease.id for lease in leases}
    tx.each(
        """UPDATE tokens SET next_at = GREATEST(next_at, :next), slowed_at = :now
           WHERE name = (SELECT token FROM origins WHERE id = :origin)""",
        [
            {"origin": each.origin_id, "next": each.next_at + offset, "now": tx.now}
            for each in releases
            if each.trouble and each.lease_id not in ended
        ],
    )
    tx.each(
        "UPDATE seeds SET claimed_until = :until WHERE id = :id",
        [
            {"id": seed, "until": min(max(each.next_at + offset, tx.now), tx.now + 60) + CLAIM_LINGERS}
            for each in releases
            for seed in each.claimed_sites
        ],
    )
    opened = [{"id": seed, "ranges": ranges} for each in releases for seed, ranges in each.opened.items()]
    tx.each("UPDATE seeds SET opened = :ranges WHERE id = :id AND opened IS NULL", opened)
    tx.each(
        "UPDATE origins SET address = :address WHERE id = :id",
        [
            {"id": each.origin_id, "address": at}
            for each in leases
            if (at := by_id[each.id].address) is not None
        ],
    )
    if healthy := [lease.origin_id for lease in leases if by_id[lease.id].healthy]:
        tx.run(
            "UPDATE origins SET failures = 0, failing_since = NULL WHERE id IN :ids AND failures > 0",
            ids=healthy,
        )
    _put_back(tx, leases, address_cap, expired=False)
    for lease in leases:
        if trouble := by_id[lease.id].trouble:
            count_against(tx, lease.origin_id, trouble)


def expire(tx: Tx, address_cap: int, *, everyone_gone: bool = False) -> None:
    """Ends expired leases. The time of a dead worker's last request is unknown, so a full delay starts now."""
    late: list[tuple[int, str, float, float | None]] = tx.all(
        """SELECT l.id, l.token, l.delay, o.crawl_delay FROM leases l JOIN origins o ON o.id = l.origin_id
           WHERE l.expires_at < :moment""",
        moment=float("inf") if everyone_gone else tx.now,
    )
    if late:
        tx.require_exclusive("leases have expired")  # so that a lease never ends while its holder is writing
        _rest_tokens(
            tx, [(token, tx.now, tx.now + rest(delay, 0, asked), False) for _, token, delay, asked in late]
        )
        _put_back(tx, _delete(tx, [lease_id for lease_id, *_ in late]), address_cap, expired=True)


def _delete(tx: Tx, lease_ids: Collection[int]) -> list[_Ended]:
    return tx.rows(
        _Ended, "DELETE FROM leases WHERE id IN :ids RETURNING id, origin_id, token, address", ids=lease_ids
    )


def _rest_tokens(tx: Tx, rests: Sequence[tuple[str, float, float, bool]]) -> None:
    rows: dict[str, dict[str, Any]] = {}
    for token, answered, next_at, slowed in rests:
        row = rows.setdefault(token, {"name": token, "lent": 0} | dict.fromkeys(_TIMES, 0.0))
        row["lent"] += 1
        for column, moment in zip(_TIMES, (answered, next_at, tx.now if slowed else 0.0), strict=True):
            row[column] = max(row[column], moment)
    later = ", ".join(f"{column} = GREATEST(tokens.{column}, :{column})" for column in _TIMES)
    tx.update("tokens", f"lent = tokens.lent - :lent, {later}", [*rows.values()], key="name")


def _put_back(tx: Tx, leases: Sequence[_Ended], address_cap: int, *, expired: bool) -> None:
    """Requeues the leases' unfetched URLs, and fails any that have outlived too many expired leases."""
    back = tx.rows(
        _Returned,
        """UPDATE urls SET state = 'queued', expiries = expiries + :expired
           WHERE lease_id IN :ids AND state = 'leased' RETURNING id, seed_id, origin_id, expiries""",
        ids=[lease.id for lease in leases],
        expired=int(expired),
    )
    if back:
        if deadly := [url.id for url in back if url.expiries >= MAX_EXPIRIES]:
            fail(
                tx,
                deadly,
                INTERNAL_ERROR,
                "internal_error",
                f"its fetcher died or froze {MAX_EXPIRIES} times",
            )
        leave_the_rest(tx, {url.seed_id for url in back})
        origins.wake(tx, {url.origin_id for url in back})
    origins.wake_crowded(tx, {lease.address for lease in leases if lease.address}, address_cap)
    tx.ring(FRONTIER)
