"""What trap detection knows of each seed's families of URLs, and the branches that it has closed."""

from collections.abc import Collection, Mapping, Sequence
from struct import pack, unpack
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from hirsel.shared.frontier import sweeps
from hirsel.shared.frontier.admit.rereading import read_again, revise
from hirsel.shared.frontier.sweeps import Deletion, Stage, Sweep
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.rules.verdicts import ClosedLinks
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.traps.families import MAX_EXAMPLE_LENGTH, MAX_EXAMPLES, Family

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
    is_view: bool  # its links lead to other views of held pages, rather than into a trap


class StoppedLinks(NamedTuple):
    """The links of one page that one branch stops."""

    key: Key
    url_id: int
    links: Sequence[str]
    reason: str
    examples: Sequence[str] = ()  # if not the links themselves
    is_view: bool = False


class _FamilyRow(NamedTuple):
    launch_id: int
    seed_id: int
    family: str
    state: bytes


class FamilyRemoval(Sweep, tag="forget"):
    earlier_id: int

    def stages(self) -> Sequence[Deletion]:
        return [Deletion("families", "launch_id, family, seed_id", "launch_id = :earlier_id")]


class PageRereading(Sweep, tag="reread"):
    adds_work = True

    def stages(self) -> Sequence[Stage]:
        return [reopened_pages(self.launch_id)]


def reopened_pages(launch_id: int) -> Stage:
    """Has the pages read again whose links were stopped by a branch that is now reopened."""
    stopped = """stopped_pages WHERE launch_id = :launch_id AND {} AND (
        SELECT reopened FROM branches b WHERE b.launch_id = :launch_id AND b.seed_id = stopped_pages.seed_id
        AND b.family = stopped_pages.family)"""

    def release(tx: Tx, url_ids: list[int]) -> None:
        tx.run(f"DELETE FROM {stopped.format('url_id IN :ids')}", launch_id=launch_id, ids=url_ids)
        read_again(tx, url_ids)

    return Stage("urls", f"id IN (SELECT url_id FROM {stopped.format('TRUE')})", release)


def closed_branches(
    tx: Tx, launch_id: int, after: tuple[int, str] | None = None, limit: int = 2**62
) -> list[Branch]:
    """The launch's closed branches, continuing `after` a seed id and family."""
    seed_id, family = after or (0, "")
    rows = tx.all(
        """SELECT seed_id, family, reason, examples, links, is_view FROM branches
           WHERE launch_id = :id AND (seed_id, family) > (:seed, :family) AND NOT reopened
           ORDER BY seed_id, family LIMIT :most""",
        id=launch_id,
        seed=seed_id,
        family=family,
        most=limit,
    )
    return [
        Branch(row.seed_id, row.family, row.reason, row.examples.split(), row.links, bool(row.is_view))
        for row in rows
    ]


def stopped_by_seed(tx: Tx, launch_id: int, seed_ids: Collection[int]) -> dict[int, list[ClosedLinks]]:
    """By seed: the links that were stopped as traps, and those that were left out as views."""
    rows = tx.all(
        """SELECT seed_id, is_view, sum(links), min(family) FROM branches
           WHERE launch_id = :id AND seed_id IN :seeds AND NOT reopened
           GROUP BY seed_id, is_view ORDER BY seed_id, is_view""",
        id=launch_id,
        seeds=seed_ids,
    )
    found: dict[int, list[ClosedLinks]] = {}
    for seed_id, is_view, links, family in rows:
        found.setdefault(seed_id, []).append(ClosedLinks(int(links), family, bool(is_view)))
    return found


def load_states(tx: Tx, keys: Collection[Key]) -> dict[Key, bytes]:
    sql = f"SELECT launch_id, seed_id, family, state FROM families WHERE {_IS_KEY}"
    rows = tx.rows_for_each(_FamilyRow, sql, [key._asdict() for key in keys])
    return {Key(*row[:3]): row.state for row in rows}


def save_states(tx: Tx, states: Mapping[Key, bytes]) -> None:
    rows = [key._asdict() | {"state": state} for key, state in states.items()]
    tx.insert_new("families", rows, "(launch_id, seed_id, family) DO UPDATE SET state = excluded.state")


def load_families(tx: Tx, keys: Collection[Key]) -> dict[Key, Family]:
    return {key: _decode(state) for key, state in load_states(tx, keys).items()}


def save_families(tx: Tx, states: Mapping[Key, Family]) -> None:
    save_states(tx, {key: msgspec.msgpack.encode(state) for key, state in states.items()})


def reopened_among(tx: Tx, keys: Collection[Key]) -> set[Key]:
    sql = f"SELECT launch_id, seed_id, family FROM branches WHERE {_IS_KEY} AND reopened"
    return set(tx.rows_for_each(Key, sql, [key._asdict() for key in keys]))


