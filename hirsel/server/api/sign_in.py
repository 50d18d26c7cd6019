"""Signing in and out, and changing one's own password."""

import hmac
import math
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from msgspec import Struct
from pydantic import Field

from hirsel.server.accounts import attempts, passwords, people, provider, sessions
from hirsel.server.accounts.replay_origin import SHARED_ORIGIN, same_origin
from hirsel.server.accounts.sessions import NewSession
from hirsel.server.api.router import BodySpec, Done, Who, api_router, blaming, changes_nothing
from hirsel.server.auth import Context, Here
from hirsel.server.errors import FieldError
from hirsel.server.roles import Caller, needs
from hirsel.shared.base.errors import NotFound
from hirsel.shared.base.words import counted
from hirsel.shared.runtime.db.database import Tx

router = api_router("signing in")

Short = Annotated[str, Field(max_length=passwords.LONGEST)]


class WaysIn(Struct):
    password: bool  # whether anyone has one
    provider: str | None


class NameAndPassword(BodySpec):
    name: Short
    password: Short
    stay: Annotated[bool, Field(description="For 30 days, and not HIRSEL_SESSION_TIME.")] = False
    browser_key: Annotated[Short, Field(description="From this person's last sign-in here.")] = ""


class LinkKey(BodySpec):
    key: Short


class ProviderStart(BodySpec):
    redirect_uri: Annotated[Short, Field(description="The console's address.")]


class ProviderVisit(Struct):
    url: str
    secret: str


class ProviderAnswer(ProviderStart):
    secret: Annotated[str, Field(min_length=40, max_length=100)]
    state: Short
    code: Annotated[str, Field(max_length=10_000)]


class PasswordChange(BodySpec):
    old_password: Short
    password: Short


async def _signed_in(caller: Who) -> Caller:
    if not caller.has_session:
        raise HTTPException(403, "This is for someone who has signed in. A token has no session or password.")
    return caller


SignedIn = Annotated[Caller, Depends(_signed_in)]


@router.get("/sign-in")
@needs("anyone")
def list_ways_in(context: Here) -> WaysIn:
    settings = context.services.settings.accounts
    with context.services.db.read() as tx:
        return WaysIn(people.any_has_password(tx), settings.oidc_name if settings.oidc_issuer else None)


@router.post("/sign-in/password", status_code=201)
@needs("anyone")
def sign_in_by_password(body: NameAndPassword, context: Here, request: Request) -> NewSession:
    """Begins a session. Its token is sent like any other."""
    _check_origin(context, request)
    settings = context.services.settings.accounts
    forwarded = ",".join(request.headers.getlist("x-forwarded-for"))
    peer = request.client.host if request.client else ""
    address = attempts.address_of(peer, forwarded, settings.trusted_proxies)
    with context.services.db.read() as tx:
        person = people.find(tx, body.name)
        limits = attempts.limits_for(tx, body.name, address, person.id if person else None, body.browser_key)
    refusal = HTTPException(401, "The name or the password is wrong.")
    with _if_right(context, body.name, body.password, limits, refusal) as (tx, person_id):
        session = sessions.begin(tx, person_id, sessions.STAY_SECONDS if body.stay else settings.session_time)
        session.browser_key = attempts.remember_browser(tx, person_id, body.browser_key)
    return session


@router.post("/sign-in/link", status_code=201)
@needs("anyone")
def sign_in_by_link(body: LinkKey, context: Here, request: Request) -> NewSession:
    """Begins a session as `owner`, with the key in the address that `hirsel serve` printed."""
    _check_origin(context, request)
    known = context.keyring.link_key
    if not (known and hmac.compare_digest(body.key.encode(), known.encode())):
        raise HTTPException(
            401, "That link is out of date. Open the one that Hirsel printed when it last started."
        )
    with context.services.db.write() as tx:
        if people.any_is_operator(tx):
            raise HTTPException(401, "That link stopped working when an operator was added. Sign in by name.")
        return sessions.begin_as_owner(tx, context.keyring.token)


