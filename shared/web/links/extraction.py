"""Finds the links of a response, choosing a parser by its format."""

import logging
import re
import time
from collections.abc import Iterable

from hirsel.shared.web.links import formats, listings
from hirsel.shared.web.links.charset import Syntax, decode, page_source
from hirsel.shared.web.links.content_codings import GZIP_MAGIC, LazyBody, remove_coding
from hirsel.shared.web.links.css import MAX_CSS_LENGTH
from hirsel.shared.web.links.elements import add_css
from hirsel.shared.web.links.formats import Format
from hirsel.shared.web.links.found import Found, Hop, Kind, References
from hirsel.shared.web.links.guesses.files import add_file_guesses
from hirsel.shared.web.links.guesses.pages import MAX_CODE_LENGTH
from hirsel.shared.web.links.guesses.strings import mentions_in
from hirsel.shared.web.links.headers import (
    Headers,
    add_header_links,
    header_values,
    media_type,
    redirect_target,
)
from hirsel.shared.web.links.login_forms import look_of_login_form
from hirsel.shared.web.links.markup import add_stylesheet_instructions, read_markup
from hirsel.shared.web.links.relations import notice_target
from hirsel.shared.web.urls import resolve
from hirsel.shared.web.video import manifests
from hirsel.shared.web.video.renditions import NO_CAP, Cap
from hirsel.shared.web.video.stream import MAX_MANIFEST_BYTES as MAX_STREAM_BYTES
from hirsel.shared.web.video.stream import MAX_PARTS
from hirsel.shared.web.viewers.descriptors import read_descriptor

log = logging.getLogger(__name__)

MAX_PAGE_BYTES = 32 * 2**20
MAX_SITEMAP_BYTES = 50 * 2**20  # the sitemap protocol's own limit
MAX_MANIFEST_BYTES = 2**20
MAX_PDF_BYTES = 64 * 2**20
MAX_JSON_FEED_BYTES = 8 * 2**20
# Parsing takes about ten times its input in memory, and a response this large is no real page.
HUGE_BYTES = 256 * 2**20
READ_OF_HUGE = 2**20
_TAIL = 2**16  # characters before a limit; if they name addresses, so will those after it

_MAY_BE_LISTING = re.compile(
    rb"[\xef\xbb\xbf \t\r\n]*+<(?:rss|feed|urlset|sitemapindex|\?xml(?![^<>]*+>\s*+<(?:!DOCTYPE html|html)[\s>]))"
)
_FORMATS: dict[Format, tuple[Kind, Syntax, int]] = {
    "html": ("html", "html", MAX_PAGE_BYTES),
    "xhtml": ("html", "xml", MAX_PAGE_BYTES),
    "svg": ("svg", "xml", MAX_PAGE_BYTES),
    "css": ("css", "css", MAX_CSS_LENGTH),
    "manifest": ("other", "text", MAX_MANIFEST_BYTES),
    "sitemap": ("sitemap", "xml", MAX_SITEMAP_BYTES),
    "text-sitemap": ("sitemap", "text", MAX_SITEMAP_BYTES),
    "feed": ("feed", "xml", MAX_PAGE_BYTES),
    "json-feed": ("feed", "text", MAX_JSON_FEED_BYTES),
    "xml": ("other", "xml", MAX_CODE_LENGTH),
    "script": ("other", "text", MAX_CODE_LENGTH),
    "json": ("other", "text", MAX_CODE_LENGTH),
    "pdf": ("other", "text", MAX_PDF_BYTES),
}


def may_hold_links(status: int, headers: Headers) -> bool:
    """False only if `find_links` is sure to find nothing. True for any type that a sitemap might have."""
    return (
        (_has_body(status) and formats.may_be_readable(media_type(headers)))
        or redirect_target(status, headers) is not None
        or any(name in ("link", "refresh") for name, _ in headers)
    )


def find_links(
    url: str,
    status: int,
    headers: Headers,
    body: Iterable[bytes] | LazyBody,
    *,
    expect_sitemap: bool = False,
    want_text: bool = False,
    want_guesses: bool = True,
    cap: Cap = NO_CAP,
    captured_at: float | None = None,
    size: int = 0,
    loaded_by: str | None = None,
) -> Found:
    """The links of a response. Header names must be in lower case, and `body` de-chunked but still content-coded.

    Bad content never raises, but errors from reading `body` do, so that the caller can retry. `cap` picks a video's
    rendition and `captured_at` the part of a live stream. `size` is the payload's, if known. `loaded_by` is the page
    that a script or data file belongs to.
    """
    found = Found()
    references = References()
    location = redirect_target(status, headers)
    add_header_links(references, headers if location is None else [h for h in headers if h[0] == "link"])
    references.resolve_into(found, url)
    if location is not None:
        _add_location(found, url, location)
        return found
    for value in header_values(headers, "refresh")[:1]:
        found.refresh = notice_target(value)
    if _has_body(status):
        content = body if isinstance(body, LazyBody) else LazyBody(headers, body)
        if form := manifests.form_of(media_type(headers), url, content.read(manifests.SNIFF_LENGTH)):
            data = content.read(MAX_STREAM_BYTES + 1)
            found.stream = manifests.read_stream(form, url, data, cap, captured_at or time.time())
            found.kind = "stream"
            found.links |= dict.fromkeys(found.stream.parts, Hop.EMBED)
            if len(data) > MAX_STREAM_BYTES:
                found.note("size-limit")
            elif len(found.stream.parts) >= MAX_PARTS:
                found.note("link-limit")
        elif viewer := read_descriptor(url, content.read):
            found.viewer = viewer
        else:
            _read_body(found, url, headers, content, size, expect_sitemap, want_text, want_guesses, loaded_by)
    if found.links.get(url) is Hop.REDIRECT:
        found.links[url] = Hop.LINK  # a page that reloads itself has not moved
    return found


