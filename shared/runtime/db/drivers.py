"""What differs between SQLite and PostgreSQL, so that each query is written once.

Queries name their parameters (`:name`), test lists with `IN :name` or `NOT IN :name`, and may use LEAST and GREATEST
on values that are not null.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from sqlalchemy import Engine

Parameters = Mapping[str, Any]


class Listener(Protocol):
    def wait(self, seconds: float) -> bool:
        """Waits for a notification, and returns whether one may have come."""

    def close(self) -> None: ...


class Connection(Protocol):
    """Used by one thread at a time."""

    def begin(self, *, write: bool, durable: bool) -> float:
        """Starts a transaction, taking the write lock if `write`, and then returns the database's time."""

    def execute(self, sql: str, parameters: Parameters) -> tuple[list[Any], int]:
        """The rows, as named tuples, and the number changed."""

    def execute_many(self, sql: str, rows: Sequence[Parameters]) -> None: ...
    def select_for_each(self, sql: str, rows: Sequence[Parameters]) -> list[Any]: ...
    def insert(self, table: str, rows: Sequence[Parameters]) -> int:
        """Inserts the rows, and returns the id of the last."""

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
