"""Thumbnails."""

from io import BytesIO

from PIL import Image

THUMBNAIL_WIDTH = 300


def thumbnail(screenshot: bytes) -> bytes:
    with Image.open(BytesIO(screenshot)) as picture:
        # With both sides given, the JPEG is decoded at a quarter of its size.
        size = THUMBNAIL_WIDTH, -(-picture.height * THUMBNAIL_WIDTH // picture.width)
        picture.thumbnail(size, reducing_gap=1.0)
        picture.convert("RGB").save(small := BytesIO(), "JPEG", quality=80)
    return small.getvalue()
