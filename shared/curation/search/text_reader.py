"""Reads the text of captures. The parsers run in a process of their own, so that no page can stop the reader."""

import resource
import signal
import time
from collections.abc import Collection, Iterable, Iterator
from multiprocessing.connection import Connection

import msgspec
from more_itertools import chunked, constrained_batches
from msgspec import Struct, structs

from hirsel.shared.archive.records import Unreachable, open_place, read_nearby
from hirsel.shared.base.errors import TransientError
from hirsel.shared.curation.search.text_sources import TextSource, text_sources
from hirsel.shared.runtime.sandbox import Sandbox, cpu_limit
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.links import decoded_body
from hirsel.shared.web.text.page_text import PageText, as_title
from hirsel.shared.web.text.payloads import MAX_MARKUP_BYTES, PDF_SECONDS, Payload, payload_of, text_of
from hirsel.shared.web.warc.member import DamagedRecord
from hirsel.shared.web.warc.reader import Reply

MARKUP_SECONDS = 10.0  # of CPU time, for one page
MAX_MEMORY = 2 * 2**30
_AT_ONCE = 500
# Payloads are sent to the sandbox in groups. Taking turns for each one would keep both processes' caches cold.
_GROUP, _GROUP_BYTES, _MOST_INFLATED = 64, 2**19, 2**21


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
            wanted = [each for each in ids if each in sources]
            readings = self.read([sources[each] for each in wanted], set())
            yield from (
                (each, reading.text) for each, reading in zip(wanted, readings, strict=True) if reading
            )

    def read(self, sources: Iterable[TextSource], unreachable: set[str]) -> Iterator[TextReading | None]:
        """One for each source, or None if it is neither HTML nor PDF.

        `unreachable` names the WARCs that are not to be asked for, and gains those that fail.
        """
        for group in constrained_batches(sources, _GROUP_BYTES, _GROUP, get_len=_weight, strict=False):
            small = {n: each.place for n, each in enumerate(group) if each.place.length < _GROUP_BYTES}
            nearby = read_nearby(self._services.settings, small)
            loaded: list[tuple[TextSource, Payload | TextReading | None]] = []
            size = 0
            for number, source in enumerate(group):
                reply = nearby.pop(number, None)
                payload = _payload_in(reply, source) if reply else self._load(source, unreachable)
                loaded.append((source, payload))
                size += len(payload.data) if isinstance(payload, Payload) else 0
                if size > _MOST_INFLATED or number == len(group) - 1:
                    yield from self._read_group(loaded)
                    loaded, size = [], 0

    def close(self) -> None:
        self._sandbox.close()

    def _load(self, source: TextSource, unreachable: set[str]) -> Payload | TextReading | None:
        try:
            if source.place.name not in unreachable:
                return load_payload(self._services, source)
        except (Unreachable, OSError):
            unreachable.add(source.place.name)
        except DamagedRecord:
            return TextReading(PageText(flaw="damaged"))
        return TextReading(PageText(flaw="unreachable"))

    def _read_group(
        self, group: list[tuple[TextSource, Payload | TextReading | None]]
    ) -> list[TextReading | None]:
        parsed = iter(self._parse([loaded for _, loaded in group if isinstance(loaded, Payload)]))
        return [
            _completed(next(parsed), source, loaded) if isinstance(loaded, Payload) else loaded
            for source, loaded in group
        ]

    def _parse(self, payloads: list[Payload]) -> list[TextReading]:
        readings: list[TextReading] = []
        while left := payloads[len(readings) :]:
            pipe = self._sandbox.pipe or self._start()
            try:
                pipe.send_bytes(msgspec.msgpack.encode((left, self._with_pictures)))
                for _ in left:
                    readings.append(_decode_reading(pipe.recv_bytes()))
            except (EOFError, OSError):
                if self._sandbox.close() == -signal.SIGTERM:  # an operator's doing, not the page's
                    raise TransientError("The process that reads pages was stopped.") from None
                readings.append(TextReading(PageText(flaw="too_costly")))
        return readings

    def _start(self) -> Connection:
        try:
            pipe = self._sandbox.start()
            pipe.recv_bytes()  # so that a process that cannot start is not taken for a bad page
        except (EOFError, OSError) as error:
            raise TransientError(
                f"Cannot start a process to read pages: {str(error) or 'it ended at once'}."
            ) from error
        return pipe


def _completed(reading: TextReading, source: TextSource, payload: Payload) -> TextReading:
    text = reading.text
    if source.title and not text.title:
        text = structs.replace(text, title=as_title(source.title))
    if source.is_cut and not text.flaw:
        text = structs.replace(text, flaw="cut")
    return TextReading(text, payload.form == "pdf", reading.seconds)


def load_payload(services: Services, source: TextSource) -> Payload | None:
    """Raises Unreachable or DamagedRecord."""
    with open_place(services, source.place) as reply:
        return _payload_in(reply, source)


def _payload_in(reply: Reply, source: TextSource) -> Payload | None:
    if source.form == "plain":
        return Payload(source.url, [], "plain", decoded_body([], reply.payload, MAX_MARKUP_BYTES))
    return payload_of(source.url, reply.headers, reply.payload)


def _weight(source: TextSource) -> int:
    return source.place.length


_decode_reading = msgspec.msgpack.Decoder(TextReading).decode


def serve(parent: Connection) -> None:
    """Runs in the sandbox."""
    decode = msgspec.msgpack.Decoder(tuple[list[Payload], bool]).decode
    text_of(Payload("", [], "html", b""))  # so that no page is charged for the imports
    parent.send_bytes(b"")
    while True:
        payloads, with_pictures = decode(parent.recv_bytes())
        for payload in payloads:
            began = time.thread_time()
            try:
                with cpu_limit(2 * PDF_SECONDS if payload.form == "pdf" else MARKUP_SECONDS):
                    text = text_of(payload, with_pictures=with_pictures)
            except MemoryError:
                text = PageText(flaw="too_costly")
            except (ValueError, RuntimeError):  # what the parsers raise
                text = PageText(flaw="damaged")
            parent.send_bytes(msgspec.msgpack.encode(TextReading(text, seconds=time.thread_time() - began)))
