"""Transactions.

An exclusive one (`write`, `apply`) sees no other writer. On PostgreSQL the parallel ones (`in_parallel`) run beside
each other, and lock what they work on. On SQLite those are exclusive too, and their locks cost nothing.
"""

import logging
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

from hirsel.shared.base.errors import TransientError
from hirsel.shared.runtime.db.drivers import Connection, Driver, Listener, Locks, NeedsExclusive, Parameters
from hirsel.shared.runtime.db.migrations import bring_up_to_date
from hirsel.shared.runtime.db.sqlite import Sqlite
from hirsel.shared.runtime.secrets import Keyring
from hirsel.shared.runtime.settings import Settings

# Topics for `Tx.ring`, which wakes their listeners when the transaction commits.
FRONTIER = "frontier"  # there may be something to lease, or a launch to finish
LAUNCHES = "launches"  # fetchers may have WARCs to seal or leases to give back
ENDINGS = "endings"  # a launch has ended

P = ParamSpec("P")
T = TypeVar("T")
Row = TypeVar("Row", bound=tuple[Any, ...])

log = logging.getLogger(__name__)


class Tx:
    """One transaction. `now` is the database's clock, the only one that machines share."""

    def __init__(
        self, connection: Connection, now: float, keyring: Keyring, locks: Locks | None = None
    ) -> None:
        self._connection = connection
        self._locks = locks
        self._at_commit: list[tuple[int, Callable[[], object]]] = []
        self.is_parallel = locks is not None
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
        """Inserts rows, which must all have the same keys, and returns their generated ids, which ascend."""
        return self._connection.insert(table, rows) if rows else []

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

    def lock(self, **keys: Collection[Any]) -> None:
        """Takes locks of the kinds in `postgres/row_locks.py`, and moves `now` on. Read what they cover afterwards."""
        if self._locks:
            self._locks.lock(keys)
            self.now = max(self.now, self._locks.now)

    def try_lock(self, kind: str, keys: Collection[Any], *, or_wait: bool = False) -> set[Any]:
        """Locks the rows that are free, and returns the keys of the others.

        With `or_wait`, a transaction that would otherwise hold no lock at all waits for one of them.
        """
        if not self._locks:
            return set()
        busy = self._locks.try_lock(kind, keys, or_wait=or_wait)
        self.now = max(self.now, self._locks.now)
        return busy

    def require_exclusive(self, why: str) -> None:
        """For a rare change that reaches further than any lock. A parallel transaction is run again exclusively."""
        if self._locks:
            raise NeedsExclusive(why)

    def require_locked(self, kind: str, keys: Collection[Any]) -> None:
        """For rows that have been read or written already, so that it is too late to lock them."""
        if self._locks and not self._locks.holds(kind, keys):
            raise NeedsExclusive(f"it has reached {kind} that it had not locked")

    def with_launch(self, launch_id: int, change: Callable[[], object]) -> None:
        """Makes a change that the launch's lock covers. All its writers need that, so parallel ones do this last."""
        if self._locks:
            self._at_commit.append((launch_id, change))
        else:
            change()

    def commit(self) -> None:
        while last := self._at_commit:
            self._at_commit = []
            self.lock(launches=[launch_id for launch_id, _ in last])
            for _, change in last:
                change()
        self._connection.commit(self.topics)


class Database:
    """Safe to share between threads, but not across a fork."""

    def __init__(self, driver: Driver, keyring: Keyring) -> None:
        self._driver = driver
        self.keyring = keyring
        self._idle: list[Connection] = []
        self._lock = threading.Lock()

    def read(self) -> AbstractContextManager[Tx]:
        return self._transaction("read")

    def write(self, *, durable: bool = True) -> AbstractContextManager[Tx]:
        """An exclusive transaction. Unless `durable`, a power cut may undo it: use that only for repeatable work."""
        return self._transaction("exclusive", durable=durable)

    def parallel(self) -> AbstractContextManager[Tx]:
        """A parallel transaction, which is not durable. The caller must handle NeedsExclusive."""
        return self._transaction("parallel")

    def query(self, ask: Callable[Concatenate[Tx, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Calls `ask` in a read transaction of its own. Event loops pass this to a thread."""
        with self.read() as tx:
            return ask(tx, *args, **kwargs)

    def apply(self, change: Callable[Concatenate[Tx, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Like `query`, in an exclusive transaction that is not durable."""
        with self.write(durable=False) as tx:
            return change(tx, *args, **kwargs)

    def in_parallel(self, change: Callable[Concatenate[Tx, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Like `apply`, beside other writers. `change` is called again, exclusively, if that proves necessary."""
        with suppress(NeedsExclusive), self.parallel() as tx:
            return change(tx, *args, **kwargs)
        return self.apply(change, *args, **kwargs)

    def listen(self, topic: str) -> Listener:
        return self._driver.listen(topic)

    def close(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()

    @contextmanager
    def _transaction(
        self, kind: Literal["read", "exclusive", "parallel"], *, durable: bool = False
    ) -> Iterator[Tx]:
        with self._lock:
            connection = self._idle.pop() if self._idle else None
        try:
            with outages_named(self._driver):
                connection = connection or self._driver.connect()
                if kind == "parallel":
                    now, locks = connection.begin_parallel()
                else:
                    now, locks = connection.begin(write=kind == "exclusive", durable=durable), None
                tx, refusal = Tx(connection, now, self.keyring, locks), None
                try:
                    yield tx
                    tx.commit()
                except NeedsExclusive as error:
                    connection.rollback()
                    refusal = error
                except Exception as error:
                    if locks and self._driver.is_collision(error):
                        log.info("Two writers collided, and one starts again. %s", error)
                        raise NeedsExclusive(str(error)) from error
                    raise
        except BaseException:
            if connection is not None:
                with suppress(Exception):
                    connection.rollback()
                connection.close()
            self.close()  # after an outage the idle connections are dead too
            raise
        with self._lock:
            self._idle.append(connection)
        if refusal:
            log.debug("A transaction is run again exclusively: %s", refusal)
            raise refusal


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
