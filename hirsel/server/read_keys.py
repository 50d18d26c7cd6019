"""Keys that let an outside Wayback read the index and records. Only their digests are kept."""

import re

from hirsel.server import hashed_keys
from hirsel.shared.base.errors import InputError
from hirsel.shared.runtime.db.database import Tx

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")


def grant(tx: Tx, name: str) -> str:
    if not _NAME.fullmatch(name):
        raise InputError(
            "Name the key with up to 100 letters, digits, dots and dashes, such as reading-room."
        )
    if not (key := hashed_keys.issue(tx, "read_keys", name)):
        raise InputError(f"There is already a key named {name}. Revoke it first, or choose another name.")
    return key


def revoke(tx: Tx, name: str) -> None:
    if not (_NAME.fullmatch(name) and hashed_keys.delete(tx, "read_keys", name)):
        raise InputError(f"There is no key named {name[:100]!r}. `hirsel access list` shows them.")


def key_names(tx: Tx) -> list[str]:
    return tx.column("SELECT name FROM read_keys ORDER BY name")


def is_granted(tx: Tx, key: str) -> bool:
    return bool(tx.one("SELECT 1 FROM read_keys WHERE digest = :digest", digest=hashed_keys.digest_of(key)))
