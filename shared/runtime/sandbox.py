"""A child process for code that may hang, crash or use too much memory. It is no security boundary."""

import os
import resource
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

from hirsel.shared.base.errors import TransientError

# The child must import the same Hirsel as we did, but nothing else should be found in that folder first.
_START = """import sys
sys.path.insert(0, sys.argv[1])
import hirsel
sys.path.append(sys.path.pop(0))
from {module} import {function} as serve
from hirsel.shared.runtime.sandbox import be_child
be_child(serve, *sys.argv[2:])"""
_STANDARD_ERROR = 2
LOWEST_PRIORITY = 19


class Sandbox:
    """Runs `serve(pipe, *arguments)` in a fresh Python, with `memory` as a resource limit and its bytes."""

    def __init__(
        self, serve: Callable[..., None], *arguments: str, memory: tuple[int, int], quiet: bool = False
    ) -> None:
        self._code = _START.format(module=serve.__module__, function=serve.__name__)
        self._arguments = [*map(str, memory), *arguments]
        self._output = (
            subprocess.DEVNULL if quiet else _STANDARD_ERROR
        )  # print() must not spoil a command's JSON
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None

    @property
    def pipe(self) -> Connection | None:
        """None unless the process is running."""
        return self._child[1] if self._child and self._child[0].poll() is None else None

    def started(self, purpose: str) -> Connection:
        """The pipe of the running process, or else of a new one."""
        try:
            return self.pipe or self.start()
        except OSError as error:
            raise TransientError(f"Cannot start a process to {purpose}: {error}.") from error

    def start(self) -> Connection:
        self.close()
        ours, theirs = Pipe()
        with theirs:
            where = str(Path(__file__).parents[3]), str(theirs.fileno())
            process = subprocess.Popen(
                [sys.executable, "-P", "-u", "-c", self._code, *where, *self._arguments],
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=self._output,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # or a Ctrl-C would look like the input's fault
            )
        self._child = process, ours
        return ours

    def close(self) -> int | None:
        """Kills the process, with whatever it started, and returns its exit status."""
        if self._child is None:
            return None
        (process, pipe), self._child = self._child, None
        pipe.close()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        return process.wait()


@contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    """For a sandbox's process, which the timer's signal kills if the block takes longer."""
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def take_lowest_priority() -> None:
    """For a sandbox's process. It has a session of its own, and Linux may share the CPU between sessions first."""
    os.setpriority(os.PRIO_PROCESS, 0, LOWEST_PRIORITY)
    with suppress(OSError):
        Path("/proc/self/autogroup").write_text(str(LOWEST_PRIORITY))


def be_child(serve: Callable[..., None], descriptor: str, limit: str, size: str, *arguments: str) -> None:
    """Ends when the parent closes the pipe, or dies."""
    os.set_inheritable(int(descriptor), False)
    if os.getpriority(os.PRIO_PROCESS, 0) == LOWEST_PRIORITY:  # inherited
        take_lowest_priority()
    with suppress(ValueError, OSError):  # the limit is lower already, or this system has none
        resource.setrlimit(int(limit), (int(size), int(size)))
    with Connection(int(descriptor)) as pipe, suppress(EOFError, ConnectionError):
        serve(pipe, *arguments)
