"""Bounds what one file may unpack to, so that a small one cannot fill the disk or keep the import busy for hours."""

import shutil

from hirsel.shared.base.errors import TransientError
from hirsel.shared.base.words import in_bytes
from hirsel.shared.runtime.settings import Settings

# Web pages compress 5 to 20 times. One layer of gzip cannot pass 1,032, but layers multiply.
MAX_UNPACKED, MAX_READ = 200, 1100  # times the file's size: written to the disk, and only read
ALWAYS_ALLOWED = 64 * 2**20
_CHECK_DISK_EVERY = 16 * 2**20


class TooMuchContent(Exception):
    """The file holds far more than any real archive of its size."""


class UnpackLimit:
    def __init__(self, settings: Settings, size: int) -> None:
        self._settings = settings
        self._to_unpack = MAX_UNPACKED * size + ALWAYS_ALLOWED
        self._to_read = MAX_READ * size + ALWAYS_ALLOWED
        self._until_check = 0

    def unpack(self, size: int) -> None:
        self._to_unpack -= size
        if self._to_unpack < 0:
            raise TooMuchContent(
                f"it unpacks to over {MAX_UNPACKED} times its size, so the rest was not read"
            )
        self.write(size)

    def read(self, size: int) -> None:
        self._to_read -= size
        if self._to_read < 0:
            raise TooMuchContent(f"it holds over {MAX_READ:,} times its size, so the rest was not read")

    def write(self, size: int) -> None:
        self._until_check -= size
        if self._until_check < 0:
            self._until_check = _CHECK_DISK_EVERY
            require_room(self._settings, size)


def require_room(settings: Settings, size: int) -> None:
    """Leaves free what crawls need to go on."""
    free = shutil.disk_usage(settings.dir).free
    if free - size < settings.min_free_disk:
        raise TransientError(
            f"The disk of the data folder has only {in_bytes(free)} free. Make room, and try again."
        )
