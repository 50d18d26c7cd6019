"""From a response to its text: which responses have any, and how much of each is read."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct, structs

from hirsel.shared.web.links import formats
from hirsel.shared.web.links.charset import decode
from hirsel.shared.web.links.content_codings import LazyBody
from hirsel.shared.web.links.extraction import format_of
from hirsel.shared.web.links.headers import Headers, media_type
from hirsel.shared.web.links.markup import as_html
from hirsel.shared.web.text.page_text import MAX_CHARACTERS, PageText

MAX_MARKUP_BYTES = 16 * 2**20
MAX_PDF_BYTES = 256 * 2**20
PDF_SECONDS = 20.0  # of CPU time, after which the remaining pages are left

# What servers call a PDF that they want to be downloaded.
_DOWNLOADS = frozenset(
    {"", "application/octet-stream", "binary/octet-stream", "application/download", "application/x-download"}
    | {"application/force-download"}
)


class Payload(Struct, frozen=True, array_like=True):
    url: str
    headers: list[tuple[str, str]]
    form: Literal["html", "xhtml", "pdf", "plain"]
    data: bytes  # without its content coding; one byte over the limit if there is more


def may_have_text(declared: str, url: str) -> bool:
    """Whether a response of this media type is worth opening."""
    return declared in _DOWNLOADS or formats.format_by_name(declared, url) in ("html", "xhtml", "pdf")


def payload_of(url: str, headers: Headers, chunks: Iterable[bytes]) -> Payload | None:
    """None unless it is HTML or a PDF."""
    body = LazyBody(headers, chunks)
    declared = media_type(headers)
    is_pdf = declared in _DOWNLOADS and body.read(5) == b"%PDF-"
    form = "pdf" if is_pdf else format_of(url, headers, body, expect_sitemap=False)
    if form == "pdf":
        return Payload(url, [], "pdf", body.read(MAX_PDF_BYTES + 1))
    if form == "html" or form == "xhtml":
        described = [(name, value) for name, value in headers if name == "content-type"]
        return Payload(url, described, form, body.read(MAX_MARKUP_BYTES + 1))
    return None


def text_of(payload: Payload, *, with_pictures: bool = False) -> PageText:
    """A hostile payload can make this slow or crash it: see `TextReader`, which runs it in a sandbox."""
    if payload.form == "pdf":
        from hirsel.shared.web.text.pdf import text_of_pdf  # each parser is slow to import

        is_too_large = len(payload.data) > MAX_PDF_BYTES
        return PageText(flaw="too_costly") if is_too_large else text_of_pdf(payload.data, PDF_SECONDS)
    if payload.form == "plain":
        plain = payload.data.decode(errors="replace")
        return PageText(content=plain[:MAX_CHARACTERS], flaw="cut" if len(plain) > MAX_CHARACTERS else None)
    from hirsel.shared.web.text.markup import text_of_markup

    is_xml = payload.form == "xhtml"
    html = decode(payload.headers, payload.data, "xml" if is_xml else "html", detect=True)[0]
    text = text_of_markup(payload.url, as_html(html) if is_xml else html, with_pictures=with_pictures)
    return structs.replace(text, flaw="cut") if len(payload.data) > MAX_MARKUP_BYTES else text
