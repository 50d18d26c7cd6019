"""The pages about one address: its timeline, the banner over a capture, and what is said when there is none."""

from contextlib import suppress
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from hirsel.room import headers
from hirsel.room.addresses import ArchiveAddress, path_with, web_address
from hirsel.room.timeline import timeline_of
from hirsel.room.visits import ReaderVisit
from hirsel.shared.archive.cdx.query_terms import LATEST, first_second
from hirsel.shared.base.errors import InputError
from hirsel.shared.curation.public.index import PublishedCapture
from hirsel.shared.curation.public.pages import Absence, neighbours_of, offers_for, page_at

_LONGEST_FRAGMENT = 1000


def timeline(visit: ReaderVisit) -> Response:
    url = _url(visit.asked("url"))
    found = timeline_of(visit.index, url, _time(visit.asked("until")) or LATEST)
    if found.years:
        return visit.page("timeline", timeline=found)
    page = page_at(visit.index, url, None)
    return _absent(visit, page if isinstance(page, Absence) else Absence(url, is_withheld=False), None)


def framed_capture(visit: ReaderVisit) -> Response:
    address = ArchiveAddress.read(visit.target)
    url, near = _url(address.url), _time(address.timestamp)
    if address.timestamp == "*":  # as in other Waybacks
        return RedirectResponse(path_with("/timeline", url=url))
    found = page_at(visit.index, url, near)
    if isinstance(found, Absence):
        return _absent(visit, found, near)
    return visit.page("capture", can_replay=visit.room.replay_url is not None, **_banner(visit, found, ""))


def banner(visit: ReaderVisit) -> Response:
    """For the banner's script, when the reader has moved on. Only the capture that it names will do."""
    written, mark, fragment = visit.asked("url").partition("#")
    found = page_at(visit.index, _url(written), time := _time(visit.asked("at")))
    if isinstance(found, Absence) or found.line.timestamp != time:
        raise HTTPException(404)
    return visit.page("banner", **_banner(visit, found, mark + fragment[:_LONGEST_FRAGMENT]))


def empty_frame(visit: ReaderVisit) -> Response:
    """In place of pywb's own page for what it cannot find."""
    address = ArchiveAddress.read(visit.target)
    found = page_at(visit.index, _url(address.url), _time(address.timestamp))
    is_withheld = isinstance(found, Absence) and found.is_withheld
    status = 451 if is_withheld else 404
    return visit.page(
        "empty_frame", status, headers.OWN_FRAME, is_withheld=is_withheld, path=address.path("")
    )


def _banner(visit: ReaderVisit, capture: PublishedCapture, fragment: str) -> dict[str, Any]:
    before, after = neighbours_of(visit.index, capture)
    return {
        "capture": capture,
        "before": before,
        "after": after,
        "origin": visit.origin,
        "fragment": fragment,
    }


def _absent(visit: ReaderVisit, absence: Absence, near: str | None) -> Response:
    offers = offers_for(visit.index, absence.url, near)
    return visit.page("absent", 451 if absence.is_withheld else 404, absence=absence, offers=offers)


def _url(written: str) -> str:
    if url := web_address(written):
        return url
    raise HTTPException(404)


def _time(written: str) -> str | None:
    """As 14 digits. A time that cannot be read counts as none."""
    with suppress(InputError):
        return first_second(written[:14])
    return None
