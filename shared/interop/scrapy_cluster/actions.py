"""Answering `info` and `stop`."""

from collections.abc import Collection
from typing import Any

from more_itertools import chunked

from hirsel.shared.frontier import tallies
from hirsel.shared.frontier.launch.stops import stop_seeds
from hirsel.shared.rules.order import ROBOTS_TIER
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.db.database import Database, Tx
from hirsel.shared.runtime.scrapy_messages import (
    ActionRequest,
    AppInfo,
    CrawlInfo,
    CrawlSummary,
    Stopped,
    Waiting,
)
from hirsel.shared.web.urls import registered_domain

# Written as NOT IN so that the rows are found by seed, and not by going through every queue.
_WAITING = f"u.state NOT IN ('fetched', 'failed', 'forbidden', 'skipped', 'left') AND u.tier <> {ROBOTS_TIER}"


def info(tx: Tx, request: ActionRequest) -> CrawlInfo | AppInfo:
    crawls = _summaries(tx, request)
    if request.crawlid is None:
        return AppInfo(
            **_in_reply(tx, request),
            total_pending=sum(crawl.total for crawl in crawls.values()),
            total_domains=len({domain for crawl in crawls.values() for domain in crawl.domains}),
            total_crawlids=len(crawls),
            crawlids=crawls,
        )
    crawl = crawls.get(request.crawlid) or CrawlSummary(0, 0, {}, _expiries(tx, request).get(request.crawlid))
    return CrawlInfo(
        **_in_reply(tx, request),
        crawlid=request.crawlid,
        total_pending=crawl.total,
        total_domains=crawl.distinct_domains,
        domains=crawl.domains,
        expires=crawl.expires,
    )


def _in_reply(tx: Tx, request: ActionRequest) -> dict[str, Any]:
    """The fields that every answer has."""
    echoed = {"uuid": request.uuid, "appid": request.appid, "spiderid": request.spiderid}
    return echoed | {"server_time": int(tx.now)}


def _asked_about(request: ActionRequest) -> tuple[str, dict[str, str]]:
    condition = "r.appid = :appid AND r.spider = :spider"
    values = {"appid": request.appid, "spider": request.spiderid}
    if request.crawlid is None:
        return condition, values
    return f"{condition} AND r.crawlid = :crawlid", values | {"crawlid": request.crawlid}


def _expiries(tx: Tx, request: ActionRequest) -> dict[str, int]:
    condition, values = _asked_about(request)
    return dict(
        tx.all(
            f"""SELECT r.crawlid, max(r.expires) FROM crawl_requests r
                WHERE {condition} AND r.expires IS NOT NULL GROUP BY r.crawlid""",
            **values,
        )
    )


def _summaries(tx: Tx, request: ActionRequest) -> dict[str, CrawlSummary]:
    """A summary of each matching crawl that has URLs waiting."""
    condition, values = _asked_about(request)
    rows = tx.all(
        f"""SELECT r.crawlid, o.host, count(*) AS total, max(u.priority) AS high, min(u.priority) AS low
            FROM crawl_requests r JOIN launches l ON l.id = r.launch_id AND l.ended_at IS NULL
            JOIN seeds s ON s.id = r.seed_id AND s.stopped_by IS NULL
            JOIN urls u ON u.seed_id = r.seed_id JOIN origins o ON o.id = u.origin_id
            WHERE {condition} AND {_WAITING} GROUP BY r.crawlid, o.host ORDER BY r.crawlid, o.host""",
        **values,
    )
    expiries = _expiries(tx, request)
    crawls: dict[str, CrawlSummary] = {}
    for row in rows:
        crawl = crawls.setdefault(row.crawlid, CrawlSummary(0, 0, {}, expiries.get(row.crawlid)))
        waiting = crawl.domains.setdefault(registered_domain(row.host), Waiting(0, row.high, row.low))
        waiting.total += row.total
        waiting.high_priority = max(waiting.high_priority, row.high)
        waiting.low_priority = min(waiting.low_priority, row.low)
        crawl.total += row.total
        crawl.distinct_domains = len(crawl.domains)
    return crawls


def answer(db: Database, request: ActionRequest) -> CrawlInfo | AppInfo | Stopped:
    return db.query(info, request) if request.action == "info" else stop(db, request)


def stop(db: Database, request: ActionRequest) -> Stopped:
    """Stops the application's requests in that crawl, for every spider, a batch at a time.

    A repeat gets the same answer, and finishes a stop that was cut short.
    """
    assert request.crawlid is not None
    crawl = {"appid": request.appid, "crawlid": request.crawlid}
    ours = "appid = :appid AND crawlid = :crawlid"
    with db.write() as tx:  # first, so that no request joins the crawl after they have been listed
        tx.insert_new("stopped_crawls", [crawl | {"uuid": request.uuid, "purged": 0}])
    with db.read() as tx:
        seed_ids = tx.column(
            f"""SELECT seed_id FROM crawl_requests r WHERE {ours}
                AND (expires IS NOT NULL OR (SELECT stopped_by FROM seeds WHERE id = r.seed_id) IS NULL)""",
            **crawl,
        )
    count = f"UPDATE stopped_crawls SET purged = purged + :more WHERE {ours}"
    for batch in chunked(seed_ids, batches.AT_ONCE):
        with batches.write(db, durable=True) as tx:
            tx.run("UPDATE crawl_requests SET expires = NULL WHERE seed_id IN :ids", ids=batch)
            tx.run(count, more=sum(purge(tx, batch, "cancelled").values()), **crawl)
    with db.read() as tx:
        first = tx.one(f"SELECT uuid, purged FROM stopped_crawls WHERE {ours}", **crawl)
        purged = first.purged if first.uuid == request.uuid else 0
        return Stopped(**_in_reply(tx, request), action="stop", crawlid=request.crawlid, total_purged=purged)


def purge(tx: Tx, seed_ids: Collection[int], reason: str) -> dict[int, int]:
    """Stops the seeds, and says how many URLs each had waiting."""
    going = tx.column("SELECT id FROM seeds WHERE id IN :ids AND stopped_by IS NULL", ids=seed_ids)
    waiting = tallies.waiting_by_seed(tx, going)
    stop_seeds(tx, seed_ids, reason)
    return waiting
