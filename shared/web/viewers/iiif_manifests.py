"""What a IIIF manifest, collection or list of annotations (Presentation API 2 and 3) leads a viewer to load."""

import re
from collections.abc import Iterator
from typing import Any

from more_itertools import always_iterable

from hirsel.shared.web.urls import resolve
from hirsel.shared.web.viewers.contents import ViewerContents
from hirsel.shared.web.viewers.iiif_images import LARGEST_PREVIEW, can_scale

Node = dict[str, Any]

DOCUMENTS = frozenset(
    {
        "manifest",
        "collection",
        "sequence",
        "layer",
        "annotationlist",
        "annotationpage",
        "annotationcollection",
    }
)
_MEDIA = frozenset(
    {"image", "video", "movingimage", "sound", "audio", "text", "document", "dataset", "model"}
)
# Keys that lead down into the object. `within` and `partOf` lead up, to the rest of a library.
_INNER = frozenset(
    """sequences mediaSequences canvases elements images items members manifests collections resource resources
    body default item source full provider annotations otherContent first next thumbnail logo placeholderCanvas
    accompanyingCanvas placeholderContainer accompanyingContainer""".split()  # noqa: SIM905
)
_ADDRESSES = frozenset({"thumbnail", "logo", "otherContent", "manifests", "collections", "first", "next"})
_OFFERED = ("rendering", "homepage", "related", "seeAlso")
_HELD_INLINE = ("items", "resources", "canvases", "chars", "value")
_IMAGE_SERVICE = re.compile(r"api/image|image-api|ImageService|^level[012]\b")
_THUMBNAIL_SIZES = (",120", "90,", "200,")  # Mirador's, and Universal Viewer's two
_MOST_NESTED = 30


def type_of(node: Node) -> str:
    """Without its prefix and in lower case, so that both versions agree."""
    return str(next(always_iterable(node.get("@type") or node.get("type")), "")).rpartition(":")[2].lower()


def read_manifest(root: Node, url: str) -> ViewerContents:
    contents = ViewerContents()
    for key, node in _nodes(root, _MOST_NESTED):
        services = [each for each in _objects(node.get("service")) if _is_image_service(each)]
        for service in services:
            contents.files.append(f"{_id_of(service).rstrip('/')}/info.json")
            contents.thumbnails += _thumbnails(service)
        if key and _id_of(node) and _is_loaded(key, node, services):
            contents.files.append(_id_of(node))
        contents.links += (_id_of(each) for name in _OFFERED for each in _objects(node.get(name)))
    for urls in (contents.files, contents.links, contents.thumbnails):
        resolved = (resolve(each.partition("#")[0], url) for each in dict.fromkeys(urls) if each)
        urls[:] = [each for each in resolved if each and each != url]
    return contents


def _nodes(node: Node, depth: int, key: str = "") -> Iterator[tuple[str, Node]]:
    """Each object, with the key that it is under."""
    yield key, node
    for name, value in node.items() if depth else ():
        if name in _INNER:
            for child in _objects(value):
                yield from _nodes(child, depth - 1, name)


def _objects(value: object) -> list[Node]:
    """A value may be one object or a list, and an object may be only its address."""
    values = value if isinstance(value, list) else [value]
    return [
        each if isinstance(each, dict) else {"id": each} for each in values if isinstance(each, dict | str)
    ]


def _id_of(node: Node) -> str:
    address = node.get("@id") or node.get("id")
    return address if isinstance(address, str) else ""


def _is_image_service(service: Node) -> bool:
    signs = (str(service.get(name)) for name in ("profile", "@context", "type", "@type"))
    return bool(_id_of(service)) and any(map(_IMAGE_SERVICE.search, signs))


def _is_loaded(key: str, node: Node, services: list[Node]) -> bool:
    """Whether a viewer asks for the object's address. Most addresses in a manifest are only names."""
    kind = type_of(node)
    if kind in ("manifest", "collection"):
        return True
    if any(name in node for name in _HELD_INLINE):
        return False
    if key in _ADDRESSES or kind in DOCUMENTS:
        return True
    is_media = kind in _MEDIA or (not kind and "format" in node)
    return is_media and not any(map(can_scale, services))  # a tiled image's own address is the whole master


def _thumbnails(service: Node) -> Iterator[str]:
    sizes: list[str] = [*_THUMBNAIL_SIZES] if can_scale(service) else []
    for size in _objects(service.get("sizes")):  # Mirador picks one of these, if the manifest lists them
        if isinstance(width := size.get("width"), int) and width <= LARGEST_PREVIEW:
            sizes.append(f"{width},{size.get('height', '')}")
    quality = "native" if "image-api" in str(service.get("profile")) else "default"
    return (f"{_id_of(service).rstrip('/')}/full/{size}/0/{quality}.jpg" for size in sizes)
