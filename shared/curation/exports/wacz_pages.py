"""The page list of a WACZ. Each page carries its text, which is what ReplayWeb.page searches."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import chain, cycle, takewhile
from typing import IO

import msgspec
from more_itertools import chunked

from hirsel.shared.curation.exports.captures import ExportedCapture
from hirsel.shared.curation.exports.entries import is_seed, json_line, page_entry
from hirsel.shared.curation.search.text_reader import TextReader
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.text.page_text import blocks_of

MAX_PAGE_TEXT = 200_000  # characters; a viewer holds all the text of a WACZ in memory
_AT_ONCE = 200
_READERS = 2


class PageList:
    """Seeds come first. `seeds` and `others` are scratch files."""

    def __init__(self, seeds: IO[bytes], others: IO[bytes]) -> None:
        self.main: ExportedCapture | None = None
        self._seeds = seeds
        self._others = others

    def add(self, capture: ExportedCapture) -> None:
        if is_seed(capture):
            self.main = self.main or capture
        (self._seeds if is_seed(capture) else self._others).write(
            json_line([capture.id, page_entry(capture)])
        )

    def lines(self, services: Services) -> Iterator[bytes]:
        # Told "hasText", ReplayWeb.page searches only this file's first compressed megabyte. Without it, every page.
        yield json_line({"format": "json-pages-1.0", "id": "pages", "title": "All Pages"})
        self._seeds.seek(0)
        self._others.seek(0)
        yield from _with_texts(services, chunked(chain(self._seeds, self._others), _AT_ONCE))


def _with_texts(services: Services, batches: Iterable[list[bytes]]) -> Iterator[bytes]:
    """Parsing is most of an export's work, so several processes take the batches in turn."""
    given_up = threading.Event()

    def read(reader: TextReader, batch: list[bytes]) -> bytes:
        pages = dict(map(msgspec.json.decode, batch))
        for capture_id, text in takewhile(lambda _: not given_up.is_set(), reader.texts(pages)):
            if words := "\n".join(blocks_of(text.content))[:MAX_PAGE_TEXT]:
                pages[capture_id]["text"] = words
        return b"".join(map(json_line, pages.values()))

    with ExitStack() as stack:
        readers = [stack.enter_context(closing(TextReader(services))) for _ in range(_READERS)]
        threads = stack.enter_context(ThreadPoolExecutor(_READERS))
        stack.callback(given_up.set)
        under_way: deque[Future[bytes]] = deque()
        for reader, batch in zip(cycle(readers), batches):
            done = under_way.popleft().result() if len(under_way) == _READERS else b""
            under_way.append(threads.submit(read, reader, batch))
            yield done
        yield from (each.result() for each in under_way)
