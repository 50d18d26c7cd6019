"""Moving stuck packages to HIRSEL_STORE, once that setting names another store than theirs."""

import logging
import time

from hirsel.shared.archive.stored_warcs import store_for_writing
from hirsel.shared.base.errors import HirselError
from hirsel.shared.preservation import copies, packages
from hirsel.shared.preservation.packages import WRITTEN, Package
from hirsel.shared.preservation.steps import LONGEST_REST
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.stores import Store, open_store

log = logging.getLogger(__name__)

_not_before: dict[int, float] = {}  # by package, since a move that fails may have read every file


def follow_setting(services: Services) -> None:
    """A package whose store was named with `--store` stays there."""
    if not (address := services.settings.preservation.store):
        return
    with services.db.read() as tx:
        stuck = packages.where(
            tx,
            """stage <> 'done' AND stage NOT IN :written AND NOT store_was_named AND store <> :address
               AND (stopped IS NOT NULL OR waiting IS NOT NULL AND NOT awaited) ORDER BY id""",
            written=WRITTEN,
            address=address,
        )
    for package in stuck:
        if time.monotonic() < _not_before.get(package.id, 0):
            continue
        try:
            _move(services, package, open_store(address, services.settings))
        except copies.Busy:
            continue
        except HirselError as error:
            _not_before[package.id] = time.monotonic() + LONGEST_REST
            log.warning("%s stays in %s. %s", package.name, package.store, error)


def _move(services: Services, package: Package, store: Store) -> None:
    if store.address == package.store:
        return
    with services.db.read() as tx:
        has_files_to_copy = any(file.stored for file in packages.files(tx, package.id))
    if has_files_to_copy:
        store_for_writing(services, store.address)
    copies.move(services, package, store)
    log.info("%s was stuck in %s, and now goes to %s.", package.name, package.store, store.address)
