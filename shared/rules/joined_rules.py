"""A job's scope rules followed by a seed's own, without a copy of the job's for each seed."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, cast

from hirsel.shared.rules.job_model import ScopeRule

Rules = tuple[ScopeRule, ...]
JOINED_LISTS = ("accepts", "blocks")


class JoinedRules(Sequence[ScopeRule]):
    """Reads and compares as a tuple of both parts. To encode settings that may have one, pass `enc_hook=list`."""

    def __init__(self, shared: Rules, own: Rules) -> None:
        self.shared, self.own = shared, own

    def __len__(self) -> int:
        return len(self.shared) + len(self.own)

    def __iter__(self) -> Iterator[ScopeRule]:
        return chain(self.shared, self.own)

    def __getitem__(self, place: Any) -> Any:
        return (self.shared + self.own)[place]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, tuple | JoinedRules) and len(self) == len(other) and (*self,) == (*other,)

    def __hash__(self) -> int:
        return hash((*self,))

    def __repr__(self) -> str:
        return repr((*self,))


def joined(shared: Rules, own: Rules) -> Rules:
    """What `Scope` holds in place of `shared + own`."""
    return cast("Rules", JoinedRules(shared, own)) if shared and own else shared or own


def parts_of(rules: Sequence[ScopeRule]) -> tuple[Rules, Rules]:
    """The opposite of `joined`. A plain tuple is all shared."""
    return (rules.shared, rules.own) if isinstance(rules, JoinedRules) else (tuple(rules), ())
