"""Makes CDX lines from a WARC written by any tool, as pywb would."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from typing import BinaryIO

from msgspec import Struct

from hirsel.shared.archive.cdx.store import REVISIT, Line
from hirsel.shared.base.stored_text import storable
from hirsel.shared.rules.attempts import Flaw
from hirsel.shared.rules.challenges import challenge_in
from hirsel.shared.web.http.parser import ReplyParser, UnreadableReply, read_payload
from hirsel.shared.web.links import decoded_body, media_type
from hirsel.shared.web.links.headers import redirect_target
from hirsel.shared.web.urls import MAX_URL_LENGTH, resolve
from hirsel.shared.web.warc.digests import Digest
from hirsel.shared.web.warc.request_keys import RecordedRequest, read_request, request_key
from hirsel.shared.web.warc.scanner import Fields, Framed, WarcFault, frame_records

_INDEXED = ("response", "revisit", "resource", "metadata")
_MAX_URL_LENGTH = 4 * MAX_URL_LENGTH  # the longest URL that a query accepts
_GLANCE = 512 * 1024  # bytes of a body read to detect a challenge page
_LEFT_OUT = "It was left out of the index"


class _Record(Struct):
    kind: str
    id: str | None
    concurrent_to: str | None
    url: str
    timestamp: str | None
    mime: str | None = None
    status: int | None = None
    digest: str | None = None
    redirect: str | None = None
    request: RecordedRequest | None = None
    wrong_digest: str | None = None  # "payload digest" or "block digest"
    flaw: Flaw | None = None

    @property
    def is_capture(self) -> bool:
        return self.kind in _INDEXED and bool(self.url) and self.mime != "application/warc-fields"


class Provenance(Struct):
    """What a WARC written by Hirsel records about its origin. Filled in as the file is read."""

    part_of: str | None = None  # its job and launch
    has_login: bool = False


def lines_in(
    file: BinaryIO, size: int, name: str, provenance: Provenance | None = None
) -> Iterator[Line | WarcFault]:
    """Yields lines and faults in file order. A record with a wrong digest is readable, so it yields both."""
    held: Framed[_Record] | None = None  # waits for its request or response, which may come in either order
    for found in frame_records(file, size, _Reader(provenance or Provenance()).read):
        if isinstance(found, WarcFault):
            yield from _line(name, held)
            yield found
            held = None
            continue
        if which := found.content.wrong_digest:
            yield WarcFault(found.offset, f"the record has a wrong {which}", "Compare the file with a copy")
        if held and _are_a_pair(held.content, found.content):
            reply, request = (held, found) if found.content.request else (found, held)
            yield from _line(name, reply, request.content.request)
            held = None
        else:
            yield from _line(name, held)
            held = found
    yield from _line(name, held)


def _are_a_pair(one: _Record, other: _Record) -> bool:
    if {one.kind, other.kind} not in ({"request", "response"}, {"request", "revisit"}):
        return False
    named = {one.concurrent_to, other.concurrent_to} - {None}
    return one.url == other.url and (not named or bool(named & {one.id, other.id}))


def _line(
    name: str, found: Framed[_Record] | None, request: RecordedRequest | None = None
) -> Iterator[Line | WarcFault]:
    if found is None:
        return
    record = found.content
    if not record.url and record.kind in ("response", "revisit", "resource"):
        yield WarcFault(found.offset, "the record has no WARC-Target-URI", _LEFT_OUT)
    elif not record.is_capture:
        return
    elif record.timestamp is None:
        yield WarcFault(found.offset, "the record has no valid WARC-Date", _LEFT_OUT)
    elif len(record.url) > _MAX_URL_LENGTH:
        yield WarcFault(
            found.offset, f"the record's URL is longer than {_MAX_URL_LENGTH} characters", _LEFT_OUT
        )
    else:
        method, query = (request.method, request.query) if request else ("GET", "")
        yield Line(
            key=request_key(record.url, method, query),
            timestamp=record.timestamp,
            url=record.url,
            mime=record.mime,
            status=record.status,
            digest=record.digest,
            redirect=record.redirect,
            length=found.length,
            start=found.offset,
            filename=name,
            flaw=record.flaw,
        )


class _Reader:
    """Reads records. Hirsel's revisits keep their status, as in the live index; other tools' have none, as in pywb."""

    def __init__(self, provenance: Provenance) -> None:
        self._provenance = provenance
        self._is_ours = self._is_viral = False

    def read(self, fields: Fields, block: Iterator[bytes]) -> _Record:
        if fields.get("warc-type") == "warcinfo":
            start = next(block, b"")
            self._is_ours = b"\nsoftware: Hirsel/" in start
            self._is_viral = self._is_ours and b"\r\nvirus-scan: infected\r\n" in start
            if self._is_ours and (named := re.findall(rb"(?m)^(?:isPartOf|description): (.*)\r$", start)):
                self._provenance.part_of = storable(b": ".join(named).decode(errors="replace"))
            block = chain([start], block)
        if self._is_ours and fields.get("warc-type") == "request" and "hirsel-masked" in fields:
            self._provenance.has_login = True
        record = _read(fields, block)
        if self._is_viral:  # known from the warcinfo, so renaming the file changes nothing
            record.kind = "infected"
        if record.kind == "revisit" and not self._is_ours:
            record.status = None
        return record


def _read(fields: Fields, block: Iterator[bytes]) -> _Record:
    url = fields.get("warc-target-uri", "")
    record = _Record(
        kind=fields.get("warc-type", "").lower(),
        id=fields.get("warc-record-id"),
        concurrent_to=fields.get("warc-concurrent-to"),
        url=(url[1:-1] if url.startswith("<") and url.endswith(">") else url).replace(" ", "%20"),
        timestamp=_timestamp(fields.get("warc-date", "")),
    )
    block_digest = Digest(fields.get("warc-block-digest"))
    block = block_digest.watching(block)
    payload_is_wrong = False
    if record.kind == "request":
        body_digest = Digest(fields.get("warc-payload-digest"))
        record.request = read_request(_digesting_body(block, body_digest))
        chunked = any(name == "transfer-encoding" for name, _ in record.request.headers)
        payload_is_wrong = body_digest.is_wrong and not chunked
    elif record.kind in _INDEXED:
        payload_is_wrong = _read_capture(record, fields, block)
    for _ in block:
        pass
    # Some tools give a revisit the digests of the response that they discarded.
    if record.kind != "revisit" and (payload_is_wrong or block_digest.is_wrong):
        record.wrong_digest = "payload digest" if payload_is_wrong else "block digest"
    return record


def _read_capture(record: _Record, fields: Fields, block: Iterator[bytes]) -> bool:
    """Fills in the record, and says whether its payload digest is wrong."""
    declared = fields.get("warc-payload-digest")
    digests = [Digest(declared)]
    if record.kind in ("response", "revisit") and record.url.lower().startswith(("http:", "https:")):
        digests = _read_reply(record, block, declared)
    else:
        record.mime = media_type([("content-type", fields.get("content-type", ""))]) or None
        for piece in block:
            digests[0].update(piece)
    if record.kind == "revisit":
        record.mime, record.flaw = REVISIT, None
    elif "warc-truncated" in fields:
        record.flaw = record.flaw or "cut"
    if declared:
        record.digest = re.sub(r"[^!-~]", "", declared)[:200] or None
    elif record.kind != "revisit" and digests:
        record.digest = digests[0].label
    # The digest of a cut or segmented record may be that of the whole.
    is_whole = "warc-truncated" not in fields and "warc-segment-number" not in fields
    return is_whole and bool(digests) and all(digest.is_wrong for digest in digests)


def _read_reply(record: _Record, block: Iterator[bytes], declared: str | None) -> list[Digest]:
    """Digests of the body without chunk framing, as the standard asks, and with it, as many tools write."""
    parser, payload, stored = ReplyParser(), Digest(declared), Digest(declared)
    wire = _digesting_body(block, stored)
    start, size = [], 0
    try:
        for piece in read_payload(parser, wire):
            payload.update(piece)
            start += [piece] if size < _GLANCE else []
            size += len(piece)
    except UnreadableReply:
        return []
    record.status = parser.status or None
    record.mime = media_type(parser.headers) or None
    if challenge_in(parser.status, parser.headers, size, partial(decoded_body, parser.headers, start)):
        record.flaw = "challenge"
    if location := redirect_target(parser.status, parser.headers):
        record.redirect = resolve(location, record.url)
    return [payload, stored]


def _digesting_body(block: Iterator[bytes], digest: Digest) -> Iterator[bytes]:
    """Passes the block on, and digests all that follows its first blank line."""
    tail = b""
    for piece in block:
        yield piece
        tail = tail[-3:] + piece
        if blank := re.search(rb"\n\r{0,2}\n", tail):
            digest.update(tail[blank.end() :])
            break
    yield from digest.watching(block)


def _timestamp(date: str) -> str | None:
    """WARC 1.1 allows any precision, from a year to a nanosecond."""
    if re.fullmatch(r"[0-9]{4}(-[0-9]{2})?", date):
        date = f"{date}-01-01"[:10]
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(date)
        return f"{moment.astimezone(UTC) if moment.tzinfo else moment:%Y%m%d%H%M%S}".zfill(14)
    return None
