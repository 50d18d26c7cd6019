"""Turns a WARC's records into entries: each a capture, with what its request and metadata say about it."""

import base64
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec import Struct

from hirsel.shared.archive.cdx.file_lines import FileRecord, timestamp_in
from hirsel.shared.archive.cdx.store import Line
from hirsel.shared.base.stored_text import storable
from hirsel.shared.curation.imports.login_signs import LoginSigns, signs_in
from hirsel.shared.frontier.captures import IMPORTED_NOTE, Archived
from hirsel.shared.frontier.imported.model import ImportedCapture, RevisitReference
from hirsel.shared.frontier.imported.url_rows import is_web_address
from hirsel.shared.rules.challenges import CHALLENGE_NOTE
from hirsel.shared.web.http.headers import first
from hirsel.shared.web.links import Hop, find_links
from hirsel.shared.web.urls import resolve
from hirsel.shared.web.warc import arc
from hirsel.shared.web.warc.repacked import derived_id
from hirsel.shared.web.warc.scanner import Fields

ARC_NOTE = "fromArc"  # in the crawl log. Its record id is made up, so it says nothing of which capture it is
MAX_PAGE_READ = 8 * 2**20

_PAGE_TYPES = ("text/html", "application/xhtml+xml")
_EMPTY_DIGESTS = ("sha1:3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ", "sha256:e3b0c44298fc1c149afbf4c8996fb924")
# Such as screenshot:URL and urn:text:URL.
_MADE_FROM_PAGE = re.compile(r"(?!https?:)[^/]{1,4000}?:(?=https?://)", re.IGNORECASE)
_RECORD_ID = re.compile(r"[!-~]{1,200}")
_FRACTION = re.compile(r"T[0-9:]{8}\.([0-9]{1,6})")
_IS_SEED = re.compile(rb"(?m)^seed:")  # in Heritrix's metadata records


class ImportEntry(Struct, kw_only=True):
    capture: ImportedCapture
    address: (
        str | None
    )  # as a browser would request it: its own URL, or that of the page that it was made from
    referer: str | None = None  # empty if its request had none, and None if there is no request
    concurrent_to: str | None = None
    is_seed: bool = False


def page_behind(url: str) -> str | None:
    """The page that a screenshot, a text or the like was made from."""
    return url[found.end() :] if (found := _MADE_FROM_PAGE.match(url)) else None


def is_wanted(record: FileRecord) -> bool:
    """DNS answers and crawlers' logs stay in the WARC, but are no captures."""
    if not record.is_capture:
        return False
    is_fetched = is_web_address(record.url) or record.url.lower().startswith("ftp://")
    return record.kind != "metadata" if is_fetched else page_behind(record.url) is not None


def changes_for(record: FileRecord) -> dict[str, str | None]:
    """The WARC fields that must be mended before the record can be read back and preserved."""
    changes: dict[str, str | None] = {}
    fields = record.fields
    if record.wrong_digest:
        declared = re.sub(r"[^!-~]", "", fields.get("warc-payload-digest", ""))[:200]
        changes = {"WARC-Payload-Digest": None, "Hirsel-Wrong-Payload-Digest": declared}
    if is_wanted(record):
        if not _RECORD_ID.fullmatch(record.id or ""):
            changes["WARC-Record-ID"] = derived_id(f"{record.url} {fields.get('warc-date')} {record.sha1}")
        if record.http_status and not fields.get("content-type", "").lower().startswith("application/http"):
            changes["Content-Type"] = "application/http;msgtype=response"
    return changes


def entry_for(
    record: FileRecord, line: Line, others: Sequence[FileRecord], *, is_ours: bool
) -> tuple[ImportEntry, dict[str, Hop], LoginSigns]:
    """The entry, the links of its page, and the signs of a login. `others` are its request and metadata."""
    request = next((each for each in others if each.request), None)
    asked = request.request if request else None
    archived = _archived(record, line)
    if asked and asked.method != "GET":
        archived.request_key = storable(line.key, len(line.key))
    notes = [IMPORTED_NOTE, *[CHALLENGE_NOTE] * (record.flaw == "challenge")]
    notes += [ARC_NOTE] * (arc.HEADER_FIELD.lower() in record.fields)
    capture = ImportedCapture(
        url=record.url, status=record.http_status or 200, line=line, record=archived, notes=",".join(notes)
    )
    if record.kind == "revisit":
        capture.reference = _reference(record)
        capture.status = record.http_status or 304 * capture.reference.is_not_modified
    address = resolve(page_behind(record.url) or record.url)
    entry = ImportEntry(
        capture=capture,
        address=address,
        referer=asked and (resolve(first(asked.headers, "referer") or "") or ""),
        concurrent_to=storable(record.concurrent_to, 200),
        is_seed=any(_IS_SEED.search(piece) for each in others for piece in each.start[:1]),
    )
    links = dict(_read_page(record, capture, address)) if address and is_web_address(record.url) else {}
    return entry, links, signs_in(address, record, request, is_ours=is_ours)


