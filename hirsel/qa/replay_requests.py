"""What a page asked for in replay, and what came back."""

from msgspec import Struct

from hirsel.shared.rules.page_requests import Objection
from hirsel.shared.rules.steps import Control
from hirsel.shared.web.cache_busters import without_cache_busters


class ReplayRequest(Struct, kw_only=True):
    url: str  # as the live page would have asked for it
    key: str  # the index key, which includes the body of a POST
    method: str = "GET"
    type: str
    headers: dict[str, str] = {}  # those that may decide what the origin answers
    status: int | None = None  # None if it did not go to replay
    is_archived: bool = False  # replay answered with a record, though perhaps another URL's
    is_move: bool = False  # a navigation, and not a subresource
    control: Control | None = None  # that was in use
    is_probe: bool = False  # the page was not explored at capture
    objection: Objection | None = None  # why exploring would not send it

    @property
    def was_served(self) -> bool:
        return self.is_archived and self.status != 416

    @property
    def identity(self) -> str:
        return without_stamps(self.key)


def without_stamps(key: str) -> str:
    """An index key without timestamps and random numbers, which differ each time that a page runs."""
    return without_cache_busters(key, likely_too=True)
