"""A IIIF image's info.json (Image API 1.1 to 3), and the URLs by which viewers ask for its tiles.

The API allows several spellings of one tile, and replay needs the very one that the viewer uses. The well-known
viewers agree on all but a few tiles of an image, so those are taken in each of their spellings.
"""

import re
from collections.abc import Collection, Iterator
from typing import Annotated, Any, NamedTuple

import msgspec
from more_itertools import always_iterable
from msgspec import Meta, Struct

from hirsel.shared.web.urls import resolve
from hirsel.shared.web.viewers.contents import (
    Rounding,
    SizeForm,
    Spelling,
    TileSpelling,
    WholeSpelling,
    cells,
    divided_up,
)

LARGEST_PREVIEW = 1024  # pixels wide. Of a tiled image's `sizes`, viewers use only the small ones
_MOST_LISTED = 32  # sizes, or kinds of tile
_BROWSERS_FORMATS = ("jpg", "jpeg", "png", "webp", "avif")
_VERSION = re.compile(r"(?:api/image/|image-api/|ImageService)([123])")
_Pixels = Annotated[int, Meta(gt=0, lt=2**31)]


class _ImageSize(Struct):
    width: _Pixels
    height: _Pixels


class _Tiling(Struct, rename="camel"):
    width: _Pixels
    height: _Pixels | None = None
    scale_factors: list[_Pixels] = []


class _ImageInfo(Struct):
    width: _Pixels
    height: _Pixels
    sizes: list[_ImageSize] | None = None
    tiles: list[_Tiling] | None = None
    tile_width: _Pixels | None = None  # these three are version 1's
    tile_height: _Pixels | None = None
    scale_factors: list[_Pixels] = []


class _TileLevel(NamedTuple):
    scale: int
    tile: tuple[int, int]


