"""Named random secrets, of which the database keeps only the digests."""

import hashlib
import secrets
from typing import Literal

from hirsel.shared.base.stored_text import storable
from hirsel.shared.runtime.db.database import Tx

Table = Literal["api_tokens", "read_keys"]


def issue(tx: Tx, table: Table, name: str, **columns: object) -> str | None:
    """Returns the new secret, or None if the name is taken."""
    if tx.one(f"SELECT 1 FROM {table} WHERE name = :name", name=name):
        return None
    secret = secrets.token_hex(24)
    tx.insert_new(table, [{"name": name, "digest": digest_of(secret), "added_at": tx.now} | columns])
    return secret


def delete(tx: Tx, table: Table, name: str) -> bool:
    return bool(tx.run(f"DELETE FROM {table} WHERE name = :name", name=storable(name)))


def digest_of(secret: str) -> str:
    """A secret is 192 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
