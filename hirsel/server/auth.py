"""Authentication. Cookies are never used: browsers share them between ports, and so with archived pages."""

import base64
import hmac
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Annotated
from urllib.parse import unquote

from fastapi import Depends, HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection

from hirsel.server import api_tokens, hashed_keys
from hirsel.server.accounts import sessions
from hirsel.server.read_keys import is_granted
from hirsel.server.roles import Caller, need_of
from hirsel.server.tickets import Tickets
from hirsel.shared.archive.access_rules import RuleCache
from hirsel.shared.archive.cdx.query import Index
from hirsel.shared.curation.reports.kept import Kept
from hirsel.shared.runtime.services import Services


class Clearance(Enum):
    """How much of the archive a caller of /cdx or /warcs is shown."""

    OWNER = auto()  # an operator, or a full token
    NODE = auto()  # another machine of this installation: any bytes of this node's WARCs
    READER = auto()  # a Wayback, or any other role: the index and records, under the access rules


def _new_key() -> str:
    return secrets.token_hex(24)


@dataclass(frozen=True)
class ServerKeys:
    """The owner's API token, and two keys for other nodes and for replay, made anew at each start."""

    token: str = field(repr=False)
    node_key: str = field(default_factory=_new_key, repr=False)
    replay_key: str = field(default_factory=_new_key, repr=False)
    link_key: str | None = field(default=None, repr=False)  # in the address that signs a laptop's user in


@dataclass(frozen=True)
class Context:
    services: Services
    keyring: ServerKeys
    replay_url: str | None = None
    room_url: str | None = None
    tickets: Tickets[Caller] = field(default_factory=Tickets)
    kept: Kept = field(default_factory=Kept)
    verdicts: Kept = field(default_factory=lambda: Kept(small=0, most=5000))  # lists ask for many at once
    rules: RuleCache = field(default_factory=RuleCache)

    def index(self) -> Index:
        with self.services.db.read() as tx:
            return Index(self.services.db, self.rules.current(tx))


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Here = Annotated[Context, Depends(_context)]


def one_of(*clearances: Clearance) -> Callable[[Request, Context], Awaitable[Clearance]]:
    """A FastAPI dependency that admits the role that the route states, and keys with one of these clearances."""

    async def admit(request: Request, context: Here) -> Clearance:
        in_path = request.path_params.get("read_key")
        secret = in_path or _secret_in(request.headers.get("authorization", ""))
        clearance = _own_clearance(secret, context.keyring)
        if clearance is None and secret:
            clearance = await run_in_threadpool(_stored_clearance, secret, request, context, bool(in_path))
        # Paths end up in logs and error pages, so only a read-only key works there.
        if clearance is None or (in_path and clearance is not Clearance.READER):
            raise unauthorised(", or use a key from `hirsel access grant`")
        if clearance not in clearances:
            raise HTTPException(403, "This key does not allow that. Use the token.")
        return clearance

    return admit


def check_role(caller: Caller, request: Request) -> None:
    need = need_of(request.scope["endpoint"])
    if not need.is_met_by(caller):
        raise HTTPException(403, need.refusal_of(caller))


def unauthorised(alternative: str = "") -> HTTPException:
    return HTTPException(
        401,
        f"Send the token as `Authorization: Bearer TOKEN`{alternative}.",
        # After a Basic challenge a browser would add the password to archived pages' requests.
        headers={"WWW-Authenticate": 'Bearer realm="hirsel"'},
    )


def caller_of(connection: HTTPConnection) -> Caller | None:
    """The caller, by bearer token or ticket. Basic auth is refused, since browsers resend it automatically."""
    context: Context = connection.app.state.context
    scheme, _, secret = connection.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return caller_with(secret.strip(), context)
    if connection.scope.get("method", "GET") != "GET":
        return None
    ticket = connection.query_params.get("ticket", "")
    caller = context.tickets.redeem(ticket, unquote(connection.scope["path"]))
    return caller if caller and is_still_valid(context, caller) else None


def caller_with(secret: str, context: Context) -> Caller | None:
    if hmac.compare_digest(secret.encode(errors="replace"), context.keyring.token.encode()):
        return Caller(api_tokens.OWNER, "operator")
    digest = hashed_keys.digest_of(secret)
    with context.services.db.read() as tx:
        if secret.startswith(sessions.PREFIX):
            return sessions.caller_with(tx, secret, context.keyring.token)
        token = api_tokens.with_digest(tx, digest)
    return Caller(token.name, "operator" if token.access == "full" else "viewer", digest) if token else None


def is_still_valid(context: Context, caller: Caller) -> bool:
    if caller.digest is None:
        return True
    with context.services.db.read() as tx:
        with_digest = sessions.with_digest if caller.has_session else api_tokens.with_digest
        return with_digest(tx, caller.digest) is not None


def _secret_in(authorization: str) -> str:
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "basic":  # for clients that can only be given http://any:SECRET@host/
        try:
            return base64.b64decode(value).decode().partition(":")[2]
        except ValueError:
            return ""
    return value.strip() if scheme.lower() == "bearer" else ""


def _own_clearance(secret: str, keys: ServerKeys) -> Clearance | None:
    if not secret:
        return None
    for known, clearance in (
        (keys.token, Clearance.OWNER),
        (keys.node_key, Clearance.NODE),
        (keys.replay_key, Clearance.READER),
    ):
        if hmac.compare_digest(secret.encode(errors="replace"), known.encode()):
            return clearance
    return None


def _stored_clearance(secret: str, request: Request, context: Context, is_in_path: bool) -> Clearance | None:
    if context.services.db.query(is_granted, secret):
        return Clearance.READER
    if is_in_path or not (caller := caller_with(secret, context)):
        return None
    check_role(caller, request)
    return Clearance.OWNER if caller.role == "operator" else Clearance.READER
