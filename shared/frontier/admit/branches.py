"""What trap detection knows of each seed's families of URLs, and the branches that it has closed."""

from collections.abc import Collection, Mapping
from struct import pack, unpack
from typing import NamedTuple

import msgspec
from msgspec import Struct

from hirsel.shared.frontier.urls import hash64
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.traps.families import Family

_decode = msgspec.msgpack.Decoder(Family).decode
_IS_KEY = "launch_id = :launch_id AND seed_id = :seed_id AND family = :family"


class Key(NamedTuple):
    launch_id: int
    seed_id: int
    family: str


class Branch(Struct):
    seed_id: int
    family: str
    reason: str
    examples: list[str]
    links_stopped: int


class _FamilyRow(NamedTuple):
    launch_id: int
    seed_id: int
    family: str
    state: bytes


def closed_branches(
    tx: Tx, launch_id: int, after: tuple[int, str] | None = None, limit: int = 2**62
) -> list[Branch]:
    """The launch's closed branches, continuing `after` a seed id and family."""
    seed_id, family = after or (0, "")
    rows = tx.all(
        """SELECT seed_id, family, reason, examples, links FROM branches
           WHERE launch_id = :id AND (seed_id, family) > (:seed, :family) AND NOT reopened
           ORDER BY seed_id, family LIMIT :most""",
        id=launch_id,
        seed=seed_id,
        family=family,
        most=limit,
    )
    return [Branch(row.seed_id, row.family, row.reason, row.examples.split(), row.links) for row in rows]


def stopped_by_seed(tx: Tx, launch_id: int, seed_ids: Collection[int]) -> dict[int, tuple[int, str]]:
    """By seed: how many links were stopped, and one family that they were in."""
    rows = tx.all(
        """SELECT seed_id, sum(links), min(family) FROM branches
           WHERE launch_id = :id AND seed_id IN :seeds AND NOT reopened GROUP BY seed_id""",
        id=launch_id,
        seeds=seed_ids,
    )
    return {seed_id: (int(links), family) for seed_id, links, family in rows}


def load_families(tx: Tx, keys: Collection[Key]) -> dict[Key, Family]:
    sql = f"SELECT launch_id, seed_id, family, state FROM families WHERE {_IS_KEY}"
    rows = tx.rows_for_each(_FamilyRow, sql, [key._asdict() for key in keys])
    return {Key(*row[:3]): _decode(row.state) for row in rows}


def is_reopened(tx: Tx, key: Key) -> bool:
    return bool(tx.value(f"SELECT reopened FROM branches WHERE {_IS_KEY}", **key._asdict()))


def save_families(tx: Tx, states: Mapping[Key, Family]) -> None:
    rows = [key._asdict() | {"state": msgspec.msgpack.encode(state)} for key, state in states.items()]
    tx.insert_new("families", rows, "(launch_id, seed_id, family) DO UPDATE SET state = excluded.state")


def forget_families(tx: Tx, launch_id: int) -> None:
    """Drops the trap state of a launch that can never run again. Its closed branches stay, for the report."""
    tx.run("DELETE FROM families WHERE launch_id = :id", id=launch_id)


def note_stopped(tx: Tx, key: Key, state: Family, url_id: int, links: Collection[str]) -> None:
    tx.run(
        """INSERT INTO branches (launch_id, seed_id, family, reason, examples, links)
           VALUES (:launch_id, :seed_id, :family, :reason, :examples, :links)
           ON CONFLICT (launch_id, seed_id, family) DO UPDATE
           SET reason = excluded.reason, examples = excluded.examples, links = branches.links + excluded.links""",
        **key._asdict(),
        reason=state.closed,
        examples=" ".join(state.examples),
        links=len(links),
    )
    tx.run(
        """INSERT INTO stopped_pages (launch_id, url_id, seed_id, family, links)
           VALUES (:launch_id, :url, :seed_id, :family, :links)
           ON CONFLICT (launch_id, url_id) DO UPDATE SET seed_id = excluded.seed_id, links = excluded.links""",
        **key._asdict(),
        url=url_id,
        links=pack(f"<{len(links)}q", *map(hash64, links)),
    )


def stopped_on(tx: Tx, launch_ids: Collection[int], url_ids: Collection[int]) -> dict[int, set[int]]:
    """For each of these pages that had links stopped, the hashes of those links."""
    rows = tx.all(
        "SELECT url_id, links FROM stopped_pages WHERE launch_id IN :launches AND url_id IN :urls",
        launches=launch_ids,
        urls=url_ids,
    )
    return {url_id: set(_numbers(links)) for url_id, links in rows}


def who_stopped(tx: Tx, launch_id: int, url: str) -> tuple[str, Branch] | None:
    """A page whose link to this URL was not followed, and the branch that it is in."""
    number = hash64(url)
    for branch in closed_branches(tx, launch_id):
        pages = tx.all(
            """SELECT url_id, links FROM stopped_pages
               WHERE launch_id = :launch AND seed_id = :seed AND family = :family""",
            launch=launch_id,
            seed=branch.seed_id,
            family=branch.family,
        )
        for url_id, links in pages:
            if number in _numbers(links):
                return tx.value("SELECT url FROM urls WHERE id = :id", id=url_id), branch
    return None


def reopen(tx: Tx, key: Key) -> list[int]:
    """Turns off trap detection in this family. Returns the URL ids of the pages whose links were stopped."""
    tx.run(f"UPDATE branches SET reopened = TRUE WHERE {_IS_KEY}", **key._asdict())
    return tx.column(f"DELETE FROM stopped_pages WHERE {_IS_KEY} RETURNING url_id", **key._asdict())


def _numbers(packed: bytes) -> tuple[int, ...]:
    return unpack(f"<{len(packed) // 8}q", packed)
