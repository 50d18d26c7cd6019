"""WARCs that have a verified copy in a store, and what is known of their virus scans."""

import logging
from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from shared.errors import HirselError
from shared.services import Services
from shared.settings import Settings
from shared.state.database import Tx, open_database
from shared.stores import Store, StoreAway, open_store

log = logging.getLogger(__name__)


class Scan(NamedTuple):
    """Every payload in the WARC was scanned by this scanner: all were infected, or none."""

    scanner: str
    viral: bool
    ended_at: float


def record_copy(tx: Tx, name: str, store: Store, key: str) -> None:
    """From this commit on, whatever reads the WARC turns to the store once the local file is gone."""
    tx.run(
        "UPDATE warcs SET store = :store, store_key = :key WHERE name = :name",
        name=name,
        store=store.address,
        key=key,
    )


def scans(tx: Tx, names: Collection[str]) -> dict[str, Scan]:
    """By name. A WARC that is left out was not scanned, or not wholly."""
    rows = tx.all(
        """SELECT name, scanner, viral, COALESCE((SELECT max(logged_at) FROM captures
                  WHERE warc_id = w.id AND warc_id IS NOT NULL), seen_at) AS ended_at
           FROM warcs w WHERE name IN :names AND scanner IS NOT NULL""",
        names=names,
    )
    return {row.name: Scan(row.scanner, bool(row.viral), row.ended_at) for row in rows}


def recorded_hashes(settings: Settings, store: Store) -> dict[str, str]:
    """Of the manifests that were put in the store, by key, if there is a database that remembers."""
    if not (settings.database_url or (settings.dir / "state.sqlite").exists()):
        return {}
    try:
        with closing(open_database(settings)) as db, db.read() as tx:
            rows = tx.all(
                """SELECT f.path, f.sha512 FROM package_files f JOIN packages p ON p.id = f.package_id
                   WHERE p.store = :store AND f.kind = 'manifest' AND f.stored""",
                store=store.address,
            )
    except HirselError as error:
        log.warning("%s The audit goes on without the database.", error)
        return {}
    return {row.path: row.sha512 for row in rows}


def store_for_writing(services: Services, address: str | Path) -> Store:
    """Creates a new store. One that we have used is never made afresh: its disk may only be unmounted."""
    store = open_store(address, services.settings)
    with services.db.read() as tx:
        used = tx.value(
            "SELECT 1 FROM warcs WHERE store = :store AND store IS NOT NULL LIMIT 1", store=store.address
        )
    if not used:
        store.create()
    elif store.is_empty():
        raise StoreAway(f"The store {store.address} is empty, though WARCs were put there. Is it mounted?")
    return store