def forget_families(tx: Tx, earlier_id: int, launch_id: int) -> None:
    """Drops the trap state of the launch before this one, which can never run again. Its closed branches stay."""
    is_small = sweeps.are_few(tx, "families WHERE launch_id = :id", id=earlier_id)
    sweeps.begin(tx, FamilyRemoval(launch_id=launch_id, earlier_id=earlier_id), is_small=is_small)


def note_stopped(tx: Tx, stopped: Collection[StoppedLinks]) -> None:
    """Records the links, and closes their branches. A link that a page has had stopped before counts once."""
    if not stopped:
        return
    before = _stopped_rows(tx, {each.key.launch_id for each in stopped}, {each.url_id for each in stopped})
    known = {(url_id, family): links for url_id, family, links in before}
    branches: dict[Key, dict[str, Any]] = {}
    pages = []
    for each in stopped:
        old = set(_numbers(known.get((each.url_id, each.key.family), b"")))
        numbers, key = old | set(map(hash64, each.links)), each.key._asdict()
        pages.append(key | {"url_id": each.url_id, "links": pack(f"<{len(numbers)}q", *numbers)})
        examples = (url[:MAX_EXAMPLE_LENGTH] for url in (each.examples or each.links)[:MAX_EXAMPLES])
        links = branches.get(each.key, {}).get("links", 0) + len(numbers) - len(old)
        details = {"reason": each.reason, "examples": " ".join(examples), "is_view": each.is_view}
        branches[each.key] = key | details | {"links": links}
    tx.insert_new(
        "branches",
        list(branches.values()),
        """(launch_id, seed_id, family) DO UPDATE
           SET reason = excluded.reason, examples = excluded.examples, links = branches.links + excluded.links""",
    )
    tx.insert_new(
        "stopped_pages",
        list({(row["url_id"], row["family"]): row for row in pages}.values()),
        "(launch_id, url_id, family) DO UPDATE SET seed_id = excluded.seed_id, links = excluded.links",
    )


def stopped_on(tx: Tx, launch_ids: Collection[int], url_ids: Collection[int]) -> dict[int, set[int]]:
    """For each of these pages that had links stopped, the hashes of those links."""
    stopped: dict[int, set[int]] = {}
    for url_id, _, links in _stopped_rows(tx, launch_ids, url_ids):
        stopped.setdefault(url_id, set()).update(_numbers(links))
    return stopped


def has_stopped(tx: Tx, key: Key, url_id: int) -> bool:
    sql = f"SELECT 1 FROM stopped_pages WHERE {_IS_KEY} AND url_id = :url"
    return bool(tx.value(sql, **key._asdict(), url=url_id))


def _stopped_rows(
    tx: Tx, launch_ids: Collection[int], url_ids: Collection[int]
) -> list[tuple[int, str, bytes]]:
    sql = "SELECT url_id, family, links FROM stopped_pages WHERE launch_id IN :launches AND url_id IN :urls"
    return tx.all(sql, launches=launch_ids, urls=url_ids)


def who_stopped(tx: Tx, launch_id: int, url: str) -> tuple[str, Branch] | None:
    """A page whose link to this URL was not followed, and the branch that it is in."""
    number, after = hash64(url), (0, "")
    while rows := tx.all(
        """SELECT url_id, family, seed_id, links FROM stopped_pages
           WHERE launch_id = :launch AND (url_id, family) > (:url, :family) ORDER BY url_id, family LIMIT 5000""",
        launch=launch_id,
        url=after[0],
        family=after[1],
    ):
        if row := next((row for row in rows if number in _numbers(row.links)), None):
            closed = closed_branches(tx, launch_id)
            its = (each for each in closed if (each.seed_id, each.family) == (row.seed_id, row.family))
            if branch := next(its, None):  # or it is being reopened
                return tx.value("SELECT url FROM urls WHERE id = :id", id=row.url_id), branch
        after = rows[-1].url_id, rows[-1].family
    return None


def reopen(tx: Tx, key: Key) -> list[int]:
    """Stops no more links in this branch. Returns the captures to read again, unless a sweep must find them."""
    tx.run(f"UPDATE branches SET reopened = TRUE WHERE {_IS_KEY}", **key._asdict())
    if not sweeps.are_few(tx, f"stopped_pages WHERE {_IS_KEY}", **key._asdict()):
        sweeps.begin(tx, PageRereading(launch_id=key.launch_id))
        return []
    return revise(
        tx, tx.column(f"DELETE FROM stopped_pages WHERE {_IS_KEY} RETURNING url_id", **key._asdict())
    )


def _numbers(packed: bytes) -> tuple[int, ...]:
    return unpack(f"<{len(packed) // 8}q", packed)
