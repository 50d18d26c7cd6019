"""How closely a replay's text and picture match the capture's, from 0 to 1."""

import re
from collections import Counter
from io import BytesIO
from typing import Any

from PIL import Image, ImageChops

# Some scripts have no spaces.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]+")
_BLUR = 4  # pixels a side that are averaged, so that JPEG's noise does not count
_TOLERANCE = 16  # of 255


def text_match(captured: str, replayed: str) -> float:
    """The share of the words of both that are in each."""
    first, second = (Counter(_WORD.findall(text)) for text in (captured, replayed))
    words = first.total() + second.total()
    return round(2 * (first & second).total() / words, 3) if words else 1.0


def screenshot_match(captured: bytes, replayed: bytes) -> float:
    """Background that both have is left out, or a blank replay of a sparse page would score well."""
    first = _small(captured)
    second = _small(replayed).resize(first.size)
    colours: Any = first.getcolors(first.width * first.height)
    _, commonest = max(colours)
    background = Image.new("RGB", first.size, commonest)
    changed = _differing(first, second)
    drawn = ImageChops.lighter(_differing(first, background), _differing(second, background))
    area = ImageChops.lighter(drawn, changed).histogram()[255]
    return round(1 - changed.histogram()[255] / area, 3) if area else 1.0


def _small(picture: bytes) -> Image.Image:
    with Image.open(BytesIO(picture)) as image:
        return image.convert("RGB").reduce(_BLUR)


def _differing(first: Image.Image, second: Image.Image) -> Image.Image:
    red, green, blue = ImageChops.difference(first, second).split()
    most = ImageChops.lighter(ImageChops.lighter(red, green), blue)
    return most.point(lambda value: 255 * (value > _TOLERANCE))
