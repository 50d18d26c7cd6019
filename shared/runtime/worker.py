"""The consume, publish, ack and retry loop that every agent runs in."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

import msgspec

from hirsel.shared.base.errors import HirselError, InputError, TransientError
from hirsel.shared.runtime.heartbeats import activity
from hirsel.shared.runtime.queues import Broker, Consumer, Delivery

M = TypeVar("M")
T = TypeVar("T")

MAX_ATTEMPTS = 5
STOP_CHECK = 0.2
TEND_EVERY = 1.0
IDLE_SLOWDOWN = 5  # an idle agent calls `tend` this many times less often, to save CPU
LONGEST_PAUSE = 1.0  # between tries during an outage
READY_CHECK = 0.02
HOLD_UNREADY = 2.0  # how long an agent that is not ready may keep prefetched messages from its peers

log = logging.getLogger(__name__)


class Output(NamedTuple):
    queue: str
    message: msgspec.Struct
    delay: float = 0.0
    durable: bool = False


def publish_all(broker: Broker, outputs: Iterable[Output]) -> None:
    """Publishes the outputs in batches, so that confirms are awaited once for each queue."""
    batches: defaultdict[tuple[str, float, bool], list[bytes]] = defaultdict(list)
    for queue, message, delay, durable in outputs:
        batches[queue, delay, durable].append(msgspec.json.encode(message))
    for (queue, delay, durable), bodies in batches.items():
        broker.publish(queue, bodies, durable=durable, delay=delay)


def patiently(
    action: Callable[[], T], stop: threading.Event, meanwhile: Callable[[], None] = lambda: None
) -> T:
    """Calls `action` until it stops raising TransientError. Once `stop` is set, the error propagates."""
    pause = 0.0
    while True:
        try:
            result = action()
        except TransientError as error:
            if not pause and not stop.is_set():
                log.warning("%s Waiting for that to pass.", error)
            pause = min(pause * 2 or 0.05, LONGEST_PAUSE)
            if stop.wait(pause):
                raise
            meanwhile()
        else:
            if pause:
                log.info("The fault has passed.")
            return result


def serve(
    broker: Broker,
    queue: str,
    agent: Callable[[list[M]], Iterable[Output]],
    *,
    decode: Callable[[bytes], M],
    stop: threading.Event,
    most: int = 50,
    on_park: Callable[[M, str], object] | None = None,
    tend: Callable[[], Iterable[Output] | None] | None = None,
    ready: Callable[[], bool] | None = None,
    retry_delay: float = 0.5,
) -> None:
    """Pass batches from `queue` to `agent` until `stop` is set. Every callback runs in this thread."""
    chores = _Chores(broker, tend)
    worker = _Worker(broker, queue, agent, decode, stop, most, on_park, chores, ready, retry_delay)
    with suppress(TransientError):  # raised only if we are told to stop during an outage
        worker.run()


def side_by_side(loops: list[Callable[[], None]], stop: threading.Event) -> None:
    """Run each loop in a thread. If one fails the rest are stopped, so that the process can be restarted."""
    with ThreadPoolExecutor(len(loops)) as threads:
        running = [threads.submit(loop) for loop in loops]
        wait(running, return_when=FIRST_EXCEPTION)
        stop.set()
    for loop in running:
        loop.result()


def _describe(error: Exception) -> tuple[str, str]:
    """Why a message is parked, for anyone, and the technical details."""
    if isinstance(error, HirselError):
        return error.remark.text, str(error.remedy or "")
    return f"Hirsel met a fault of its own, and gave up after {MAX_ATTEMPTS} attempts.", (
        f"{type(error).__name__}: {error}"
    )


@dataclass
class _Chores:
    """Calls an agent's `tend` (its periodic housekeeping) when due, and less often while the agent is idle."""

    broker: Broker
    tend: Callable[[], Iterable[Output] | None] | None
    due: float = 0.0
    unsent: list[Output] = field(default_factory=list)
    failing: bool = False
    quiet_rounds: int = 0

    def hurry(self) -> None:
        self.quiet_rounds = 0
        self.due = min(self.due, time.monotonic() + TEND_EVERY)

    def until_due(self) -> float:
        return max(0.0, self.due - time.monotonic()) if self.tend else TEND_EVERY * IDLE_SLOWDOWN

    def __call__(self) -> None:
        if self.tend is None or time.monotonic() < self.due:
            return
        try:
            self.unsent = self.unsent or list(self.tend() or ())
            self.quiet_rounds = 0 if self.unsent else self.quiet_rounds + 1
            publish_all(self.broker, self.unsent)
        except TransientError as error:
            if not self.failing:
                log.warning("Housekeeping is held up. %s", error)
            self.failing = True
        except Exception:
            log.exception("Housekeeping failed.")
            self.unsent = []
        else:
            self.unsent, self.failing = [], False
        self.due = time.monotonic() + TEND_EVERY * min(max(1, self.quiet_rounds - 1), IDLE_SLOWDOWN)


