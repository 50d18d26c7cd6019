"""Notes what a page's viewers and maps ask for, so that the rest of their tiles can be worked out."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from hirsel.shared.capture.browser.driver import Seen
from hirsel.shared.capture.browser.proxy import Answer, BrowserRequest, PassedAnswer
from hirsel.shared.rules.omissions import Omission
from hirsel.shared.web.links import decoded_body
from hirsel.shared.web.viewers.descriptors import read_descriptor
from hirsel.shared.web.viewers.iiif_images import IiifImage
from hirsel.shared.web.viewers.map_areas import coordinate_map_in
from hirsel.shared.web.viewers.page_requests import InferredTiles, infer

_MOST_REQUESTS = 10_000
_LONGEST_URL = 2000
_MOST_IMAGES = 5  # whose requests are compared with their info.json
_LARGEST_INFO = 256 * 1024


class PageViewers:
    def __init__(self, parsed: Collection[str], is_blocked: Callable[[str], bool]) -> None:
        self._is_blocked = is_blocked
        self._parsed = parsed
        self._requests: dict[str, None] = {}  # in order
        self._infos: dict[str, _CopiedAnswer] = {}

    def answer_for(self, asked: BrowserRequest, answer: Answer) -> Answer:
        """Notes the request, and returns the answer to use for it."""
        url = asked.url
        if asked.method != "GET" or len(self._requests) >= _MOST_REQUESTS or len(url) > _LONGEST_URL:
            return answer
        if url not in self._parsed or not (asked.header("accept") or "").startswith("image/"):
            self._requests[url] = None  # pictures that the markup names are no viewer's tiles
        if url.partition("?")[0].endswith("/info.json") and len(self._infos) < _MOST_IMAGES:
            answer = self._infos[url] = _CopiedAnswer(answer)
        return answer

    def inferred_tiles(self, seen: Seen) -> InferredTiles:
        prompted = [url for step in seen.exploration.steps for url in step.gain.requests]
        inferred = infer(self._requests, prompted, list(self._images()), seen.frames)
        inferred.urls = [url for url in inferred.urls if not self._is_blocked(url)]
        inferred.is_cut |= bool(inferred.urls) and len(self._requests) >= _MOST_REQUESTS
        return inferred

    def omissions(self) -> Iterator[Omission]:
        if server := coordinate_map_in(url for url in self._requests if not self._is_blocked(url)):
            detail = (
                f"its map asks {server} by coordinates, so only the views that the browser loaded are held"
            )
            yield Omission("viewer_bound", detail)

    def _images(self) -> Iterator[IiifImage]:
        for url, copy in self._infos.items():
            contents = read_descriptor(url, partial(decoded_body, copy.headers, [bytes(copy.payload)]))
            if contents and isinstance(contents.pyramid, IiifImage):
                yield contents.pyramid


class _CopiedAnswer(PassedAnswer):
    """Passes a response on, and keeps a copy."""

    def __init__(self, inner: Answer) -> None:
        super().__init__(inner)
        self.headers: list[tuple[str, str]] = []
        self.payload = bytearray()

    def begin(self, status: int, headers: Sequence[tuple[str, str]], length: int | None = None) -> None:
        self.headers = list(headers)
        super().begin(status, headers, length)

    def send(self, payload: bytes) -> None:
        self.payload += payload[: _LARGEST_INFO - len(self.payload)]
        super().send(payload)
