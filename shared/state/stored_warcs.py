"""WARCs that have a verified copy in a store, and what is known of their virus scans."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from shared.services import Services
from shared.state.database import Tx
from shared.stores import Store, StoreAway, open_store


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
