"""Searching a seed's URLs. A large seed is searched through a sample, since other writers wait meanwhile."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from hirsel.shared.runtime.db.database import Tx

_MOST_SEARCHED = 50_000  # URLs of a seed that is searched whole
_PART = 5000  # rows in each part of a sample
_ITS_LAUNCH = "launch_id = (SELECT launch_id FROM seeds WHERE id = :seed)"


class UrlSample(NamedTuple):
    ids: list[int]
    has_all: bool  # whether nothing that is sought can lie outside it


def search(
    tx: Tx,
    seed_id: int,
    sample: Callable[[], UrlSample],
    endings: Sequence[str],
    select: str,
    **values: object,
) -> list[Any]:
    """The rows of `select WHERE <the seed's URLs> AND ending`, for each ending. `select` must call urls `u`."""

    def find(among: str, **more: object) -> list[Any]:
        queries = (f"{select} WHERE {among} AND {ending}" for ending in endings)
        return [row for sql in queries for row in tx.all(sql, seed=seed_id, **values, **more)]

    is_large = "SELECT 1 FROM urls WHERE seed_id = :seed LIMIT 1 OFFSET :most"
    if tx.value(is_large, seed=seed_id, most=_MOST_SEARCHED):
        ids, has_all = sample()
        found = find("u.id IN :ids AND u.seed_id + 0 = :seed", ids=ids)  # `+ 0` rules out the seed's index
        if found or has_all:  # wrongly finding none would change the verdict on the site
            return found
    return find("u.seed_id = :seed")


def of_fetched(tx: Tx, seed_id: int, tallied: str) -> UrlSample:
    """Early URLs of the seed, and its launch's latest captures. `tallied` picks what is sought in url_tallies."""
    sql = f"SELECT 1 FROM url_tallies WHERE seed_id = :seed AND {tallied} AND urls > 0 LIMIT 1"
    if not tx.value(sql, seed=seed_id):
        return UrlSample([], has_all=True)
    parts = (
        "SELECT id FROM urls WHERE seed_id = :seed LIMIT :most",
        f"SELECT url_id FROM captures WHERE {_ITS_LAUNCH} ORDER BY id DESC LIMIT :most",
    )
    ids = {each for sql in parts for each in tx.column(sql, seed=seed_id, most=_PART) if each}
    return UrlSample(sorted(ids), has_all=False)


def of_waiting(tx: Tx, seed_id: int, host: str) -> UrlSample:
    """The leased URLs, and both ends of the host's queues."""
    origin_ids = tx.column(
        """SELECT DISTINCT t.origin_id FROM url_tallies t WHERE t.seed_id = :seed AND t.state = 'queued'
           AND t.urls > 0 AND (SELECT host FROM origins WHERE id = t.origin_id) = :host""",
        seed=seed_id,
        host=host,
    )
    queue = "SELECT id FROM urls WHERE origin_id = :origin AND state = 'queued'"
    ends = [
        tx.column(f"{queue} ORDER BY tier {way} LIMIT :most", origin=origin_id, most=_PART)
        for origin_id in origin_ids
        for way in ("ASC", "DESC")
    ]
    leased = tx.column(f"SELECT id FROM urls WHERE {_ITS_LAUNCH} AND state = 'leased'", seed=seed_id)
    return UrlSample(sorted(set(leased).union(*ends)), has_all=all(len(end) < _PART for end in ends))