class IiifImage:
    def __init__(self, info: dict[str, Any], url: str) -> None:
        """Raises ValueError if `info` describes no image."""
        read = msgspec.convert(info, _ImageInfo, strict=False)
        self.base = resolve(str(info.get("@id") or info.get("id") or "."), url) or ""
        if not ("@id" in info or "id" in info):
            self.base = self.base.removesuffix("/")
        self._width, self._height = read.width, read.height
        self._sizes = sorted((each.width, each.height) for each in (read.sizes or [])[:_MOST_LISTED])
        self._tilings = (read.tiles or [])[:_MOST_LISTED]
        if read.tile_width:
            self._tilings = [_Tiling(read.tile_width, read.tile_height, read.scale_factors)]
        version = _VERSION.search(f"{info.get('@context')} {info.get('type')} {info.get('profile')}")
        self._version = int(version[1]) if version else 1
        self._size_form: SizeForm = "w,h" if self._version == 3 else "w,"
        self._is_tiled = bool(self._tilings) or can_scale(info)
        preferred = (
            each for each in always_iterable(info.get("preferredFormats")) if each in _BROWSERS_FORMATS
        )
        self._ending = f"0/{'native' if self._version == 1 else 'default'}.{next(preferred, 'jpg')}"

    def tiles(self, spellings: Collection[Spelling] = ()) -> Iterator[str]:
        yield from (f"{self.base}/{each.suffix}" for each in spellings if isinstance(each, WholeSpelling))
        yield from self._whole_sizes()
        learnt = [each for each in spellings if isinstance(each, TileSpelling)]
        for scale in self._scales(learnt):
            if self._is_tiled:
                yield from self._as_known_viewers(self._level(scale, 0))
            for spelling in learnt:
                yield from self._as_learnt(scale, spelling)

    def tiles_spelt(self, spelling: TileSpelling) -> Iterator[str]:
        for scale in self._scales([spelling]):
            yield from self._as_learnt(scale, spelling)

    def _whole_sizes(self) -> Iterator[str]:
        for width, height in self._sizes:
            if width <= LARGEST_PREVIEW or not self._is_tiled:
                yield self._url("full", _size((width, height), self._size_form))
        if not self._is_tiled:
            yield self._url("full", "max" if self._version == 3 else "full")

    def _scales(self, learnt: Collection[TileSpelling]) -> list[int]:
        sides = [each.side for each in learnt if each.side]
        listed = {scale for each in self._tilings for scale in each.scale_factors[:_MOST_LISTED]}
        # Without a list of scales, OpenSeadragon goes down to a few pixels. Others stop at a single tile.
        side = min([each.width for each in self._tilings] + sides) if listed else 1
        top = max(divided_up(max(self._width, self._height), side), *listed, 1)
        return sorted({2**power for power in range((top - 1).bit_length() + 1)} | listed, reverse=True)

    def _level(self, scale: int, side: int) -> _TileLevel:
        if side:
            return _TileLevel(scale, (side, side))
        if self._tilings:
            tiling = next((each for each in self._tilings if scale in each.scale_factors), self._tilings[0])
            return _TileLevel(scale, (tiling.width, tiling.height or tiling.width))
        shorter = min(self._width, self._height)
        side = next(
            (each for each in (1024, 512, 256) if each <= shorter), shorter
        )  # as OpenSeadragon chooses
        return _TileLevel(scale, (side, side))

    def _cut(self, level: _TileLevel) -> Iterator[tuple[int, int, int, int]]:
        """Each tile's region of the full image: x, y, width and height."""
        across, down = level.tile[0] * level.scale, level.tile[1] * level.scale
        for column, row in cells(divided_up(self._width, across), divided_up(self._height, down)):
            x, y = column * across, row * down
            yield x, y, min(across, self._width - x), min(down, self._height - y)

    def _as_known_viewers(self, level: _TileLevel) -> Iterator[str]:
        scale, full = level.scale, (self._width, self._height)
        listed = self._listed_size(scale)
        is_least = max(full) * 2 <= level.tile[0] * scale and scale > 1
        for x, y, width, height in self._cut(level):
            exact = f"{x},{y},{width},{height}"
            region = "full" if (width, height) == full else exact
            sizes = [(divided_up(width, scale), divided_up(height, scale))]
            if listed:  # OpenSeadragon 4 and later trust `sizes`, which a server may have rounded down
                left = listed[0] - x // scale, listed[1] - y // scale
                sizes.append((min(level.tile[0], left[0]), min(level.tile[1], left[1])))
            for size in (each for each in sizes if min(each) > 0):
                yield self._url(region, _size(size, self._size_form))  # OpenLayers, and all others as a rule
                if self._version == 3 and size == full:
                    yield self._url(region, "max")
                elif self._version == 2 and size[0] == self._width:
                    yield self._url(region, "full")  # OpenSeadragon, which Mirador and Universal Viewer use
                    yield self._url(region, "max")  # OpenSeadragon 2.4
            if region == "full" and not is_least:
                yield self._url(exact, _size(sizes[0], self._size_form))  # Leaflet-IIIF

    def _listed_size(self, scale: int) -> tuple[int, int] | None:
        """The entry of `sizes` that stands for the whole image at this scale."""
        near = (each for each in self._sizes if abs(each[0] - self._width / scale) < 1.5)
        return next(near, None)

    def _as_learnt(self, scale: int, spelling: TileSpelling) -> Iterator[str]:
        for x, y, width, height in self._cut(self._level(scale, spelling.side)):
            size = _scaled(width, scale, spelling.rounding), _scaled(height, scale, spelling.rounding)
            rest = f"{_size(size, spelling.size_form)}/{spelling.ending}"
            yield f"{self.base}/{x},{y},{width},{height}/{rest}"
            if (width, height) == (self._width, self._height):
                yield f"{self.base}/full/{rest}"

    def _url(self, region: str, size: str) -> str:
        return f"{self.base}/{region}/{size}/{self._ending}"


def can_scale(service: dict[str, Any]) -> bool:
    """Whether the server makes any size on request. At level 0 it has only the files that it lists."""
    said = f"{service.get('profile')} {service.get('extraFeatures')}"
    return "level0" not in said or "sizeByW'" in said or ("sizeByWh'" in said and "extraFeatures" in service)


def _size(size: tuple[int, int], form: SizeForm) -> str:
    return f"{size[0] if 'w' in form else ''},{size[1] if 'h' in form else ''}"


def _scaled(length: int, scale: int, rounding: Rounding) -> int:
    added = {"up": scale - 1, "down": 0, "nearest": scale // 2}[rounding]
    return max((length + added) // scale, 1)
