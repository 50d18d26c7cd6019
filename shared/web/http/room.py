"""Whether the disk has room for a reply. Waiting would not mend one that is too large, so it is given up."""

import errno
import shutil
from pathlib import Path
from typing import NamedTuple

from hirsel.shared.web.http.failure import NO_ROOM, FetchError

LARGE = 8 * 2**20  # bytes. A smaller reply is never given up: a disk that cannot take it is simply full
_FOR_OTHERS = 16 * 2**20


def fits(size: int, free: int, keep_free: int) -> bool:
    """It is on the disk twice for a moment, and once it is written fetching must be able to go on."""
    return size <= LARGE or size + max(size, keep_free) + _FOR_OTHERS <= free


class Room(NamedTuple):
    folder: Path
    keep_free: int

    def check(self, size: int, spooled: int) -> None:
        """For a reply of at least `size` bytes, of which some are on the disk already."""
        try:
            free = shutil.disk_usage(self.folder).free + spooled
        except OSError:  # the spool makes its folder, or says why it cannot
            return
        if not fits(size, free, self.keep_free):
            raise no_room_for(size)


def is_lack_of_room(error: BaseException) -> bool:
    cause = error.__cause__
    return isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def no_room_for(size: int) -> FetchError:
    return FetchError(NO_ROOM, f"the disk has no room for it ({size // 10**6:,} MB or more)", retry=False)
