"""Counts each seed's latest pages that showed nothing new, so that a crawl can say so while it runs."""

from collections.abc import Iterable
from typing import NamedTuple

from hirsel.shared.runtime.db.database import Tx

STALE_AFTER = 100  # pages in a row. The index seeds_stale has the same number


class StaleSeed(NamedTuple):
    url: str
    pages: int


def count_pages(tx: Tx, pages: Iterable[tuple[int, bool]]) -> None:
    """Takes each page's seed, and whether it was barren, in the order of capture."""
    runs: dict[int, int] = {}
    refreshed = set()
    for seed_id, is_barren in pages:
        runs[seed_id] = runs.get(seed_id, 0) + 1 if is_barren else 0
        if not is_barren:
            refreshed.add(seed_id)
    if refreshed:
        tx.run("UPDATE seeds SET stale_pages = 0 WHERE id IN :ids AND stale_pages > 0", ids=refreshed)
    if rows := [{"id": seed_id, "stale_pages": run} for seed_id, run in runs.items() if run]:
        tx.update("seeds", "stale_pages = seeds.stale_pages + :stale_pages", rows)


def stalest(tx: Tx, launch_id: int) -> StaleSeed | None:
    """The seed with the longest such run, of those whose site is still being crawled."""
    row = tx.one(
        f"""SELECT s.url, s.stale_pages FROM seeds s
            JOIN urls u ON u.id = s.front_id JOIN origins o ON o.id = u.origin_id
            WHERE s.launch_id = :id AND s.stale_pages >= {STALE_AFTER} AND s.stopped_by IS NULL
              AND (o.state <> 'idle' OR EXISTS (
                  SELECT 1 FROM urls l WHERE l.launch_id = :id AND l.seed_id = s.id AND l.state = 'leased'))
            ORDER BY s.stale_pages DESC LIMIT 1""",
        id=launch_id,
    )
    return StaleSeed(*row) if row else None
