"""The page of search results."""

import re
from collections.abc import Collection, Iterator, Sequence

from starlette.responses import Response

from hirsel.room.addresses import path_with, web_address
from hirsel.room.visits import ReaderVisit
from hirsel.shared.base.errors import InputError
from hirsel.shared.curation.collections import records
from hirsel.shared.curation.public.captures import public_among
from hirsel.shared.curation.public.pages import captures_of
from hirsel.shared.curation.search.finder import search as find_pages
from hirsel.shared.curation.search.model import SearchQuery, SearchResults
from hirsel.shared.runtime.db.database import Tx

ON_A_PAGE = 10
MOST_PAGES = 50
LONGEST_QUERY = 500
_FIELDS = ("q", "collection", "site", "type", "since", "until")
_LIKE_AN_ADDRESS = re.compile(r"(https?://)?[\w-]+(\.[\w-]+)+(:\d+)?([/?]\S*)?", re.IGNORECASE)


def search(visit: ReaderVisit) -> Response:
    form = {name: visit.asked(name, LONGEST_QUERY) for name in _FIELDS}
    number = visit.asked("page", 4)
    page = min(max(int(number), 1), MOST_PAGES) if number.isdecimal() else 1
    collections = visit.services.db.query(records.listed, published=True)
    results, problem = None, None
    # Checked here, so that a private collection is refused in the same words as an unknown one.
    if form["collection"] not in ("", *(each.id for each in collections)):
        problem = "There is no such collection. Choose one from the list."
    elif form["q"]:
        try:
            results = _results(visit, form, page)
        except InputError as error:
            problem = error.remark.text
    has_more = results and results.next_offset and page < MOST_PAGES
    return visit.page(
        "search",
        400 if problem else 200,
        form=form,
        collections=collections,
        results=results,
        problem=problem,
        first=(page - 1) * ON_A_PAGE + 1,
        marked=_marked,
        address=_archived_address(visit, form["q"]),
        previous=page > 1 and path_with("/search", **form, page=page - 1),
        following=has_more and path_with("/search", **form, page=page + 1),
    )


def _results(visit: ReaderVisit, form: dict[str, str], page: int) -> SearchResults:
    rules = visit.index.rules

    def may_see(tx: Tx, capture_ids: Collection[int]) -> set[int]:
        return public_among(tx, rules, capture_ids)

    query = SearchQuery(
        form["q"],
        collection=form["collection"] or None,
        site=form["site"] or None,
        type="pdf" if form["type"] == "pdf" else "html" if form["type"] == "html" else None,
        since=form["since"] or None,
        until=form["until"] or None,
        offset=(page - 1) * ON_A_PAGE,
        limit=ON_A_PAGE,
    )
    return find_pages(visit.services, query, public=may_see, rules=visit.room.rules)


def _archived_address(visit: ReaderVisit, text: str) -> str | None:
    """The URL that was typed in place of words, if it has a public capture."""
    url = web_address(text) if _LIKE_AN_ADDRESS.fullmatch(text) else None
    return url if url and any(captures_of(visit.index, url)) else None


def _marked(text: str, marks: Sequence[Sequence[int]]) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it is marked."""
    done = 0
    for start, end in marks:
        yield text[done:start], False
        yield text[max(start, done) : end], True
        done = max(done, end)
    yield text[done:], False
