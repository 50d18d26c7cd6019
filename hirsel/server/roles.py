"""The three roles, and how a route states the one that it needs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar, get_args

Role = Literal["viewer", "curator", "operator"]  # each may do all that the ones before it may
ROLES: tuple[Role, ...] = get_args(Role)

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Caller:
    """Whoever sent a request: a person with a session, or the holder of a token."""

    holder: str
    role: Role
    digest: str | None = field(default=None, repr=False)  # of the secret, if that can be revoked
    person: int | None = None
    has_session: bool = False


@dataclass(frozen=True)
class Need:
    role: Role | Literal["anyone"]
    any_token: bool = False

    def is_met_by(self, caller: Caller) -> bool:
        if self.role == "anyone" or (self.any_token and caller.person is None):
            return True
        return ROLES.index(caller.role) >= ROLES.index(self.role)

    def refusal_of(self, caller: Caller) -> str:
        if caller.person is None:
            return f"The token of {caller.holder} is read-only. Use a full one."
        return f"This needs the role of {self.role}, and {caller.holder} is a {caller.role}. Ask an operator."


def needs(role: Role | Literal["anyone"], *, any_token: bool = False) -> Callable[[F], F]:
    """States the least role that may call a route. It goes directly below the route's own decorator.

    `any_token` also admits read-only tokens, which programs use to monitor an installation.
    """

    def mark(endpoint: F) -> F:
        endpoint.__dict__["need"] = Need(role, any_token)
        return endpoint

    return mark


def stated_need(endpoint: Callable[..., Any]) -> Need | None:
    return getattr(endpoint, "need", None)


def need_of(endpoint: Callable[..., Any]) -> Need:
    """A route that states nothing is for operators only, and fails the tests."""
    return stated_need(endpoint) or Need("operator")
