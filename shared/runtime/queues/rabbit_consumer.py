"""Reads a RabbitMQ queue on its own connection, so that a blocked publisher cannot hold up acks.

The broker's `redelivered` flag does not prove a crash: a peek or a clean stop sets it too, and a crash sets it on
every prefetched message. So a flagged message is only moved to the retry queue. That queue is read one message at a
time and we never requeue there on purpose, so a redelivery from it counts as a crash while handling that message.
The exception is a consumer that survived and left an excuse: see rabbit_excuses.py.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from hirsel.shared.base.errors import TransientError
from hirsel.shared.runtime.queues import rabbit_excuses
from hirsel.shared.runtime.queues.amqp import AmqpMessage, BrokerConnection, Channel, Unanswered, received
from hirsel.shared.runtime.queues.contract import Consumer, Delivery, storable
from hirsel.shared.runtime.queues.rabbit_publisher import (
    RETURNS,
    Publisher,
    failures,
    for_retry,
    once_started,
)

REASON, PARKED_AT = "hirsel-reason", "hirsel-parked-at"
MAX_PREFETCH = 65535

# RabbitMQ 3.10 can silently stop delivering to a consumer whose queue was deleted and recreated. That looks just
# like an empty queue, so a subscription is replaced after this many seconds without a message.
LONGEST_SILENCE = 30.0
EXCUSE_DELAY = 0.25  # seconds to wait for an excuse, which may arrive after its message


class Subscription:
    """The messages received on one connection. The broker requeues unacked messages when the connection ends."""

    def __init__(self, publisher: Publisher, name: str, prefetch: int) -> None:
        self.changed = threading.Condition()
        self.fresh: deque[AmqpMessage] = deque()
        self.returned: deque[AmqpMessage] = deque()
        self.retries: deque[AmqpMessage] = deque()
        self.held: dict[Delivery, AmqpMessage] = {}
        self.on_trial: dict[int, AmqpMessage] = {}  # unacked messages from the retry queue, by tag
        self._publisher, self._name = publisher, name
        self._excusing = threading.Lock()
        self._cancelled = False
        self._last_heard = time.monotonic()
        publisher.prepare(name)
        self.link = BrokerConnection(publisher.parameters, on_change=self.wake)
        try:
            self.channel = Channel(self.link)
            self.channel.tell(lambda: self.channel.raw.add_on_cancel_callback(self._on_cancel))
            self.channel.tell(lambda: self.channel.raw.add_on_close_callback(self._on_close))
            self._read(f"{name}.retry", 1, retries=True)
            self._read(name, min(prefetch, MAX_PREFETCH), retries=False)
        except TransientError:
            self.link.close()
            raise

    @property
    def alive(self) -> bool:
        return self.channel.alive and not self._cancelled

    @property
    def silent(self) -> bool:
        busy = self.held or self.fresh or self.returned or self.retries
        return not busy and time.monotonic() - self._last_heard > LONGEST_SILENCE

    def wait(self, timeout: float, unless: Callable[[], bool]) -> None:
        with self.changed:
            self.changed.wait_for(
                lambda: self.fresh or self.returned or self.retries or not self.alive or unless(), timeout
            )

    def ack(self, batch: list[AmqpMessage]) -> None:
        tried = [message for message in batch if self.on_trial.pop(message.tag, None)]
        self.channel.ack(batch)
        if tried:
            # Make a round trip so that the ack has arrived, or a crash on the next message could count against
            # this.
            with suppress(TransientError):
                self.channel.ask(lambda done: self.channel.raw.basic_qos(prefetch_count=1, callback=done))

    def excuse(self) -> None:
        """After the subscription ends, leaves an excuse for each unacked message from the retry queue."""
        with self._excusing:
            rabbit_excuses.leave(self._publisher, self._name, list(self.on_trial.values()))
            self.on_trial.clear()

    def _on_close(self, *_: object) -> None:
        def excuse() -> None:
            with suppress(TransientError):  # retried before the next subscription
                self.excuse()

        # In a new thread: the worker may be busy for hours, and the I/O thread must not block.
        if self.on_trial and self.channel.closed_by_broker:
            threading.Thread(target=excuse, name="excuse", daemon=True).start()

    def _read(self, queue: str, prefetch: int, *, retries: bool) -> None:
        raw = self.channel.raw
        self.channel.ask(lambda done: raw.basic_qos(prefetch_count=prefetch, callback=done))
        arrive = partial(self._arrive, retries)
        try:
            self.channel.ask(lambda done: raw.basic_consume(queue, arrive, callback=done))
        except Unanswered:
            self._publisher.clear_if_dead(self._name, queue)
            raise

    def _arrive(self, is_retry: bool, _: object, method: Any, properties: Any, body: bytes) -> None:
        message = received(method, properties, body)
        self._last_heard = time.monotonic()
        if is_retry:
            self.on_trial[message.tag] = message
            self.retries.append(message)
        else:
            (self.returned if method.redelivered else self.fresh).append(message)
        self.wake()

    def _on_cancel(self, _: object) -> None:
        self._cancelled = True
        self.wake()

    def wake(self) -> None:
        with self.changed:
            self.changed.notify_all()


class RabbitConsumer(Consumer):
    def __init__(self, publisher: Publisher, name: str, prefetch: int) -> None:
        self._publisher, self._name, self._prefetch = publisher, name, prefetch
        self._now = self._subscribe()
        self._closed = self._interrupted = False
        # Hashes of messages finished after `consumer_timeout`. Redoing their work would only time out again.
        self._done_late: deque[bytes] = deque(maxlen=MAX_PREFETCH)

    def take(self, most: int, timeout: float) -> list[Delivery]:
        deadline = time.monotonic() + timeout
        while not self._closed:
            now = self._subscription()
            now.wait(min(deadline - time.monotonic(), LONGEST_SILENCE), lambda: self._interrupted)
            if now.alive:
                self._move_returned(now)
                if deliveries := self._hand_out(now, most):
                    return deliveries
            if self._interrupted or time.monotonic() >= deadline:
                break
        return []

    def interrupt(self) -> None:
        self._interrupted = True
        self._now.wake()

    def ack(self, deliveries: Iterable[Delivery]) -> None:
        now = self._now
        batch = [now.held.pop(delivery) for delivery in deliveries if delivery in now.held]
        if now.alive:
            now.ack(batch)
        elif now.channel.closed_by_broker:
            self._done_late.extend(rabbit_excuses.mark_of(message.body) for message in batch)

    def retry(self, delivery: Delivery, delay: float) -> None:
        self._move(delivery, for_retry(delivery.body, delivery.attempts), ".retry", delay)

    def park(self, delivery: Delivery, reason: str) -> None:
        headers = {REASON: storable(reason), PARKED_AT: int(time.time())}
        self._move(delivery, AmqpMessage(delivery.body, headers), ".parked")

    def close(self) -> None:
        now, self._closed = self._now, True
        with suppress(TransientError):
            if now.alive:
                # Cancel first, or the retry queue would deliver another message, whose return would count as a
                # crash.
                for tag in now.channel.raw.consumer_tags:
                    now.channel.ask(partial(now.channel.raw.basic_cancel, tag))
                batch = list(now.on_trial.values())
                copies = [for_retry(message.body, failures(message)) for message in batch]
                self._publisher.send(self._name, copies, suffix=".retry")
                now.ack(batch)
            else:
                now.excuse()
        now.link.close()

    def _subscription(self) -> Subscription:
        if not self._now.alive or self._now.silent:
            self._now.link.close()
            self._now.excuse()
            self._now = self._subscribe()
        return self._now

    def _subscribe(self) -> Subscription:
        return once_started(
            lambda: Subscription(self._publisher, self._name, self._prefetch), time.monotonic()
        )

    def _move_returned(self, now: Subscription) -> None:
        if batch := list(now.returned):
            self._publisher.send(
                self._name, [for_retry(message.body, 0) for message in batch], suffix=".retry"
            )
            now.ack([now.returned.popleft() for _ in batch])

    def _hand_out(self, now: Subscription, most: int) -> list[Delivery]:
        if now.retries:
            message = now.retries[0]
            is_settled = self._settle(now, message)
            now.retries.popleft()
            if is_settled:
                return []
            taken = {Delivery(message.body, failures(message) + 1): message}
        else:
            batch = [now.fresh.popleft() for _ in range(min(most, len(now.fresh)))]
            taken = {Delivery(message.body, 1): message for message in batch}
        now.held.update(taken)
        return list(taken)

    def _settle(self, now: Subscription, message: AmqpMessage) -> bool:
        """Acks a message that we already finished, or replaces an excused one. False if it needs handling."""
        if self._done_late and (mark := rabbit_excuses.mark_of(message.body)) in self._done_late:
            self._done_late.remove(mark)
        elif excuses := self._excuses_for(message):
            copy = for_retry(message.body, max(0, failures(message) - excuses))
            self._publisher.send(self._name, [copy], suffix=".retry")
        else:
            return False
        now.ack([message])
        return True

    def _excuses_for(self, message: AmqpMessage) -> int:
        if not message.headers.get(RETURNS):
            return 0
        if excuses := rabbit_excuses.take(self._publisher, self._name, message):
            return excuses
        time.sleep(EXCUSE_DELAY)
        return rabbit_excuses.take(self._publisher, self._name, message)

    def _move(self, delivery: Delivery, copy: AmqpMessage, suffix: str, delay: float = 0.0) -> None:
        if self._now.alive and delivery in self._now.held:
            self._publisher.send(self._name, [copy], suffix=suffix, delay=delay)
            self.ack([delivery])
