"""Blocks added to a live launch, or to the whole installation."""

import msgspec

from shared.jobs.model import ScopeRule
from shared.state.database import Tx


def blocks_on(tx: Tx, launch_id: int) -> tuple[ScopeRule, ...]:
    rules = tx.column(
        "SELECT rule FROM blocks WHERE COALESCE(launch_id, :id) = :id ORDER BY id", id=launch_id
    )
    return tuple(msgspec.json.decode(rule, type=ScopeRule) for rule in rules)


def newest_block(tx: Tx) -> int:
    return int(tx.value("SELECT COALESCE(max(id), 0) FROM blocks"))
