"""Merges new CDX into this access node's index, as `hirsel merge-cdx` does from cron."""

import threading
from functools import partial

from hirsel.shared.preservation.access_indexes import merge_here
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.worker import patiently

LOOK_EVERY = 1.0


def run(services: Services, stop: threading.Event) -> None:
    while not stop.wait(LOOK_EVERY):
        patiently(partial(merge_here, services), stop)
