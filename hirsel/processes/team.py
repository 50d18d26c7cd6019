"""Running the agents: one in this process, or all of them as its children."""

import gc
import logging
import multiprocessing
import multiprocessing.connection
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Collection
from contextlib import ExitStack, suppress
from importlib import import_module
from multiprocessing.process import BaseProcess
from typing import Self

from hirsel.shared.base.errors import HirselError, TransientError
from hirsel.shared.base.signals import stop_on
from hirsel.shared.frontier.presence import presence
from hirsel.shared.runtime.agents import AGENTS, GROUPS, OF_THE_SERVER
from hirsel.shared.runtime.heartbeats.heartbeat import heartbeat
from hirsel.shared.runtime.heartbeats.logs import log_as
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.runtime.worker import patiently

STOPPING_TIME = 8.0
MOST_DEATHS = 30  # in a minute, before we conclude that restarting will not help

log = logging.getLogger(__name__)


def run_agent(name: str, settings: Settings, stop: threading.Event, *kinds: str) -> None:
    """Runs one agent until `stop` is set. It waits for a database that is not up yet."""
    with ExitStack() as stack, suppress(TransientError):
        services = patiently(lambda: stack.enter_context(open_services(settings)), stop)
        stack.enter_context(heartbeat(services, name))
        import_module(AGENTS[name].module).run(services, stop, *kinds)


class Team:
    """The agents, as forked children that share our memory. Enter it before starting any thread or connection."""

    def __init__(
        self, settings: Settings, without: Collection[str] = (), *, of_a_server: bool = False
    ) -> None:
        without = set(without)
        without |= set() if settings.preservation.store else set(GROUPS["preservation"])
        without |= set() if of_a_server else set(OF_THE_SERVER)
        self._names = [name for name in AGENTS if name not in without]
        self._settings = settings
        self._children: list[BaseProcess] = []
        self._deaths: deque[float] = deque(maxlen=MOST_DEATHS)
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        if set(self._names).difference(OF_THE_SERVER):  # those use no queue, and do no crawl's work
            with open_services(self._settings) as services:
                services.broker.check()
            self._stack.enter_context(presence(self._settings))
        for name in self._names:
            import_module(AGENTS[name].module)
        gc.freeze()  # or each child's collector would touch, and so copy, every page
        self._children = [self._start(name, "fork") for name in self._names for _ in range(_copies(name))]
        return self

    def __exit__(self, *_: object) -> None:
        with self._stack:
            for child in self._children:
                child.terminate()
            deadline = time.monotonic() + STOPPING_TIME
            for child in self._children:
                child.join(max(0.0, deadline - time.monotonic()))
                if child.is_alive():
                    child.kill()
                    child.join()

    def include(self, name: str) -> None:
        """Starts an agent that was left out and has turned out to be needed."""
        if name not in self._names:
            self._names.append(name)
            self._children.append(self._start(name, "spawn"))

    def tend(self) -> None:
        """Replaces any agent that has died."""
        for position, child in enumerate(self._children):
            if not child.is_alive():
                self._deaths.append(time.monotonic())
                if len(self._deaths) == MOST_DEATHS and self._deaths[-1] - self._deaths[0] < 60:
                    raise HirselError(
                        f"The {child.name} keeps dying. Mend the fault above, then run this again."
                    )
                log.warning(
                    "The %s ended with status %s, and is being restarted.", child.name, child.exitcode
                )
                self._children[position] = self._start(child.name, "spawn")  # by now we have threads

    def _start(self, name: str, method: str) -> BaseProcess:
        context = multiprocessing.get_context(method)
        child: BaseProcess = context.Process(target=_be_child, args=(name, self._settings), name=name)  # type: ignore[attr-defined]
        child.start()
        return child


def _copies(name: str) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return {"extractor": min(cores, 8), "crawl-fetcher": min(max(1, cores // 3), 4)}.get(name, 1)


def _be_child(name: str, settings: Settings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent decides
    stop = stop_on(signal.SIGTERM, signal.SIGHUP)
    log_as(name, logging.WARNING, settings)
    log.info("Started.")
    if parent := multiprocessing.parent_process():

        def follow_parent() -> None:
            multiprocessing.connection.wait([parent.sentinel])
            stop.set()

        threading.Thread(target=follow_parent, daemon=True).start()
    run_agent(name, settings, stop)
