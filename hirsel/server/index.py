"""/cdx: the index, with OutbackCDX's query API."""

from collections.abc import Iterator
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, Request, Response

from hirsel.server.auth import Clearance, Context, Here, one_of
from hirsel.server.old_keys import mend_keys_near
from hirsel.server.roles import needs
from hirsel.server.streams import text_answer
from hirsel.shared.archive.cdx.answers import FORMATS
from hirsel.shared.archive.cdx.query import Hit, Query
from hirsel.shared.archive.cdx.query_parameters import read_listing, read_xml_listing
from hirsel.shared.archive.cdx.store import METHOD
from hirsel.shared.archive.cdx.xml_answers import as_xml
from hirsel.shared.curation.public.index import PublicIndex, PublishedCapture

router = APIRouter(tags=["index"])

Asker = Annotated[Clearance, Depends(one_of(Clearance.OWNER, Clearance.READER))]


@router.get("/cdx")
@needs("viewer")
def query_index(request: Request, context: Here, clearance: Asker) -> Response:
    """Captures of a URL, a prefix, a host or a domain."""
    if "q" in request.query_params:
        return query_index_in_xml(request, context, clearance)
    listing = read_listing(request.query_params.multi_items())
    media_type, write = FORMATS[listing.output]
    return text_answer(write(_hits(context, listing.query, clearance), listing.fields), media_type)


@router.get("/cdx/public", include_in_schema=False)
@needs("viewer")
def query_public_index(request: Request, context: Here, clearance: Asker) -> Response:
    """The only index of the reading room's pywb. A revisit's line ends with the place of its payload."""
    query = read_listing(request.query_params.multi_items()).query
    _mend_keys(context, query)
    index = PublicIndex(context.services.db, context.services.db.query(context.rules.current))
    return text_answer(map(_public_line, index.for_replay(query)), "text/plain")


@router.get("/xmlquery.jsp")
@needs("viewer")
def query_index_in_xml(request: Request, context: Here, clearance: Asker) -> Response:
    """The index in OpenWayback's XML format. Shepherd's agents ask here whether a capture has arrived."""
    listing = read_xml_listing(request.query_params.multi_items())
    return text_answer(as_xml(_hits(context, listing.query, clearance), listing), "application/xml")


@router.get("/api/collections")
@needs("viewer")
def list_indexes(clearance: Asker) -> list[str]:
    """Lists the one index, for clients of OutbackCDX."""
    return ["cdx"]


def _public_line(capture: PublishedCapture) -> str:
    (line,) = FORMATS["text"].write(
        [capture.line._replace(filename=quote(capture.line.filename, safe=""))], None
    )
    if not (place := capture.payload):
        return line
    return f"{line.rstrip()} {place.length} {place.start} {quote(place.filename, safe='')}\n"


def _mend_keys(context: Context, query: Query) -> None:
    for key in query.keys.exact:
        if METHOD in key:
            mend_keys_near(context.services, key)


def _hits(context: Context, query: Query, clearance: Clearance) -> Iterator[Hit]:
    _mend_keys(context, query)
    if clearance is Clearance.OWNER:
        return context.index().search(query)
    # A Wayback appends the file name to a URL unescaped, so escape it here.
    hits = context.index().search(query, for_replay=True)
    return (hit._replace(filename=quote(hit.filename, safe="")) for hit in hits)
