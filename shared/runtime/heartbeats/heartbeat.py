"""The thread that keeps a process in the registry, measures its node, and takes its profile on request."""

import logging
import os
import resource
import secrets
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hirsel.shared.base.errors import TransientError
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.heartbeats import activity, profiles, registry, resources
from hirsel.shared.runtime.heartbeats.registry import AgentIdentity, AgentStatus
from hirsel.shared.runtime.services import Services

FIRST_BEAT = 1.5  # seconds; shorter crawls skip heartbeats altogether
BUSY_BEAT = 2.5
IDLE_BEAT = 5.0
_BUSY_CPU = 2.0  # percent

log = logging.getLogger(__name__)


@contextmanager
def heartbeat(
    services: Services, name: str, *, first: float = FIRST_BEAT, chore: Callable[[], object] = lambda: None
) -> Iterator[None]:
    heart = _Heart(services, name, chore)
    thread = threading.Thread(target=heart.run, args=(first,), name="heartbeat", daemon=True)
    thread.start()
    try:
        yield
    finally:
        heart.stop.set()
        thread.join(1)  # in an outage, leave the registry entry to expire


class _Heart:
    def __init__(self, services: Services, name: str, chore: Callable[[], object]) -> None:
        self.stop = threading.Event()
        self._services, self._chore = services, chore
        self._who = AgentIdentity(f"{name}-{secrets.token_hex(4)}", name, services.settings.node, os.getpid())
        self._born = self._reported_at = time.monotonic()
        self._cpu = time.process_time()
        self._handled = dict(activity.handled)
        self._gauge: resources.Gauge | None = None
        self._sample_at = 0.0
        self._may_skip = False  # an idle agent checks in only on every other beat
        self._profiler: threading.Thread | None = None

    def run(self, pause: float) -> None:
        if self.stop.wait(pause):
            return
        while not self.stop.is_set():
            pause = IDLE_BEAT
            try:
                pause = self._beat()
            except (TransientError, OSError) as error:  # the agent itself reports outages
                log.debug("No heartbeat: %s", error)
            except Exception:
                log.exception("A heartbeat failed.")
            self.stop.wait(pause)
        with suppress(TransientError), self._services.db.write(durable=False) as tx:
            registry.check_out(tx, self._who.id)

    def _beat(self) -> float:
        report = self._report()
        is_busy = report.cpu > _BUSY_CPU or any(report.queues.values())
        if self._may_skip and not is_busy:
            self._may_skip = False
        else:
            self._may_skip = not self._check_in(report) and not is_busy
        self._chore()
        return BUSY_BEAT if is_busy else IDLE_BEAT

    def _check_in(self, report: AgentStatus) -> bool:
        """Updates the registry, and returns whether this is the oldest agent on its node."""

        def check_in(tx: Tx) -> tuple[bool, bool]:
            registry.check_in(tx, self._who, time.monotonic() - self._born, report)
            return registry.duties(tx, self._who)

        is_eldest, profile_wanted = self._services.db.in_parallel(check_in)
        if profile_wanted and not (self._profiler and self._profiler.is_alive()):
            self._profiler = threading.Thread(target=self._take_profiles, name="profiler", daemon=True)
            self._profiler.start()
        if is_eldest and time.monotonic() >= self._sample_at:
            self._measure_node()
        return is_eldest

    def _report(self) -> AgentStatus:
        now, cpu, handled = time.monotonic(), time.process_time(), dict(activity.handled)
        seconds = max(now - self._reported_at, 0.1)
        rates = {queue: round((n - self._handled.get(queue, 0)) / seconds, 2) for queue, n in handled.items()}
        report = AgentStatus(round(100 * (cpu - self._cpu) / seconds, 1), _memory(), rates, activity.tasks())
        self._reported_at, self._cpu, self._handled = now, cpu, handled
        return report

    def _measure_node(self) -> None:
        self._gauge = self._gauge or resources.Gauge(self._services.settings.dir)
        self._sample_at = time.monotonic() + resources.SAMPLE_EVERY
        reading = self._gauge.read()
        with self._services.db.write(durable=False) as tx:
            registry.forget_dead(tx)
            resources.record(tx, self._who.node, reading)

    def _take_profiles(self) -> None:
        with suppress(TransientError):
            while not self.stop.is_set():
                with self._services.db.read() as tx:
                    request = profiles.next_request(tx, self._who.id)
                if request is None:
                    return
                profile = profiles.measure(self._who.id, request[1], self.stop)
                with self._services.db.write(durable=False) as tx:
                    profiles.answer(tx, request[0], profile)


def _memory() -> int:
    """Resident memory in bytes, or its peak on systems with no /proc."""
    try:
        return int(Path("/proc/self/statm").read_bytes().split()[1]) * resource.getpagesize()
    except OSError:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
