"""The XML in which OpenWayback expects an index to answer."""

import re
import time
from collections.abc import Iterable, Iterator
from html import escape
from itertools import groupby
from operator import attrgetter
from urllib.parse import quote

from hirsel.shared.archive.cdx.answers import FIELDS, Value
from hirsel.shared.archive.cdx.query import Hit
from hirsel.shared.archive.cdx.query_parameters import XmlListing

MAX_COUNTED_PAST_PAGE = 10_000

_NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")
_CAPTURE_ELEMENTS = {
    "urlkey": "urlkey",
    "capturedate": "timestamp",
    "url": "url",
    "mimetype": "mime",
    "httpresponsecode": "status",
    "digest": "digest",
    "redirecturl": "redirecturl",
    "robotflags": "robotflags",
    "file": "filename",
    "compressedoffset": "offset",
}


def as_xml(hits: Iterable[Hit], listing: XmlListing) -> Iterator[str]:
    by_url = listing.type == "prefixquery"
    found = returned = 0
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<wayback>'
    for found, result in enumerate(_urls(hits) if by_url else map(_capture, hits), 1):
        if found >= listing.skip + listing.count + MAX_COUNTED_PAST_PAGE:
            break
        if listing.skip < found <= listing.skip + listing.count:
            yield "<results>\n" * (not returned) + _element("result", result)
            returned += 1
    if returned:
        yield "</results>" + _element("request", _request(listing, returned, found))
    else:
        # OpenWayback recognizes "not found" by this exact title.
        yield _element("error", {"title": "Resource Not In Archive", "message": "No capture matches."})
    yield "</wayback>\n"


def _capture(hit: Hit) -> dict[str, Value]:
    result = {element: FIELDS[field](hit) for element, field in _CAPTURE_ELEMENTS.items()}
    # Despite its name, clients read this as the record's length.
    return result if hit.length is None else result | {"compressedendoffset": hit.length}


def _urls(hits: Iterable[Hit]) -> Iterator[dict[str, Value]]:
    for key, group in groupby(hits, attrgetter("key")):
        rest = iter(group)
        first = last = next(rest)
        captures = versions = 1
        for hit in rest:
            captures += 1
            versions += hit.digest != last.digest
            last = hit
        yield {
            "urlkey": key,
            "originalurl": last.url,
            "numcaptures": captures,
            "numversions": versions,
            "firstcapturets": first.timestamp,
            "lastcapturets": last.timestamp,
        }


def _request(listing: XmlListing, returned: int, found: int) -> dict[str, Value]:
    query = listing.query
    return {
        "type": listing.type,
        "url": (query.keys.exact or query.keys.prefixes)[0],
        "startdate": max(query.earliest, "19960101000000"),
        "enddate": min(query.latest, time.strftime("%Y%m%d%H%M%S", time.gmtime())),
        "resultstype": "resultstypeurl" if listing.type == "prefixquery" else "resultstypecapture",
        "firstreturned": listing.skip,
        "resultsrequested": listing.count,
        "numreturned": returned,
        "numresults": found,
    }


def _element(name: str, children: dict[str, Value]) -> str:
    inside = "".join(f"<{child}>{_text(value)}</{child}>" for child, value in children.items())
    return f"<{name}>{inside}</{name}>\n"


def _text(value: Value) -> str:
    if value is None:
        return "-"
    return escape(_NOT_IN_XML.sub(lambda found: quote(found[0]), str(value)), quote=False)
