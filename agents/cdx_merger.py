"""Merges new CDX into this access node's index, as `hirsel merge-cdx` does from cron."""

import threading
from contextlib import suppress
from functools import partial

from hirsel.shared.base.remedies import Remark
from hirsel.shared.preservation import packages, steps
from hirsel.shared.preservation.access_indexes import merge_waiting, node_of
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.stores import StoreAway, open_store
from hirsel.shared.runtime.worker import patiently

LOOK_EVERY = 1.0


def merge_here(services: Services) -> None:
    """Merges what is waiting. It lists a store only when the database says that something may wait there."""
    settings, node = services.settings, node_of(services.settings)
    with services.db.read() as tx:
        going = packages.where(
            tx, "stage <> 'done' AND access_nodes <> '' AND merged_at IS NULL AND stopped IS NULL"
        )
    ours = {package.name: package for package in going if node in package.access_nodes.split()}
    for address in sorted({package.store for package in ours.values()}):
        with suppress(StoreAway):  # the merge-checker reports it
            outcome = merge_waiting(open_store(address, settings), node, settings.dir / "access")
            for name in outcome.problems.keys() & ours.keys():
                steps.stop(services, ours[name], Remark(outcome.problems[name]))


def run(services: Services, stop: threading.Event) -> None:
    while not stop.wait(LOOK_EVERY):
        patiently(partial(merge_here, services), stop)
