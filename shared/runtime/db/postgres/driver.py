"""The PostgreSQL driver, which clusters use."""

import re
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec
import psycopg
from psycopg.conninfo import conninfo_to_dict

from hirsel.shared.base import clock
from hirsel.shared.base.errors import InputError
from hirsel.shared.runtime.db.drivers import Connection, Listener, Locks, Parameters, as_columns_of
from hirsel.shared.runtime.db.postgres.poolers import shares_sessions
from hirsel.shared.runtime.db.postgres.row_locks import RowLocks
from hirsel.shared.runtime.db.postgres.statements import ARRAY_OF, CLOCK, Statements, hidden_array

if TYPE_CHECKING:
    from sqlalchemy import Engine

_TAKE_TURN = "SELECT pg_advisory_xact_lock(hashtext('hirsel'))"
# The timeout stops a frozen or disconnected writer from holding its locks for longer than a lease lasts.
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '8s'"
_BEGIN_EXCLUSIVE = f"{_BEGIN}; {_TAKE_TURN}; SELECT {CLOCK}"
# Requests for the write lock queue in order, so parallel writers cannot keep an exclusive one out.
_BEGIN_PARALLEL = f"{_BEGIN}; SELECT pg_advisory_xact_lock_shared(hashtext('hirsel')), {CLOCK}"
_BEGIN_READ = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SELECT {CLOCK}"
# Tables grow a thousandfold between two ANALYZE runs, and plans made while they were empty would scan them.
# A bitmap scan would read and sort a host's whole queue for each lease. JIT would compile every scan that is needed.
_SESSION = "SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off; SET random_page_cost = 1"
_PLANS_LAST = (2.0, 300.0)  # seconds; plans last as long as the connection's age, within these bounds
_NOTICING_OUTAGES = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
}


def _with_time_limits(given: dict[str, Any]) -> dict[str, Any]:
    """Adds keepalives and a TCP timeout. Keepalives alone miss a host that vanishes with data in flight."""
    options = {**_NOTICING_OUTAGES, **given}
    # Linux applies tcp_user_timeout to keepalives too, so it must cover all of their probes.
    idle, interval, count = (int(options[f"keepalives_{part}"]) for part in ("idle", "interval", "count"))
    return {"tcp_user_timeout": (idle + interval * count) * 1000, **options}


def _given(table: str) -> str:
    return f"json_populate_recordset(CAST(NULL AS {table}), CAST(:rows AS json)) AS given"


def _as_json(rows: Sequence[Parameters]) -> str:
    if binary := [name for name, value in rows[0].items() if isinstance(value, bytes)]:
        rows = [{**row, **{name: f"\\x{row[name].hex()}" for name in binary}} for row in rows]
    return msgspec.json.encode(rows).decode()


class PostgresConnection:
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._connection = connection
        self._cursor = connection.cursor()
        self._cursor.execute(_SESSION)
        self._statements = Statements(connection)
        self._locks: RowLocks | None = None
        self._opened_at = self._planned_at = time.monotonic()

    def begin(self, *, write: bool, durable: bool) -> float:
        # `durable` is ignored: fetchers outlive a server crash, and act on commits that it must not forget.
        return self._begin(_BEGIN_EXCLUSIVE if write else _BEGIN_READ)

    def begin_parallel(self) -> tuple[float, Locks]:
        now = self._begin(_BEGIN_PARALLEL)
        self._locks = RowLocks(self._statements, now)
        return now, self._locks

    def _begin(self, statements: str) -> float:
        self._locks = None
        self._forget_old_plans()
        asked_at = time.time()
        self._cursor.execute(statements, prepare=False)
        while self._cursor.nextset():
            pass
        now = float(self._cursor.fetchall()[0][-1])
        clock.set_by(now, asked_at, time.time())
        return now

    def _forget_old_plans(self) -> None:
        """Discards cached query plans now and then: a plan made while a table was small may scan all of it."""
        now, (least, most) = time.monotonic(), _PLANS_LAST
        if now - self._planned_at > min(max(self._planned_at - self._opened_at, least), most):
            self._cursor.execute("DISCARD PLANS", prepare=False)
            self._planned_at = now

    def execute(self, sql: str, parameters: Parameters, declared: Any = None) -> tuple[list[Any], int]:
        if self._locks:
            self._locks.check(sql)
        return self._statements.run(sql, parameters, declared)

    def execute_many(self, sql: str, rows: Sequence[Parameters]) -> None:
        if self._locks:
            self._locks.check(sql)
        self._statements.run_for_each(sql, rows)

    def select_for_each(self, sql: str, rows: Sequence[Parameters], declared: Any) -> list[Any]:
        arrays = ", ".join(hidden_array(name, ARRAY_OF[type(value)]) for name, value in rows[0].items())
        # OFFSET 0 stops the planner from turning the subquery into a join, which might scan the whole table.
        sql = f"""SELECT found.* FROM unnest({arrays}) AS asked ({", ".join(rows[0])}),
                  LATERAL (SELECT * FROM ({as_columns_of("asked", sql)}) AS one OFFSET 0) AS found"""
        return self.execute(sql, {name: [row[name] for row in rows] for name in rows[0]}, declared)[0]

    def insert(self, table: str, rows: Sequence[Parameters]) -> list[int]:
        if self._locks:
            self._locks.check_table(table)
        if self._locks and table == "captures":
            ids: Sequence[int] = self._locks.reserve_captures(len(rows))
        elif len(rows) == 1:
            return [self._insert_one(table, rows[0])]
        else:
            # Other writers draw from the sequence too, so the ids that COPY would draw could not be told.
            sequence = f"(SELECT CAST(pg_get_serial_sequence('{table}', 'id') AS regclass))"
            sql = f"SELECT ARRAY(SELECT nextval({sequence}) FROM generate_series(1, :count))"
            ids = self.execute(sql, {"count": len(rows)})[0][0][0]
        if len(rows) == 1:
            return [self._insert_one(table, {"id": ids[0], **rows[0]})]
        columns = tuple(rows[0])
        with self._cursor.copy(f"COPY {table} (id, {', '.join(columns)}) FROM STDIN") as copy:
            for number, row in zip(ids, rows, strict=True):
                copy.write_row([number, *map(row.__getitem__, columns)])
        return list(ids)

    def _insert_one(self, table: str, row: Parameters) -> int:
        sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)}) RETURNING id"
        return int(self._statements.run(sql, row)[0][0][0])

    def insert_new(self, table: str, rows: Sequence[Parameters], otherwise: str) -> None:
        columns = ", ".join(rows[0])
        sql = f"INSERT INTO {table} ({columns}) SELECT {columns} FROM {_given(table)} ON CONFLICT {otherwise}"
        self.execute(sql, {"rows": _as_json(rows)})

    def update(self, table: str, changes: str, rows: Sequence[Parameters], key: str) -> None:
        # The redundant list of keys stops a plan that was made while the table was small from scanning all of it.
        sql = f"""UPDATE {table} SET {as_columns_of("given", changes)} FROM {_given(table)}
                  WHERE {table}.{key} = given.{key} AND {table}.{key} IN :keys"""
        self.execute(sql, {"rows": _as_json(rows), "keys": [row[key] for row in rows]})

    def commit(self, topics: set[str]) -> None:
        if self._locks:
            self._locks.before_commit()
        # Within the transaction, NOTIFY would hold a lock on the whole server until the commit was on disk.
        self._cursor.execute("COMMIT" + "".join(f"; NOTIFY {topic}" for topic in topics), prepare=False)

    def rollback(self) -> None:
        # The connection's own method would also drop every prepared statement, and parallel writers often roll back.
        self._connection.pgconn.exec_(b"ROLLBACK")

    def close(self) -> None:
        self._connection.close()


