"""Queues in a SQLite file, for the processes of one machine."""

import threading
import time
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from urllib.parse import quote
from weakref import WeakSet

from hirsel.shared.runtime.bell import Bell
from hirsel.shared.runtime.queues.contract import Broker, Consumer, Parked, QueueDepth, check_sizes
from hirsel.shared.runtime.queues.embedded_consumer import EmbeddedConsumer, reclaim
from hirsel.shared.runtime.queues.sqlite_file import QueueFile
from hirsel.shared.runtime.settings import Settings

WAITING = "FROM messages WHERE queue = ? AND holder IS NULL"


class EmbeddedBroker(Broker):
    def __init__(self, settings: Settings) -> None:
        self._name = settings.queue_name
        self._file = QueueFile(settings.dir)
        self._lock = threading.Lock()
        self._bells: dict[str, Bell] = {}
        self._consumers: WeakSet[Consumer] = WeakSet()

    def publish(
        self, queue: str, bodies: Sequence[bytes], *, durable: bool = False, delay: float = 0
    ) -> None:
        check_sizes(queue, bodies)
        if not bodies:
            return
        name, due = self._name(queue), time.time() + delay if delay > 0 else 0
        with self._file.writing(durable=durable) as db:
            rows = [(name, due, body) for body in bodies]
            db.executemany("INSERT INTO messages (queue, due, body) VALUES (?, ?, ?)", rows)
        self._bell(name).ring()

    def consume(self, queue: str, prefetch: int) -> Consumer:
        self.check()
        name = self._name(queue)
        consumer = EmbeddedConsumer(self._file, name, self._bell(name), prefetch)
        with self._lock:
            self._consumers.add(consumer)
        return consumer

    def exists(self, queue: str) -> bool:
        query = (
            "SELECT 1 FROM messages WHERE queue = :name UNION ALL SELECT 1 FROM parked WHERE queue = :name"
        )
        with self._file.reading() as db:
            return db.execute(f"{query} LIMIT 1", {"name": self._name(queue)}).fetchone() is not None

    def depth(self, queue: str) -> int:
        name = self._name(queue)
        reclaim(self._file, name)
        return self._count(f"{WAITING} AND due <= ?", name, time.time())

    def peek(self, queue: str, limit: int) -> list[bytes]:
        name = self._name(queue)
        reclaim(self._file, name)
        with self._file.reading() as db:
            query = f"SELECT body {WAITING} AND due <= ? ORDER BY due, id LIMIT ?"
            return [body for (body,) in db.execute(query, (name, time.time(), limit))]

    def parked(self, queue: str, limit: int) -> list[Parked]:
        return list(self._parked_by_id(queue, limit).values())

    def discard_parked(self, queue: str, key: str, among: int) -> Parked | None:
        for number, parked in self._parked_by_id(queue, among).items():
            if parked.key == key:
                with self._file.writing(durable=True) as db:
                    sql = "DELETE FROM parked WHERE id = ? AND body = ?"
                    return parked if db.execute(sql, (number, parked.body)).rowcount else None
        return None

    def _parked_by_id(self, queue: str, limit: int) -> dict[int, Parked]:
        with self._file.reading() as db:
            query = "SELECT id, body, reason, at FROM parked WHERE queue = ? ORDER BY id LIMIT ?"
            rows = db.execute(query, (self._name(queue), limit)).fetchall()
        return {number: Parked(body, why, datetime.fromtimestamp(at, UTC)) for number, body, why, at in rows}

    def requeue_parked(self, queue: str) -> int:
        name = self._name(queue)
        with self._file.writing(durable=True) as db:
            db.execute(
                "INSERT INTO messages (queue, due, body)"
                " SELECT queue, 0, body FROM parked WHERE queue = ? ORDER BY id",
                (name,),
            )
            count = db.execute("DELETE FROM parked WHERE queue = ?", (name,)).rowcount
        self._bell(name).ring()
        return count

    def overview(self, queues: Iterable[str]) -> dict[str, QueueDepth]:
        return {
            queue: QueueDepth(
                ready=self.depth(queue),
                delayed=self._count(f"{WAITING} AND due > ?", self._name(queue), time.time()),
                parked=self._count("FROM parked WHERE queue = ?", self._name(queue)),
            )
            for queue in queues
        }

    def check(self) -> None:
        with self._file.reading() as db:
            db.execute("SELECT 1 FROM messages LIMIT 1").fetchall()

    def close(self) -> None:
        with self._lock:
            for consumer in list(self._consumers):
                consumer.close()
            while self._bells:
                self._bells.popitem()[1].close()
        self._file.close()

    def _count(self, rows: str, *values: object) -> int:
        with self._file.reading() as db:
            return int(db.execute(f"SELECT count(*) {rows}", values).fetchone()[0])

    def _bell(self, name: str) -> Bell:
        with self._lock:
            if name not in self._bells:
                self._bells[name] = Bell(self._file.scratch / f"{quote(name, safe='')[:200]}.bell")
            return self._bells[name]
