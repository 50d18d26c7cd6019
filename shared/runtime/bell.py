"""Wakes idle processes on one machine. A wake-up ("ring") is only a hint, so listeners must also poll."""

import os
import select
from contextlib import suppress
from pathlib import Path


class Bell:
    """A named pipe. A ring stays in the pipe until a listener reads it, so none is missed between waits."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Some file systems have no named pipes. Polling alone still gets the work done there.
        with suppress(OSError):
            os.mkfifo(path)
        try:
            self._pipe: int | None = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        except OSError:
            self._pipe = None

    def ring(self) -> None:
        if self._pipe is not None:
            with suppress(BlockingIOError):  # the pipe is full, so a listener will wake anyway
                os.write(self._pipe, b".")

    def wait(self, seconds: float, *, unless: int = -1) -> bool:
        """Waits for a ring, and returns whether one came. Also returns once the descriptor `unless` is readable."""
        # poll, because select refuses descriptors above 1,023 and a fetcher has thousands.
        listener = select.poll()
        if unless >= 0:
            listener.register(unless, select.POLLIN)
        if self._pipe is None:
            listener.poll(max(0.0, min(seconds, 0.05)) * 1000)
            return False
        listener.register(self._pipe, select.POLLIN)
        if self._pipe in dict(listener.poll(max(0.0, seconds) * 1000)):
            with suppress(BlockingIOError):  # another listener was quicker
                os.read(self._pipe, 65536)
            return True
        return False

    def close(self) -> None:
        if self._pipe is not None:
            os.close(self._pipe)
            self._pipe = None