class PostgresListener:
    def __init__(self, driver: "Postgres", topic: str) -> None:
        self._driver = driver
        self._topic = topic
        self._connection: psycopg.Connection[Any] | None = None

    def wait(self, seconds: float) -> bool:
        try:
            if self._connection is None:
                self._connection = self._driver.dial()
                self._connection.execute(f"LISTEN {self._topic}")
                return True  # we may have missed a notification before LISTEN
            return bool(list(self._connection.notifies(timeout=max(seconds, 0), stop_after=1)))
        except psycopg.OperationalError:
            self.close()
            time.sleep(max(seconds, 0))  # the next transaction will report the outage
            return False

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None


class Postgres:
    dialect = "postgresql"

    def __init__(self, url: str) -> None:
        try:
            given = conninfo_to_dict(re.sub(r"^(\w+)\+\w+:", r"\1:", url))
            self._options = {"client_encoding": "utf8", **_with_time_limits(given)}
        except (psycopg.ProgrammingError, ValueError):
            raise InputError(
                "HIRSEL_DATABASE_URL cannot be read. Write it as postgresql://user:password@host:port/name."
            ) from None
        self.name = f"PostgreSQL at {given.get('host', 'localhost')}:{given.get('port', 5432)}"

    def dial(self) -> psycopg.Connection[Any]:
        return psycopg.connect(autocommit=True, **self._options)

    def connect(self) -> Connection:
        return PostgresConnection(self.dial())

    def listen(self, topic: str) -> Listener:
        return PostgresListener(self, topic)

    def revision(self) -> str | None:
        with self.dial() as connection:
            # Checked here because every command and agent calls this method first.
            if shares_sessions(connection, self.dial):
                raise InputError(
                    f"{self.name} is behind a pooler that shares sessions between connections, and Hirsel keeps"
                    " prepared statements and LISTEN in each. Point HIRSEL_DATABASE_URL at the server itself,"
                    " or set the pooler to session mode (PgBouncer: pool_mode = session)."
                )
            if not connection.execute("SELECT to_regclass('alembic_version')").fetchall()[0][0]:
                return None
            rows = connection.execute("SELECT version_num FROM alembic_version").fetchall()
            return str(rows[0][0]) if rows else None

    def engine(self) -> "Engine":
        from sqlalchemy import create_engine, event

        engine = create_engine("postgresql+psycopg://", creator=lambda: psycopg.connect(**self._options))
        event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(_TAKE_TURN))
        return engine

    def is_outage(self, error: BaseException) -> bool:
        passing = (psycopg.errors.IdleInTransactionSessionTimeout, psycopg.errors.ReadOnlySqlTransaction)
        if isinstance(error, psycopg.errors.ProgramLimitExceeded):
            return False
        return isinstance(error, (psycopg.OperationalError, psycopg.InterfaceError, *passing))

    def is_collision(self, error: BaseException) -> bool:
        return isinstance(error, psycopg.errors.DeadlockDetected | psycopg.errors.UniqueViolation)
