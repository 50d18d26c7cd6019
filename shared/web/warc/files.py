"""File names, locks and sealing (the rename from `.open` to the final name), shared by the writer and recovery."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from hirsel.shared.base.errors import TransientError

VIRAL_ENDING = ".viral.warc.gz"


def is_viral(name: str) -> bool:
    """Whether a WARC holds infected captures. This is in its name, so that it is known without a database."""
    return name.removesuffix(".open").endswith(VIRAL_ENDING)


@lru_cache(maxsize=256)
def open_name(final: Path) -> Path:
    return final.with_name(final.name + ".open")


def open_either(final: Path) -> BinaryIO:
    """Opens a WARC for reading, whether or not it has been sealed."""
    # In this order, a rename between the two attempts cannot hide the file.
    with suppress(FileNotFoundError):
        return open_name(final).open("rb", buffering=0)
    return final.open("rb", buffering=0)


def try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def opened_folder(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def sync_folder(folder: Path) -> None:
    with opened_folder(folder) as descriptor:
        os.fsync(descriptor)


def seal_file(descriptor: int, final: Path) -> None:
    """Syncs the WARC and gives it its final name. Safe to repeat after a failure."""
    # A rename can reach the disk before the data does, and the final name promises a whole file.
    os.fsync(descriptor)
    if not final.exists():
        open_name(final).rename(final)
    sync_folder(final.parent)


@contextmanager
def disk_faults(action: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TransientError(
            f"cannot {action} {path}: {error.strerror}. Check that disk's free space and permissions."
        ) from error
