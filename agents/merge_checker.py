"""Waits for the access nodes to merge, and removes the notices. Shepherd calls it check-cdx-merged."""

import threading

from hirsel.shared.base.errors import TransientError
from hirsel.shared.preservation import packages, stages
from hirsel.shared.preservation.access_indexes import announce, node_of, say_merged
from hirsel.shared.preservation.agent_loop import Duty, serve_duty
from hirsel.shared.preservation.packages import Package
from hirsel.shared.preservation.stages import Awaited
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.stores import layout, open_store
from hirsel.shared.runtime.stores.layout import MERGED, TO_MERGE


def check_merged(services: Services, package: Package) -> None:
    store, nodes = open_store(package.store, services.settings), package.access_nodes.split()
    if not package.merged_at:
        if late := [node for node in nodes if store.size(layout.notice(node, package.name, MERGED)) is None]:
            for node in late:
                announce(services, package, node)  # in case someone has removed the notice
            error = TransientError if node_of(services.settings) in late else Awaited
            raise error(f"The cdx-merger has yet to run on {', '.join(late)}.")
        for node in nodes:
            say_merged(store, node, package.name)  # repeated, to clean up after a killed merger
        with services.db.write() as tx:  # record it before removing the notices, its only other proof
            packages.update(tx, package.id, merged_at=tx.now)
    for node in nodes:
        for suffix in (TO_MERGE, MERGED):  # in this order, which mergers rely on
            store.delete(layout.notice(node, package.name, suffix))


DUTY = Duty({stages.MERGING: check_merged})


def run(services: Services, stop: threading.Event) -> None:
    serve_duty(services, DUTY, stop)
