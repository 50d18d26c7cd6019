"""Keys that let an outside Wayback read the index and records. Only their digests are kept."""

from hirsel.server import hashed_keys
from hirsel.shared.base import names
from hirsel.shared.base.errors import InputError
from hirsel.shared.runtime.db.database import Tx


def grant(tx: Tx, name: str) -> str:
    name = names.checked(name)
    if not (key := hashed_keys.issue(tx, "read_keys", name)):
        raise InputError(f"There is already a key named {name}. Revoke it first, or choose another name.")
    return key


def revoke(tx: Tx, name: str) -> None:
    if not (hashed_keys.delete(tx, "read_keys", name)):
        raise InputError(f"There is no key named {name[:100]!r}. `hirsel access list` shows them.")


def key_names(tx: Tx) -> list[str]:
    return tx.column("SELECT name FROM read_keys ORDER BY name")


def is_granted(tx: Tx, key: str) -> bool:
    return bool(tx.one("SELECT 1 FROM read_keys WHERE digest = :digest", digest=hashed_keys.digest_of(key)))
