"""Passing a file's bytes along in pieces, hashing them on the way."""

import hashlib
import io
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, BinaryIO

PIECE = 2**21


class RunningDigest:
    """The running size and SHA-512 of a stream of pieces."""

    def __init__(self) -> None:
        self.size = 0
        self._hash = hashlib.sha512()

    @property
    def sha512(self) -> str:
        return self._hash.hexdigest()

    def add(self, pieces: Iterable[bytes]) -> "RunningDigest":
        for _ in self.passing(pieces):
            pass
        return self

    def passing(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            self.size += len(piece)
            self._hash.update(piece)
            yield piece


def pieces_of(stream: BinaryIO) -> Iterator[bytes]:
    while piece := stream.read(PIECE):
        yield piece


def pieces_of_file(path: Path) -> Iterator[bytes]:
    with path.open("rb", buffering=0) as stream:
        yield from pieces_of(stream)


def ahead(pieces: Iterator[bytes]) -> Generator[bytes, None, None]:
    """Reads ahead: gets the next piece in another thread while the caller handles the current piece."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, pieces, None)
        while (piece := coming.result()) is not None:
            coming = thread.submit(next, pieces, None)
            yield piece


class ExactReader(io.RawIOBase):
    """Reads exactly `length` bytes. An early end raises `cut_short()`, so it is not taken for a damaged file."""

    def __init__(self, read: Callable[[int], bytes], length: int, cut_short: Callable[[], Exception]) -> None:
        self._read, self._left, self._cut_short = read, length, cut_short

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1, /) -> bytes:
        if size < 0:
            return b"".join(iter(lambda: self.read(PIECE), b""))
        if not (size := min(size, self._left)):
            return b""
        if not (piece := self._read(size)):
            raise self._cut_short()
        self._left -= len(piece)
        return piece

    def readinto(self, buffer: Any) -> int:
        piece = self.read(len(buffer))
        buffer[: len(piece)] = piece
        return len(piece)
