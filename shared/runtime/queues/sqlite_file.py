"""The SQLite file that holds the embedded queues, shared by threads and processes."""

import fcntl
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hirsel.shared.base.errors import TransientError

# `due` is 0 once a message is ready, so that a clock set back cannot hide it.
SCHEMA = """
CREATE TABLE IF NOT EXISTS messages (
    id INTEGER PRIMARY KEY,
    queue TEXT NOT NULL,
    due REAL NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    holder TEXT,
    body BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS in_line ON messages (queue, holder, due);
CREATE TABLE IF NOT EXISTS parked (
    id INTEGER PRIMARY KEY,
    queue TEXT NOT NULL,
    at REAL NOT NULL,
    reason TEXT NOT NULL,
    body BLOB NOT NULL
);
"""


class QueueFile:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "queues.sqlite"
        self.scratch = folder / "run" / "queues"  # locks and bells
        self._turn = self.scratch / "writer.lock"
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._inode = 0

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                yield self._connect()
            except (sqlite3.Error, OSError) as error:
                self._disconnect()
                raise TransientError(
                    f"Cannot use the queues in {self._path}: {error}. "
                    "Check the folder's permissions and free space; if the file is damaged, delete it."
                ) from error

    @contextmanager
    def writing(self, *, durable: bool = False) -> Iterator[sqlite3.Connection]:
        with self.reading() as db, self._writers_turn():
            if durable:
                db.execute("PRAGMA synchronous = FULL")
            try:
                with db:
                    db.execute("BEGIN IMMEDIATE")
                    yield db
            finally:
                if durable:
                    db.execute("PRAGMA synchronous = NORMAL")

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    @contextmanager
    def _writers_turn(self) -> Iterator[None]:
        # flock wakes the next writer at once, whereas SQLite's busy handler would sleep and poll.
        with self._turn.open("ab", buffering=0) as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            yield

    def _connect(self) -> sqlite3.Connection:
        # Reconnect if the file was deleted or replaced, or we would be cut off from every newer process.
        if self._connection is not None and self._inode == self._current_inode():
            return self._connection
        self._disconnect()
        self.scratch.mkdir(parents=True, exist_ok=True)
        with self._writers_turn():
            if not self._path.exists():
                for leftover in ("-wal", "-shm"):
                    Path(f"{self._path}{leftover}").unlink(missing_ok=True)
            db = self._connection = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
            db.executescript(f"PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL; {SCHEMA}")
            self._inode = self._current_inode()
        return db

    def _current_inode(self) -> int:
        try:
            return self._path.stat().st_ino
        except FileNotFoundError:
            return -1

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None
