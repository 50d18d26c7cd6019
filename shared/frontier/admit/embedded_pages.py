"""Gives a URL two rows if it is both a subresource and a page that a spider follows, as spiders skip subresources."""

from collections.abc import Collection

from hirsel.shared.frontier.admit.admission import Candidate
from hirsel.shared.frontier.urls import wide_hash
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.spider_kinds import is_page


def kept_apart(
    tx: Tx, launch_id: int, candidates: list[Candidate], seed_ids: Collection[int]
) -> list[Candidate]:
    """The candidates, rekeyed where needed. `seed_ids` are the seeds that have a user's spider."""
    keys = {each.key for each in candidates if each.seed.id in seed_ids}
    rows = tx.all(
        "SELECT key, seed_id, path FROM urls WHERE launch_id = :id AND key IN :keys", id=launch_id, keys=keys
    )
    pages = {row.key: row.seed_id for row in rows if is_page(row.path)}
    embeds = {row.key for row in rows} | {each.key for each in candidates if not is_page(each.way.path)}
    kept = []
    for each in candidates:
        if each.seed.id in seed_ids:
            if not is_page(each.way.path):
                if pages.get(each.key) == each.seed.id:
                    continue  # it is fetched anyway, and a shorter way would turn it into an embed
            elif each.key in embeds and each.key not in pages:
                each.key = wide_hash(f"page at {each.key}")
        kept.append(each)
    return kept
