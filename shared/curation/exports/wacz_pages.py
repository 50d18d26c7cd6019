"""The page list of a WACZ. Each page carries its text, which is what ReplayWeb.page searches."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain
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
        with closing(TextReader(services)) as reader:
            for some in chunked(chain(self._seeds, self._others), _AT_ONCE):
                pages = dict(map(msgspec.json.decode, some))
                for capture_id, text in reader.texts(pages):
                    if words := "\n".join(blocks_of(text.content))[:MAX_PAGE_TEXT]:
                        pages[capture_id]["text"] = words
                yield from map(json_line, pages.values())
