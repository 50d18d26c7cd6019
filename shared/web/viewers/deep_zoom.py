"""Deep Zoom and Zoomify images: their descriptors, and the URLs of their tiles."""

import re
from collections.abc import Collection, Iterator

from msgspec import Struct

from hirsel.shared.web.urls import resolve
from hirsel.shared.web.viewers.contents import Spelling, cells, divided_up

MOST_INLINE = 500  # images of one page
_LONGEST_INLINE = 1000  # characters
_TILES_IN_GROUP = 256
# One pattern reads an XML attribute, a JSON member and a property in a script.
_FIELD = re.compile(
    r"""\b(url|format|tilesize|width|height)["']?\s{0,9}[:=]\s{0,9}["']?([^\s"',<>{}]{1,2000})""", re.I
)
_DESCRIPTOR_ENDING = re.compile(r"\.(?:dzi|xml|js)(\?[^/]*)?$|/$")
_INLINE_START = re.compile(r"""\bImage["']?\s{0,9}:\s{0,9}\{""")


class DeepZoomImage(Struct):
    base: str
    ending: str
    width: int
    height: int
    side: int

    def tiles(self, spellings: Collection[Spelling] = ()) -> Iterator[str]:
        top = (max(self.width, self.height) - 1).bit_length()  # level 0 is one pixel
        for level in range(top + 1):
            span = self.side << (top - level)
            for column, row in cells(divided_up(self.width, span), divided_up(self.height, span)):
                yield f"{self.base}{level}/{column}_{row}.{self.ending}"


class ZoomifyImage(Struct):
    base: str
    width: int
    height: int
    side: int

    def tiles(self, spellings: Collection[Spelling] = ()) -> Iterator[str]:
        # Programs differ in how they round a halved size. That seldom changes the count of tiles.
        yield from self._tiles(rounds_up=False)
        yield from self._tiles(rounds_up=True)

    def _tiles(self, *, rounds_up: bool) -> Iterator[str]:
        sizes, number = [(self.width, self.height)], 0
        while max(sizes[-1]) > self.side:
            sizes.append(((sizes[-1][0] + rounds_up) // 2, (sizes[-1][1] + rounds_up) // 2))
        for level, (width, height) in enumerate(reversed(sizes)):
            for column, row in cells(divided_up(width, self.side), divided_up(height, self.side)):
                yield f"{self.base}TileGroup{number // _TILES_IN_GROUP}/{level}-{column}-{row}.jpg"
                number += 1


def read_deep_zoom(text: str, url: str) -> DeepZoomImage | None:
    fields = _fields(text)
    if not ((numbers := _numbers(fields)) and "format" in fields):
        return None
    if "url" in fields:
        base = resolve(fields["url"], url)
        return DeepZoomImage(base, fields["format"], *numbers) if base else None
    ending = _DESCRIPTOR_ENDING.search(url)
    stem, query = (url[: ending.start()], ending[1] or "") if ending else (url, "")
    return DeepZoomImage(f"{stem}_files/", fields["format"] + query, *numbers)


def deep_zoom_in(markup: str, url: str) -> Iterator[DeepZoomImage]:
    """The images that a page's scripts describe inline, in place of a descriptor file."""
    if "deepzoom" in markup:
        for text in _INLINE_START.split(markup, MOST_INLINE + 1)[1:]:
            text = text[:_LONGEST_INLINE]
            if "url" in _fields(text) and (image := read_deep_zoom(text, url)):
                yield image


def read_zoomify(text: str, url: str) -> ZoomifyImage | None:
    numbers = _numbers({"tilesize": "256"} | _fields(text))
    return ZoomifyImage(url[: url.rfind("/") + 1], *numbers) if numbers else None


def _fields(text: str) -> dict[str, str]:
    """The first value of each name. Later ones belong to the rectangles of a sparse image."""
    return {name.lower(): value.replace("\\/", "/") for name, value in reversed(_FIELD.findall(text))}


def _numbers(fields: dict[str, str]) -> tuple[int, int, int] | None:
    found = [re.match(r"[1-9][0-9]{0,8}", fields.get(name, "")) for name in ("width", "height", "tilesize")]
    width, height, side = (int(each[0]) if each else 0 for each in found)
    return (width, height, side) if width and height and side else None
