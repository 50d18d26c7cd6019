"""Reads the text of captures. The parsers run in a process of their own, so that no page can stop the reader."""

import resource
import signal
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection

import msgspec
from more_itertools import chunked
from msgspec import Struct, structs

from hirsel.shared.archive.records import Unreachable, open_place
from hirsel.shared.base.errors import TransientError
from hirsel.shared.curation.search.text_sources import TextSource, text_sources
from hirsel.shared.runtime.sandbox import Sandbox
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.links import decoded_body
from hirsel.shared.web.text.page_text import PageText, as_title
from hirsel.shared.web.text.payloads import MAX_MARKUP_BYTES, PDF_SECONDS, Payload, payload_of, text_of
from hirsel.shared.web.warc.member import DamagedRecord

MARKUP_SECONDS = 10.0  # of CPU time, for one page
MAX_MEMORY = 2 * 2**30
_AT_ONCE = 500


class TextReading(Struct, frozen=True, array_like=True):
    text: PageText
    is_pdf: bool = False
    seconds: float = 0.0  # of CPU time that parsing took


class TextReader:
    """For one thread. Its process starts when it is first needed, and again after a page has killed it."""

    def __init__(self, services: Services, *, with_pictures: bool = False) -> None:
        self._services = services
        self._with_pictures = with_pictures
        self._sandbox = Sandbox(serve, memory=(resource.RLIMIT_AS, MAX_MEMORY), quiet=True)

    def texts(self, capture_ids: Collection[int], *, rendered: bool = True) -> Iterator[tuple[int, PageText]]:
        """The text of those captures that are HTML or PDF. One that cannot be read has a `flaw`, and raises nothing.

        Without `rendered`, a page is read as the server sent it, even if a browser has rendered it.
        """
        for ids in chunked(capture_ids, _AT_ONCE):
            sources = self._services.db.query(text_sources, ids, rendered=rendered)
            for capture_id in ids:
                if capture_id in sources and (reading := self.read(sources[capture_id])):
                    yield capture_id, reading.text

    def read(self, source: TextSource) -> TextReading | None:
        """None if it turns out to be neither HTML nor PDF."""
        try:
            payload = load_payload(self._services, source)
        except (Unreachable, OSError):
            return TextReading(PageText(flaw="unreachable"))
        except DamagedRecord:
            return TextReading(PageText(flaw="damaged"))
        if payload is None:
            return None
        reading = self._parse(payload)
        text = reading.text
        if source.title and not text.title:
            text = structs.replace(text, title=as_title(source.title))
        if source.is_cut and not text.flaw:
            text = structs.replace(text, flaw="cut")
        return TextReading(text, payload.form == "pdf", reading.seconds)

    def close(self) -> None:
        self._sandbox.close()

    def _parse(self, payload: Payload) -> TextReading:
        try:
            pipe = self._sandbox.pipe or self._sandbox.start()
        except OSError as error:
            raise TransientError(f"Cannot start a process to read pages: {error}.") from error
        with suppress(EOFError, OSError):
            pipe.send_bytes(msgspec.msgpack.encode((payload, self._with_pictures)))
            return _decode_reading(pipe.recv_bytes())
        if self._sandbox.close() == -signal.SIGTERM:  # an operator's doing, not the page's
            raise TransientError("The process that reads pages was stopped.")
        return TextReading(PageText(flaw="too_costly"))


def load_payload(services: Services, source: TextSource) -> Payload | None:
    """Raises Unreachable or DamagedRecord."""
    with open_place(services, source.place) as reply:
        if source.form == "plain":
            return Payload(source.url, [], "plain", decoded_body([], reply.payload, MAX_MARKUP_BYTES))
        return payload_of(source.url, reply.headers, reply.payload)


_decode_reading = msgspec.msgpack.Decoder(TextReading).decode


def serve(parent: Connection) -> None:
    """Runs in the sandbox. The timer's signal kills it if one payload takes too long."""
    decode = msgspec.msgpack.Decoder(tuple[Payload, bool]).decode
    while True:
        payload, with_pictures = decode(parent.recv_bytes())
        signal.setitimer(signal.ITIMER_PROF, 2 * PDF_SECONDS if payload.form == "pdf" else MARKUP_SECONDS)
        began = time.thread_time()
        try:
            text = text_of(payload, with_pictures=with_pictures)
        except MemoryError:
            text = PageText(flaw="too_costly")
        except (ValueError, RuntimeError):  # what the parsers raise
            text = PageText(flaw="damaged")
        signal.setitimer(signal.ITIMER_PROF, 0)
        parent.send_bytes(msgspec.msgpack.encode(TextReading(text, seconds=time.thread_time() - began)))
