"""Taking a page down with its copies, in one step."""

from collections.abc import Sequence

from more_itertools import chunked
from msgspec import Struct

from hirsel.shared.archive.access_rules import read_rule
from hirsel.shared.base.errors import InputError
from hirsel.shared.base.problems import shown
from hirsel.shared.base.words import counted
from hirsel.shared.curation.takedowns import records
from hirsel.shared.curation.takedowns.model import CopySurvey, Takedown
from hirsel.shared.curation.takedowns.new_captures import screen_captures
from hirsel.shared.curation.takedowns.surveys import survey_copies
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.urls import cdx_key

_AT_ONCE = 1000


class TakedownRequest(Struct, frozen=True):
    url: str
    reason: str = ""
    phrases: Sequence[str] = ()  # to look for besides the page's own text
    spare: Sequence[str] = ()  # URLs that were suggested, and are to stay
    also: Sequence[str] = ()  # URLs that were not suggested, and are to go too
    with_titles: bool = False  # all that hold only the title are to go too


class TakenDown(Struct, frozen=True):
    detail: str
    takedown: Takedown
    survey: CopySurvey


def take_down(
    services: Services, request: TakedownRequest, holder: str, *, seconds: float = float("inf")
) -> TakenDown:
    read_rule(request.url, match_type="exact", reason=request.reason)
    surveyed = survey_copies(services, request.url, request.phrases, seconds=seconds)
    survey, traces = surveyed.survey, surveyed.traces
    found = {cdx_key(each.url) for each in survey.copies}
    if unknown := [url for url in (*request.spare, *request.also) if cdx_key(url) not in found]:
        raise InputError(
            f"{shown(unknown[0])} is not among the copies that were found. Nothing was withheld."
        )
    traces.spared = set(map(cdx_key, request.spare))
    traces.chosen = set(map(cdx_key, request.also))
    traces.chosen |= {
        cdx_key(each.url) for each in survey.copies if request.with_titles and each.holds == "title"
    }
    copies = [
        each
        for each in survey.copies
        if cdx_key(each.url) not in traces.spared
        and (each.is_suggested or cdx_key(each.url) in traces.chosen)
    ]
    with services.db.write() as tx:  # one transaction, so that a takedown is never half made
        number = records.create(tx, surveyed, request.reason, holder)
        captures = ((capture, each.holds) for each in copies for capture in each.captures)
        records.add_captures(tx, number, captures, is_later=False)
    # The indexer reads what comes from now on. These came while the survey ran.
    for ids in chunked(services.db.query(_captures_after, surveyed.settled_through), _AT_ONCE):
        screen_captures(services, ids)
    takedown = services.db.query(records.get, number)
    detail = f"Withheld {survey.url}, and {counted(takedown.captures, 'capture')} of other URLs."
    return TakenDown(detail + " There may be more copies." * bool(takedown.cautions), takedown, survey)


def _captures_after(tx: Tx, capture_id: int) -> list[int]:
    return tx.column(
        "SELECT id FROM captures WHERE id > :id AND warc_id IS NOT NULL ORDER BY id", id=capture_id
    )
