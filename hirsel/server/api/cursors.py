"""Pagination. A cursor holds the key of the last row, so a page costs the same wherever it is in a list."""

import base64
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from fastapi import Depends, Query
from msgspec import Struct

from hirsel.server.errors import FieldError

MAX_LIMIT = 1000

T = TypeVar("T")
K = TypeVar("K")


class ListPage(Struct, Generic[T]):
    items: list[T]
    next: str | None


@dataclass
class Paging:
    limit: int
    cursor: str | None

    def after(self, kind: type[K]) -> K | None:
        if not self.cursor:
            return None
        try:
            key = msgspec.json.decode(base64.urlsafe_b64decode(f"{self.cursor}=="), type=kind)
            if all(map(_is_storable, key if isinstance(key, tuple) else (key,))):
                return key
        except (ValueError, msgspec.MsgspecError):
            pass
        raise FieldError("after", "That is not a cursor of this list. Give the `next` of the page before.")

    def page(self, items: Sequence[T], key: Callable[[T], Any]) -> ListPage[T]:
        """Makes a page from the items after the cursor. Pass one more than the limit if the list goes on."""
        shown = list(items[: self.limit])
        return page_to(shown, key(shown[-1]) if len(items) > self.limit else None)

    def of_all(self, items: Iterable[T], key: Callable[[T], str]) -> ListPage[T]:
        """Makes a page from a whole list, for lists that are short enough to read in full."""
        after = self.after(str)
        return self.page(sorted((each for each in items if after is None or key(each) > after), key=key), key)


def page_to(items: list[T], last_key: Any) -> ListPage[T]:
    """A page whose cursor points after `last_key`. With None, it is the last page."""
    if last_key is None:
        return ListPage(items, None)
    return ListPage(items, base64.urlsafe_b64encode(msgspec.json.encode(last_key)).decode().rstrip("="))


def _is_storable(part: object) -> bool:
    return (
        "\0" not in part if isinstance(part, str) else not isinstance(part, int) or -(2**63) <= part < 2**63
    )


async def _paging(
    limit: Annotated[int, Query(ge=1, le=MAX_LIMIT)] = 100,
    after: Annotated[str | None, Query(description="The `next` of the page before.")] = None,
) -> Paging:
    return Paging(limit, after)


Paged = Annotated[Paging, Depends(_paging)]
Search = Annotated[str, Query(max_length=2000, description="Text to look for, in either case.")]
