"""Blocks added to a live launch, or to the whole installation."""

from collections.abc import Sequence
from datetime import UTC, datetime

import msgspec
from msgspec import Struct

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.regexes import SlowPattern
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.base.stored_text import storable
from hirsel.shared.rules.block_patterns import matched_by
from hirsel.shared.rules.conditions import rule_list
from hirsel.shared.rules.job_model import AddedBlock, ScopeRule
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.urls import split

SITE_IS_BLOCKED = "the whole site is blocked"  # why its robots.txt was not asked for


class Block(Struct):
    id: int
    launch_id: int | None
    rule: ScopeRule
    reason: str
    added: datetime
    is_lifted: bool  # it no longer applies, but its removal is not finished


def blocks_on(tx: Tx, launch_id: int) -> tuple[ScopeRule, ...]:
    rules = tx.column(
        "SELECT rule FROM blocks WHERE COALESCE(launch_id, :id) = :id AND lifting_until IS NULL ORDER BY id",
        id=launch_id,
    )
    return tuple(msgspec.json.decode(rule, type=AddedBlock) for rule in rules)


def blocks_version(tx: Tx) -> int:
    """Changes whenever a block is added or removed, since ids are never reused."""
    sql = "SELECT count(*) AS blocks, COALESCE(max(id), 0) AS newest FROM blocks WHERE lifting_until IS NULL"
    return hash(tuple(tx.one(sql)))


def listed(tx: Tx, launch_id: int = 0, *, with_lifted: bool = False) -> list[Block]:
    """The installation's blocks, plus the launch's if one is given."""
    rows = tx.all(
        """SELECT id, launch_id, rule, reason, added_at, lifting_until FROM blocks
           WHERE COALESCE(launch_id, :id) = :id ORDER BY id""",
        id=launch_id,
    )
    return [
        Block(
            number,
            launch,
            msgspec.json.decode(rule, type=AddedBlock),
            reason,
            datetime.fromtimestamp(at, UTC),
            lifting is not None,
        )
        for number, launch, rule, reason, at, lifting in rows
        if with_lifted or lifting is None
    ]


def add(tx: Tx, launch_id: int | None, rule: ScopeRule, reason: str) -> int:
    row = {
        "launch_id": launch_id,
        "rule": msgspec.json.encode(rule).decode(),
        "reason": storable(reason) or "",
    }
    return tx.insert("blocks", [row | {"added_at": tx.now}])[0]


def remove(tx: Tx, number: int, launch_id: int = 0) -> None:
    """Removes one of the launch's blocks, or with no launch one of the installation's."""
    sql = "DELETE FROM blocks WHERE id = :id AND COALESCE(launch_id, 0) = :launch"
    if not tx.run(sql, id=min(number, 2**62), launch=launch_id):
        raise InputError(f"There is no block {number}.", Remedy(Action.LIST_BLOCKS))
    ask_blocked_sites_again(tx)


def lift(tx: Tx, number: int) -> None:
    """Stops a launch's block applying. Its row stays until what it kept out has been queued."""
    tx.run("UPDATE blocks SET lifting_until = :now WHERE id = :id", id=number, now=tx.now)


def ask_blocked_sites_again(tx: Tx) -> None:
    """Their robots.txt was never asked for."""
    tx.run(
        """UPDATE origins SET robots_at = NULL, robots_error = NULL
           WHERE robots_error IS NOT NULL AND robots_cause = 'blocked' """
    )


def refusal(blocks: tuple[ScopeRule, ...], url: str, parents: Sequence[str] = ()) -> str | None:
    """Why these blocks refuse the URL, if they do. Unlike a job's own blocks, they apply to seeds too."""
    try:
        place = rule_list(blocks).first_match(url, parents) if blocks else None
    except SlowPattern as error:
        return str(error)
    return None if place is None else f"it matches the block ({matched_by(blocks[place])})"


def covers_site(blocks: tuple[ScopeRule, ...], robots_url: str) -> bool:
    """Whether the whole site is blocked. A block that matches only robots.txt must not stop it being fetched."""
    return bool(refusal(blocks, robots_url) and refusal(blocks, f"{split(robots_url).origin}/"))
