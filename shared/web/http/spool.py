"""A byte buffer that starts in memory and moves to a temporary file as it grows."""

import os
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from hirsel.shared.base.errors import TransientError

ALWAYS_IN_MEMORY = 16 * 1024
MOST_IN_MEMORY = 1024 * 1024
PROCESS_ALLOWANCE = 32 * 1024 * 1024
PIECE = 256 * 1024


class _Allowance:
    """A memory budget that all spools share, so that thousands of medium-sized bodies cannot exhaust memory."""

    def __init__(self) -> None:
        self._used = 0
        self._lock = threading.RLock()  # reentrant: garbage collection may close a spool inside `change`

    def change(self, size: int) -> bool:
        with self._lock:
            self._used += size
            return self._used <= PROCESS_ALLOWANCE


_allowance = _Allowance()


class Spool:
    """Written first, then read any number of times from any thread."""

    def __init__(self, folder: Path) -> None:
        self.size = 0
        self._folder = folder
        self._pieces: list[bytes] = []
        self._held = 0
        self._file: IO[bytes] | None = None

    def write(self, data: bytes) -> None:
        self.size += len(data)
        self._pieces.append(data)
        if self.size <= ALWAYS_IN_MEMORY:
            return
        if self._file is None:
            affordable, self._held = _allowance.change(self.size - self._held), self.size
            if affordable and self.size <= MOST_IN_MEMORY:
                return
        try:
            self._spill()
        except OSError as error:
            raise TransientError(
                f"cannot write a temporary file in {self._folder}: {error.strerror}. "
                "Check that disk's free space and the limit on open files."
            ) from error

    def __iter__(self) -> Iterator[bytes]:
        if self._file is not None:
            return self._read_back(self._file)
        if self.size and not self._pieces:
            raise ValueError("the spool is closed")
        return iter(self._pieces)

    def _read_back(self, file: IO[bytes]) -> Iterator[bytes]:
        try:
            for offset in range(0, self.size, PIECE):
                yield os.pread(file.fileno(), PIECE, offset)
        except OSError as error:
            raise TransientError(
                f"cannot read a temporary file in {self._folder}: {error.strerror}"
            ) from error

    def close(self) -> None:
        if self._pieces:
            self._release_memory()
        if self._file is not None:
            self._file.close()

    __del__ = close

    def _spill(self) -> None:
        if self._file is None:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._file = tempfile.TemporaryFile(dir=self._folder, buffering=0)  # noqa: SIM115
        unwritten = memoryview(b"".join(self._pieces))
        self._release_memory()
        while unwritten:
            unwritten = unwritten[self._file.write(unwritten) :]

    def _release_memory(self) -> None:
        self._pieces = []
        if self._held:
            _allowance.change(-self._held)
            self._held = 0
