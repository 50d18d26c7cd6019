"""Links to a seed's own site that were not admitted, where that may leave the seed `partial`."""

from collections.abc import Collection, Mapping

import msgspec
from msgspec import Struct

from hirsel.shared.frontier.admit.admission import seen_among
from hirsel.shared.runtime.db.database import Tx


class LinksOutOfScope(Struct):
    """The links of a seed's own page to its site, when its scope admits none of them."""

    links: int
    example: str
    keys: list[int]  # a sample, to check whether another seed has admitted them


def note_outside(tx: Tx, by_seed: Mapping[int, LinksOutOfScope]) -> None:
    rows = [
        {"id": seed_id, "outside": msgspec.json.encode(each).decode()} for seed_id, each in by_seed.items()
    ]
    tx.update("seeds", "outside = :outside", rows)


def still_outside(tx: Tx, launch_id: int, stored: str) -> LinksOutOfScope | None:
    outside = msgspec.json.decode(stored, type=LinksOutOfScope)
    return outside if len(seen_among(tx, launch_id, outside.keys)) * 2 < len(outside.keys) else None


def note_blocked(tx: Tx, launch_id: int, seed_id: int, keys: Collection[int]) -> None:
    """Counts the links that a block refused, once each. URLs admitted before the block have their own rows."""
    known = tx.column(
        "SELECT key FROM blocked_links WHERE launch_id = :launch AND key IN :keys",
        launch=launch_id,
        keys=keys,
    )
    if new := set(keys) - {*known} - seen_among(tx, launch_id, keys):
        tx.insert_new("blocked_links", [{"launch_id": launch_id, "key": key} for key in new])
        tx.run("UPDATE seeds SET blocked = blocked + :more WHERE id = :id", id=seed_id, more=len(new))
