"""A machine: its own folder, its own links to the others, and a supervisor for its agents."""

import gc
import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.process import BaseProcess
from pathlib import Path

from bench.chaos.disks import small_disk
from hirsel.shared.runtime.agents import AGENTS
from tests.support.ports import free_ports
from tests.support.relay import Relay

NODES = ("north", "east", "south", "west")
SERVER, SEARCH_INDEXER = "serve", "search-indexer"
PROGRAMS = (*AGENTS, SERVER)
TOKEN = "the-token-of-the-chaos-run"
# Every node has this same path, and sees its own folder there. So none can open another's WARCs.
_FOLDER_DESCRIPTOR = 200
DATA = f"/proc/self/fd/{_FOLDER_DESCRIPTOR}/data"

# Forked from one process that has done the imports, since those would cost more than the crawl.
_FORKS = multiprocessing.get_context("forkserver")
_SLOW_IMPORTS = (
    "hirsel.cli.main",
    "hirsel.processes.team",
    "hirsel.server.thread",
    "hirsel.shared.runtime.db.postgres.driver",
    "hirsel.shared.runtime.queues.rabbit",
)
_FORKS.set_forkserver_preload([__name__, *_SLOW_IMPORTS, *(agent.module for agent in AGENTS.values())])


class Node:
    def __init__(self, folder: Path, amqp_url: str, database_url: str, settings: dict[str, str]) -> None:
        self.name, self.folder, self.data = folder.name, folder, folder / "data"
        # Search writes only to its own machine, so one node's will do.
        self.programs = [name for name in PROGRAMS if name != SEARCH_INDEXER or self.name == NODES[0]]
        self.deaths: list[str] = []  # that no fault caused
        self._port = free_ports(1)[0]
        self._stack = ExitStack()
        self._stack.enter_context(small_disk(self.data))
        targets = (amqp_url, database_url, f"http://127.0.0.1:{self._port}")
        self.links = [self._stack.enter_context(Relay(url)) for url in targets]
        names = ("HIRSEL_AMQP_URL", "HIRSEL_DATABASE_URL", "HIRSEL_RECORDS_URL")
        self._settings = settings | {name: link.url for name, link in zip(names, self.links, strict=True)}
        self._settings |= {"HIRSEL_DIR": DATA, "HIRSEL_NODE": self.name, "HIRSEL_TOKEN": TOKEN}
        self.server_url = self.links[-1].url
        self._running: dict[str, BaseProcess] = {}
        self._held_down: list[str] = []
        self._frozen: set[str] = set()
        self._lock = threading.Lock()

    def _start(self, *words: str) -> BaseProcess:
        log = self.folder / f"{words[words[0] == 'agent']}.log"
        # The search indexer works in a child process, which does not inherit the descriptor.
        settings = self._settings | ({"HIRSEL_DIR": str(self.data)} if SEARCH_INDEXER in words else {})
        process = _FORKS.Process(target=_run, args=(words, self.folder, settings, log))
        process.start()
        return process

    def run(self, *words: str) -> None:
        """A command, to its end."""
        (process := self._start(*words)).join()
        if process.exitcode:
            raise RuntimeError((self.folder / f"{words[0]}.log").read_text())

    def supervise(self) -> None:
        """Starts whatever is not running, as supervisord would."""
        with self._lock:
            for name in self.programs:
                if (process := self._running.get(name)) and not process.is_alive():
                    if not (name == SERVER and self._server_lacked_the_database()):
                        self.deaths.append(f"{self.name}'s {name} ended with status {process.exitcode}")
                    del self._running[name]
                if name not in self._running and name not in self._held_down:
                    serving: tuple[str, ...] = (
                        SERVER,
                        "--no-agents",
                        "--no-replay",
                        "--no-search",
                        "--no-room",
                    )
                    serving += ("--port", str(self._port))
                    self._running[name] = self._start(*(serving if name == SERVER else ("agent", name)))

    def _server_lacked_the_database(self) -> bool:
        """Unlike an agent, it will not start during an outage, and leaves the waiting to its supervisor."""
        lines = (self.folder / f"{SERVER}.log").read_text().splitlines()
        return bool(lines) and lines[-1].startswith("Cannot use PostgreSQL")

    def pid_of(self, name: str) -> int | None:
        """Unless a fault has it dead or frozen."""
        process = self._running.get(name)
        return process.pid if process and name not in self._frozen else None

    @contextmanager
    def killed(self, *names: str) -> Iterator[int]:
        """They stay dead meanwhile. Gives how many were alive."""
        with self._lock:
            self._held_down += names
            victims = [self._running.pop(name) for name in names if name in self._running]
            for process in victims:
                process.kill()
            for process in victims:
                process.join()
        try:
            yield len(victims)
        finally:
            with self._lock:
                for name in names:
                    self._held_down.remove(name)

    @contextmanager
    def frozen(self, name: str) -> Iterator[bool]:
        with self._lock:
            process = None if name in self._frozen else self._running.get(name)
            self._frozen.add(name)
        try:
            yield _signal(process, signal.SIGSTOP)
        finally:
            _signal(process, signal.SIGCONT)
            self._frozen.discard(name)

    def stop(self) -> None:
        with self.killed(*PROGRAMS):
            pass

    def close(self) -> None:
        self.stop()
        self._stack.close()


def _signal(process: BaseProcess | None, number: int) -> bool:
    with suppress(ProcessLookupError):
        if process and process.pid and process.exitcode is None:
            os.kill(process.pid, number)
            return True
    return False


def _run(words: tuple[str, ...], folder: Path, settings: dict[str, str], log: Path) -> None:
    from hirsel.cli.main import main

    os.chdir(folder)
    os.dup2(os.open(folder, os.O_DIRECTORY), _FOLDER_DESCRIPTOR)
    with log.open("ab") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    for name in [name for name in os.environ if name.startswith("HIRSEL_")]:
        del os.environ[name]
    os.environ.update(settings, PGAPPNAME=str(os.getpid()))
    gc.freeze()  # or the collector would copy every page that the fork shares
    threading.Thread(target=_end_with_the_run, daemon=True).start()
    sys.argv = ["hirsel", *words]
    main()


def _end_with_the_run() -> None:
    if parent := multiprocessing.parent_process():
        multiprocessing.connection.wait([parent.sentinel])
        os._exit(1)
