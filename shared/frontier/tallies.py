"""Reading the sums that triggers keep of `urls` and `captures`. They are as fresh as the rows themselves.

In `url_tallies` a leased URL counts as queued, and robots.txt does not count.
"""

from collections import Counter
from collections.abc import Collection
from typing import Any

from hirsel.shared.runtime.db.database import Tx

_LEASED = "FROM urls WHERE launch_id = :id AND state = 'leased' AND tier > 0"
_WAITING = "state IN ('queued', 'deferred') AND urls > 0"


def groups_of(tx: Tx, launch_id: int, seed_ids: Collection[int] | None) -> list[Any]:
    """Counts of URLs by seed, origin and outcome, for these seeds or else for all."""
    return tx.all(
        f"""SELECT t.*, o.host, o.robots_error IS NULL AS has_answered
            FROM url_tallies t JOIN origins o ON o.id = t.origin_id
            WHERE {"t.launch_id = :id" if seed_ids is None else "t.seed_id IN :ids"} AND t.urls > 0
            ORDER BY t.seed_id, t.origin_id, t.state, t.status, t.is_page, t.cause, t.role""",
        id=launch_id,
        ids=seed_ids,
    )


def leased_by_seed(tx: Tx, launch_id: int) -> dict[int, int]:
    return dict(tx.all(f"SELECT seed_id, count(*) {_LEASED} GROUP BY 1", id=launch_id))


def _urls_by(tx: Tx, column: str, where: str, **parameters: object) -> dict[int, int]:
    sql = f"SELECT {column}, CAST(sum(urls) AS BIGINT) FROM url_tallies WHERE {where} GROUP BY 1"
    return dict(tx.all(sql, **parameters))


def captured_by_seed(tx: Tx, seed_ids: Collection[int]) -> dict[int, int]:
    captured = "state = 'fetched' AND status < 400 AND cause <> 'challenge'"
    return _urls_by(tx, "seed_id", f"seed_id IN :ids AND {captured}", ids=seed_ids)


def queued_by_origin(tx: Tx, launch_id: int, origin_ids: Collection[int]) -> Counter[int]:
    where = "launch_id = :id AND origin_id IN :ids AND state = 'queued'"
    queued = Counter(_urls_by(tx, "origin_id", where, id=launch_id, ids=origin_ids))
    return queued - Counter(tx.column(f"SELECT origin_id {_LEASED}", id=launch_id))


def waiting_by_seed(tx: Tx, seed_ids: Collection[int]) -> dict[int, int]:
    return _urls_by(tx, "seed_id", f"seed_id IN :ids AND {_WAITING}", ids=seed_ids)


def waiting_in(tx: Tx, launch_id: int) -> int:
    return _urls_by(tx, "launch_id", f"launch_id = :id AND {_WAITING}", id=launch_id).get(launch_id, 0)


def answers_of(tx: Tx, launch_id: int) -> list[Any]:
    """Counts of responses by origin, status and media type."""
    sql = """SELECT * FROM answer_tallies WHERE launch_id = :id AND (answers > 0 OR urls > 0)
             ORDER BY origin_id, status, mime"""
    return tx.all(sql, id=launch_id)
