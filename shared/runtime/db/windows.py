"""Paged searches that scan a bounded window of rows at a time, so that no request reads a whole launch."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from hirsel.shared.base.searches import finder
from hirsel.shared.runtime.db.database import Tx

WINDOW = 10_000
SCATTERED_WINDOW = 2500  # for rows that lie far apart in their table


class RowPage(NamedTuple):
    rows: list[Any]
    last: Any  # the key to go on after, or None at the end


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
    text: str = "",
    text_in: Sequence[str] = (),
    **values: Any,
) -> RowPage:
    """One page of matching rows. Needs an index on `within`'s columns and `key`, and `key` among `columns`.

    `text` is looked for in the columns `text_in`. That is done here, since SQL folds only the case of ASCII.
    """
    beyond, up_to, order = ("<", ">=", f"{key} DESC") if backwards else (">", "<=", key)
    rest = within if after is None else f"{within} AND {key} {beyond} :after"
    edge = None
    if conditions or text:
        sql = (
            f"SELECT {key} FROM {table} WHERE {rest} ORDER BY {order} LIMIT 1 OFFSET {(window or WINDOW) - 1}"
        )
        edge = tx.value(sql, after=after, **values)
    where = " AND ".join([rest, *([] if edge is None else [f"{key} {up_to} :edge"]), *conditions])
    rows = tx.all(
        f"SELECT {columns} FROM {table} WHERE {where} ORDER BY {order} LIMIT :most",
        after=after,
        edge=edge,
        most=(window or WINDOW) if text else limit + 1,
        **values,
    )
    if text:
        finds = finder(text)
        found = (row for row in rows if finds(*(getattr(row, name) for name in text_in)))
        rows = list(islice(found, limit + 1))
    return RowPage(rows[:limit], getattr(rows[limit - 1], key) if len(rows) > limit else edge)
