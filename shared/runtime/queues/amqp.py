"""Blocking calls on a pika connection. I/O runs in its own thread, so heartbeats go on during long work."""

import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import pika
import pika.channel
from pika.exceptions import ChannelClosedByBroker, ConnectionClosedByBroker
from pika.spec import INTERNAL_ERROR, Basic

from hirsel.shared.base.errors import InputError, TransientError
from hirsel.shared.base.remedies import Action, Remedy

CONNECT_TIMEOUT = 5.0
BLOCKED_TIMEOUT = 20.0
REPLY_TIMEOUT = 30.0
HEARTBEAT = 10  # seconds, so a vanished machine's messages are freed within half a minute
_KEEPALIVES = {"TCP_KEEPIDLE": 10, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 3}
UNACKNOWLEDGED_TIMEOUT = 25.0

# pika logs several tracebacks for each failure, all of which we raise as one error.
logging.getLogger("pika").setLevel(logging.CRITICAL)


class Refused(TransientError):
    """The broker closed a channel. The connection is still good."""

    def __init__(self, text: str, code: int) -> None:
        super().__init__(text)
        self.code = code


class AmqpMessage(NamedTuple):
    body: bytes
    headers: Mapping[str, Any]
    tag: int = 0  # the delivery tag, if it was received


class NotReady(TransientError):
    """A broker error of a kind that occurs while a queue is starting."""


class Unanswered(TransientError):
    """A request got no reply in time, so its connection was dropped."""


class Rejected(NotReady):
    """A queue rejected these messages. It accepted the rest of their batch."""

    def __init__(self, text: str, batch: Sequence[AmqpMessage]) -> None:
        super().__init__(text)
        self.batch = batch


def parse_url(url: str) -> pika.URLParameters:
    try:
        parts = urlsplit(url)
        # An @ after the host means an unescaped password, part of which would be taken for the host.
        if parts.scheme not in ("amqp", "amqps") or "@" in parts.path + parts.query + parts.fragment:
            raise ValueError
        parameters = pika.URLParameters(url)
    except (ValueError, TypeError, SyntaxError, IndexError, OSError):
        # Do not chain the cause, whose text may quote the password.
        raise InputError(
            "The broker's URL cannot be read. Write it as amqp://USER:PASSWORD@HOST:5672/VHOST, "
            "with any punctuation in those parts percent-encoded."
        ) from None
    parameters.stack_timeout = parameters.socket_timeout = CONNECT_TIMEOUT
    if parameters.heartbeat is None:
        parameters.heartbeat = HEARTBEAT
    if parameters.blocked_connection_timeout is None:
        parameters.blocked_connection_timeout = BLOCKED_TIMEOUT
    if parameters.tcp_options is None:  # keepalives detect a dead host even with heartbeats off
        # A broker that blocks publishers stops reading, which must not be mistaken for a dead connection.
        patience = max(UNACKNOWLEDGED_TIMEOUT, parameters.blocked_connection_timeout + CONNECT_TIMEOUT)
        parameters.tcp_options = {**_KEEPALIVES, "TCP_USER_TIMEOUT": int(patience * 1000)}
    return parameters


def _explain(cause: object) -> str:
    text = repr(cause)
    for sign, meaning in (
        ("ACCESS_REFUSED - Login", "it refused the user name or password"),
        ("NOT_ALLOWED", "the virtual host does not exist, or this user may not use it"),
        ("ConnectionRefused", "connection refused"),
        ("gaierror", "its name was not found"),
        ("Blocked", "it is short of memory or disk, and takes no messages"),
        ("Timeout", "it does not answer"),
        ("StreamLost", "the connection was lost"),
    ):
        if sign in text:
            return meaning
    return str(cause) or text


class BrokerConnection:
    """One connection to the broker. It never reconnects: its owner makes a new one."""

    def __init__(self, parameters: pika.URLParameters, on_change: Callable[[], None] = lambda: None) -> None:
        self._address = f"{parameters.host}:{parameters.port}"
        self.on_change = on_change  # called when the link or one of its channels closes
        self.cause_of_loss: object = None
        self.channels: set[Channel] = set()
        self._opened = threading.Event()
        self.connection = pika.SelectConnection(
            parameters,
            on_open_callback=lambda _: self._opened.set(),
            on_open_error_callback=lambda _, cause: self._lose(cause),
            on_close_callback=lambda _, cause: self._lose(cause),
        )
        self._thread = threading.Thread(target=self._run, name="amqp", daemon=True)
        self._thread.start()
        self._opened.wait()
        if not self.alive:
            raise self.outage(self.cause_of_loss)

    @property
    def alive(self) -> bool:
        return self.cause_of_loss is None

    def outage(self, cause: object) -> TransientError:
        text = f"Cannot use RabbitMQ at {self._address}: {_explain(cause)}."
        if isinstance(cause, ChannelClosedByBroker):
            return Refused(f"{text} Check the user's permissions and the queue.", cause.reply_code)
        if isinstance(cause, ConnectionClosedByBroker) and cause.reply_code == INTERNAL_ERROR:
            return NotReady(f"{text} Check the broker's log.")
        kind = Unanswered if isinstance(cause, TimeoutError) else TransientError
        return kind(text, Remedy(Action.CHECK_SETTING, "the broker, and HIRSEL_AMQP_URL"))

    def soon(self, action: Callable[[], object]) -> None:
        """Run `action` in the I/O thread, unless the link is lost."""
        if self.alive:
            with suppress(OSError):
                self.connection.ioloop.add_callback_threadsafe(action)

    def close(self) -> None:
        self.soon(self.connection.close)
        self._thread.join(1)
        self.abandon("the connection was closed")

    def abandon(self, cause: object) -> None:
        self.soon(lambda: self._lose(cause))
        self._thread.join(1)

    def _run(self) -> None:
        try:
            self.connection.ioloop.start()
        except Exception as error:
            self._lose(error)
        finally:
            # pika's only public way to close waits for the broker, which may never answer.
            if (transport := self.connection._transport) is not None:
                with suppress(Exception):
                    transport._sock.close()  # type: ignore[attr-defined]
            self.connection.ioloop.close()

    def _lose(self, cause: object) -> None:
        if self.alive:
            self.cause_of_loss = cause
        for channel in list(self.channels):
            channel.closed(cause)
        self._opened.set()
        self.connection.ioloop.stop()
        self.on_change()


