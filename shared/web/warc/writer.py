"""Appending records to one WARC file."""

import errno
import fcntl
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from hirsel.shared.web.warc.files import disk_faults, open_name, opened_folder, seal_file, sync_folder
from hirsel.shared.web.warc.records import Packed, pack_warcinfo

_WRITE = 2**19  # bytes
_ENDING = 8  # a gzip member's checksum and size


class WarcWriter:
    """Not thread-safe. A disk error raises TransientError and leaves only complete records in the file."""

    def __init__(self, folder: Path, name: str, info: Mapping[str, str]) -> None:
        if not name.endswith(".warc.gz") or Path(name).name != name:
            raise ValueError(f"{name!r} is not the name of a .warc.gz file")
        self.name = name
        self.path = folder / name
        self.size = 0
        self.was_touched = False  # another process modified the file, even if its size is unchanged
        self._torn = False
        self._ending = b""  # the last bytes that were written
        self._has_gap = False
        self._synced_at: int | None = None  # the file's mtime at the last sync; None after a write
        with disk_faults("create", self.path):
            self._create()
            try:
                self._write([pack_warcinfo(name, info)])
                sync_folder(folder)
            except BaseException:
                open_name(self.path).unlink()
                self.close()
                raise

    def append_all(self, packs: Sequence[Packed]) -> list[int]:
        """Appends records and returns the replies' offsets. Writes are joined, as each waits to regain the GIL."""
        offsets = list(accumulate((packed.size for packed in packs[:-1]), initial=self.size))
        with disk_faults("write to", self.path):
            self._write(_joined(piece for packed in packs for piece in packed.members))
        return offsets

    def sync(self) -> None:
        """Flushes to disk. If this fails, rewind to the last synced size: the kernel may have dropped the rest."""
        with disk_faults("write to", self.path):
            self._cut_if_torn()
            os.fsync(self._file.fileno())
            self._synced_at = os.fstat(self._file.fileno()).st_mtime_ns

    def is_intact(self) -> bool:
        """False once something else has cut, lengthened, deleted or replaced the file."""
        with disk_faults("look at", self.path):
            if self._file.closed or (self.path.exists() and self._is_ours(self.path)):  # being sealed
                return True
            found = os.fstat(self._file.fileno())
            self.was_touched |= self._synced_at not in (None, found.st_mtime_ns)
            is_as_long = found.st_size == self.size or (self._torn and found.st_size > self.size)
            return is_as_long and not self._has_gap and self._is_ours(open_name(self.path))

    def _is_ours(self, path: Path) -> bool:
        try:
            return os.path.samestat(path.stat(), os.fstat(self._file.fileno())) or not self._has_identity
        except FileNotFoundError:
            return False

    def rewind(self, size: int) -> None:
        if not 0 <= size <= self.size:
            raise ValueError(f"cannot rewind a WARC of {self.size} bytes to {size}")
        self.size, self._torn, self._ending = size, True, b""
        with disk_faults("cut back", self.path):
            self._cut_if_torn()

    def seal(self) -> None:
        if self._file.closed and self.path.exists():
            return
        with disk_faults("seal", self.path):
            self._cut_if_torn()
            seal_file(self._file.fileno(), self.path)
        self.close()

    def close(self) -> None:
        """Gives up the lock. A file that was not sealed is left for recovery."""
        self._file.close()

    def _create(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if self.path.exists():
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))
        with opened_folder(self.path.parent) as folder:
            # Recovery skips an empty file while the folder is locked, so it cannot take ours before we lock it.
            fcntl.flock(folder, fcntl.LOCK_SH)
            self._file = open_name(self.path).open("x+b", buffering=0)
            fcntl.flock(self._file, fcntl.LOCK_EX)
        # Some network file systems report a different inode number each time.
        self._has_identity = os.path.samestat(open_name(self.path).stat(), os.fstat(self._file.fileno()))

    def _write(self, pieces: Iterable[bytes]) -> None:
        self._cut_if_torn()
        end, ending, self._synced_at = self.size, self._ending, None
        try:
            for piece in pieces:
                ending = piece[-_ENDING:] or ending
                unwritten = memoryview(piece)
                while unwritten:
                    written = os.pwrite(self._file.fileno(), unwritten, end)
                    unwritten = unwritten[written:]
                    end += written
        except BaseException:
            self._torn = True
            with suppress(OSError):  # tried again before anything else is done to the file
                self._cut_if_torn()
            raise
        # Detect truncation by another process: our write would have hidden it by padding the file with zeros.
        before = os.pread(self._file.fileno(), len(self._ending), self.size - len(self._ending))
        self._has_gap |= before != self._ending
        self.size, self._ending = end, ending

    def _cut_if_torn(self) -> None:
        if self._torn:
            if os.fstat(self._file.fileno()).st_size > self.size:
                self._file.truncate(self.size)
                self._synced_at = None
            self._torn = False


def _joined(pieces: Iterable[bytes]) -> Iterator[bytes]:
    held, size = [], 0
    for piece in pieces:
        held.append(piece)
        if (size := size + len(piece)) >= _WRITE:
            yield b"".join(held)
            held, size = [], 0
    yield b"".join(held)
