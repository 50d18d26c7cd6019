"""Routes for API tokens, download tickets, and the log of who changed what."""

from typing import Annotated, Literal
from urllib.parse import unquote

from fastapi import Query
from msgspec import Struct

from hirsel.server import api_changes, api_tokens
from hirsel.server.accounts import people
from hirsel.server.api.cursors import ListPage, Paged, Search, page_to
from hirsel.server.api.lookups import ReplayBase, RoomBase
from hirsel.server.api.router import BodySpec, Done, Name, Who, api_router, blaming
from hirsel.server.api_changes import ApiChange
from hirsel.server.api_tokens import Access, ApiToken
from hirsel.server.auth import Here
from hirsel.server.errors import FieldError
from hirsel.server.roles import Role, needs
from hirsel.server.tickets import LIFETIME
from hirsel.shared.base.version import VERSION

router = api_router("access")


class Me(Struct):
    holder: str
    access: Access
    role: Role
    signed_in_by: Literal["token", "link", "password", "provider"]
    version: str
    backend: Literal["embedded", "cluster"]
    replay_url: str | None
    room_url: str | None
    allow_private: tuple[str, ...]
    max_body: int


class Ticket(Struct):
    ticket: str
    expires_in: int


class NewToken(BodySpec):
    name: str
    access: Access


class IssuedToken(Struct):
    name: str
    access: Access
    token: str


@router.get("/me")
@needs("viewer")
def get_me(context: Here, caller: Who, replay: ReplayBase, room: RoomBase) -> Me:
    """Whose token or session this is, and what the server offers."""
    settings = context.services.settings
    person = context.services.db.query(people.find, caller.holder) if caller.person else None
    return Me(
        holder=caller.holder,
        access="read" if caller.role == "viewer" else "full",
        role=caller.role,
        signed_in_by=person.signs_in_by if person else "link" if caller.has_session else "token",
        version=VERSION,
        backend="cluster" if settings.database_url else "embedded",
        replay_url=replay,
        room_url=room,
        allow_private=settings.server.api_allow_private,
        max_body=settings.server.api_max_body,
    )


@router.get("/ticket")
@needs("viewer")
def get_ticket(path: Annotated[str, Query(max_length=2000)], context: Here, caller: Who) -> Ticket:
    """A ticket for one GET of that path, sent as `?ticket=`. It is for downloads, which cannot send a header."""
    opened = unquote(path.partition("?")[0])
    if not opened.startswith("/api/") or opened == "/api/ticket":
        raise FieldError("path", "Give a path of the API, such as /api/jobs/NAME/export.")
    return Ticket(context.tickets.issue(opened, caller), LIFETIME)


@router.get("/tokens")
@needs("operator", any_token=True)
def list_tokens(context: Here, paging: Paged) -> ListPage[ApiToken]:
    with context.services.db.read() as tx:
        return paging.of_all(api_tokens.listed(tx), lambda token: token.name)


@router.post("/tokens", status_code=201)
@needs("operator")
def create_token(body: NewToken, context: Here) -> IssuedToken:
    """Makes an API token. It is shown only this once."""
    with blaming("name"), context.services.db.write() as tx:
        return IssuedToken(body.name, body.access, api_tokens.create(tx, body.name, body.access))


@router.delete("/tokens/{name}")
@needs("operator")
def revoke_token(name: Name, context: Here) -> Done:
    with context.services.db.write() as tx:
        api_tokens.revoke(tx, name)
    return Done(f"The token of {name} is revoked.")


@router.get("/changes")
@needs("viewer")
def list_changes(
    context: Here, paging: Paged, job: str | None = None, holder: str | None = None, q: Search = ""
) -> ListPage[ApiChange]:
    """Who changed what through the API, newest first."""
    with context.services.db.read() as tx:
        return page_to(*api_changes.newest(tx, paging.limit, paging.after(int), job, holder, q))
