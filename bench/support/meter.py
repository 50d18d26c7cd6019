"""What a command costs, with every process that it starts."""

import ctypes
import resource
import shlex
import subprocess
import tempfile
import threading
import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

_SAMPLE_EVERY = 0.25
_SHARE_OF_A_CORE = 0.02  # at most; reading the memory of a browser's processes would take a fifth
_PR_SET_CHILD_SUBREAPER = 36


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # the most that was seen at once

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s, {self.cpu_seconds:6.2f} s of CPU, {self.megabytes:4.0f} MB"


class Use(NamedTuple):
    megabytes: float  # proportional set size, so that pages shared since a fork count once
    files: int


def measure(*commands: Sequence[object], statuses: Collection[int] = (0,), within: float = 3600) -> Cost:
    """Runs the commands at once. One that fails, or takes too long, ends the benchmark with no figure."""
    # Orphans, such as a killed browser's, come to us. Only those that are waited for have their CPU counted.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    lines = [list(map(str, command)) for command in commands]
    with tempfile.TemporaryFile() as errors:
        watcher, cpu_before, began = _Watcher(within), _cpu_of_the_ended(), time.monotonic()
        watcher.start()
        try:
            quiet = subprocess.DEVNULL
            processes = [subprocess.Popen(line, stdin=quiet, stdout=quiet, stderr=errors) for line in lines]
            ends = [process.wait() for process in processes]
            seconds = time.monotonic() - began
        finally:
            watcher.finish()
        for line, status in zip(lines, ends, strict=True):
            if status not in statuses:
                errors.seek(max(0, errors.tell() - 2000))
                how = f"took over {within:g} s" if seconds >= within else f"ended with {status}"
                raise SystemExit(
                    f"{errors.read().decode(errors='replace')}No figure: {shlex.join(line)} {how}."
                )
    return Cost(seconds, _cpu_of_the_ended() - cpu_before, watcher.peak)


def family(pid: int) -> list[psutil.Process]:
    """A process and all of its descendants, or nothing if it has ended."""
    with suppress(psutil.Error):
        return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    return []


def use_of(pid: int) -> Use:
    """By a running process and all of its descendants."""
    return _use_by(family(pid))


def cpu_seconds(pid: int) -> float:
    """Of one process's living threads, by the scheduler's count. The usual one, in ticks, misses short wakings."""
    nanoseconds = 0
    for thread in Path(f"/proc/{pid}/task").glob("*/schedstat"):
        with suppress(OSError):
            nanoseconds += int(thread.read_text().split()[0])
    return nanoseconds / 1e9


class _Watcher(threading.Thread):
    """Looks after the children that this process gains from now on."""

    def __init__(self, within: float) -> None:
        super().__init__(daemon=True)
        self.peak = 0.0
        self._earlier = set(psutil.Process().children())
        self._deadline = time.monotonic() + within
        self._over = threading.Event()

    def run(self) -> None:
        pause = _SAMPLE_EVERY
        while not self._over.wait(pause):
            before = time.thread_time()
            self.peak = max(self.peak, _use_by(self._processes()).megabytes)
            pause = max(_SAMPLE_EVERY, (time.thread_time() - before) / _SHARE_OF_A_CORE)
            if time.monotonic() > self._deadline:
                self._kill()

    def finish(self) -> None:
        self._over.set()
        self.join()
        while left := self._kill():
            psutil.wait_procs(left, timeout=1)

    def _kill(self) -> list[psutil.Process]:
        for process in (processes := self._processes()):
            with suppress(psutil.Error):
                process.kill()
        return processes

    def _processes(self) -> list[psutil.Process]:
        gained = set(psutil.Process().children()) - self._earlier
        return [process for child in gained for process in family(child.pid)]


def _use_by(processes: Iterable[psutil.Process]) -> Use:
    size = files = 0
    for process in processes:
        with suppress(psutil.Error):
            size += process.memory_full_info().pss
            files += process.num_fds()
    return Use(size / 1e6, files)


def _cpu_of_the_ended() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
