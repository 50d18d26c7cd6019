"""The publishing connection, and the layout of queues on RabbitMQ.

NAME          new messages
NAME.retry    messages that were handed out before; the only place where attempts are counted
NAME.delay-N  messages waiting for up to N seconds, which then expire into one of the two above
NAME.parked   messages set aside
NAME.excuses  notes that a return to NAME.retry was no crash
"""

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from hirsel.shared.base.errors import TransientError
from hirsel.shared.runtime.queues.amqp import (
    AmqpMessage,
    BrokerConnection,
    Channel,
    NotReady,
    Refused,
    Rejected,
    Unanswered,
    parse_url,
)

T = TypeVar("T")

FORBIDDEN, NOT_FOUND, DIFFERENT = 403, 404, 406

# Only the message at the head of a queue can expire, so very different delays need separate queues.
DELAY_BANDS = (1, 4, 16, 64, 256, 1024, 4096)
LONGEST_DELAY = 30 * 86400

# RabbitMQ 4 drops a message after 20 returns, peeks included. Its "no limit" is -1, which 3 does not know.
QUORUM = {"x-queue-type": "quorum", "x-delivery-limit": 2**31 - 1}
DELAYING = QUORUM | {
    "x-dead-letter-exchange": "",
    "x-dead-letter-strategy": "at-least-once",
    "x-overflow": "reject-publish",
}

START_TIME = 3.0  # seconds

RETURNS = "x-delivery-count"
FAILURES = "hirsel-failures"

log = logging.getLogger(__name__)


def failures(message: AmqpMessage) -> int:
    """The attempts made at a message from a retry queue: those in its header, plus redeliveries since."""
    return int(message.headers.get(FAILURES, 0)) + int(message.headers.get(RETURNS, 0))


def for_retry(body: bytes, failed: int) -> AmqpMessage:
    return AmqpMessage(body, {FAILURES: failed})


def once_started(use: Callable[[], T], declared_at: float) -> T:
    """Calls `use`, retrying while a newly declared queue may still be starting.

    When two clients declare a new quorum queue at once, one gets its reply before the queue runs. Only using the
    queue shows when it is ready, and meanwhile the broker may even report it as down.
    """
    pause = 0.01
    while True:
        try:
            return use()
        except (NotReady, Refused) as fault:
            left = declared_at + START_TIME - time.monotonic()
            if left <= 0 or (isinstance(fault, Refused) and fault.code != NOT_FOUND):
                raise
        time.sleep(min(pause, left))
        pause *= 2


