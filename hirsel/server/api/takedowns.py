"""Takedowns: finding a page's copies, withholding them with it, and undoing that."""

from typing import Annotated

from fastapi import Path, Query
from pydantic import Field

from hirsel.server.api.cursors import ListPage, Paged
from hirsel.server.api.lookups import ReplayBase, url_in
from hirsel.server.api.router import BodySpec, Done, Who, api_router, blaming
from hirsel.server.auth import Here
from hirsel.server.roles import needs
from hirsel.shared.archive.access_rules import MAX_REASON
from hirsel.shared.curation.takedowns import records
from hirsel.shared.curation.takedowns.model import CopySurvey, Takedown
from hirsel.shared.curation.takedowns.records import WithheldCapture
from hirsel.shared.curation.takedowns.requests import TakedownRequest, TakenDown, take_down
from hirsel.shared.curation.takedowns.surveys import survey_copies

SECONDS = 50.0  # of reading, since proxies commonly give up after a minute

router = api_router("takedowns")

Number = Annotated[int, Path(ge=1, le=2**62)]
Urls = Annotated[list[str], Field(max_length=10_000)]
Phrase = Annotated[str, Field(max_length=1000)]


class NewTakedown(BodySpec):
    url: str
    reason: Annotated[str, Field(max_length=MAX_REASON, description="Readers never see it.")] = ""
    text: list[Phrase] = Field([], max_length=50, description="More words to look for.")
    spare: Urls = Field([], description="Suggested copies that are to stay.")
    also: Urls = Field([], description="Copies that were not suggested, and are to go too.")
    with_titles: Annotated[bool, Field(description="All that hold only the title are to go too.")] = False


@router.get("/copies")
@needs("curator")
def find_copies(
    url: Annotated[str, Query(max_length=8192)],
    context: Here,
    replay: ReplayBase,
    text: Annotated[list[Phrase] | None, Query(max_length=50, description="More words to look for.")] = None,
) -> CopySurvey:
    """The other captures that hold a page's text or pictures. Unless `is_complete`, there may be more."""
    page = url_in("url", url)
    with blaming("text"):
        survey = survey_copies(context.services, page, text or (), seconds=SECONDS).survey
    for copy in survey.copies if replay else ():
        copy.replay_url = f"{replay}{copy.captures[-1].timestamp}/{copy.url}"
    return survey


@router.get("/takedowns")
@needs("viewer")
def list_takedowns(context: Here, paging: Paged) -> ListPage[Takedown]:
    """Newest first."""
    before = paging.after(int)
    found = [each for each in context.services.db.query(records.listed) if before is None or each.id < before]
    return paging.page(found, lambda each: each.id)


@router.post("/takedowns", status_code=201)
@needs("curator")
def take_down_page(body: NewTakedown, context: Here, caller: Who) -> TakenDown:
    """Withholds the page at all dates, the captures that are copies of it, and such captures that come later."""
    spare, also = ([url_in(field, url) for url in getattr(body, field)] for field in ("spare", "also"))
    request = TakedownRequest(url_in("url", body.url), body.reason, body.text, spare, also, body.with_titles)
    return take_down(context.services, request, caller.holder, seconds=SECONDS)


@router.get("/takedowns/{number}")
@needs("viewer")
def get_takedown(number: Number, context: Here) -> Takedown:
    return context.services.db.query(records.get, number)


@router.get("/takedowns/{number}/captures")
@needs("viewer")
def list_withheld_captures(number: Number, context: Here, paging: Paged) -> ListPage[WithheldCapture]:
    found = context.services.db.query(records.captures_of, number, paging.after(int) or 0, paging.limit + 1)
    return paging.page(found, lambda each: each.rule)


@router.delete("/takedowns/{number}")
@needs("operator")
def undo_takedown(number: Number, context: Here) -> Done:
    """Releases all that it withheld. That can make captures public, so it needs an operator."""
    with context.services.db.write() as tx:
        return Done(records.undo(tx, number))
