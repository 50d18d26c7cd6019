"""WARCs that have a verified copy in a store, and what is known of their virus scans."""

import logging
from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from hirsel.shared.base.errors import HirselError, InputError
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.runtime.db.database import Tx, open_database
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.runtime.stores import Store, StoreAway, open_store
from hirsel.shared.runtime.stores.folder import FolderStore
from hirsel.shared.runtime.stores.layout import MANIFESTS

log = logging.getLogger(__name__)


class Scan(NamedTuple):
    """A WARC's virus scan. This scanner checked every payload, and found all of them infected, or none."""

    scanner: str
    viral: bool
    ended_at: float


def record_copy(tx: Tx, name: str, store: Store, key: str) -> None:
    """Records a WARC's stored copy. From this commit on, readers use that copy if the local file is gone."""
    tx.run(
        "UPDATE warcs SET store = :store, store_key = :key WHERE name = :name",
        name=name,
        store=store.address,
        key=key,
    )


def scans(tx: Tx, names: Collection[str]) -> dict[str, Scan]:
    """Each WARC's scan, by name. WARCs that were not fully scanned are left out."""
    rows = tx.all(
        """SELECT name, scanner, viral, COALESCE((SELECT max(logged_at) FROM captures
                  WHERE warc_id = w.id AND warc_id IS NOT NULL), seen_at) AS ended_at
           FROM warcs w WHERE name IN :names AND scanner IS NOT NULL""",
        names=names,
    )
    return {row.name: Scan(row.scanner, bool(row.viral), row.ended_at) for row in rows}


def recorded_hashes(settings: Settings, store: Store) -> dict[str, str]:
    """The SHA-512 of each manifest that the store should have, by key. Empty if there is no database.

    A store that has been moved, or copied by hand, is recognized by its manifests' names.
    """
    if not (settings.database_url or (settings.dir / "state.sqlite").exists()):
        return {}
    try:
        with closing(open_database(settings)) as db, db.read() as tx:
            rows = tx.all(
                """SELECT p.id, p.store, p.stores, f.path, f.sha512
                   FROM package_files f JOIN packages p ON p.id = f.package_id
                   WHERE f.kind = 'manifest' AND f.stored"""
            )
    except HirselError as error:
        log.warning("%s The audit goes on without the database.", error)
        return {}
    present = {entry.key for entry in store.entries(MANIFESTS)}
    ours = {row.id for row in rows if store.address in _stores_of(row) or row.path in present}
    return {row.path: row.sha512 for row in rows if row.id in ours}


def _stores_of(package: Any) -> list[str]:
    return [package.store, *package.stores.split("\n")]


def store_for_writing(services: Services, address: str | Path, *, afresh: bool = False) -> Store:
    """Opens or creates a store. A store used before is recreated only if `afresh`: it may just be unmounted."""
    store = open_store(address, services.settings)
    _require_apart(services.settings, store)
    with services.db.read() as tx:
        used = tx.value(
            "SELECT 1 FROM warcs WHERE store = :store AND store IS NOT NULL LIMIT 1", store=store.address
        ) or any(
            store.address in _stores_of(row)
            for row in tx.all("SELECT DISTINCT store, stores FROM packages WHERE stores <> ''")
        )
    if afresh or not used:
        store.create()
        return store
    try:
        if not store.is_empty():
            return store
        fault = f"The store {store.address} is empty."
    except StoreAway as error:
        fault = error.remark.text
    raise StoreAway(
        f"{fault} WARCs were put there. Is it mounted? If it is lost, name another.",
        Remedy(Action.START_STORE_AFRESH),
    )


def _require_apart(settings: Settings, store: Store) -> None:
    """Refuses a store in Hirsel's own folders, where files get deleted and a copy could be the original."""
    if not isinstance(store, FolderStore):
        return
    folder, data = store.folder.resolve(), settings.dir.resolve()
    if folder == data or any(folder.is_relative_to(data / name) for name in ("jobs", "preservation", "run")):
        raise InputError(f"Hirsel keeps its own files in {folder}. Give the store a folder of its own.")