def is_listing(url: str, headers: Headers, body: Iterable[bytes]) -> bool:
    """Whether a supposed sitemap really is a sitemap or a feed, judging by its first bytes."""
    form = format_of(url, headers, LazyBody(headers, body), expect_sitemap=True)
    return form is not None and _FORMATS[form][0] in ("sitemap", "feed")


def _has_body(status: int) -> bool:
    return status not in (204, 205, 304)


def _add_location(found: Found, url: str, location: str) -> None:
    if target := resolve(location, url):
        found.links[target] = Hop.REDIRECT
    else:
        found.note("bad-location")


def _read_body(
    found: Found,
    url: str,
    headers: Headers,
    body: LazyBody,
    size: int,
    expect_sitemap: bool,
    want_text: bool,
    want_guesses: bool,
    loaded_by: str | None,
) -> None:
    form = format_of(url, headers, body, expect_sitemap)
    if form is None:
        return
    found.kind, syntax, limit = _FORMATS[form]
    if form == "pdf":  # its table of objects is at the end, so part of one is no use
        found.pdf = data if size <= limit and len(data := body.read(limit + 1)) <= limit else b""
        return
    if size > HUGE_BYTES:
        limit = min(limit, READ_OF_HUGE)
    data = _read_unzipped(body, limit + 1)
    if len(data) > limit and form not in ("xml", "script", "json"):
        found.note("size-limit")
        if form == "text-sitemap":
            data = data[: data.rfind(b"\n") + 1]
    try:
        if form in ("html", "xhtml", "svg"):
            page = page_source(headers, data, syntax)
            want_text &= form != "svg"
            read_markup(
                found, url, page, is_xml=form != "html", want_text=want_text, want_guesses=want_guesses
            )
            found.login_form = look_of_login_form(page)
        else:
            text, encoding = decode(headers, data, syntax)
            _read_other(found, url, form, text, encoding, expect_sitemap)
            if want_guesses and form in ("xml", "script", "json"):
                add_file_guesses(found, url, form, text, loaded_by)
                if form != "script" and len(data) > limit and found.guesses:
                    found.has_more_guesses |= any(mentions_in(text[-_TAIL:]))
    except Exception:  # one page that defeats a parser must not stop a crawl
        log.warning("cannot read all links of %s", url, exc_info=True)
        found.note("parse-error")


def format_of(url: str, headers: Headers, body: LazyBody, expect_sitemap: bool) -> Format | None:
    declared = media_type(headers)
    by_name = formats.format_by_name(declared, url)
    if by_name == "html" and not expect_sitemap:
        # Scripts that write feeds and sitemaps often leave the type at its default.
        must_sniff = _MAY_BE_LISTING.match(body.read(256)) is not None
    else:
        must_sniff = expect_sitemap or (by_name is None and formats.needs_sniffing(declared, url))
    if not must_sniff:
        return by_name
    head, _ = decode(headers, _read_unzipped(body, formats.SNIFF_LENGTH), "xml")
    return formats.format_by_content(declared, head, expect_sitemap) or by_name


def _read_unzipped(body: LazyBody, limit: int) -> bytes:
    """sitemap.xml.gz and .svgz are gzip files in their own right, with or without a content coding."""
    data = body.read(limit)
    return remove_coding(data, "gzip", limit) if data.startswith(GZIP_MAGIC) else data


def _read_other(found: Found, url: str, form: Format, text: str, encoding: str, expect_sitemap: bool) -> None:
    references = References()
    if form == "css":
        add_css(references, text)
    elif form == "manifest":
        listings.add_manifest(references, text)
    elif form == "json-feed":
        listings.add_json_feed(references, text)
    elif form == "text-sitemap":
        listings.add_text_sitemap(references, text)
    elif form not in ("script", "json"):
        add_stylesheet_instructions(found, url, text)
    if form in ("sitemap", "feed"):
        xml = formats.from_root_element(text)
        if not listings.add_xml_listing(references, xml, url, is_feed=form == "feed"):
            found.note("nesting-limit")
    if found.kind == "feed" and expect_sitemap:
        hops = references.hops.items()
        references.hops = {reference: Hop.LISTED if hop is Hop.LINK else hop for reference, hop in hops}
    references.resolve_into(found, url, encoding=encoding if form == "css" else "utf-8")