class Publisher:
    """Declares queues and publishes to them. Thread-safe. Takes queue names as the broker knows them."""

    def __init__(
        self, url: str, exchange: str, theirs: Sequence[str] = (), reissued: Collection[str] = ()
    ) -> None:
        """`reissued` are the queues whose messages the database can issue again."""
        self._reissued = reissued
        self.parameters = parse_url(url)
        self._exchange = exchange
        self._theirs = theirs
        self._lock = threading.RLock()
        self._link: BrokerConnection | None = None
        self._channel: Channel | None = None
        self._routes: dict[tuple[str, str, str], float] = {}  # (exchange, key, queue): when it was declared

    def send(self, name: str, batch: Sequence[AmqpMessage], *, suffix: str = "", delay: float = 0.0) -> None:
        """Publish to a queue, or with `suffix` to one of its companions, and wait for the confirms."""
        if not batch:
            return
        key = name + suffix
        routes = [("" if suffix else self._exchange, key, key)]
        if delay > 0:
            band = next((band for band in DELAY_BANDS if delay <= band), DELAY_BANDS[-1])
            routes.append((f"{self._exchange}.delay-{band}", key, f"{name}.delay-{band}"))
        ttl = min(delay, LONGEST_DELAY) if delay > 0 else None

        def publish() -> bool:
            nonlocal batch
            try:
                return self._ready().publish(routes[-1][0], key, batch, ttl)
            except Rejected as rejection:
                batch = rejection.batch
                raise
            except Unanswered:
                self.clear_if_dead(name, routes[-1][2])
                raise
            except Refused as refusal:
                if refusal.code != NOT_FOUND:
                    raise
                return False

        with self._lock:
            for _ in range(2):  # retry once, in case the queue or exchange was deleted
                for route in routes:
                    self._lay(*route)
                if once_started(publish, self._routes[routes[-1]]):
                    return
                self._routes.clear()
            raise self._ready().link.outage(f"no queue takes messages for {key}")

    def prepare(self, name: str) -> None:
        """Declare what a consumer reads, whether or not it was declared before."""
        with self._lock:
            self._routes.clear()
            self._lay(self._exchange, name, name)
            self._lay("", f"{name}.retry", f"{name}.retry")

    def clear_if_dead(self, name: str, queue: str) -> None:
        """After a request to `queue` (`name` or a companion) timed out, deletes it if it is dead and that is safe.

        If RabbitMQ 3.10 is killed while creating a queue, the queue comes back permanently without a leader.
        """
        with self._lock:
            if not self._is_dead(queue):
                return
            # A queue that is only cut off from its peers looks the same, and may hold the only copy of a message.
            if name not in self._reissued or queue.endswith(".parked"):
                raise TransientError(
                    f"RabbitMQ answers, but its queue {queue} does not. If all of the broker's nodes are up,"
                    f" delete that queue, and it is made again: rabbitmqctl delete_queue {queue}"
                )
            log.warning("RabbitMQ's queue %s does not answer, so it is deleted and made again.", queue)
            self._try(lambda raw, done: raw.queue_delete(queue, callback=done))
            self._routes.clear()

    def _is_dead(self, queue: str) -> bool:
        if self.count(queue) != 0:
            return False
        try:
            with self.borrowing() as channel:
                channel.get(queue, 1)
        except (Unanswered, NotReady):
            return self.count(queue) == 0  # the broker still answers, so only the queue is dead
        return False

    def count(self, name: str) -> int | None:
        """Ready messages, or None if there is no such queue."""
        reply = self._try(lambda raw, done: raw.queue_declare(name, passive=True, callback=done), NOT_FOUND)
        return None if reply is None else int(reply.method.message_count)

    def declare(self, name: str, arguments: dict[str, Any] = QUORUM) -> bool:
        """Declares a queue. False if another program declared it differently, in which case it is used as it is."""
        if name in self._theirs:
            arguments = {}  # Heritrix and Shepherd declare plain queues, and fail on any other kind
        reply = self._try(
            lambda raw, done: raw.queue_declare(name, durable=True, arguments=arguments, callback=done),
            DIFFERENT,
            FORBIDDEN,
        )
        return reply is not None

    @contextmanager
    def borrowing(self) -> Iterator[Channel]:
        """A temporary channel for `get`. Closing it requeues every message that was not acknowledged."""
        with self._lock, closing(Channel(self._ready().link)) as channel:
            yield channel

    def close(self) -> None:
        if self._link is not None:
            self._link.close()

    def _ready(self) -> Channel:
        if self._link is None or not self._link.alive:
            self._routes.clear()
            self._link = BrokerConnection(self.parameters)
        if self._channel is None or not self._channel.alive:
            self._channel = Channel(self._link)
        return self._channel

    def _lay(self, exchange: str, key: str, queue: str) -> None:
        if (exchange, key, queue) not in self._routes:
            once_started(lambda: self._declare_route(exchange, key, queue), time.monotonic())
            self._routes[exchange, key, queue] = time.monotonic()

    def _declare_route(self, exchange: str, key: str, queue: str) -> None:
        self.declare(queue, QUORUM if key == queue else DELAYING)
        if exchange:
            self._try(
                lambda raw, done: raw.exchange_declare(exchange, "direct", durable=True, callback=done),
                DIFFERENT,
                FORBIDDEN,
            )
            self._try(lambda raw, done: raw.queue_bind(queue, exchange, key, callback=done))

    def _try(self, request: Callable[[Any, Callable[[Any], None]], object], *harmless: int) -> Any:
        with self._lock:
            channel = self._ready()
            try:
                return channel.ask(lambda done: request(channel.raw, done))
            except Refused as refusal:
                if refusal.code not in harmless:
                    raise
                return None
