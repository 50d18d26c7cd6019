"""The seeds of a long list that have no rows yet. They are committed with their launch, so none can be lost."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
from isal import isal_zlib
from more_itertools import chunked
from msgspec import Struct

from hirsel.shared.base.masks import mask_credentials
from hirsel.shared.frontier import profiles, seeds
from hirsel.shared.rules.job_model import Seed, SeedSettings
from hirsel.shared.rules.setting_differences import SettingsDifference, applied, difference
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.encrypted_settings import decrypted, encrypted
from hirsel.shared.runtime.secrets import Keyring
from hirsel.shared.web.urls import split


class _PackedSeeds(Struct):
    profiles: dict[int, str]  # whole. That of key 0 is the job's
    # A seed's fields in order, with a key of `profiles` or `differences` for its settings.
    seeds: list[tuple[str, str, int, dict[str, Any], tuple[str, ...] | None, tuple[str, ...]]]
    differences: dict[int, SettingsDifference] = {}  # from the job's


class PackedList(NamedTuple):
    """Seeds as they are stored. Packing a long list is slow, so it is done before the write lock is taken."""

    seeds: int
    batches: list[bytes]


def storable_url(keyring: Keyring, url: str) -> str:
    """The URL, encrypted if it has credentials."""
    return keyring.encrypt(url) if "@" in url and split(url).userinfo else url


def pack(tx: Tx, given: Sequence[Seed], defaults: SeedSettings) -> PackedList:
    return PackedList(len(given), [_packed(tx, batch, defaults) for batch in chunked(given, batches.AT_ONCE)])


def store(tx: Tx, launch_id: int, packed: PackedList) -> list[int]:
    """Returns the batches' ids."""
    sql = "UPDATE launches SET seeds_to_come = seeds_to_come + :count WHERE id = :id"
    tx.run(sql, id=launch_id, count=packed.seeds)
    return [
        tx.insert("seed_batches", [{"launch_id": launch_id, "seeds": batch}])[0] for batch in packed.batches
    ]


def take(tx: Tx, launch_id: int, batch_id: int) -> list[Seed]:
    """Removes a batch. The caller must add its seeds in the same transaction."""
    taken = _unpacked(tx, tx.value("DELETE FROM seed_batches WHERE id = :id RETURNING seeds", id=batch_id))
    sql = "UPDATE launches SET seeds_to_come = seeds_to_come - :count WHERE id = :id"
    tx.run(sql, id=launch_id, count=len(taken))
    return taken


def still_to_come(tx: Tx, launch_id: int) -> list[Seed]:
    stored = tx.column("SELECT seeds FROM seed_batches WHERE launch_id = :id ORDER BY id", id=launch_id)
    return [seed for batch in stored for seed in _unpacked(tx, batch, with_secrets=True)]


def _packed(tx: Tx, batch: Sequence[Seed], defaults: SeedSettings) -> bytes:
    distinct = {id(seed.settings): seed.settings for seed in batch}
    base = encrypted(tx.keyring, defaults)
    differences = {key: difference(base, encrypted(tx.keyring, each)) for key, each in distinct.items()}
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
    return isal_zlib.compress(msgspec.json.encode(_PackedSeeds({0: seeds.to_json(base)}, rows, differences)))


def _unpacked(tx: Tx, stored: bytes, *, with_secrets: bool = False) -> list[Seed]:
    batch = msgspec.json.decode(isal_zlib.decompress(stored), type=_PackedSeeds)
    stored_as = {key: profiles.settings_in(tx, each) for key, each in batch.profiles.items()}
    stored_as |= {key: applied(stored_as[0], each) for key, each in batch.differences.items()}
    settings = {key: decrypted(tx.keyring, each) if with_secrets else each for key, each in stored_as.items()}
    return [
        Seed(tx.keyring.decrypt(url), given, settings[profile], metadata, opens, collections)
        for url, given, profile, metadata, opens, collections in batch.seeds
    ]
