"""Reads an embedded queue. Each consumer holds a file lock, so that others can tell when it has died."""

import fcntl
import math
import os
import socket
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hirsel.shared.base.errors import TransientError
from hirsel.shared.runtime.bell import Bell
from hirsel.shared.runtime.queues.contract import Consumer, Delivery, storable
from hirsel.shared.runtime.queues.sqlite_file import QueueFile

PATROL = 1.0  # seconds between checks for messages whose consumer has died
IDLE_PATROL = 5.0  # while no consumer holds a message
MINE = "WHERE id = ? AND holder = ?"


def reclaim(file: QueueFile, queue: str) -> bool:
    """Requeues dead consumers' messages, keeping their attempt counts. Returns whether any message was held."""
    with file.reading() as db:
        rows = db.execute("SELECT DISTINCT holder FROM messages WHERE queue = ? AND holder > ''", (queue,))
        holders = [holder for (holder,) in rows]
        dead = [(queue, holder) for holder in holders if not _is_locked(file.scratch / holder)]
    if dead:
        with file.writing() as db:
            db.executemany("UPDATE messages SET holder = NULL WHERE queue = ? AND holder = ?", dead)
    return bool(holders)


def _is_locked(path: Path) -> bool:
    try:
        with path.open("rb", buffering=0) as badge:
            fcntl.flock(badge, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


class EmbeddedConsumer(Consumer):
    def __init__(self, file: QueueFile, queue: str, bell: Bell, prefetch: int) -> None:
        self._file, self._queue, self._bell, self._prefetch = file, queue, bell, prefetch
        self._name = f"{os.urandom(8).hex()}.consumer"
        self._held: dict[Delivery, int] = {}
        self._settled = threading.Condition()
        self._next_patrol = 0.0
        self._patrol_every = PATROL
        self._interrupted = False
        # Under the write lock, so that no other consumer deletes our lock file before we have locked it.
        with file.writing():
            for badge in file.scratch.glob("*.consumer"):
                if not _is_locked(badge):
                    badge.unlink(missing_ok=True)
            self._badge = (file.scratch / self._name).open("wb", buffering=0)
            fcntl.flock(self._badge, fcntl.LOCK_EX)
        self._interrupter, self._interruption = socket.socketpair()

    def take(self, most: int, timeout: float) -> list[Delivery]:
        deadline = time.monotonic() + timeout
        if len(self._held) >= self._prefetch and not self._wait_for_room(timeout):
            return []
        while not self._badge.closed:
            self._patrol()
            wait = self._until_next_message()
            if wait <= 0 and (deliveries := self._claim(min(most, self._prefetch - len(self._held)))):
                return deliveries
            wait = min(wait, self._patrol_every, deadline - time.monotonic())
            self._bell.wait(wait, unless=self._interruption.fileno())
            if self._interrupted or time.monotonic() >= deadline:
                break
        return []

    def interrupt(self) -> None:
        self._interrupted = True
        self._interrupter.close()

    def ack(self, deliveries: Iterable[Delivery]) -> None:
        self._settle(list(deliveries), (f"DELETE FROM messages {MINE}", ()))

    def retry(self, delivery: Delivery, delay: float) -> None:
        due = time.time() + delay if delay > 0 else 0
        self._settle([delivery], (f"UPDATE messages SET holder = NULL, due = ? {MINE}", (due,)))
        self._bell.ring()

    def park(self, delivery: Delivery, reason: str) -> None:
        copy = f"INSERT INTO parked (queue, at, reason, body) SELECT queue, ?, ?, body FROM messages {MINE}"
        self._settle(
            [delivery], (copy, (time.time(), storable(reason))), (f"DELETE FROM messages {MINE}", ())
        )

    def close(self) -> None:
        if self._badge.closed:
            return
        with suppress(TransientError, OSError):  # on failure they are reclaimed as after a crash
            hand_back = f"UPDATE messages SET holder = NULL, attempts = attempts - 1 {MINE}"
            self._settle(list(self._held), (hand_back, ()))
            (self._file.scratch / self._name).unlink()
        self._badge.close()
        self._interrupter.close()
        self._interruption.close()
        self._bell.ring()

    def _wait_for_room(self, timeout: float) -> bool:
        # Do not wait on the bell: that would use up wake-ups meant for consumers that have room.
        with self._settled:
            return self._settled.wait_for(lambda: len(self._held) < self._prefetch, timeout)

    def _patrol(self) -> None:
        if time.monotonic() >= self._next_patrol:
            self._patrol_every = PATROL if reclaim(self._file, self._queue) else IDLE_PATROL
            self._next_patrol = time.monotonic() + PATROL

    def _until_next_message(self) -> float:
        with self._file.reading() as db:
            query = "SELECT min(due) FROM messages WHERE queue = ? AND holder IS NULL"
            (due,) = db.execute(query, (self._queue,)).fetchone()
        return math.inf if due is None else float(due) - time.time()

    def _claim(self, most: int) -> list[Delivery]:
        waiting = "WHERE queue = ? AND holder IS NULL"
        with self._file.writing() as db:
            db.execute(
                f"UPDATE messages SET due = 0 {waiting} AND due > 0 AND due <= ?", (self._queue, time.time())
            )
            rows = db.execute(
                f"SELECT id, attempts, body FROM messages {waiting} AND due = 0 ORDER BY id LIMIT ?",
                (self._queue, most + 1),
            ).fetchall()
            # A retried message goes alone, or another crash would count against the rest of its batch.
            fresh = next((at for at, (_, attempts, _) in enumerate(rows) if attempts), len(rows))
            taken = rows[: min(most, fresh or 1)]
            db.executemany(
                "UPDATE messages SET holder = ?, attempts = attempts + 1 WHERE id = ?",
                [(self._name, number) for number, _, _ in taken],
            )
        if len(taken) < len(rows):
            self._bell.ring()
        deliveries = {Delivery(body, attempts + 1): number for number, attempts, body in taken}
        self._held.update(deliveries)
        return list(deliveries)

    def _settle(self, deliveries: list[Delivery], *statements: tuple[str, tuple[object, ...]]) -> None:
        numbers = [self._held[delivery] for delivery in deliveries if delivery in self._held]
        if not numbers:
            return
        with self._file.writing() as db:
            for statement, values in statements:
                db.executemany(statement, [(*values, number, self._name) for number in numbers])
        with self._settled:
            for delivery in deliveries:
                self._held.pop(delivery, None)
            self._settled.notify_all()