@dataclass
class _Worker(Generic[M]):
    broker: Broker
    queue: str
    agent: Callable[[list[M]], Iterable[Output]]
    decode: Callable[[bytes], M]
    stop: threading.Event
    most: int
    on_park: Callable[[M, str], object] | None
    chores: _Chores
    ready: Callable[[], bool] | None
    retry_delay: float
    consumer: Consumer = field(init=False)

    def run(self) -> None:
        activity.handled[self.queue] += 0
        threading.Thread(target=self._interrupt_on_stop, daemon=True).start()
        while self._wait_until_ready(float("inf")):
            self.consumer = self._patiently(lambda: self.broker.consume(self.queue, self.most))
            with self.consumer:
                while self._wait_until_ready(HOLD_UNREADY):
                    if deliveries := self._patiently(self._take):
                        self.chores.hurry()
                        self._handle(deliveries)
                        activity.handled[self.queue] += len(deliveries)

    def _take(self) -> list[Delivery]:
        return self.consumer.take(self.most, self.chores.until_due())

    def _interrupt_on_stop(self) -> None:
        self.stop.wait()
        if hasattr(self, "consumer"):  # a consumer made later is never read: `stop` is checked first
            self.consumer.interrupt()

    def _patiently(self, action: Callable[[], T]) -> T:
        return patiently(action, self.stop, self.chores)

    def _wait_until_ready(self, seconds: float) -> bool:
        started = time.monotonic()
        while not self.stop.is_set():
            self.chores()
            if self.ready is None or self._patiently(self.ready):
                return True
            self.chores.hurry()  # housekeeping may be what makes the agent ready
            waited = time.monotonic() - started
            if waited > seconds:
                break
            self.stop.wait(min(READY_CHECK + waited / 4, 0.25))
        return False

    def _handle(self, deliveries: list[Delivery]) -> None:
        batch = {each: message for each in deliveries if (message := self._read(each)) is not None}
        if len(batch) > 1 and self._attempt(batch) is None:
            return
        for delivery, message in batch.items():
            if self.stop.is_set():
                return
            self._handle_alone(delivery, message)
            self.chores()

    def _read(self, delivery: Delivery) -> M | None:
        if delivery.attempts > MAX_ATTEMPTS + 2:
            # It should have been parked by now, so `decode` or `on_park` must be crashing the process.
            self._park(delivery, None, "Its worker died each time it read the message.")
            return None
        try:
            return self._patiently(lambda: self.decode(delivery.body))
        except TransientError:
            raise
        except Exception as error:
            self._park(delivery, None, "Cannot be read: it is not in a form that Hirsel knows.", str(error))
            return None

    def _attempt(self, batch: dict[Delivery, M]) -> Exception | None:
        """Work, publish, then ack: a crash between those steps repeats work but loses none."""
        try:
            outputs = self._patiently(lambda: list(self.agent(list(batch.values()))))
            self._patiently(lambda: publish_all(self.broker, outputs))
        except TransientError:
            raise
        except Exception as error:
            return error
        self._patiently(lambda: self.consumer.ack(batch))
        return None

    def _handle_alone(self, delivery: Delivery, message: M) -> None:
        if delivery.attempts > 1 and self._replace_by_parts(delivery, message):
            return
        if delivery.attempts > MAX_ATTEMPTS:
            self._park(delivery, message, f"Its worker died during the last of {MAX_ATTEMPTS} attempts.")
            return
        error = self._attempt({delivery: message})
        if error is None or self._replace_by_parts(delivery, message):
            return
        if isinstance(error, InputError) or delivery.attempts == MAX_ATTEMPTS:
            self._park(delivery, message, *_describe(error))
            return
        trace = error if delivery.attempts == 1 and not isinstance(error, HirselError) else None
        log.warning(
            "Attempt %d at a message from %s failed: %r", delivery.attempts, self.queue, error, exc_info=trace
        )
        delay = self.retry_delay * 2 ** (delivery.attempts - 1)
        self._patiently(lambda: self.consumer.retry(delivery, delay))

    def _replace_by_parts(self, delivery: Delivery, message: M) -> bool:
        try:
            bodies = [msgspec.json.encode(part) for part in getattr(message, "split", list)()]
            if len(bodies) < 2:
                return False
            self._patiently(lambda: self.broker.publish(self.queue, bodies, durable=True))
        except TransientError:
            raise
        except Exception:
            log.exception("A message from %s could not be split.", self.queue)
            return False
        self._patiently(lambda: self.consumer.ack([delivery]))
        return True

    def _park(self, delivery: Delivery, message: M | None, reason: str, details: str = "") -> None:
        if message is not None and (on_park := self.on_park):
            try:
                self._patiently(lambda: on_park(message, reason))
            except TransientError:
                raise
            except Exception:
                log.exception("The row of a message from %s could not be closed.", self.queue)
        whole = f"{reason}\n{details}".rstrip()
        self._patiently(lambda: self.consumer.park(delivery, whole))
        log.error("Parked a message from %s: %r", self.queue, whole[:500])
