"""Small disks that can be filled."""

import errno
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SIZE = "64m"


@contextmanager
def small_disk(folder: Path) -> Iterator[None]:
    """Where mounting is not allowed, it stays a plain folder."""
    folder.mkdir(parents=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={SIZE}", "tmpfs", folder], capture_output=True)
    try:
        yield
    finally:
        if folder.is_mount():
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(folder: Path) -> Iterator[None]:
    """To the last byte, by a file with no name."""
    if not folder.is_mount():
        raise ValueError(f"{folder} is not a disk of its own")
    filler = os.open(folder, os.O_TMPFILE | os.O_WRONLY)
    try:
        try:
            while True:
                os.write(filler, bytes(2**20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
        yield
    finally:
        os.close(filler)
