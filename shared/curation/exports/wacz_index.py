"""A WACZ's index, which must serve two readers that key URLs differently.

pywb searches the lines by its own keys. ReplayWeb.page loads a plain index whole and ignores them, but it picks
blocks by keys of its own. So in blocks, a capture on which the two disagree has a line under each.
"""

import heapq
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from msgspec import structs

from hirsel.shared.archive.cdx.cdxj import SortedLines, cdxj
from hirsel.shared.archive.cdx.store import Line
from hirsel.shared.curation.exports.viewer_keys import viewer_key
from hirsel.shared.web.warc.request_keys import RecordedRequest

_GROWTH = 4


class WaczIndex:
    def __init__(self, scratch: Path) -> None:
        self._held = ExitStack()
        self._lines = self._held.enter_context(SortedLines(scratch))
        self._for_the_viewer = self._held.enter_context(SortedLines(scratch))

    def close(self) -> None:
        self._held.close()

    @property
    def captures(self) -> int:
        return self._lines.count

    def add(self, line: Line, request: RecordedRequest | None) -> None:
        self._lines.add(cdxj(line, request))
        if (key := viewer_key(line.url, request)) != line.key:
            self._for_the_viewer.add(cdxj(structs.replace(line, key=key), request))

    def plain(self) -> Iterator[bytes]:
        return iter(self._lines)

    def blocks(self, size: int) -> Iterator[list[bytes]]:
        """For an embed, ReplayWeb.page starts at the first block of its path and gives up after seven.

        So while blocks start with one path, each is larger than the last.
        """
        block: list[bytes] = []
        room = size
        for line in heapq.merge(self._lines, self._for_the_viewer):
            # ReplayWeb.page keeps only one block for each first key and time.
            if len(block) >= room and _heading(line) != _heading(block[0]):
                yield block
                room = room * _GROWTH if _path(line) == _path(block[0]) else size
                block = []
            block.append(line)
        if block:
            yield block


def _heading(line: bytes) -> list[bytes]:
    return line.split(b" ", 2)[:2]


def _path(line: bytes) -> bytes:
    return _heading(line)[0].partition(b"?")[0]
