"""Descriptors of images, as servers write them."""

import json

from hirsel.shared.web.viewers.descriptors import read_descriptor

BASE = "http://images.test/iiif/a"


def info(version=2, width=3001, height=2003, level=1, base=BASE, **more):
    about = {
        "@context": f"http://iiif.io/api/image/{version}/context.json",
        "protocol": "http://iiif.io/api/image",
        "width": width,
        "height": height,
    }
    if version == 3:
        return about | {"id": base, "type": "ImageService3", "profile": f"level{level}"} | more
    return about | {"@id": base, "profile": [f"http://iiif.io/api/image/2/level{level}.json"]} | more


def tiles(side, *scales, **more):
    return [{"width": side, "scaleFactors": scales, **more}]


def deep_zoom(width, height, side=254):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
        <Image xmlns="http://schemas.microsoft.com/deepzoom/2008" Format="png" Overlap="1" TileSize="{side}">
        <Size Height="{height}" Width="{width}"/></Image>"""


def read(descriptor, url=f"{BASE}/info.json"):
    data = (descriptor if isinstance(descriptor, str) else json.dumps(descriptor)).encode()
    return read_descriptor(url, lambda limit: data[:limit])
