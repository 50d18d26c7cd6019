"""The SQLite driver, which is the default on a single machine."""

import fcntl
import os
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from itertools import chain, repeat
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from hirsel.shared.runtime.bell import Bell
from hirsel.shared.runtime.db.drivers import (
    LIST,
    Connection,
    Listener,
    Parameters,
    as_columns_of,
    lists_in,
    outside_quotes,
    row_type,
)

if TYPE_CHECKING:
    from sqlalchemy import Engine

# In a large frontier each URL dirties different pages, which must all fit in the cache until the commit.
_FOR_WRITING = "PRAGMA journal_mode = WAL; PRAGMA cache_size = -8000; PRAGMA wal_autocheckpoint = 8000"
_ROWS = "<rows>"
_ROWS_AT_ONCE = (32, 6, 1)  # batch sizes; each needs its own prepared statement


@cache
def _for_sqlite(sql: str) -> tuple[str, tuple[str, ...]]:
    def translated(part: str) -> str:
        part = LIST.sub(r"\1IN (SELECT value FROM json_each(:\2))", part)
        return part.replace("LEAST(", "min(").replace("GREATEST(", "max(")

    return outside_quotes(sql, translated), lists_in(sql)


@cache
def _for_rows(sql: str, columns: int, rows: int) -> str:
    return _for_sqlite(sql)[0].replace(_ROWS, "VALUES " + ", ".join([f"({', '.join('?' * columns)})"] * rows))


class SqliteConnection:
    def __init__(self, path: Path) -> None:
        self._folder = path.parent / "run"
        self._folder.mkdir(parents=True, exist_ok=True)
        # Writers queue on this lock. SQLite's own wait sleeps in steps of up to 100 ms.
        self._turn = os.open(self._folder / "state.lock", os.O_RDWR | os.O_CREAT, 0o666)
        self._bells: dict[str, Bell] = {}
        self._durable: bool | None = None
        self._scratch_in_memory = False
        self._sqlite = sqlite3.connect(
            path, timeout=30, isolation_level=None, check_same_thread=False, cached_statements=512
        )

    def begin(self, *, write: bool, durable: bool) -> float:
        if write:
            fcntl.flock(self._turn, fcntl.LOCK_EX)
            if self._durable is None:
                self._sqlite.executescript(_FOR_WRITING)
            if durable != self._durable:
                self._sqlite.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                self._durable = durable
        # Each statement copies the pages that it changes, and past 64 KiB does so to a temporary file. A batch's
        # copies fit in memory, but what a report sorts may not.
        if (is_batch := write and not durable) != self._scratch_in_memory:
            self._sqlite.execute(f"PRAGMA temp_store = {'MEMORY' if is_batch else 'DEFAULT'}")
            self._scratch_in_memory = is_batch
        self._sqlite.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        return time.time()

    def begin_parallel(self) -> tuple[float, None]:
        return self.begin(write=True, durable=False), None

    def execute(self, sql: str, parameters: Parameters, declared: Any = None) -> tuple[list[Any], int]:
        sql, lists = _for_sqlite(sql)
        if lists:
            encoded = {name: msgspec.json.encode(list(parameters[name])).decode() for name in lists}
            parameters = {**parameters, **encoded}
        cursor = self._sqlite.execute(sql, parameters)
        rows = cursor.fetchall()
        if rows:
            names = tuple(column[0] for column in cursor.description)
            rows = list(map(tuple.__new__, repeat(row_type(names, declared)), rows))  # `_make`, in C
        return rows, cursor.rowcount

    def execute_many(self, sql: str, rows: Sequence[Parameters]) -> None:
        self._sqlite.executemany(_for_sqlite(sql)[0], rows)

    def select_for_each(self, sql: str, rows: Sequence[Parameters], declared: Any) -> list[Any]:
        return [found for row in rows for found in self.execute(sql, row, declared)[0]]

    def insert(self, table: str, rows: Sequence[Parameters]) -> list[int]:
        self._in_bulk(f"INSERT INTO {table} ({', '.join(rows[0])}) {_ROWS}", rows)
        last = self._sqlite.execute("SELECT last_insert_rowid()").fetchone()[0]
        return list(range(last - len(rows) + 1, last + 1))  # consecutive: only one writer runs at a time

    def insert_new(self, table: str, rows: Sequence[Parameters], otherwise: str) -> None:
        self._in_bulk(f"INSERT INTO {table} ({', '.join(rows[0])}) {_ROWS} ON CONFLICT {otherwise}", rows)

    def update(self, table: str, changes: str, rows: Sequence[Parameters], key: str) -> None:
        named = ", ".join(f"column{place} AS {name}" for place, name in enumerate(rows[0], 1))
        given, changes = f"(SELECT {named} FROM ({_ROWS})) AS given", as_columns_of("given", changes)
        self._in_bulk(
            f"UPDATE {table} SET {changes} FROM {given} WHERE {table}.{key} = given.{key}",
            rows,
        )

    def _in_bulk(self, sql: str, rows: Sequence[Parameters]) -> None:
        """Uses multi-row statements, since each statement copies the pages that it changes and releases the GIL."""
        columns = tuple(rows[0])
        picked = map(itemgetter(*columns), rows)
        values, start = list(chain.from_iterable(picked) if len(columns) > 1 else picked), 0
        for count in _ROWS_AT_ONCE:
            size = count * len(columns)
            while len(values) - start >= size:
                self._sqlite.execute(_for_rows(sql, len(columns), count), values[start : start + size])
                start += size

    def commit(self, topics: set[str]) -> None:
        self._sqlite.commit()
        fcntl.flock(self._turn, fcntl.LOCK_UN)
        for topic in topics:
            if topic not in self._bells:
                self._bells[topic] = Bell(self._folder / f"{topic}.bell")
            self._bells[topic].ring()

    def rollback(self) -> None:
        try:
            self._sqlite.rollback()
        finally:
            fcntl.flock(self._turn, fcntl.LOCK_UN)

    def close(self) -> None:
        self._sqlite.close()
        os.close(self._turn)
        for bell in self._bells.values():
            bell.close()


class Sqlite:
    dialect = "sqlite"
    _OUTAGES = ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")

    def __init__(self, path: Path) -> None:
        self._path = path
        self.name = f"the database {path}"

    def connect(self) -> Connection:
        return SqliteConnection(self._path)

    def listen(self, topic: str) -> Listener:
        return Bell(self._path.parent / "run" / f"{topic}.bell")

    def revision(self) -> str | None:
        with closing(self.connect()) as connection:
            if connection.execute("SELECT name FROM sqlite_master WHERE name = 'alembic_version'", {})[0]:
                rows, _ = connection.execute("SELECT version_num FROM alembic_version", {})
                return str(rows[0][0]) if rows else None
            return None

    def engine(self) -> "Engine":
        from sqlalchemy import URL, create_engine, event

        engine = create_engine(URL.create("sqlite", database=str(self._path)), connect_args={"timeout": 600})

        @event.listens_for(engine, "begin")
        def take_turn(connection: Any) -> None:
            # Without an explicit BEGIN, sqlite3 would commit each schema change separately.
            connection.exec_driver_sql("BEGIN IMMEDIATE")

        return engine

    def is_outage(self, error: BaseException) -> bool:
        return getattr(error, "sqlite_errorname", "").startswith(self._OUTAGES)

    def is_collision(self, error: BaseException) -> bool:
        return False
