"""What an export says about one capture: its index line and, if it is a page, its line in the page list."""

import msgspec

from hirsel.shared.archive.cdx.store import REVISIT, Line
from hirsel.shared.curation.exports.captures import ExportedCapture
from hirsel.shared.web.warc.request_keys import RecordedRequest, request_key

_PAGE_TYPES = ("text/html", "application/xhtml+xml")


def index_line(capture: ExportedCapture, request: RecordedRequest | None) -> Line:
    return Line(
        key=request_key(capture.url, *((request.method, request.query) if request else ("GET", ""))),
        timestamp=capture.timestamp,
        url=capture.url,
        mime=capture.mime if capture.original_id is None else REVISIT,
        # Unlike pywb, we give revisits a status: otherwise ReplayWeb.page takes a redirect for a 200.
        status=capture.shown_status if capture.url.startswith(("http:", "https:")) else None,
        digest=capture.digest,
        redirect=None,
        length=capture.place.length,
        start=capture.place.start,
        filename=capture.place.name,
    )


def is_seed(capture: ExportedCapture) -> bool:
    """A seed, or where its redirects lead."""
    return not capture.path.strip("R")


def is_page(capture: ExportedCapture, request: RecordedRequest | None) -> bool:
    """A seed of any type, and HTML that is not a part of another page."""
    if not capture.was_asked_for or capture.shown_status not in (200, 203):
        return False
    if request and request.method != "GET":
        return False
    is_html = capture.kind == "html" if capture.kind else capture.mime in _PAGE_TYPES
    return is_seed(capture) or (is_html and not capture.path.rstrip("R").endswith("E"))


def page_entry(capture: ExportedCapture) -> dict[str, object]:
    page: dict[str, object] = {
        "id": capture.record_id.strip("<>").removeprefix("urn:uuid:"),
        "url": capture.url,
        "ts": f"{capture.date[:19]}Z",
        "title": capture.title or capture.url,
        "seed": is_seed(capture),
    }
    if capture.seed_metadata:
        page["metadata"] = msgspec.json.decode(capture.seed_metadata)
    return page


def json_line(value: object) -> bytes:
    line = msgspec.json.encode(value)
    if not line.isascii():
        for separator in "\x85\u2028\u2029":  # valid in JSON, but some readers end a line there
            line = line.replace(separator.encode(), b"\\u%04x" % ord(separator))
    return line + b"\n"
