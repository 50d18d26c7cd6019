"""A low-priority thread, so that fetchers get the CPU when cores are few."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

_NICENESS = 10


def low_priority_pool() -> ThreadPoolExecutor:
    """A pool of one niced thread. It must never take the write lock, or every agent would wait on it."""
    return ThreadPoolExecutor(1, initializer=_lower_priority)


def _lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere nice() applies to the whole process
        os.nice(_NICENESS)
