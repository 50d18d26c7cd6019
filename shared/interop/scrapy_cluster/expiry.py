"""Stops jobs and crawl requests at their `expires` time. That is an absolute time, so a pause does not delay it."""

from collections import Counter

from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.stops import stop_launch
from hirsel.shared.interop.scrapy_cluster.actions import purge
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.messages import CRAWL_REPLIES
from hirsel.shared.runtime.scrapy_messages import Expired
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.worker import Output, publish_all

REASON = "expires"
_DUE = "SELECT seed_id FROM crawl_requests WHERE expires IS NOT NULL AND expires <= :now LIMIT :most"


def stop_what_has_expired(tx: Tx) -> None:
    for launch in launches.not_ended(tx):
        if not launch.stopped_by and launch.settings.has_expired(tx.now):
            stop_launch(tx, launch.id, REASON)
    expire_requests(tx)


def expire_requests(tx: Tx) -> None:
    due = tx.column(_DUE, now=int(tx.now), most=batches.AT_ONCE)
    if due:
        purged = purge(tx, due, REASON)
        tx.each(
            "UPDATE crawl_requests SET expires = NULL, expired = :count, to_announce = TRUE WHERE seed_id = :id",
            [{"id": seed_id, "count": purged.get(seed_id, 0)} for seed_id in due],
        )


def announce(services: Services) -> None:
    """Publishes one reply for the requests of a crawl that expired together, at least once."""
    with services.db.read() as tx:
        rows = tx.all("SELECT seed_id, appid, crawlid, spider, expired FROM crawl_requests WHERE to_announce")
        has_more = rows and tx.value(_DUE, now=int(tx.now) - 1, most=1)  # they expire a batch at a time
    if not rows or has_more:
        return
    totals: Counter[tuple[str, str, str]] = Counter()
    for row in rows:
        totals[row.appid, row.crawlid, row.spider] += row.expired
    now = int(tx.now)
    replies = [
        Expired(
            action="expired", appid=app, crawlid=crawl, spiderid=spider, server_time=now, total_expired=total
        )
        for (app, crawl, spider), total in totals.items()
    ]
    publish_all(services.broker, [Output(CRAWL_REPLIES, reply, durable=True) for reply in replies])
    with services.db.write() as tx:
        tx.run(
            "UPDATE crawl_requests SET to_announce = FALSE WHERE seed_id IN :ids",
            ids=[row.seed_id for row in rows],
        )
