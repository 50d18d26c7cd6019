"""A cache for functions of large values that many callers share, which would be slow to hash or cannot be."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")


class _SameObjects:
    """Holds the objects, so that their ids are not used again."""

    def __init__(self, objects: tuple[Any, ...]) -> None:
        self.objects, self._ids = objects, tuple(map(id, objects))

    def __hash__(self) -> int:
        return hash(self._ids)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _SameObjects) and self._ids == other._ids


def cached_by_identity(function: Callable[P, T]) -> Callable[P, T]:
    """Remembers results for the very same positional arguments, which must never be modified."""
    call = cast("Callable[..., T]", function)
    cached = lru_cache(256)(lambda same: call(*same.objects))
    return cast("Callable[P, T]", wraps(function)(lambda *arguments: cached(_SameObjects(arguments))))
