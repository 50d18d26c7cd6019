"""Queues on RabbitMQ."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from weakref import WeakSet

from hirsel.shared.runtime import messages
from hirsel.shared.runtime.queues.amqp import AmqpMessage, BrokerConnection
from hirsel.shared.runtime.queues.contract import Broker, Consumer, Parked, QueueDepth, check_sizes
from hirsel.shared.runtime.queues.rabbit_consumer import PARKED_AT, REASON, RabbitConsumer
from hirsel.shared.runtime.queues.rabbit_publisher import DELAY_BANDS, RETURNS, Publisher, failures, for_retry
from hirsel.shared.runtime.settings import THEIRS, Settings

REQUEUE_BATCH = 200
MAX_NAME = 240  # AMQP allows 255 bytes, and the companion queues need a suffix
# Messages on these queues only name database rows, which are reissued when overdue, so losing one is safe.
REISSUED = (
    messages.LEASES_TO_FETCH,
    messages.LEASES_TO_RENDER,
    messages.CAPTURES_TO_EXTRACT,
    messages.URIS_TO_INDEX,
    messages.CHECKPOINTS_TO_PACKAGE,
    messages.PACKAGE_TO_SIP,
    messages.SIPS_TO_SUBMIT,
    messages.GENERATE_CDX_FOR_SIP,
    messages.SUBMISSION_TO_VERIFY,
    messages.CHECK_UPDATED_ACCESS_CDX,
)


class RabbitBroker(Broker):
    def __init__(self, settings: Settings) -> None:
        self._name = settings.queue_name
        theirs = [self._name(THEIRS + queue) for queue in settings.shepherd_queues]
        self._publisher = Publisher(
            settings.amqp_url or "", settings.exchange, theirs, set(map(self._name, REISSUED))
        )
        self._consumers: WeakSet[Consumer] = WeakSet()

    def publish(
        self, queue: str, bodies: Sequence[bytes], *, durable: bool = False, delay: float = 0
    ) -> None:
        check_sizes(queue, bodies)
        self._publisher.send(self._name(queue), [AmqpMessage(body, {}) for body in bodies], delay=delay)

    def consume(self, queue: str, prefetch: int) -> Consumer:
        consumer = RabbitConsumer(self._publisher, self._name(queue), prefetch)
        self._consumers.add(consumer)
        return consumer

    def exists(self, queue: str) -> bool:
        name = self._name(queue)
        return 0 < len(name.encode()) <= MAX_NAME and self._publisher.count(name) is not None

    def depth(self, queue: str) -> int:
        return self._count(queue, "", ".retry")

    def peek(self, queue: str, limit: int) -> list[bytes]:
        name = self._name(queue)
        retries = self._peek_retries(name, limit)
        return [message.body for message in retries + self._look(name, limit - len(retries))]

    def parked(self, queue: str, limit: int) -> list[Parked]:
        return list(map(_as_parked, self._look(f"{self._name(queue)}.parked", limit)))

    def discard_parked(self, queue: str, key: str, among: int) -> Parked | None:
        name, most = f"{self._name(queue)}.parked", min(among, self._count(queue, ".parked"))
        with self._publisher.borrowing() as channel:
            for _ in range(most):
                for message in channel.get(name, 1):
                    if (parked := _as_parked(message)).key == key:
                        channel.ack([message])
                        return parked
        return None

    def requeue_parked(self, queue: str) -> int:
        # Count first, so that messages which are parked again at once do not loop for ever.
        name, total, moved = self._name(queue), self._count(queue, ".parked"), 0
        with self._publisher.borrowing() as channel:
            while batch := channel.get(f"{name}.parked", min(REQUEUE_BATCH, total - moved)):
                self._publisher.send(name, [AmqpMessage(message.body, {}) for message in batch])
                channel.ack(batch)
                moved += len(batch)
        return moved

    def overview(self, queues: Iterable[str]) -> dict[str, QueueDepth]:
        delays = [f".delay-{band}" for band in DELAY_BANDS]
        return {
            queue: QueueDepth(self.depth(queue), self._count(queue, *delays), self._count(queue, ".parked"))
            if self.exists(queue)
            else QueueDepth(0, 0, 0)
            for queue in queues
        }

    def check(self) -> None:
        BrokerConnection(self._publisher.parameters).close()

    def close(self) -> None:
        for consumer in list(self._consumers):
            consumer.close()
        self._publisher.close()

    def _count(self, queue: str, *suffixes: str) -> int:
        return sum(self._publisher.count(self._name(queue) + suffix) or 0 for suffix in suffixes)

    def _look(self, name: str, limit: int) -> list[AmqpMessage]:
        if limit <= 0 or not self._publisher.count(name):
            return []
        ours = self._publisher.declare(name)
        with self._publisher.borrowing() as channel:
            batch = channel.get(name, limit)
            # A quorum queue that we did not declare may drop a message after too many returns. A copy resets that.
            worn = [] if ours else [message for message in batch if message.headers.get(RETURNS)]
            self._publisher.send(name, [_without_returns(message) for message in worn])
            channel.ack(worn)
        return batch

    def _peek_retries(self, name: str, limit: int) -> list[AmqpMessage]:
        # Requeueing on the retry queue would count as a crash, so replace the messages with copies.
        if not self._publisher.count(f"{name}.retry"):
            return []
        with self._publisher.borrowing() as channel:
            batch = channel.get(f"{name}.retry", limit)
            self._publisher.send(
                name, [for_retry(each.body, failures(each)) for each in batch], suffix=".retry"
            )
            channel.ack(batch)
        return batch


def _as_parked(message: AmqpMessage) -> Parked:
    at = datetime.fromtimestamp(message.headers.get(PARKED_AT, 0), UTC)
    return Parked(message.body, str(message.headers.get(REASON, "")), at)


def _without_returns(message: AmqpMessage) -> AmqpMessage:
    return AmqpMessage(message.body, {key: value for key, value in message.headers.items() if key != RETURNS})
