"""On whose behalf a seed is crawled: a crawl request's, or else its job's."""

from collections.abc import Collection
from typing import Any

import msgspec
from msgspec import Struct

from hirsel.shared.frontier.launch import launches
from hirsel.shared.runtime.db.database import Tx

OWN_APPID = "hirsel"


class Sender(Struct, frozen=True):
    appid: str
    crawlid: str
    spider: str
    attrs: dict[str, Any] | None
    results_queue: str | None
    domain_max_pages: int | None


def of_seeds(tx: Tx, seed_ids: Collection[int]) -> dict[int, Sender]:
    return _senders(tx, "seeds", "id", seed_ids)


def of_captures(tx: Tx, capture_ids: Collection[int]) -> dict[int, Sender]:
    """The sender of each capture. Captures of a deleted job have none."""
    return _senders(tx, "captures", "seed_id", capture_ids)


def _senders(tx: Tx, table: str, seed_column: str, ids: Collection[int]) -> dict[int, Sender]:
    rows = tx.all(
        f"""SELECT t.id, t.launch_id, r.appid, r.spider, r.attrs, r.domain_max_pages
            FROM {table} t LEFT JOIN crawl_requests r ON r.seed_id = t.{seed_column} WHERE t.id IN :ids""",
        ids=ids,
    )
    owners = launches.load(tx, {row.launch_id for row in rows})
    return {
        row.id: Sender(
            row.appid or OWN_APPID,
            launch.job_id,
            row.spider or launch.settings.spider,
            msgspec.json.decode(row.attrs) if row.attrs else launch.settings.attrs,
            launch.settings.results_queue,
            row.domain_max_pages,
        )
        for row in rows
        if (launch := owners.get(row.launch_id))
    }
