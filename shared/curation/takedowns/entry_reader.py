"""Reads stored payloads for a takedown, and keeps a list of those that it could not."""

import resource
from contextlib import suppress
from typing import Literal

import msgspec

from hirsel.shared.archive.cdx.store import REVISIT
from hirsel.shared.archive.records import Unreachable, open_place
from hirsel.shared.curation.search.text_reader import MAX_MEMORY, TextReader
from hirsel.shared.curation.search.text_sources import TextSource
from hirsel.shared.curation.takedowns import picture_prints
from hirsel.shared.curation.takedowns.passages import Words, words_of
from hirsel.shared.curation.takedowns.picture_prints import PicturePrint
from hirsel.shared.curation.takedowns.stored_entries import StoredEntry
from hirsel.shared.runtime.sandbox import Sandbox
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.links import decoded_body
from hirsel.shared.web.links.charset import decode_text
from hirsel.shared.web.links.formats import format_by_name, may_be_readable
from hirsel.shared.web.links.headers import Headers
from hirsel.shared.web.text.page_text import PageText
from hirsel.shared.web.text.payloads import may_have_text
from hirsel.shared.web.warc.member import DamagedRecord

MOST_BYTES = 32 * 2**20

EntryKind = Literal["page", "data", "pdf", "picture", "document", "other"]

_DOCUMENTS = ("word", "officedocument", "opendocument", "ms-excel", "powerpoint", "epub", "/zip", "rtf")
_DOCUMENT_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # of those that are sent as mere downloads


def kind_of(entry: StoredEntry) -> EntryKind:
    """`data` is any other text, such as a feed, JSON or a script. A `document` may hold text that cannot be read."""
    mime, form = entry.mime, format_by_name(entry.mime, entry.page_url)
    if entry.is_render:
        return "other" if mime.startswith("image/") or "urn:pageinfo:" in entry.url else "page"
    if form in ("html", "xhtml", "pdf", "css"):
        return "pdf" if form == "pdf" else "other" if form == "css" else "page"
    if mime.startswith("image/") and form != "svg":
        return "picture"
    if mime == REVISIT or any(part in mime for part in _DOCUMENTS):
        return "document"
    is_readable = mime.startswith("text/") or may_be_readable(mime) or may_have_text(mime, entry.page_url)
    return "data" if is_readable else "other"


class EntryReader:
    """For one thread. Parsers run in processes of their own, each started when it is first needed."""

    def __init__(self, services: Services) -> None:
        self.unread: set[str] = set()  # URLs, of which some capture was not read whole
        self.unreachable: set[StoredEntry] = set()
        self._services = services
        self._texts = TextReader(services, with_pictures=True)
        self._pictures = Sandbox(picture_prints.serve, memory=(resource.RLIMIT_AS, MAX_MEMORY), quiet=True)

    def page_text(self, entry: StoredEntry) -> PageText:
        """Of HTML, a PDF or plain text."""
        if entry.place is None:
            self.unread.add(entry.url)
            return PageText()
        form: Literal["plain", "response"] = "plain" if entry.mime == "text/plain" else "response"
        (reading,) = self._texts.read([TextSource(entry.page_url, entry.place, entry.digest, form)], set())
        if reading and reading.text.flaw:
            self.unread.add(entry.url)
            self.unreachable.update([entry] if reading.text.flaw == "unreachable" else [])
        return reading.text if reading else PageText()

    def words_of_pdf(self, entry: StoredEntry) -> Words:
        text = self.page_text(entry)
        return words_of(f"{text.title} {text.content}")

    def source(self, entry: StoredEntry) -> str:
        """The payload as text, with its markup."""
        headers, data = self._payload(entry)
        if data.startswith(b"%PDF-"):
            return self.page_text(entry).content
        self.unread.update([entry.url] if data.startswith(_DOCUMENT_STARTS) else [])
        is_binary = b"\0" in data[:1024] and not data.startswith((b"\xff\xfe", b"\xfe\xff"))
        return "" if is_binary else decode_text(headers, data, detect=True)

    def look(self, entry: StoredEntry) -> PicturePrint | None:
        if not (data := self._payload(entry)[1]):
            return None
        pipe = self._pictures.started("look at pictures")
        found: PicturePrint | None = None
        with suppress(EOFError, OSError):  # the picture has killed the process
            pipe.send_bytes(data)
            found = msgspec.msgpack.decode(pipe.recv_bytes(), type=PicturePrint | None)
        if found is None:
            self._pictures.close()
            self.unread.add(entry.url)
        return found

    def close(self) -> None:
        self._texts.close()
        self._pictures.close()

    def _payload(self, entry: StoredEntry) -> tuple[Headers, bytes]:
        try:
            if entry.place:
                with open_place(self._services, entry.place) as reply:
                    data = decoded_body(reply.headers, reply.payload, MOST_BYTES + 1)
                self.unread.update([entry.url] if len(data) > MOST_BYTES else [])
                return reply.headers, data
        except (Unreachable, OSError):
            self.unreachable.add(entry)
        except DamagedRecord:
            pass
        self.unread.add(entry.url)
        return [], b""
