"""The interface that each queue back end implements. Any method may raise TransientError; the next reconnects."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from typing import NamedTuple

from hirsel.shared.base.errors import InputError

MAX_BODY = 16 * 2**20  # RabbitMQ 4's limit, applied everywhere so that a laptop behaves like a cluster
MAX_REASON = 2000


@dataclass(frozen=True, eq=False)
class Delivery:
    body: bytes
    attempts: int  # counting this one, so 1 at first


class Parked(NamedTuple):
    body: bytes
    reason: str  # a sentence for anyone, and on further lines any technical details
    at: datetime

    @property
    def summary(self) -> str:
        return self.reason.partition("\n")[0]

    @property
    def key(self) -> str:
        """Names the message, since RabbitMQ gives it no id and its place in the queue can change."""
        return sha256(f"{self.at.timestamp()} {self.reason} ".encode() + self.body).hexdigest()[:32]


class QueueDepth(NamedTuple):
    ready: int
    delayed: int
    parked: int


class Consumer(AbstractContextManager["Consumer"]):
    """Reads one queue. After an outage, acking an earlier delivery does nothing: it is delivered again."""

    @abstractmethod
    def take(self, most: int, timeout: float) -> list[Delivery]:
        """Up to `most` messages, waiting only for the first. A message that was tried before comes alone."""

    @abstractmethod
    def interrupt(self) -> None:
        """Makes `take` return without waiting, now and from now on. Thread-safe, and never raises."""

    @abstractmethod
    def ack(self, deliveries: Iterable[Delivery]) -> None:
        """Remove messages that have been handled."""

    @abstractmethod
    def retry(self, delivery: Delivery, delay: float) -> None:
        """Count this attempt, and deliver the message again after `delay` seconds."""

    @abstractmethod
    def park(self, delivery: Delivery, reason: str) -> None:
        """Set a message aside for an operator."""

    @abstractmethod
    def close(self) -> None:
        """Requeue unacknowledged messages, without counting an attempt. Never raises."""

    def __exit__(self, *_: object) -> None:
        self.close()


class Broker(AbstractContextManager["Broker"]):
    """Thread-safe. Methods take Hirsel's own queue names, before any renaming by settings."""

    @abstractmethod
    def publish(
        self, queue: str, bodies: Sequence[bytes], *, durable: bool = False, delay: float = 0
    ) -> None:
        """Return once the broker has them all. Use `durable` for messages that the database cannot reissue."""

    @abstractmethod
    def consume(self, queue: str, prefetch: int) -> Consumer:
        """A consumer that holds up to `prefetch` unacknowledged messages."""

    @abstractmethod
    def exists(self, queue: str) -> bool:
        """Whether the broker knows the queue. Asking does not create it."""

    @abstractmethod
    def depth(self, queue: str) -> int:
        """How many messages are ready, which leaves out those that are delayed or held by a consumer."""

    @abstractmethod
    def peek(self, queue: str, limit: int) -> list[bytes]:
        """The first ready messages, which stay in the queue."""

    @abstractmethod
    def parked(self, queue: str, limit: int) -> list[Parked]:
        """The first parked messages, which stay parked."""

    @abstractmethod
    def requeue_parked(self, queue: str) -> int:
        """Requeue every parked message with its attempts reset, and return how many there were."""

    @abstractmethod
    def discard_parked(self, queue: str, key: str, among: int) -> Parked | None:
        """Delete and return the parked message with this key, if it is among the first `among`."""

    @abstractmethod
    def overview(self, queues: Iterable[str]) -> dict[str, QueueDepth]:
        """Each queue's counts, which are zero if it has never been used."""

    @abstractmethod
    def check(self) -> None:
        """Raise TransientError within seconds if the broker cannot be used."""

    @abstractmethod
    def close(self) -> None:
        """Close the consumers too. Never raises."""

    def __exit__(self, *_: object) -> None:
        self.close()


def check_sizes(queue: str, bodies: Sequence[bytes]) -> None:
    largest = max(map(len, bodies), default=0)
    if largest > MAX_BODY:
        raise InputError(
            f"A message for {queue} has {largest:,} bytes, and the limit is {MAX_BODY:,}. Send it in parts."
        )


def storable(reason: str) -> str:
    """Truncates and escapes a reason, which may quote a page and so be huge or not valid as UTF-8."""
    return reason[:MAX_REASON].encode(errors="backslashreplace").decode()
