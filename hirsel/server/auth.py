"""Who is asking. No cookie is honoured: browsers share those between ports, and so with archived pages."""

import base64
import hmac
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from shared.access import RuleCache
from shared.cdx.query import Index
from shared.read_keys import is_granted
from shared.services import Services


class Role(Enum):
    OWNER = auto()  # has the token
    NODE = auto()  # another machine of this installation: any bytes of this node's WARCs
    READER = auto()  # a Wayback: the index and the records, as far as the access rules allow


def _new_key() -> str:
    return secrets.token_hex(24)


@dataclass(frozen=True)
class Keyring:
    """The two keys last as long as the server runs."""

    token: str = field(repr=False)
    node_key: str = field(default_factory=_new_key, repr=False)
    replay_key: str = field(default_factory=_new_key, repr=False)


@dataclass(frozen=True)
class Context:
    services: Services
    keyring: Keyring
    rules: RuleCache = field(default_factory=RuleCache)

    def index(self) -> Index:
        with self.services.db.read() as tx:
            return Index(self.services.db, self.rules.current(tx))


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Here = Annotated[Context, Depends(_context)]


def one_of(*roles: Role) -> Callable[[Request, Context], Role]:
    """A dependency that refuses all other callers."""

    def admit(request: Request, context: Here) -> Role:
        in_path = request.path_params.get("read_key")
        role = _role_of(in_path or _secret_in(request.headers.get("authorization", "")), context)
        # Paths end up in logs and error pages, so only a read-only key works there.
        if role is None or (in_path and role is not Role.READER):
            raise HTTPException(
                401,
                "Send the token as `Authorization: Bearer TOKEN`, or use a key from `hirsel access grant`.",
                # After a Basic challenge a browser would add the password to archived pages' requests.
                headers={"WWW-Authenticate": 'Bearer realm="hirsel"'},
            )
        if role not in roles:
            raise HTTPException(403, "This key does not allow that. Use the token.")
        return role

    return admit


def _secret_in(authorization: str) -> str:
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "basic":  # for clients that can only be given http://any:SECRET@host/
        try:
            return base64.b64decode(value).decode().partition(":")[2]
        except ValueError:
            return ""
    return value.strip() if scheme.lower() == "bearer" else ""


def _role_of(secret: str, context: Context) -> Role | None:
    if not secret:
        return None
    keys = context.keyring
    for known, role in ((keys.token, Role.OWNER), (keys.node_key, Role.NODE), (keys.replay_key, Role.READER)):
        if hmac.compare_digest(secret.encode(errors="replace"), known.encode()):
            return role
    with context.services.db.read() as tx:
        return Role.READER if is_granted(tx, secret) else None