class Channel:
    """A channel in confirm mode. Any thread may `tell`; only one at a time may wait for an answer."""

    raw: pika.channel.Channel

    def __init__(self, link: BrokerConnection) -> None:
        self.link = link
        self._cause_of_close: object = None
        self._answers: SimpleQueue[Any] = SimpleQueue()
        self._published = 0
        self._unconfirmed: dict[int, AmqpMessage] = {}
        self._rejected: list[AmqpMessage] = []
        self._routed = True
        link.channels.add(self)
        self.ask(self._open)
        self.ask(lambda done: self.raw.confirm_delivery(self._confirmed, callback=done))

    @property
    def alive(self) -> bool:
        return self._cause_of_close is None and self.link.alive

    @property
    def closed_by_broker(self) -> bool:
        return isinstance(self._cause_of_close, ChannelClosedByBroker)

    def tell(self, action: Callable[[], object]) -> None:
        def attempt() -> None:
            if self.alive:
                action()

        self.link.soon(attempt)

    def ask(self, start: Callable[[Callable[[Any], None]], object]) -> Any:
        """Run `start` in the I/O thread, and wait for what it passes to its callback."""
        self.tell(lambda: start(self._answers.put))
        try:
            answer = self._answers.get(timeout=REPLY_TIMEOUT) if self.alive else None
        except BaseException as error:
            # Interrupted or timed out. Drop the connection, or a late reply would be matched to the next request.
            self.link.abandon(TimeoutError())
            if isinstance(error, Empty):
                raise self.link.outage(TimeoutError()) from None
            raise
        if answer is None:
            raise self.link.outage(self._cause_of_close or self.link.cause_of_loss)
        return answer

    def publish(
        self, exchange: str, key: str, batch: Sequence[AmqpMessage], ttl: float | None = None
    ) -> bool:
        """Publishes, and waits for all confirms. Returns False if no queue was bound to receive them."""

        def send(_: object) -> None:
            self._rejected, self._routed = [], True
            for message in batch:
                properties = pika.BasicProperties(
                    content_type="application/json",
                    delivery_mode=pika.DeliveryMode.Persistent,
                    headers=dict(message.headers) or None,
                    expiration=None if ttl is None else str(int(ttl * 1000) + 1),
                )
                self.raw.basic_publish(exchange, key, message.body, properties, mandatory=True)
                self._published += 1
                self._unconfirmed[self._published] = message

        self.ask(send)
        if self._routed and self._rejected:
            raise Rejected(str(self.link.outage(f"the queue {key} is full or has no leader")), self._rejected)
        return self._routed

    def get(self, queue: str, limit: int) -> list[AmqpMessage]:
        """Gets up to `limit` messages. Any that are not acknowledged are requeued when the channel closes."""

        def request(done: Callable[[Any], None]) -> None:
            self.raw.basic_get(queue, lambda _, got, properties, body: done(received(got, properties, body)))

        batch: list[AmqpMessage] = []
        while len(batch) < limit and (message := self.ask(request)):
            batch.append(message)
        return batch

    def ack(self, batch: Sequence[AmqpMessage]) -> None:
        self.tell(lambda: [self.raw.basic_ack(message.tag) for message in batch])  # type: ignore[func-returns-value]

    def close(self) -> None:
        with suppress(TransientError):  # `ask` always raises once the channel has closed
            self.ask(lambda _: self.raw.close())

    def closed(self, cause: object) -> None:
        self._cause_of_close = self._cause_of_close or cause
        self.link.channels.discard(self)
        self._answers.put(None)
        self.link.on_change()

    def _open(self, done: Callable[[Any], None]) -> None:
        self.raw = self.link.connection.channel(on_open_callback=done)
        self.raw.add_on_close_callback(lambda _, cause: self.closed(cause))
        self.raw.add_on_return_callback(self._returned)
        self.raw.add_callback(lambda _: self._answers.put(False), [Basic.GetEmpty], one_shot=False)

    def _returned(self, *_: object) -> None:
        self._routed = False

    def _confirmed(self, frame: Any) -> None:
        method, last = frame.method, frame.method.delivery_tag
        numbers = [number for number in self._unconfirmed if number <= last] if method.multiple else [last]
        batch = [self._unconfirmed.pop(number) for number in numbers if number in self._unconfirmed]
        if isinstance(method, Basic.Nack):
            self._rejected += batch
        if batch and not self._unconfirmed:
            self._answers.put(True)


def received(method: Any, properties: pika.BasicProperties, body: bytes) -> AmqpMessage:
    return AmqpMessage(body, properties.headers or {}, method.delivery_tag)
