"""Links on which a scope pattern timed out. Each fails, and is named in the report and the crawl log.

Their rows have separate keys, so that another seed, or a page that embeds the URL, can still admit it.
"""

from collections.abc import Collection
from typing import NamedTuple

from hirsel.shared.base.stored_text import storable
from hirsel.shared.frontier import captures, origins
from hirsel.shared.frontier.admit.admission import seen_among
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.frontier.urls import REFUSED_BY_RULE, UrlRow, key_of, url_with_key, wide_hash
from hirsel.shared.rules.order import place
from hirsel.shared.rules.scope import LinkPath
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.urls import split

MOST_NAMED = 10_000  # in one transaction. The report counts them all, among the refused links


class Undecided(NamedTuple):
    seed: SeedRow
    url: str
    way: LinkPath
    via: str
    reason: str


def fail(tx: Tx, launch_id: int, links: Collection[Undecided]) -> None:
    keyed = [(_key(link.url), key_of(link.url, link.seed.settings), link) for link in links]
    seen = seen_among(tx, launch_id, [key for each in keyed for key in each[:2]]) if keyed else set()
    new = {own: link for own, usual, link in keyed if own not in seen and usual not in seen}
    if not new:
        return
    wanted = {split(link.url).origin: link.seed.settings for link in new.values()}
    origin_ids = origins.ids_for(tx, launch_id, wanted)
    rows = [
        {
            "launch_id": launch_id,
            "seed_id": link.seed.id,
            "origin_id": origin_ids[split(link.url).origin],
            "key": key,
            "url": link.url,
            "via": link.via,
            "state": "failed",
            "status": REFUSED_BY_RULE,
            "cause": "slow_pattern",
            "reason": storable(link.reason),
            **place(link.way, None)._asdict(),
            **link.way._asdict(),
        }
        for key, link in new.items()
    ]
    captures.log_unfetched(tx, tx.insert("urls", rows), REFUSED_BY_RULE)


def find(tx: Tx, launch_id: int, url: str) -> UrlRow | None:
    return url_with_key(tx, launch_id, _key(url))


def _key(url: str) -> str:
    return wide_hash(f"undecided {url}")
