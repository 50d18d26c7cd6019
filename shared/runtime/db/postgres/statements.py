"""Runs statements on PostgreSQL, directly through psycopg's libpq binding.

A crawl sends many small statements while other writers wait. A cursor would take three times the CPU, and release
the GIL at every step.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import msgspec
import psycopg
from more_itertools import chunked
from psycopg import pq
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq.abc import PGresult

from hirsel.shared.runtime.db.drivers import LIST, PARAMETER, Parameters, lists_in, outside_quotes, row_type

_MOST_PREPARED = 400  # on one connection
_MOST_IN_FLIGHT = 500
ARRAY_OF: dict[type, str] = {int: "bigint[]", str: "text[]"}
CLOCK = "CAST(extract(epoch FROM clock_timestamp()) AS float8) AS now"
_WENT_WELL = (pq.ExecStatus.TUPLES_OK, pq.ExecStatus.COMMAND_OK, pq.ExecStatus.PIPELINE_SYNC)


class _Statement(NamedTuple):
    text: bytes
    parameters: tuple[str, ...]  # names, in the order $1, $2...


@cache
def _statement(sql: str, types: tuple[str | None, ...]) -> _Statement:
    """Rewrites a query with $n placeholders. `types` are the array types of its `IN :name` lists, if known."""
    arrays = dict(zip(lists_in(sql), types, strict=True))

    def test(found: re.Match[str]) -> str:
        members = f":{found[2]}"
        if array := arrays[found[2]]:  # hide the values, or the planner would replan for each list
            members = f"CAST((SELECT CAST({members} AS {array})) AS {array})"
        return f"<> ALL({members})" if found[1] else f"= ANY({members})"

    numbers: dict[str, int] = {}

    def numbered(found: re.Match[str]) -> str:
        return f"${numbers.setdefault(found[1], len(numbers) + 1)}"

    text = outside_quotes(sql, lambda part: PARAMETER.sub(numbered, LIST.sub(test, part)))
    return _Statement(text.encode(), tuple(numbers))


@cache
def _row_maker(names: tuple[bytes | None, ...], declared: Any) -> Any:
    return row_type(tuple((name or b"").decode() for name in names), declared)._make


class _Call(NamedTuple):
    """A statement with its values, as they are sent."""

    text: bytes
    types: tuple[int, ...]
    values: Any
    formats: list[pq.Format] | None


class Statements:
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._libpq = connection.pgconn
        self._adapter = Transformer(connection)
        self._prepared: dict[tuple[bytes, tuple[int, ...]], bytes] = {}

    def run(self, sql: str, parameters: Parameters, declared: Any) -> tuple[list[Any], int]:
        call = self._call(sql, parameters)
        if name := self._name_of(call):
            result = self._checked(self._libpq.exec_prepared(name, call.values, call.formats))
        else:
            result = self._checked(self._libpq.exec_params(call.text, call.values, call.types, call.formats))
        if not result.ntuples:
            return [], result.command_tuples or 0
        self._adapter.set_pgresult(result)
        make = _row_maker(tuple(map(result.fname, range(result.nfields))), declared)
        rows: list[Any] = self._adapter.load_rows(0, result.ntuples, make)
        self._adapter.set_pgresult(None)
        return rows, len(rows)

    def run_for_each(self, sql: str, rows: Sequence[Parameters]) -> None:
        """Runs a statement for each row, pipelined. After an error the connection must be closed."""
        libpq = self._libpq
        for batch in chunked(rows, _MOST_IN_FLIGHT):
            calls = [self._call(sql, row) for row in batch]
            names = list(map(self._name_of, calls))
            libpq.enter_pipeline_mode()
            for call, name in zip(calls, names, strict=True):
                if name:
                    libpq.send_query_prepared(name, call.values, call.formats)
                else:
                    libpq.send_query_params(call.text, call.values, call.types, call.formats)
            libpq.pipeline_sync()
            for _ in calls:
                self._checked(libpq.get_result())
                libpq.get_result()  # each statement's results end with None
            self._checked(libpq.get_result())
            libpq.exit_pipeline_mode()

    def _call(self, sql: str, parameters: Parameters) -> _Call:
        lists = {name: list(parameters[name]) for name in lists_in(sql)}
        types = tuple(ARRAY_OF.get(type(members[0])) if members else None for members in lists.values())
        text, names = _statement(sql, types)
        values = [_as_array(lists[name]) if name in lists else parameters[name] for name in names]
        dumped = self._adapter.dump_sequence(values, [PyFormat.AUTO] * len(values))
        return _Call(text, self._adapter.types or (), dumped, self._adapter.formats)

    def _name_of(self, call: _Call) -> bytes | None:
        """The name of the call's prepared statement, which is prepared if needed. None past _MOST_PREPARED."""
        key = call.text, call.types
        if key not in self._prepared and len(self._prepared) < _MOST_PREPARED:
            name = b"hirsel_%d" % len(self._prepared)
            self._checked(self._libpq.prepare(name, *key))
            self._prepared[key] = name
        return self._prepared.get(key)

    def _checked(self, result: PGresult | None) -> PGresult:
        if result is not None and result.status in _WENT_WELL:
            return result
        if result is None or self._libpq.status == pq.ConnStatus.BAD:
            raise psycopg.OperationalError(self._libpq.get_error_message())
        raise psycopg.errors.error_from_result(result)


def _as_array(members: list[Any]) -> object:
    if members and type(members[0]) is int:  # faster than psycopg's per-item loop
        return f"{{{msgspec.json.encode(members)[1:-1].decode()}}}"
    return members
