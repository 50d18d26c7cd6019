"""Queues on RabbitMQ."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from weakref import WeakSet

from hirsel.shared.runtime import messages
from hirsel.shared.runtime.queues.amqp import Letter, Link
from hirsel.shared.runtime.queues.contract import Broker, Consumer, Counts, Parked, check_sizes
from hirsel.shared.runtime.queues.rabbit_consumer import PARKED_AT, REASON, RabbitConsumer
from hirsel.shared.runtime.queues.rabbit_post import DELAY_BANDS, RETURNS, Post, failures, for_retry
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
        self._post = Post(settings.amqp_url or "", settings.exchange, theirs, set(map(self._name, REISSUED)))
        self._consumers: WeakSet[Consumer] = WeakSet()

    def publish(
        self, queue: str, bodies: Sequence[bytes], *, durable: bool = False, delay: float = 0
    ) -> None:
        check_sizes(queue, bodies)
        self._post.send(self._name(queue), [Letter(body, {}) for body in bodies], delay=delay)

    def consume(self, queue: str, prefetch: int) -> Consumer:
        consumer = RabbitConsumer(self._post, self._name(queue), prefetch)
        self._consumers.add(consumer)
        return consumer

    def exists(self, queue: str) -> bool:
        name = self._name(queue)
        return 0 < len(name.encode()) <= MAX_NAME and self._post.count(name) is not None

    def depth(self, queue: str) -> int:
        return self._count(queue, "", ".retry")

    def peek(self, queue: str, limit: int) -> list[bytes]:
        name = self._name(queue)
        retries = self._peek_retries(name, limit)
        return [letter.body for letter in retries + self._look(name, limit - len(retries))]

    def parked(self, queue: str, limit: int) -> list[Parked]:
        return [
            Parked(body, str(headers.get(REASON, "")), datetime.fromtimestamp(headers.get(PARKED_AT, 0), UTC))
            for body, headers, _ in self._look(f"{self._name(queue)}.parked", limit)
        ]

    def requeue_parked(self, queue: str) -> int:
        # Count first, so that messages which are parked again at once do not loop for ever.
        name, total, moved = self._name(queue), self._count(queue, ".parked"), 0
        with self._post.borrowing() as channel:
            while letters := channel.get(f"{name}.parked", min(REQUEUE_BATCH, total - moved)):
                self._post.send(name, [Letter(letter.body, {}) for letter in letters])
                channel.ack(letters)
                moved += len(letters)
        return moved

    def overview(self, queues: Iterable[str]) -> dict[str, Counts]:
        delays = [f".delay-{band}" for band in DELAY_BANDS]
        return {
            queue: Counts(self.depth(queue), self._count(queue, *delays), self._count(queue, ".parked"))
            if self.exists(queue)
            else Counts(0, 0, 0)
            for queue in queues
        }

    def check(self) -> None:
        Link(self._post.parameters).close()

    def close(self) -> None:
        for consumer in list(self._consumers):
            consumer.close()
        self._post.close()

    def _count(self, queue: str, *suffixes: str) -> int:
        return sum(self._post.count(self._name(queue) + suffix) or 0 for suffix in suffixes)

    def _look(self, name: str, limit: int) -> list[Letter]:
        if limit <= 0 or not self._post.count(name):
            return []
        ours = self._post.declare(name)
        with self._post.borrowing() as channel:
            letters = channel.get(name, limit)
            # A quorum queue that we did not declare may drop a message after too many returns. A copy resets that.
            worn = [] if ours else [letter for letter in letters if letter.headers.get(RETURNS)]
            self._post.send(name, [_without_returns(letter) for letter in worn])
            channel.ack(worn)
        return letters

    def _peek_retries(self, name: str, limit: int) -> list[Letter]:
        # Requeueing on the retry queue would count as a crash, so replace the messages with copies.
        if not self._post.count(f"{name}.retry"):
            return []
        with self._post.borrowing() as channel:
            letters = channel.get(f"{name}.retry", limit)
            self._post.send(name, [for_retry(each.body, failures(each)) for each in letters], suffix=".retry")
            channel.ack(letters)
        return letters


def _without_returns(letter: Letter) -> Letter:
    return Letter(letter.body, {key: value for key, value in letter.headers.items() if key != RETURNS})
