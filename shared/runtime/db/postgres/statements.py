"""Rewrites Hirsel's SQL for PostgreSQL, and runs it as prepared statements."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

import msgspec
import psycopg

from hirsel.shared.runtime.db.drivers import LIST, PARAMETER, Parameters, lists_in, outside_quotes, row_type

_MOST_PREPARED = 400  # on one connection
ARRAY_OF: dict[type, str] = {int: "bigint[]", str: "text[]"}
CLOCK = "CAST(extract(epoch FROM clock_timestamp()) AS float8) AS now"


def hidden_array(name: str, kind: str) -> str:
    """An array parameter whose values the planner cannot see, or it would plan again for each."""
    return f"CAST((SELECT CAST(:{name} AS {kind})) AS {kind})"


class _Statement(NamedTuple):
    text: bytes
    parameters: tuple[str, ...]  # names, in the order $1, $2...


@cache
def _statement(sql: str, types: tuple[str | None, ...]) -> _Statement:
    """Rewrites a query with $n placeholders. `types` are the array types of its `IN :name` lists, if known."""
    arrays = dict(zip(lists_in(sql), types, strict=True))

    def test(found: re.Match[str]) -> str:
        members = hidden_array(found[2], array) if (array := arrays[found[2]]) else f":{found[2]}"
        return f"<> ALL({members})" if found[1] else f"= ANY({members})"

    numbers: dict[str, int] = {}

    def numbered(found: re.Match[str]) -> str:
        return f"${numbers.setdefault(found[1], len(numbers) + 1)}"

    text = outside_quotes(sql, lambda part: PARAMETER.sub(numbered, LIST.sub(test, part)))
    return _Statement(text.encode(), tuple(numbers))


class Statements:
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        connection.prepared_max = _MOST_PREPARED
        self._cursor = psycopg.RawCursor(connection)
        self._row_types: dict[tuple[bytes, Any], Any] = {}  # a cursor's description is slow to make

    def run(self, sql: str, parameters: Parameters, declared: Any = None) -> tuple[list[Any], int]:
        text, values = _bound(sql, parameters)
        cursor = self._cursor.execute(text, values, prepare=True)
        if cursor.rownumber is None or not (rows := cursor.fetchall()):
            return [], max(cursor.rowcount, 0)
        if not (kind := self._row_types.get((text, declared))):
            names = tuple(column.name for column in cursor.description or ())
            kind = self._row_types[text, declared] = row_type(names, declared)
        return list(map(kind._make, rows)), len(rows)

    def run_for_each(self, sql: str, rows: Sequence[Parameters]) -> None:
        if len(rows) == 1:  # a pipeline costs more than it saves
            self.run(sql, rows[0])
            return
        for text, alike in groupby((_bound(sql, row) for row in rows), lambda call: call[0]):
            self._cursor.executemany(text, (values for _, values in alike))


def _bound(sql: str, parameters: Parameters) -> tuple[bytes, list[Any]]:
    lists = {name: list(parameters[name]) for name in lists_in(sql)}
    types = tuple(ARRAY_OF.get(type(members[0])) if members else None for members in lists.values())
    text, names = _statement(sql, types)
    return text, [_as_array(lists[name]) if name in lists else parameters[name] for name in names]


def _as_array(members: list[Any]) -> object:
    if members and type(members[0]) is int:  # faster than psycopg's per-item loop
        return f"{{{msgspec.json.encode(members)[1:-1].decode()}}}"
    return members
