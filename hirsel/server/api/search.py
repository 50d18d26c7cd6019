"""Search by words, for staff. The reading room has its own route, which shows only what is public."""

from typing import Annotated

from fastapi import Query
from msgspec import Struct, structs

from hirsel.server.api.cursors import Paging, page_to
from hirsel.server.api.lookups import ReplayBase, replay_link
from hirsel.server.api.router import api_router
from hirsel.server.auth import Here
from hirsel.server.errors import FieldError
from hirsel.server.roles import needs
from hirsel.shared.curation.search import finder
from hirsel.shared.curation.search.index_status import MOST_LISTED, index_status
from hirsel.shared.curation.search.model import MAX_HITS, IndexStatus, PageType, SearchHit, SearchQuery

router = api_router("search")

Filter = Annotated[str, Query(max_length=2000)]
Date = Annotated[str, Query(max_length=40, description="Such as 2026 or 2026-01-31, in UTC.")]


class SearchAnswer(Struct):
    """`total` is counted to 100, or to the end of this page; `more` says that there are more than that."""

    hits: list[SearchHit]
    next: str | None
    total: int
    more: bool
    cut_short: bool
    index: IndexStatus


@router.get("/search")
@needs("viewer")
def search(
    context: Here,
    replay: ReplayBase,
    q: Annotated[
        str, Query(description='Words that must all be there, "a phrase", or -word to exclude.')
    ] = "",
    collection: Filter = "",
    job: Filter = "",
    site: Annotated[Filter, Query(description="Such as example.org, or example.org/news/.")] = "",
    kind: Annotated[PageType | None, Query(alias="type")] = None,
    since: Date = "",
    until: Date = "",
    limit: Annotated[int, Query(ge=1, le=MAX_HITS)] = 20,
    after: Annotated[str | None, Query(description="The `next` of the page before.")] = None,
) -> SearchAnswer:
    """The pages and PDFs that have the words, best first, each with when it first and last had them."""
    offset = Paging(limit, after).after(int) or 0
    if not 0 <= offset < MAX_HITS:
        raise FieldError("after", f"Only the best {MAX_HITS:,} pages are given. Add a word or a filter.")
    # First, so that it never claims more than was searched.
    status = index_status(context.services, rules=context.rules)
    found = finder.search(
        context.services,
        SearchQuery(q, collection, job, site, kind, since, until, offset, limit),
        rules=context.rules,
    )
    hits = [
        structs.replace(hit, replay_url=replay_link(replay, hit.timestamp, hit.url)) for hit in found.hits
    ]
    return SearchAnswer(
        hits, page_to(hits, found.next_offset).next, found.total, found.more, found.cut_short, status
    )


@router.get("/search/index")
@needs("viewer")
def get_search_index(context: Here) -> IndexStatus:
    """How far this server's index is behind, and the newest thousand captures that it could not read in full."""
    return index_status(context.services, MOST_LISTED, context.rules)
