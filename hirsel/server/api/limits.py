"""Rate limits. Each is named by its host, by `default`, or by `@` and its group's name."""

from typing import Annotated

from fastapi import Request
from pydantic import Field

from hirsel.server.api.cursors import ListPage, Paged
from hirsel.server.api.router import BodySpec, Done, Name, api_router, blaming
from hirsel.server.api.versions import Expected, tell_version
from hirsel.server.auth import Here
from hirsel.server.errors import FieldError
from hirsel.server.roles import needs
from hirsel.shared.base import quantities
from hirsel.shared.base.errors import NotFound
from hirsel.shared.base.problems import shown
from hirsel.shared.frontier.lease import rate_limits
from hirsel.shared.frontier.lease.rate_limits import MAX_CONNECTIONS, Limit
from hirsel.shared.runtime.db.database import Tx

router = api_router("rate limits")


class NewLimit(BodySpec):
    """Changes to a rate limit. Omitted fields keep their values, and null clears a delay or connections."""

    delay: Annotated[float | str | None, Field(description="Seconds, or a time such as 500ms.")] = None
    connections: Annotated[int, Field(ge=1, le=MAX_CONNECTIONS)] | None = None
    hosts: Annotated[list[str], Field(max_length=10_000, description="All of a group's members.")] | None = (
        None
    )


@router.get("/rate-limits")
@needs("viewer")
def list_rate_limits(context: Here, paging: Paged) -> ListPage[Limit]:
    with context.services.db.read() as tx:
        return paging.of_all(rate_limits.list_limits(tx), lambda limit: f"{limit.kind} {limit.name}")


@router.get("/rate-limits/{name}")
@needs("viewer")
def get_rate_limit(name: Name, context: Here, request: Request) -> Limit:
    with context.services.db.read() as tx:
        limit = _find(tx, _token(name))
    tell_version(request, limit)
    return limit


@router.put("/rate-limits/{name}")
@needs("operator")
def set_rate_limit(name: Name, body: NewLimit, context: Here, expected: Expected) -> Limit:
    """Sets a rate limit, which applies to running crawls at once."""
    token, is_group = _token(name), name.startswith("@")
    with blaming("delay"):
        delay = None if body.delay is None else quantities.seconds(body.delay)
    with blaming("hosts"):
        hosts = {rate_limits.host_token(each) for each in body.hosts or ()}
    if hosts and not is_group:
        raise FieldError("hosts", "Only a group has hosts. Put @ before its name.")
    cleared = {each for each in body.model_fields_set - {"hosts"} if getattr(body, each) is None}
    too_long = (delay or 0) > rate_limits.MAX_DELAY
    with blaming("delay" if too_long else "hosts" if is_group else "name"), context.services.db.write() as tx:
        expected.require(old := _stored(tx, token))
        if delay is None and body.connections is None and not hosts and not (old and cleared):
            raise FieldError("delay", "There is nothing to set. Give a delay, connections or both.")
        if old and cleared:
            rate_limits.clear_values(
                tx, token, delay="delay" in cleared, connections="connections" in cleared
            )
        if not is_group:
            rate_limits.set_limit(tx, token, delay, body.connections)
        else:
            rate_limits.set_group(tx, token, hosts, delay, body.connections)
            if hosts and (leaving := set(_find(tx, token).hosts) - hosts):
                rate_limits.leave_group(tx, token, leaving)
        return _find(tx, token)


@router.delete("/rate-limits/{name}")
@needs("operator")
def delete_rate_limit(name: Name, context: Here) -> Done:
    with context.services.db.write() as tx:
        rate_limits.remove_limit(tx, _find(tx, _token(name)).token)
    return Done(f"Removed the limit for {name}.")


def _token(name: str) -> str:
    with blaming("name"):
        return rate_limits.token_named(name)


def _stored(tx: Tx, token: str) -> Limit | None:
    return next((each for each in rate_limits.list_limits(tx) if each.token == token), None)


def _find(tx: Tx, token: str) -> Limit:
    if not (found := _stored(tx, token)):
        raise NotFound(f"No limit is set for {shown(token)}.")
    return found
