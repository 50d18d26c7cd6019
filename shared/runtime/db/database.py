"""Transactions. Both back ends allow one writer at a time, so ids are in commit order and nothing deadlocks."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, Concatenate, ParamSpec, TypeVar

from hirsel.shared.base.errors import TransientError
from hirsel.shared.runtime.db.drivers import Connection, Driver, Listener, Parameters
from hirsel.shared.runtime.db.migrations import bring_up_to_date
from hirsel.shared.runtime.db.sqlite import Sqlite
from hirsel.shared.runtime.secrets import Keyring
from hirsel.shared.runtime.settings import Settings

# Topics for `Tx.ring`, which wakes their listeners when the transaction commits.
FRONTIER = "frontier"  # there may be something to lease, or a launch to finish
LAUNCHES = "launches"  # fetchers may have WARCs to seal or leases to give back

P = ParamSpec("P")
T = TypeVar("T")
Row = TypeVar("Row", bound=tuple[Any, ...])


class Tx:
    """One transaction. `now` is the database's clock, the only one that machines share."""

    def __init__(self, connection: Connection, now: float, keyring: Keyring) -> None:
        self._connection = connection
        self.keyring = keyring
        self.now = now
        self.topics: set[str] = set()

    def rows(self, kind: type[Row], sql: str, /, **parameters: Any) -> list[Row]:
        """`kind` is a NamedTuple whose fields are the query's columns, in order. SQLite gives a flag as 0 or 1."""
        return self._connection.execute(sql, parameters, kind)[0]

    def all(self, sql: str, /, **parameters: Any) -> list[Any]:
        return self._connection.execute(sql, parameters)[0]

    def one(self, sql: str, /, **parameters: Any) -> Any:
        """The first row, or None."""
        rows = self._connection.execute(sql, parameters)[0]
        return rows[0] if rows else None

    def column(self, sql: str, /, **parameters: Any) -> list[Any]:
        return [row[0] for row in self._connection.execute(sql, parameters)[0]]

    def value(self, sql: str, /, **parameters: Any) -> Any:
        rows = self._connection.execute(sql, parameters)[0]
        return rows[0][0] if rows else None

    def rows_for_each(self, kind: type[Row], sql: str, rows: Sequence[Parameters]) -> list[Row]:
        """Runs a query for each row of parameters (integers and strings). A single statement on PostgreSQL."""
        return self._connection.select_for_each(sql, rows, kind) if rows else []

    def run(self, sql: str, /, **parameters: Any) -> int:
        """Runs a statement, and returns the number of rows changed."""
        return self._connection.execute(sql, parameters)[1]

    def each(self, sql: str, rows: Sequence[Parameters]) -> None:
        if rows:
            self._connection.execute_many(sql, rows)

    def insert(self, table: str, rows: Sequence[Parameters]) -> list[int]:
        """Inserts rows, which must all have the same keys, and returns their generated ids."""
        if not rows:
            return []
        last = self._connection.insert(table, rows)
        return list(range(last - len(rows) + 1, last + 1))  # consecutive: only one writer runs at a time

    def insert_new(self, table: str, rows: Sequence[Parameters], otherwise: str = "DO NOTHING") -> None:
        """Inserts the rows whose key is not taken. `otherwise` is the SQL that follows ON CONFLICT."""
        if rows:
            self._connection.insert_new(table, rows, otherwise)

    def update(self, table: str, changes: str, rows: Sequence[Parameters], key: str = "id") -> None:
        """Updates many rows, each identified once by `key`. A single statement on PostgreSQL.

        In `changes`, parameters are named after the table's columns, and old values are written as `table.column`.
        """
        if rows:
            self._connection.update(table, changes, rows, key)

    def ring(self, topic: str) -> None:
        self.topics.add(topic)


class Database:
    """Safe to share between threads, but not across a fork."""

    def __init__(self, driver: Driver, keyring: Keyring) -> None:
        self._driver = driver
        self.keyring = keyring
        self._idle: list[Connection] = []
        self._lock = threading.Lock()

    def read(self) -> AbstractContextManager[Tx]:
        return self._transaction(write=False, durable=False)

    def write(self, *, durable: bool = True) -> AbstractContextManager[Tx]:
        """A write transaction. Unless `durable`, a power cut may undo it, so use that only for repeatable work."""
        return self._transaction(write=True, durable=durable)

    def query(self, ask: Callable[Concatenate[Tx, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Calls `ask` in a read transaction of its own. Event loops pass this to a thread."""
        with self.read() as tx:
            return ask(tx, *args, **kwargs)

    def apply(self, change: Callable[Concatenate[Tx, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Like `query`, in a write transaction that is not durable."""
        with self.write(durable=False) as tx:
            return change(tx, *args, **kwargs)

    def listen(self, topic: str) -> Listener:
        return self._driver.listen(topic)

    def close(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()

    @contextmanager
    def _transaction(self, *, write: bool, durable: bool) -> Iterator[Tx]:
        with self._lock:
            connection = self._idle.pop() if self._idle else None
        try:
            with outages_named(self._driver):
                connection = connection or self._driver.connect()
                tx = Tx(connection, connection.begin(write=write, durable=durable), self.keyring)
                yield tx
                connection.commit(tx.topics)
        except BaseException:
            if connection is not None:
                with suppress(Exception):
                    connection.rollback()
                connection.close()
            self.close()  # after an outage the idle connections are dead too
            raise
        with self._lock:
            self._idle.append(connection)


@contextmanager
def outages_named(driver: Driver) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if driver.is_outage(error):
            cause = str(error).strip().partition("\n")[0]
            raise TransientError(f"Cannot use {driver.name}: {cause}") from error
        raise


def driver_for(settings: Settings) -> Driver:
    if settings.database_url:
        from hirsel.shared.runtime.db.postgres.driver import Postgres  # slow to import

        return Postgres(settings.database_url)
    return Sqlite(settings.dir / "state.sqlite")


def open_database(settings: Settings) -> Database:
    """Connects, and applies any migrations that are due."""
    driver, keyring = driver_for(settings), Keyring(settings)
    with outages_named(driver):
        bring_up_to_date(driver, keyring)
    return Database(driver, keyring)
