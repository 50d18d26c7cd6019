"""Rewrites Hirsel's SQL for PostgreSQL, and runs it as prepared statements."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

import msgspec
import psycopg
from psycopg import pq
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq.abc import PGresult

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


@cache
def _row_maker(names: tuple[bytes | None, ...], declared: Any) -> Any:
    return row_type(tuple((name or b"").decode() for name in names), declared)._make


class Statements:
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._cursor = psycopg.RawCursor(connection)
        self._libpq = connection.pgconn
        self._adapter = Transformer(connection)
        self._prepared: dict[tuple[bytes, tuple[int, ...]], bytes] = {}

    def run(self, sql: str, parameters: Parameters, declared: Any = None) -> tuple[list[Any], int]:
        result, adapter = self._result_of(*_bound(sql, parameters)), self._adapter
        if not result.ntuples:
            return [], result.command_tuples or 0
        adapter.set_pgresult(result)
        make = _row_maker(tuple(map(result.fname, range(result.nfields))), declared)
        rows: list[Any] = adapter.load_rows(0, result.ntuples, make)
        adapter.set_pgresult(None)
        return rows, len(rows)

    def _result_of(self, text: bytes, values: list[Any]) -> PGresult:
        """Goes straight to libpq. A page's trip is some seventy statements, and a cursor makes it a third slower."""
        dumped: Any = self._adapter.dump_sequence(values, [PyFormat.AUTO] * len(values))
        types, formats = self._adapter.types or (), self._adapter.formats
        if not (name := self._prepared.get((text, types))):
            if len(self._prepared) >= _MOST_PREPARED:
                return self._checked(self._libpq.exec_params(text, dumped, types, formats))
            name = b"hirsel_%d" % len(self._prepared)
            self._checked(self._libpq.prepare(name, text, types))
            self._prepared[text, types] = name
        return self._checked(self._libpq.exec_prepared(name, dumped, formats))

    def _checked(self, result: PGresult) -> PGresult:
        if result.status in (pq.ExecStatus.TUPLES_OK, pq.ExecStatus.COMMAND_OK):
            return result
        if self._libpq.status == pq.ConnStatus.BAD:
            raise psycopg.OperationalError(self._libpq.get_error_message())
        raise psycopg.errors.error_from_result(result)

    def run_for_each(self, sql: str, rows: Sequence[Parameters]) -> None:
        """Uses a cursor, since libpq's own pipeline would keep the GIL while it waited for a row's lock."""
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
