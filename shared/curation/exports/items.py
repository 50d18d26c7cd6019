"""Result items: a capture as one JSON object, in Scrapy Cluster's form."""

import base64
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from http.client import responses
from typing import Any, Literal

import msgspec
from more_itertools import chunked
from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser

from hirsel.shared.archive.records import Record, open_capture, records_of
from hirsel.shared.curation.exports.captures import ExportedCapture, load_captures
from hirsel.shared.curation.exports.stored import StoredRecords
from hirsel.shared.frontier import senders
from hirsel.shared.frontier.senders import Sender
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.http.headers import Headers
from hirsel.shared.web.links import Hop, decoded_body, find_links, media_type
from hirsel.shared.web.links.charset import decode, syntax_of
from hirsel.shared.web.links.markup import MAX_PARSE_SECONDS
from hirsel.shared.web.links.slices import slices
from hirsel.shared.web.urls import resolve
from hirsel.shared.web.warc.masked_copies import masked_headers

Bodies = Literal["auto", "base64", "none"]

MAX_BODY = 32 * 2**20
MAX_LINK_TEXT = 1000

_BATCH = 500
_TEXT_TYPES = re.compile(r"text/.*|.*[/+](?:xml|json|x-ndjson|(?:x-)?(?:java|ecma)script|yaml)")
_CODINGS = ("content-encoding", "transfer-encoding")


class Link(Struct):
    url: str
    text: str


class Item(Struct, kw_only=True):
    """One response. The fields from `body_format` on are additions to Scrapy Cluster's."""

    appid: str
    crawlid: str
    attrs: dict[str, Any] | None
    url: str
    response_url: str
    status_code: int
    status_msg: str
    request_headers: dict[str, list[str]]
    response_headers: dict[str, list[str]]
    body: str | None
    encoding: str | None
    links: list[Link]
    timestamp: str
    body_format: Literal["text", "base64"] | None
    truncated: bool
    via: str | None
    seed: str | None
    metadata: dict[str, Any]


def items_of(
    services: Services, capture_ids: Sequence[int], *, bodies: Bodies = "auto", max_body: int = MAX_BODY
) -> Iterator[Item]:
    """In the order given, one in memory at a time. Failures, robots.txt and screenshots have no item.

    Raises Unreachable or DamagedRecord when a record cannot be read.
    """
    for batch in chunked(capture_ids, _BATCH):
        with services.db.read() as tx:
            captures, records = load_captures(tx, batch), records_of(tx, batch)
            sender_of = senders.of_captures(tx, batch)
        with closing(StoredRecords(services)) as stored:
            for capture in filter(None, map(captures.get, batch)):
                if capture.was_asked_for and (sender := sender_of.get(capture.id)):
                    yield _item(services, stored, sender, capture, records[capture.id], bodies, max_body)


def _item(
    services: Services,
    stored: StoredRecords,
    sender: Sender,
    capture: ExportedCapture,
    record: Record,
    bodies: Bodies,
    max_body: int,
) -> Item:
    with open_capture(services, record) as reply:
        # Links come from the whole page even where the item has room for less.
        data = decoded_body(reply.headers, reply.payload, max(max_body, MAX_BODY) + 1)
    request = stored.companions(capture).request
    headers = masked_headers(reply.headers) if capture.needs_mask else reply.headers
    body, encoding = _body(reply.headers, data[:max_body], bodies)
    return Item(
        appid=sender.appid,
        crawlid=sender.crawlid,
        attrs=sender.attrs,
        url=capture.url,
        response_url=capture.url,
        status_code=reply.status,
        status_msg=responses.get(reply.status, ""),
        request_headers=_by_name(request.headers if request else []),
        response_headers=_by_name(headers),
        body=body,
        encoding=encoding,
        links=_links(capture.url, reply.status, reply.headers, data),
        timestamp=capture.date.removesuffix("Z"),
        body_format=None if body is None else "text" if encoding else "base64",
        truncated=bool(capture.truncated) or len(data) > max_body,
        via=capture.via,
        seed=capture.seed_url,
        metadata=msgspec.json.decode(capture.seed_metadata or "{}"),
    )


def _by_name(headers: Headers) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for name, value in headers:
        grouped.setdefault(name.title(), []).append(value)
    return grouped


def _body(headers: Headers, data: bytes, bodies: Bodies) -> tuple[str | None, str | None]:
    """The body, and the charset that it was in if it is given as text."""
    if bodies == "none":
        return None, None
    declared = media_type(headers)
    is_text = _TEXT_TYPES.fullmatch(declared) if declared else not re.search(rb"[\0-\x08]", data[:1024])
    if bodies == "auto" and is_text:
        return decode(headers, data, syntax_of(declared))
    return base64.b64encode(data).decode(), None


def _links(url: str, status: int, headers: Headers, data: bytes) -> list[Link]:
    """The response's outlinks, without its subresources."""
    decoded = [header for header in headers if header[0] not in _CODINGS]
    found = find_links(url, status, decoded, [data], want_guesses=False)
    texts = _anchor_texts(url, headers, data) if found.kind == "html" else {}
    hops = found.links.items()
    return [Link(link, texts.get(link, "")) for link, hop in hops if hop is not Hop.EMBED or link in texts]


def _anchor_texts(url: str, headers: Headers, data: bytes) -> dict[str, str]:
    markup, encoding = decode(headers, data, syntax_of(media_type(headers)))
    deadline, base = time.thread_time() + MAX_PARSE_SECONDS, None
    written: dict[str, str] = {}
    for piece in slices(markup.encode(errors="replace")):
        if time.thread_time() > deadline:
            break
        tree = LexborHTMLParser(piece)
        if base is None and (element := tree.css_first("base[href]")):
            base = resolve(element.attributes["href"] or "", url, encoding) or url
        for anchor in tree.css("a[href],area[href]"):
            reference = (anchor.attributes.get("href") or "").partition("#")[0]
            if not written.get(reference):
                written[reference] = " ".join(anchor.text().split())[:MAX_LINK_TEXT]
    texts: dict[str, str] = {}
    for reference, text in written.items():
        if (link := resolve(reference, base or url, encoding)) and not texts.get(link):
            texts[link] = text
    return texts
