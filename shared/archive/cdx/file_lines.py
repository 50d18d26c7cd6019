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
from hirsel.shared.web.http.body_frames import LengthBody
from hirsel.shared.web.http.headers import Headers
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


class FileRecord(Struct):
    kind: str
    id: str | None
    concurrent_to: str | None
    url: str
    timestamp: str | None
    fields: Fields
    mime: str | None = None
    status: int | None = None
    digest: str | None = None
    redirect: str | None = None
    request: RecordedRequest | None = None
    wrong_digest: str | None = None  # "payload digest" or "block digest"
    flaw: Flaw | None = None
    # Only an import needs the rest.
    block_is_right: bool = False  # by a digest that it declares
    http_status: int | None = None
    headers: Headers = []
    start: list[bytes] = []  # of the payload
    payload_size: int = 0
    sha1: str | None = None  # of the payload, as computed
    is_cut: bool = False  # the body is shorter than its headers say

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
    held: Framed[FileRecord] | None = (
        None  # waits for its request or response, which may come in either order
    )
    for found in frame_records(file, size, RecordReader(provenance).read):
        if isinstance(found, WarcFault):
            yield from _line(name, held)
            yield found
            held = None
            continue
        if which := found.content.wrong_digest:
            yield WarcFault(found.offset, f"the record has a wrong {which}", "Compare the file with a copy")
        if held and are_a_pair(held.content, found.content):
            reply, request = (held, found) if found.content.request else (found, held)
            yield from _line(name, reply, request.content.request)
            held = None
        else:
            yield from _line(name, held)
            held = found
    yield from _line(name, held)


def are_a_pair(one: FileRecord, other: FileRecord) -> bool:
    if {one.kind, other.kind} not in ({"request", "response"}, {"request", "revisit"}):
        return False
    named = {one.concurrent_to, other.concurrent_to} - {None}
    return one.url == other.url and (not named or bool(named & {one.id, other.id}))


def _line(
    name: str, found: Framed[FileRecord] | None, request: RecordedRequest | None = None
) -> Iterator[Line | WarcFault]:
    if found is None:
        return
    if cause := why_not_indexed(found.content):
        yield WarcFault(found.offset, cause, _LEFT_OUT)
    elif found.content.is_capture:
        yield line_for(name, found, request)


def why_not_indexed(record: FileRecord) -> str | None:
    """What keeps a record that should be a capture out of the index."""
    if not record.url and record.kind in ("response", "revisit", "resource"):
        return "the record has no WARC-Target-URI"
    if record.is_capture and record.timestamp is None:
        return "the record has no valid WARC-Date"
    if record.is_capture and len(record.url) > _MAX_URL_LENGTH:
        return f"the record's URL is longer than {_MAX_URL_LENGTH} characters"
    return None


def line_for(name: str, found: Framed[FileRecord], request: RecordedRequest | None) -> Line:
    record = found.content
    method, query = (request.method, request.query) if request else ("GET", "")
    return Line(
        key=request_key(record.url, method, query),
        timestamp=record.timestamp or "",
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


class RecordReader:
    """Reads records. Hirsel's revisits keep their status, as in the live index; other tools' have none, as in pywb."""

    def __init__(self, provenance: Provenance | None = None, glance: int = _GLANCE) -> None:
        """`glance` is how much of each payload to keep."""
        self._provenance = provenance or Provenance()
        self._glance = glance
        self.is_ours = self._is_viral = False

    def read(self, fields: Fields, block: Iterator[bytes]) -> FileRecord:
        start = b""
        if fields.get("warc-type") == "warcinfo":
            start = next(block, b"")
            self.is_ours = b"\nsoftware: Hirsel/" in start
            self._is_viral = self.is_ours and b"\r\nvirus-scan: infected\r\n" in start
            if self.is_ours and (named := re.findall(rb"(?m)^(?:isPartOf|description): (.*)\r$", start)):
                self._provenance.part_of = storable(b": ".join(named).decode(errors="replace"))
            block = chain([start], block)
        if self.is_ours and fields.get("warc-type") == "request" and "hirsel-masked" in fields:
            self._provenance.has_login = True
        record = _read(fields, block, self._glance)
        record.start += [start] if start else []
        if self._is_viral:  # known from the warcinfo, so renaming the file changes nothing
            record.kind = "infected"
        if record.kind == "revisit" and not self.is_ours:
            record.status = None
        return record


def _read(fields: Fields, block: Iterator[bytes], glance: int) -> FileRecord:
    url = fields.get("warc-target-uri", "")
    record = FileRecord(
        kind=fields.get("warc-type", "").lower(),
        id=fields.get("warc-record-id"),
        concurrent_to=fields.get("warc-concurrent-to"),
        url=(url[1:-1] if url.startswith("<") and url.endswith(">") else url).replace(" ", "%20"),
        timestamp=timestamp_in(fields.get("warc-date", "")),
        fields=fields,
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
        payload_is_wrong = _read_capture(record, fields, block, glance)
    for _ in block:
        pass
    # Some tools give a revisit the digests of the response that they discarded.
    if record.kind != "revisit" and (payload_is_wrong or block_digest.is_wrong):
        record.wrong_digest = "payload digest" if payload_is_wrong else "block digest"
        record.block_is_right = block_digest.is_right
    return record


def _read_capture(record: FileRecord, fields: Fields, block: Iterator[bytes], glance: int) -> bool:
    """Fills in the record, and says whether its payload digest is wrong."""
    declared = fields.get("warc-payload-digest")
    digests = [Digest(declared)]
    if record.kind in ("response", "revisit") and record.url.lower().startswith(("http:", "https:")):
        digests = _read_reply(record, block, declared, glance)
    else:
        record.mime = media_type([("content-type", fields.get("content-type", ""))]) or None
        _read_payload(record, block, digests[0], glance)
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


def _read_reply(
    record: FileRecord, block: Iterator[bytes], declared: str | None, glance: int
) -> list[Digest]:
    """Digests of the body without chunk framing, as the standard asks, and with it, as many tools write."""
    parser, payload, stored = ReplyParser(), Digest(declared), Digest(declared)
    wire = _digesting_body(block, stored)
    try:
        _read_payload(record, read_payload(parser, wire), payload, glance)
    except UnreadableReply:
        return []
    record.status = record.http_status = parser.status or None
    record.headers, start, size = parser.headers, record.start, record.payload_size
    record.is_cut = size > 0 and not parser.whole and isinstance(parser.body, LengthBody)
    record.mime = media_type(parser.headers) or None
    if challenge_in(parser.status, parser.headers, size, partial(decoded_body, parser.headers, start)):
        record.flaw = "challenge"
    if location := redirect_target(parser.status, parser.headers):
        record.redirect = resolve(location, record.url)
    return [payload, stored]


def _read_payload(record: FileRecord, pieces: Iterator[bytes], digest: Digest, glance: int) -> None:
    sha1 = digest if digest.is_sha1 else Digest(None)
    for piece in pieces if sha1 is digest else sha1.watching(pieces):
        digest.update(piece)
        record.start += [piece] if record.payload_size < glance else []
        record.payload_size += len(piece)
    record.sha1 = sha1.label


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


def timestamp_in(date: str) -> str | None:
    """WARC 1.1 allows any precision, from a year to a nanosecond."""
    if re.fullmatch(r"[0-9]{4}(-[0-9]{2})?", date):
        date = f"{date}-01-01"[:10]
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(date)
        return f"{moment.astimezone(UTC) if moment.tzinfo else moment:%Y%m%d%H%M%S}".zfill(14)
    return None
