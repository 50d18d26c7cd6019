"""A thread that gives way to the fetchers when cores are few."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

_NICENESS = 10


def spare_time() -> ThreadPoolExecutor:
    """It must never take the writers' turn, or every agent would wait with it."""
    return ThreadPoolExecutor(1, initializer=_give_way)


def _give_way() -> None:
    if sys.platform == "linux":  # elsewhere it would hold for the whole process
        os.nice(_NICENESS)
