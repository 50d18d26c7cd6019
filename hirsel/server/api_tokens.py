"""Named tokens for the API. Only their digests are kept."""

from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct

from hirsel.server import hashed_keys
from hirsel.shared.base import names
from hirsel.shared.base.errors import Conflict, NotFound
from hirsel.shared.base.problems import shown
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.runtime.db.database import Tx

OWNER = "owner"  # the holder of the server's own token

Access = Literal["read", "full"]


class ApiToken(Struct):
    name: str
    access: Access
    created: datetime


def create(tx: Tx, name: str, access: Access) -> str:
    name = names.checked(name)
    if names.key_of(name) == OWNER:
        raise Conflict(f"{OWNER!r} stands for the server's own token. Choose another name.")
    if not (secret := hashed_keys.issue(tx, "api_tokens", name, may_write=access == "full")):
        raise Conflict(f"{name} has a token already. Revoke it first, or choose another name.")
    return secret


def revoke(tx: Tx, name: str) -> None:
    if not (hashed_keys.delete(tx, "api_tokens", name)):
        raise NotFound(f"There is no token named {shown(name)}.", Remedy(Action.LIST_TOKENS))


def listed(tx: Tx) -> list[ApiToken]:
    return [_token(*row) for row in tx.all("SELECT name, may_write, added_at FROM api_tokens ORDER BY name")]


def with_digest(tx: Tx, digest: str) -> ApiToken | None:
    row = tx.one("SELECT name, may_write, added_at FROM api_tokens WHERE digest = :digest", digest=digest)
    return _token(*row) if row else None


def _token(name: str, may_write: bool, added_at: float) -> ApiToken:
    return ApiToken(name, "full" if may_write else "read", datetime.fromtimestamp(added_at, UTC))
