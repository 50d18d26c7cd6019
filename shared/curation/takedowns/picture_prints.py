"""Tells a resized, cropped or recompressed copy of a picture by a small version of it."""

import re
from contextlib import suppress
from functools import lru_cache
from io import BytesIO
from multiprocessing.connection import Connection
from operator import sub
from typing import NamedTuple

import msgspec
from msgspec import Struct
from PIL import Image, ImageChops, ImageOps, ImageStat

from hirsel.shared.runtime.sandbox import cpu_limit

SECONDS = 10.0  # of CPU time, for one picture
_KEPT, _COMPARED = 48, 12  # pixels a side
_FLAT = 10  # less contrast than this, of 255, and pictures of different things look alike
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF", "BMP", "TIFF", "ICO")
_FILE = re.compile(r"([^/?]+)\.(?:jpe?g|png|gif|webp|avif)(?:\.webp)?(?:\?|$)", re.IGNORECASE)
_SIZE = re.compile(r"^\d+px-|(?:[-_.@](?:\d+x\d+|\d+(?:px|w|x)|scaled|thumb(?:nail)?|small|medium|large))+$")
_UNREADABLE = (OSError, ValueError, SyntaxError, MemoryError, Image.DecompressionBombError)


class PicturePrint(Struct, frozen=True):
    width: int
    height: int
    pixels: bytes  # RGB, squeezed into a square


def print_of(data: bytes) -> PicturePrint:
    with Image.open(BytesIO(data), formats=_FORMATS) as opened:
        longest = max(opened.size)
        opened.draft("RGB", (4 * _KEPT, 4 * _KEPT))
        picture = ImageOps.exif_transpose(opened).convert("RGBA")
    scale = longest / max(picture.size)
    small = picture.resize((_KEPT, _KEPT), Image.Resampling.BOX)
    on_white = Image.alpha_composite(Image.new("RGBA", small.size, "white"), small).convert("RGB")
    return PicturePrint(round(picture.width * scale), round(picture.height * scale), on_white.tobytes())


def are_named_alike(first_url: str, second_url: str) -> bool:
    """As otter.jpg and otter-300x200.jpg are."""
    names = [_FILE.search(url) for url in (first_url, second_url)]
    stems = {_SIZE.sub("", name[1].lower()[-200:]) for name in names if name}
    return all(names) and len(stems) == 1


def is_copy(first: PicturePrint, second: PicturePrint, *, named_alike: bool) -> bool:
    """Either may have been stretched to the other's shape, or cropped to it about its centre."""
    shapes = first.width / first.height, second.width / second.height
    pairs = {shapes, (shapes[1], shapes[1]), (shapes[0], shapes[0])}
    return any(_look_alike(_cropped(first, a), _cropped(second, b), named_alike) for a, b in pairs)


class _Crop(NamedTuple):
    image: Image.Image
    means: list[float]  # of each colour
    contrast: float


@lru_cache(maxsize=2048)  # each new picture is compared with those of every takedown on its site
def _cropped(picture: PicturePrint, shape: float) -> _Crop:
    ratio = shape / (picture.width / picture.height)
    side, top = _KEPT * (1 - min(1, ratio)) / 2, _KEPT * (1 - min(1, 1 / ratio)) / 2
    whole = Image.frombytes("RGB", (_KEPT, _KEPT), picture.pixels)
    box = (side, top, _KEPT - side, _KEPT - top)
    image = whole.resize((_COMPARED, _COMPARED), Image.Resampling.BILINEAR, box)
    figures = ImageStat.Stat(image)
    return _Crop(image, figures.mean, max(figures.stddev))


def _look_alike(first: _Crop, second: _Crop, named_alike: bool) -> bool:
    contrast = min(first.contrast, second.contrast)
    most = min(40, 3 + contrast / 2 if named_alike else 1 + contrast / 8)
    # Pixels differ on average by at least as much as their averages do, which is far quicker to tell.
    if (contrast < _FLAT and not named_alike) or max(map(abs, map(sub, first.means, second.means))) > most:
        return False
    return max(ImageStat.Stat(ImageChops.difference(first.image, second.image)).mean) <= most


def serve(parent: Connection) -> None:
    """Runs in a sandbox."""
    while True:
        data, found = parent.recv_bytes(), None
        with cpu_limit(SECONDS), suppress(*_UNREADABLE):
            found = print_of(data)
        parent.send_bytes(msgspec.msgpack.encode(found))
