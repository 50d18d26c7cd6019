"""A WACZ's index, which must serve two readers that key URLs differently.

pywb searches the lines by its own keys. ReplayWeb.page loads a plain index whole and ignores them, but it picks
blocks by keys of its own. So in blocks, a capture on which the two disagree has a line under each.
The POSTs to one path are filed together, once all are known: see `viewer_bodies`.
"""

import heapq
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, groupby
from pathlib import Path

import msgspec
from msgspec import structs

from hirsel.shared.archive.cdx.cdxj import SortedLines, cdxj
from hirsel.shared.archive.cdx.store import Line
from hirsel.shared.curation.exports.viewer_bodies import IndexedPost, bodies_for_viewer
from hirsel.shared.curation.exports.viewer_keys import viewer_key
from hirsel.shared.web.warc.request_keys import RecordedRequest

_GROWTH = 4
_MOST_COMPARED = 32 * 2**20  # bytes of one path's POSTs; any more are filed as they are
_read_post = msgspec.json.Decoder(IndexedPost).decode


class WaczIndex:
    def __init__(self, scratch: Path) -> None:
        self._held = ExitStack()
        self._lines = self._held.enter_context(SortedLines(scratch))
        self._for_the_viewer = self._held.enter_context(SortedLines(scratch))
        self._posts = self._held.enter_context(SortedLines(scratch))
        self.captures = 0

    def close(self) -> None:
        self._held.close()

    def add(self, line: Line, request: RecordedRequest | None) -> None:
        self.captures += 1
        if request and request.method == "POST":
            path = viewer_key(line.url.partition("?")[0]).encode()
            self._posts.add(b"%b %b\n" % (path, msgspec.json.encode(IndexedPost.of(line, request))))
        else:
            self._file(line, request)

    def _file_posts(self) -> None:
        for _, lines in groupby(self._posts, lambda line: line.partition(b" ")[0]):
            compared, size = [], 0
            while size < _MOST_COMPARED and (line := next(lines, None)):
                compared.append(_post_in(line))
                size += len(line)
            rest = ((post, post.query) for post in map(_post_in, lines))
            for post, body in chain(zip(compared, bodies_for_viewer(compared), strict=True), rest):
                self._file(post.line, RecordedRequest("POST", [], body))

    def _file(self, line: Line, request: RecordedRequest | None) -> None:
        self._lines.add(cdxj(line, request))
        if (key := viewer_key(line.url, request)) != line.key:
            self._for_the_viewer.add(cdxj(structs.replace(line, key=key), request))

    def plain(self) -> Iterator[bytes]:
        self._file_posts()
        return iter(self._lines)

    def blocks(self, size: int) -> Iterator[list[bytes]]:
        """For an embed, ReplayWeb.page starts at the first block of its path and gives up after seven.

        So while blocks start with one path, each is larger than the last.
        """
        self._file_posts()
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


def _post_in(line: bytes) -> IndexedPost:
    return _read_post(line.partition(b" ")[2])


def _heading(line: bytes) -> list[bytes]:
    return line.split(b" ", 2)[:2]


def _path(line: bytes) -> bytes:
    return _heading(line)[0].partition(b"?")[0]
