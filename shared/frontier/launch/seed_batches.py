"""The seeds of a long list that have no rows yet. They are committed with their launch, so none can be lost."""

from collections.abc import Sequence
from typing import Any

import msgspec
from isal import isal_zlib
from more_itertools import chunked
from msgspec import Struct

from hirsel.shared.base.masks import mask_credentials
from hirsel.shared.frontier import seeds
from hirsel.shared.frontier.launch.stops import note_backlog
from hirsel.shared.rules.job_model import Seed
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.encrypted_settings import decrypted
from hirsel.shared.runtime.secrets import Keyring
from hirsel.shared.web.urls import split


class _PackedSeeds(Struct):
    profiles: dict[int, str]
    # A seed's fields in order, with a key of `profiles` for its settings.
    seeds: list[tuple[str, str, int, dict[str, Any], tuple[str, ...] | None, tuple[str, ...]]]


def storable_url(keyring: Keyring, url: str) -> str:
    """The URL, encrypted if it has credentials."""
    return keyring.encrypt(url) if "@" in url and split(url).userinfo else url


def store(tx: Tx, launch_id: int, given: Sequence[Seed]) -> None:
    rows = [
        {"launch_id": launch_id, "seeds": _packed(tx, batch)} for batch in chunked(given, batches.AT_ONCE)
    ]
    tx.insert("seed_batches", rows)
    tx.run("UPDATE launches SET seeds_to_come = :count WHERE id = :id", id=launch_id, count=len(given))
    note_backlog(tx, [launch_id])


def take_next(tx: Tx, launch_id: int) -> list[Seed]:
    """Removes the first batch, if there is one. The caller must add its seeds in the same transaction."""
    first = tx.value("SELECT id FROM seed_batches WHERE launch_id = :id ORDER BY id LIMIT 1", id=launch_id)
    if first is None:
        return []
    taken = _unpacked(tx, tx.value("DELETE FROM seed_batches WHERE id = :id RETURNING seeds", id=first))
    sql = "UPDATE launches SET seeds_to_come = seeds_to_come - :count WHERE id = :id"
    tx.run(sql, id=launch_id, count=len(taken))
    return taken


def still_to_come(tx: Tx, launch_id: int) -> list[Seed]:
    stored = tx.column("SELECT seeds FROM seed_batches WHERE launch_id = :id ORDER BY id", id=launch_id)
    return [seed for batch in stored for seed in _unpacked(tx, batch)]


def _packed(tx: Tx, batch: Sequence[Seed]) -> bytes:
    distinct = {id(seed.settings): seed.settings for seed in batch}
    profiles = {key: seeds.profile_of(tx, each) for key, each in distinct.items()}
    rows = [
        (
            storable_url(tx.keyring, seed.url),
            mask_credentials(seed.given),
            id(seed.settings),
            seed.metadata,
            seed.opens,
            seed.collections,
        )
        for seed in batch
    ]
    return isal_zlib.compress(msgspec.json.encode(_PackedSeeds(profiles, rows)))


def _unpacked(tx: Tx, stored: bytes) -> list[Seed]:
    batch = msgspec.json.decode(isal_zlib.decompress(stored), type=_PackedSeeds)
    settings = {key: seeds.read_settings(decrypted(tx.keyring, each)) for key, each in batch.profiles.items()}
    return [
        Seed(tx.keyring.decrypt(url), given, settings[profile], metadata, opens, collections)
        for url, given, profile, metadata, opens, collections in batch.seeds
    ]