def _archived(record: FileRecord, line: Line) -> Archived:
    is_revisit = record.kind == "revisit"
    cut = record.fields.get("warc-truncated") or ("unspecified" if record.is_cut else None)
    archived = Archived(
        record_id=changes_for(record).get("WARC-Record-ID") or record.id,
        date=_date(line.timestamp, record.fields.get("warc-date", "")),
        milliseconds=0,
        digest=record.sha1,  # computed, so that it can be compared with a crawl's whatever the file declares
        payload_size=record.payload_size,
        size=int(record.fields["content-length"]),
        truncated=None if is_revisit else storable(cut, 20),
    )
    archived.describe(record.http_status or 200, record.headers, record.redirect)
    archived.mime = archived.mime if is_revisit else storable(record.mime, 200)
    archived.reusable = False  # a crawl must not come to depend on a file that anyone may have written
    return archived


def _date(timestamp: str, written: str = "") -> str:
    """As Hirsel writes dates, in UTC and to the microsecond."""
    day, time = f"{timestamp[:4]}-{timestamp[4:6]}-{timestamp[6:8]}", timestamp[8:]
    fraction = found[1] if (found := _FRACTION.search(written)) else ""
    return f"{day}T{time[:2]}:{time[2:4]}:{time[4:]}.{fraction:0<6}Z"


def _reference(revisit: FileRecord) -> RevisitReference:
    fields: Fields = revisit.fields
    digest, named_time = revisit.digest or "", timestamp_in(fields.get("warc-refers-to-date", ""))
    is_not_modified = revisit.http_status == 304 or "not-modified" in fields.get("warc-profile", "")
    is_empty = (_as_sha1(digest) or digest).startswith(_EMPTY_DIGESTS)
    if is_empty and is_not_modified:  # the digest is the 304's own, and not the original's
        digest = ""
    return RevisitReference(
        url=fields.get("warc-refers-to-target-uri", "").strip("<>").replace(" ", "%20") or revisit.url,
        record_id=fields.get("warc-refers-to", "")[:200],
        date=_date(named_time)[:19] if named_time else "",
        digest=digest,
        sha1=_as_sha1(digest),
        etag=(fields.get("warc-etag") or first(revisit.headers, "etag") or "")[:1000],
        is_not_modified=is_not_modified,
        needs_original=is_not_modified or not (is_empty and revisit.http_status),
    )


def _as_sha1(digest: str) -> str:
    name, _, value = digest.rpartition(":")
    if name.lower().replace("-", "") not in ("sha1", ""):
        return ""
    if len(value) == 40:
        with suppress(ValueError):
            value = base64.b32encode(bytes.fromhex(value)).decode()
    return f"sha1:{value.upper()}" if len(value) == 32 else ""


def is_html(capture: ImportedCapture) -> bool:
    return capture.kind == "html" or capture.record.mime in _PAGE_TYPES


def _read_page(record: FileRecord, capture: ImportedCapture, address: str) -> Iterator[tuple[str, Hop]]:
    """Notes a page's kind and title, and yields its links. Style sheets name much that no page uses."""
    if record.redirect:
        yield record.redirect, Hop.REDIRECT
    elif record.mime in (*_PAGE_TYPES, None) and record.start:
        headers = record.headers or [("content-type", record.fields.get("content-type", ""))]
        headers = headers if record.mime else record.headers
        found = find_links(address, capture.status, headers, record.start, want_guesses=False)
        capture.kind, capture.title = found.kind, storable(found.title)
        if capture.status < 300:
            yield from found.links.items()
