"""Cookie trails: the cookies, kept in a page's row, that go with its subresources and its redirect."""

from collections.abc import Mapping

from hirsel.shared.frontier import origins
from hirsel.shared.frontier.launch.stops import leave_urls
from hirsel.shared.frontier.urls import read_extra, write_extra
from hirsel.shared.rules.order import RETRY_TIER
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.http.cookie_trails import Trail


def leave(tx: Tx, trails: Mapping[int, Trail | None]) -> None:
    """Stores trails, keyed by URL id. The extractor passes them on to the URLs that each page leads to."""
    rows = []
    for url_id, stored in tx.all("SELECT id, extra FROM urls WHERE id IN :ids", ids=trails) if trails else ():
        extra = read_extra(stored)
        if extra.onward != trails[url_id]:
            extra.onward = trails[url_id]
            rows.append({"id": url_id, "extra": write_extra(extra)})
    tx.each("UPDATE urls SET extra = :extra WHERE id = :id", rows)


def has_plain_work(tx: Tx, seed_id: int, origin_id: int, last_ids: list[int]) -> bool:
    """Whether the seed has other URLs to fetch first on that origin, or pages that may yet link to some.

    That includes any of the lease's `last_ids` that a plain link has reached since it was leased.
    Otherwise it counts only what would be leased sooner, or URLs that are all last would wait for each other for ever.
    """
    return bool(
        tx.value(
            f"""SELECT EXISTS (SELECT 1 FROM urls WHERE origin_id = :origin AND state = 'queued' AND seed_id = :seed
                               AND tier < {RETRY_TIER} AND COALESCE(extra, '') NOT LIKE :last)
                OR EXISTS (SELECT 1 FROM urls WHERE id IN :ids AND COALESCE(extra, '') NOT LIKE :last)
                OR EXISTS (SELECT 1 FROM captures c WHERE c.to_extract AND c.seed_id = :seed
                           AND (SELECT origin_id FROM urls WHERE id = c.url_id) = :origin)""",
            ids=last_ids,
            seed=seed_id,
            origin=origin_id,
            last='%"is_last":true%',
        )
    )


def fetch_plainly(tx: Tx, url_ids: list[int]) -> None:
    """Of URLs fetched with a preference cookie, requeues any that an ordinary link has reached meanwhile."""
    rows = tx.all("SELECT id, origin_id, extra FROM urls WHERE id IN :ids", ids=url_ids) if url_ids else ()
    if stale := [row for row in rows if not read_extra(row.extra).is_chosen]:
        sql = "UPDATE urls SET state = 'queued', tries = 0 WHERE id IN :ids AND state = 'fetched'"
        tx.run(sql, ids=[row.id for row in stale])
        origins.wake(tx, {row.origin_id for row in stale})
        leave_urls(tx, [row.id for row in stale])
