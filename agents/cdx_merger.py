"""Merges new CDX into this access node's index, as `hirsel merge-cdx` does from cron."""

import threading
from functools import partial

from shared.preservation.merging import merge_here
from shared.services import Services
from shared.worker import patiently

LOOK_EVERY = 1.0


def run(services: Services, stop: threading.Event) -> None:
    while not stop.wait(LOOK_EVERY):
        patiently(partial(merge_here, services), stop)
