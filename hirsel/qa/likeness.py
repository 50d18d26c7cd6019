"""How closely a replay's text and picture match the capture's, from 0 to 1."""

import re
from collections import Counter
from io import BytesIO
from typing import Any

from PIL import Image, ImageChops

from hirsel.shared.capture.browser.pictures import first_screen

# Thai, Lao, Chinese and Japanese have no spaces, so each character counts as a word.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]+")
_BLUR = 4  # pixels a side that are averaged, so that JPEG's noise does not count
_TOLERANCE = 16  # of 255


def words_in(text: str) -> list[str]:
    return _WORD.findall(text)


def text_match(captured: str, replayed: str) -> float:
    """The share of words that the two texts have in common."""
    first, second = (Counter(words_in(text)) for text in (captured, replayed))
    words = first.total() + second.total()
    return round(2 * (first & second).total() / words, 3) if words else 1.0


def screenshot_match(captured: bytes, replayed: bytes) -> float:
    """The share of pixels that match. Shared background is ignored, or a blank replay could score well."""
    first = _small(captured)
    second = _small(replayed).resize(first.size)
    background = _background_of(first)
    changed = _differing(first, second)
    drawn = ImageChops.lighter(_differing(first, background), _differing(second, background))
    area = ImageChops.lighter(drawn, changed).histogram()[255]
    return round(1 - changed.histogram()[255] / area, 3) if area else 1.0


def drawn_share(picture: bytes) -> float:
    """The share of a screenshot that is not background."""
    image = _small(picture)
    return _differing(image, _background_of(image)).histogram()[255] / (image.width * image.height)


def _background_of(image: Image.Image) -> Image.Image:
    colours: Any = image.getcolors(image.width * image.height)
    _, commonest = max(colours)
    return Image.new("RGB", image.size, commonest)


def _small(picture: bytes) -> Image.Image:
    with Image.open(BytesIO(picture)) as image:
        width = image.width
        image.draft("RGB", (width // _BLUR, 1))  # a JPEG is then decoded at the smaller size
        return first_screen(image).convert("RGB").reduce(max(round(_BLUR * image.width / width), 1))


def _differing(first: Image.Image, second: Image.Image) -> Image.Image:
    red, green, blue = ImageChops.difference(first, second).split()
    most = ImageChops.lighter(ImageChops.lighter(red, green), blue)
    return most.point(lambda value: 255 * (value > _TOLERANCE))
