"""Thumbnails."""

from io import BytesIO

from PIL import Image

THUMBNAIL_WIDTH = 300


def thumbnail(screenshot: bytes) -> bytes:
    with Image.open(BytesIO(screenshot)) as picture:
        picture.thumbnail((THUMBNAIL_WIDTH, picture.height), reducing_gap=1.0)
        picture.convert("RGB").save(small := BytesIO(), "JPEG", quality=80)
    return small.getvalue()
