"""The pages that list collections and sites, and the sites' pictures."""

from itertools import islice
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.responses import Response

from hirsel.room import headers
from hirsel.room.addresses import path_with
from hirsel.room.timeline import timeline_of
from hirsel.room.visits import ReaderVisit
from hirsel.shared.curation.collections import records
from hirsel.shared.curation.collections.records import CollectionRecord
from hirsel.shared.curation.public.sites import PublicSite, picture_of, public_site, public_sites
from hirsel.shared.curation.reports.rendered_pages import read_artefact

ON_A_PAGE = 24
_TRIED_FOR_A_COVER = 6
_LARGEST_PICTURE = 4 * 2**20


class SiteCard(NamedTuple):
    site: PublicSite
    picture: str | None  # its path


def home(visit: ReaderVisit) -> Response:
    published = visit.services.db.query(records.listed, published=True)
    first = next((at for at, each in enumerate(published) if each.id == visit.asked("from")), 0)
    shown, rest = published[first : first + ON_A_PAGE], published[first + ON_A_PAGE :]
    return visit.page(
        "home",
        collections=[(each, _cover_of(visit, each)) for each in shown],
        more=rest and path_with("/", **{"from": rest[0].id}),
    )


def collection(visit: ReaderVisit) -> Response:
    record, start = _published(visit), visit.asked("from")
    sites = list(islice(public_sites(visit.index, record.id, start), ON_A_PAGE + 1))
    return visit.page(
        "collection",
        collection=record,
        cards=[_card(visit, each) for each in sites[:ON_A_PAGE]],
        is_first=not start,
        next_site=sites[ON_A_PAGE].url if len(sites) > ON_A_PAGE else None,
    )


def site(visit: ReaderVisit) -> Response:
    record, url = _published(visit), visit.asked("url")
    if (found := public_site(visit.index, record.id, url)) is None:
        raise HTTPException(404)
    # A site that has moved keeps its history under the seed. One that always redirected has it where that leads.
    timeline = timeline_of(visit.index, found.url)
    if not timeline.has_page:
        timeline = timeline_of(visit.index, found.front.line.url)
    return visit.page("site", collection=record, card=_card(visit, found), timeline=timeline)


def picture(visit: ReaderVisit) -> Response:
    found = picture_of(visit.index, visit.asked("url"))
    if found is None or ((found.payload or found.line).length or 0) > _LARGEST_PICTURE:
        raise HTTPException(404)
    return Response(read_artefact(visit.services, found.id), 200, headers.INERT, found.line.mime)


def _published(visit: ReaderVisit) -> CollectionRecord:
    name = visit.request.path_params["collection"][:200]
    if record := visit.services.db.query(records.find, name, published=True):
        return record
    raise HTTPException(404)


def _card(visit: ReaderVisit, site: PublicSite) -> SiteCard:
    url = site.front.line.url
    return SiteCard(site, path_with("/picture", url=url) if picture_of(visit.index, url) else None)


def _cover_of(visit: ReaderVisit, record: CollectionRecord) -> str | None:
    cards = (_card(visit, each) for each in public_sites(visit.index, record.id, most=_TRIED_FOR_A_COVER))
    return next((card.picture for card in cards if card.picture), None)
