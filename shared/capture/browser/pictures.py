"""Thumbnails, and the part of a screenshot that a reader sees first."""

from io import BytesIO

from PIL import Image

THUMBNAIL_WIDTH = 300
_WINDOW_SHAPE = 10 / 16


def first_screen(picture: Image.Image) -> Image.Image:
    """The top of a screenshot, in the window's proportions."""
    height = round(picture.width * _WINDOW_SHAPE)
    return picture.crop((0, 0, picture.width, min(picture.height, height)))


def thumbnail(screenshot: bytes) -> bytes:
    with Image.open(BytesIO(screenshot)) as picture:
        # With both sides given, the JPEG is decoded at a quarter of its size.
        size = THUMBNAIL_WIDTH, -(-picture.height * THUMBNAIL_WIDTH // picture.width)
        picture.thumbnail(size, reducing_gap=1.0)
        first_screen(picture).convert("RGB").save(small := BytesIO(), "JPEG", quality=80)
    return small.getvalue()
