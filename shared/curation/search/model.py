"""A search, and its answer."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from hirsel.shared.base.words import counted
from hirsel.shared.web.text.page_text import TextFlaw

PageType = Literal["html", "pdf"]

MAX_HITS = 1000  # `offset` and `limit` together
MOST_COUNTED_BEHIND = 100_000


class SearchQuery(Struct, frozen=True):
    text: str
    collection: str | None = None  # its id or title
    job: str | None = None
    site: str | None = None  # a host with its subdomains, or the start of an address
    type: PageType | None = None
    since: str | None = None  # dates as access rules take them, such as 2026 or 2026-01-31
    until: str | None = None
    offset: int = 0
    limit: int = 10


class SearchHit(Struct, frozen=True):
    """A page that has the words. Its dates are those of captures, and take no notice of `since` and `until`."""

    url: str
    at: datetime  # the capture that is shown: the latest that has the words, between the dates asked for
    title: str
    snippet: str
    marks: tuple[tuple[int, int], ...]  # where the words start and end in the snippet, in code points
    first: datetime
    last: datetime
    gone_by: datetime | None  # the first capture after `last` that shows them to be gone
    captures: int  # that have the words
    type: PageType
    in_surroundings: bool  # some of the words are only in its menus, sidebars or footer
    timestamp: str  # `at`, as replay takes it
    capture_id: int
    replay_url: str | None = None  # from a server that runs replay


class SearchResults(Struct, frozen=True):
    hits: list[SearchHit]
    total: int  # pages, counted to 100 or to the end of `hits`
    more: bool = False  # there are more than `total`
    cut_short: bool = False  # so many matches were filtered out that the rest were not tried
    next_offset: int | None = None


class UnreadPage(Struct, frozen=True):
    url: str
    at: datetime
    flaw: TextFlaw


class IndexStatus(Struct, frozen=True):
    behind: int  # captures that have not been looked at, counted up to MOST_COUNTED_BEHIND
    unread: int  # captures whose text is missing, wholly or in part
    examples: list[UnreadPage]


FLAWS_IN_WORDS: dict[TextFlaw, str] = {
    "cut": "only part of it was read",
    "scanned": "it is a PDF with no text, such as a scan",
    "encrypted": "it is a PDF that needs a password",
    "damaged": "it is damaged",
    "too_costly": "reading it took too much time or memory",
    "unreachable": "its WARC cannot be reached, and will be tried again",
}


def behind_in_words(behind: int) -> str:
    return (
        f"{'At least ' if behind >= MOST_COUNTED_BEHIND else ''}{counted(behind, 'capture')} not indexed yet."
    )
