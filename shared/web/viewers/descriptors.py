"""Recognises a viewer's manifest or image descriptor by its content, since servers give them any name and type."""

import re
from collections.abc import Callable

import msgspec

from hirsel.shared.web.viewers.contents import MAX_DESCRIPTOR_BYTES, Pyramid, ViewerContents
from hirsel.shared.web.viewers.deep_zoom import read_deep_zoom, read_zoomify
from hirsel.shared.web.viewers.iiif_images import IiifImage
from hirsel.shared.web.viewers.iiif_manifests import DOCUMENTS, read_manifest, type_of

_START_LENGTH = 512
_SNIFF_LENGTH = 16 * 1024
_START = re.compile(
    rb"""[\xef\xbb\xbf\s]*+(?:
        (?P<deep_zoom>(?:<\?xml[^>]*+>\s*+|<!--.*?-->\s*+)*+<Image\s | (?:[\w$.]++\(\s*+)?\{\s*+["']?Image["']?\s*+:)
      | (?P<zoomify>(?:<\?xml[^>]*+>\s*+)?<IMAGE_PROPERTIES\s)
      | (?P<json>\{))""",
    re.VERBOSE | re.DOTALL,
)
_IIIF = re.compile(rb'iiif\.io\\?/api|iiif\\?/image-api|"sc:[A-Z]|"(?:Manifest|Canvas|AnnotationPage)"')


def read_descriptor(url: str, read: Callable[[int], bytes]) -> ViewerContents | None:
    """None if the body is something else. `read` gives up to so many of its first bytes."""
    if not (start := _START.match(read(_START_LENGTH))):
        return None
    head = read(_SNIFF_LENGTH)
    if start.lastgroup == "json":
        return _read_iiif(read(MAX_DESCRIPTOR_BYTES + 1), url) if _IIIF.search(head) else None
    reader = read_zoomify if start.lastgroup == "zoomify" else read_deep_zoom
    return _tiled(reader(head.decode(errors="replace"), url))


def _tiled(pyramid: Pyramid | None) -> ViewerContents | None:
    return ViewerContents(pyramid=pyramid) if pyramid else None


def _read_iiif(data: bytes, url: str) -> ViewerContents | None:
    if len(data) > MAX_DESCRIPTOR_BYTES:
        return ViewerContents(is_too_large=True)
    try:
        root = msgspec.json.decode(data.decode("utf-8-sig", "replace"))
        if type_of(root) in DOCUMENTS:
            return read_manifest(root, url)
        is_image = "image" in f"{root.get('@context')} {root.get('protocol')} {root.get('profile')}"
        return _tiled(IiifImage(root, url) if is_image else None)
    except (ValueError, RecursionError):
        return None
