"""What differs between SQLite and PostgreSQL, so that each query is written once.

Queries name their parameters (`:name`), test lists with `IN :name` or `NOT IN :name`, and may use LEAST and GREATEST
on values that are not null.
"""

import re
from collections import namedtuple
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from sqlalchemy import Engine

Parameters = Mapping[str, Any]
PARAMETER = re.compile(r"(?<![:\w]):([a-z_]\w*)")
LIST = re.compile(r"\b(NOT )?IN :(\w+)")


def outside_quotes(sql: str, change: Callable[[str], str]) -> str:
    """Rewrites a statement, and leaves its string literals as they are."""
    parts = sql.split("'")
    parts[::2] = map(change, parts[::2])
    return "'".join(parts)


@cache
def lists_in(sql: str) -> tuple[str, ...]:
    """The names of the parameters that are lists."""
    return tuple(dict.fromkeys(name for part in sql.split("'")[::2] for _, name in LIST.findall(part)))


@cache
def as_columns_of(table: str, sql: str) -> str:
    """Turns each `:name` into `table.name`."""
    return outside_quotes(sql, lambda part: PARAMETER.sub(rf"{table}.\1", part))


@cache
def row_type(names: tuple[str, ...], declared: Any) -> Any:
    """The named tuple for rows with these columns: the declared one, if there is one, which must match them."""
    if declared is not None and declared._fields != names:
        raise TypeError(
            f"{declared.__name__} has the fields {declared._fields}, but the query gives {names}."
        )
    return declared or namedtuple("Row", names, rename=True)


class NeedsExclusive(Exception):
    """A parallel transaction cannot go on beside others. It has been rolled back, and must be run again exclusively."""


class Locks(Protocol):
    """Those of one parallel transaction. `Tx` explains the methods."""

    now: float

    def lock(self, wanted: Mapping[str, Collection[Any]]) -> None: ...
    def holds(self, kind: str, keys: Collection[Any]) -> bool: ...
    def try_lock(self, kind: str, keys: Collection[Any], *, or_wait: bool = False) -> set[Any]: ...


class Listener(Protocol):
    def wait(self, seconds: float) -> bool:
        """Waits for a notification, and returns whether one may have come."""

    def close(self) -> None: ...


class Connection(Protocol):
    """Used by one thread at a time."""

    def begin(self, *, write: bool, durable: bool) -> float:
        """Starts a transaction, taking the write lock if `write`, and then returns the database's time."""

    def begin_parallel(self) -> tuple[float, Locks | None]:
        """Starts a write transaction that is not durable. It has locks of its own if others may write beside it."""

    def execute(self, sql: str, parameters: Parameters, declared: Any = None) -> tuple[list[Any], int]:
        """The rows, as named tuples, and the number changed."""

    def execute_many(self, sql: str, rows: Sequence[Parameters]) -> None: ...
    def select_for_each(self, sql: str, rows: Sequence[Parameters], declared: Any) -> list[Any]: ...
    def insert(self, table: str, rows: Sequence[Parameters]) -> list[int]:
        """Inserts the rows, and returns their ids."""

    def insert_new(self, table: str, rows: Sequence[Parameters], otherwise: str) -> None: ...
    def update(self, table: str, changes: str, rows: Sequence[Parameters], key: str) -> None: ...
    def commit(self, topics: set[str]) -> None: ...
    def rollback(self) -> None: ...
    def close(self) -> None: ...


class Driver(Protocol):
    name: str
    dialect: str

    def connect(self) -> Connection: ...
    def listen(self, topic: str) -> Listener: ...
    def revision(self) -> str | None:
        """The last migration that was applied."""

    def engine(self) -> "Engine":
        """A SQLAlchemy engine for migrations. Its transactions take the write lock."""

    def is_outage(self, error: BaseException) -> bool: ...
    def is_collision(self, error: BaseException) -> bool:
        """Whether another parallel transaction may have caused the error."""