@router.post("/sign-in/provider/start")
@needs("anyone")
def start_provider_sign_in(body: ProviderStart, context: Here, request: Request) -> ProviderVisit:
    """Where to send the browser, and a secret for it to keep until it is back."""
    _check_provider_request(context, request, body)
    secret = secrets.token_hex(32)
    settings = context.services.settings.accounts
    return ProviderVisit(provider.authorization_url(settings, body.redirect_uri, secret), secret)


@router.post("/sign-in/provider", status_code=201)
@needs("anyone")
def sign_in_by_provider(body: ProviderAnswer, context: Here, request: Request) -> NewSession:
    _check_provider_request(context, request, body)
    settings = context.services.settings.accounts
    identity = provider.identity_from(settings, body.redirect_uri, body.secret, body.state, body.code)
    with context.services.db.write() as tx:
        person = people.vouched_for(tx, identity, settings.oidc_role)
        if person.role:
            return sessions.begin(tx, person.id, settings.session_time)
    raise HTTPException(
        403, f"You have no role here yet. Ask an operator to give one to {person.name}, then sign in again."
    )


@router.post("/sign-out")
@needs("viewer")
@changes_nothing
def sign_out(caller: SignedIn, context: Here) -> Done:
    with context.services.db.write() as tx:
        sessions.end(tx, caller)
    return Done("You are signed out.")


@router.put("/me/password")
@needs("viewer")
def change_own_password(caller: SignedIn, body: PasswordChange, context: Here) -> NewSession:
    """Ends all of the person's sessions, and gives a new one in place of this."""
    with blaming("password"):
        new_hash = passwords.hash_of_new(body.password, caller.holder)
    limits = attempts.limits_when_signed_in(caller.holder)
    refusal = FieldError("old_password", "That is not your present password.")
    with _if_right(context, caller.holder, body.old_password, limits, refusal) as (tx, person_id):
        seconds = sessions.seconds_left(tx, caller)
        people.set_password(tx, caller.holder, new_hash)
        session = sessions.begin(tx, person_id, seconds)
        session.browser_key = attempts.remember_browser(tx, person_id)
    return session


@contextmanager
def _if_right(
    context: Context, name: str, password: str, limits: attempts.Limits, refusal: Exception
) -> Iterator[tuple[Tx, int]]:
    """Raises `refusal` unless this is the person's password. Gives a write transaction, and the person's id."""
    db = context.services.db
    with db.read() as tx:  # so that a flood of refused attempts does not hold up the crawl's writes
        _check_limits(tx, limits)
    with db.write(durable=False) as tx:
        _check_limits(tx, limits)
        attempt = attempts.count(tx, limits)
        person = people.find(tx, name)
        stored = people.password_hash_of(tx, person)
    if not passwords.matches(stored, password) or person is None:
        raise refusal
    with db.write() as tx:
        if people.password_hash_of(tx, person) != stored:  # changed or removed during the check
            raise refusal
        attempts.withdraw(tx, attempt)
        yield tx, person.id


def _check_limits(tx: Tx, limits: attempts.Limits) -> None:
    if wait := math.ceil(attempts.seconds_to_wait(tx, limits)):
        minutes = counted(math.ceil(wait / 60), "minute")
        raise HTTPException(
            429,
            f"There have been too many wrong passwords. Try again in {minutes}.",
            {"Retry-After": str(wait)},
        )


def _check_origin(context: Context, request: Request) -> None:
    if same_origin(context.services.settings.server.replay_url, request.headers.get("origin")):
        raise HTTPException(403, SHARED_ORIGIN)


def _check_provider_request(context: Context, request: Request, body: ProviderStart) -> None:
    if not context.services.settings.accounts.oidc_issuer:
        raise NotFound("No OpenID Connect provider is set up here.")
    _check_origin(context, request)
    # The guard has seen that Origin is one of the server's own.
    if not same_origin(body.redirect_uri, request.headers.get("origin")):
        raise FieldError("redirect_uri", "Give the console's own address, and send its origin as Origin.")
