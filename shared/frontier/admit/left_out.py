"""Links to a seed's own site that were not admitted, where that may leave the seed `partial`."""

from collections.abc import Collection, Mapping

import msgspec
from msgspec import Struct

from hirsel.shared.frontier.admit.admission import seen_among
from hirsel.shared.frontier.urls import hash64, wide_hash
from hirsel.shared.runtime.db.database import Tx


class LinksOutOfScope(Struct):
    """The links of a seed's own page to its site, when its scope admits none of them."""

    links: int
    example: str
    keys: list[str]  # a sample, to check whether another seed has admitted them


def note_outside(tx: Tx, by_seed: Mapping[int, LinksOutOfScope]) -> None:
    rows = [
        {"id": seed_id, "outside": msgspec.json.encode(each).decode()} for seed_id, each in by_seed.items()
    ]
    tx.update("seeds", "outside = :outside", rows)


def still_outside(tx: Tx, launch_id: int, stored: str) -> LinksOutOfScope | None:
    outside = msgspec.json.decode(stored, type=LinksOutOfScope)
    return outside if len(seen_among(tx, launch_id, outside.keys)) * 2 < len(outside.keys) else None


def note_blocked(tx: Tx, launch_id: int, seed_id: int, urls: Collection[str]) -> None:
    """Counts the normalised links that a block refused, once each. URLs admitted before it have their own rows."""
    by_key = {wide_hash(url): url for url in urls}
    keys = {hash64(by_key[key]) for key in by_key.keys() - seen_among(tx, launch_id, by_key)}
    known = tx.column(
        "SELECT key FROM blocked_links WHERE launch_id = :launch AND key IN :keys",
        launch=launch_id,
        keys=keys,
    )
    if new := keys - {*known}:
        tx.insert_new("blocked_links", [{"launch_id": launch_id, "key": key} for key in new])
        tx.run("UPDATE seeds SET blocked = blocked + :more WHERE id = :id", id=seed_id, more=len(new))
