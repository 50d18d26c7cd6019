"""Checks that the disk has room for a reply. A reply that is too large fails, since waiting would not help."""

import errno
import shutil
from pathlib import Path
from typing import NamedTuple

from hirsel.shared.web.http.failure import NO_ROOM, FetchError

LARGE = 8 * 2**20  # bytes. If a smaller reply does not fit, the disk is full and the reply is not to blame
_FOR_OTHERS = 16 * 2**20


def fits(size: int, free: int, keep_free: int) -> bool:
    """Needs room for two copies (spool and WARC), and for `keep_free` once the spool is deleted."""
    return size <= LARGE or size + max(size, keep_free) + _FOR_OTHERS <= free


class SpoolSpace(NamedTuple):
    folder: Path
    keep_free: int

    def check(self, size: int, spooled: int) -> None:
        """Raises FetchError if a reply of `size` bytes will not fit. `spooled` of them are already on disk."""
        try:
            free = shutil.disk_usage(self.folder).free + spooled
        except OSError:  # the spool will create the folder, or report why it cannot
            return
        if not fits(size, free, self.keep_free):
            raise no_room_for(size)


def is_lack_of_room(error: BaseException) -> bool:
    cause = error.__cause__
    return isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def no_room_for(size: int) -> FetchError:
    return FetchError(NO_ROOM, f"the disk has no room for it ({size // 10**6:,} MB or more)", retry=False)
