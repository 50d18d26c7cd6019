"""Paged searches that scan a bounded window of rows at a time, so that no request reads a whole launch."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from hirsel.shared.runtime.db.database import Tx

WINDOW = 10_000
SCATTERED_WINDOW = 2500  # for rows that lie far apart in their table


class RowPage(NamedTuple):
    rows: list[Any]
    last: Any  # the key to go on after, or None at the end


def containing(text: str) -> str:
    """The LIKE pattern to pass as the `text` parameter of a `holds` condition."""
    plain = "".join(each.lower() if each.isascii() else each for each in text)
    return "%" + plain.replace("!", "!!").replace("%", "!%").replace("_", "!_") + "%"


def holds(*columns: str) -> str:
    """SQL that tests whether any of the columns matches `:text`, ignoring ASCII case."""
    return "(" + " OR ".join(f"lower({column}) LIKE :text ESCAPE '!'" for column in columns) + ")"


def search(
    tx: Tx,
    columns: str,
    table: str,
    key: str,
    conditions: Sequence[str],
    *,
    after: Any,
    limit: int,
    within: str = "launch_id = :launch",
    backwards: bool = False,
    window: int | None = None,
    **values: Any,
) -> RowPage:
    """One page of matching rows. Needs an index on `within`'s columns and `key`, and `key` among `columns`."""
    beyond, up_to, order = ("<", ">=", f"{key} DESC") if backwards else (">", "<=", key)
    rest = within if after is None else f"{within} AND {key} {beyond} :after"
    edge = None
    if conditions:
        sql = (
            f"SELECT {key} FROM {table} WHERE {rest} ORDER BY {order} LIMIT 1 OFFSET {(window or WINDOW) - 1}"
        )
        edge = tx.value(sql, after=after, **values)
    where = " AND ".join([rest, *([] if edge is None else [f"{key} {up_to} :edge"]), *conditions])
    rows = tx.all(
        f"SELECT {columns} FROM {table} WHERE {where} ORDER BY {order} LIMIT :most",
        after=after,
        edge=edge,
        most=limit + 1,
        **values,
    )
    return RowPage(rows[:limit], getattr(rows[limit - 1], key) if len(rows) > limit else edge)
