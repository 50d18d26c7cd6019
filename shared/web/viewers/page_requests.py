"""What a rendered page's requests show of its viewers and maps, and so what else they would ask for."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from msgspec import Struct

from hirsel.shared.web.viewers.contents import MAX_FILES, Spelling, first_of
from hirsel.shared.web.viewers.deep_zoom import MOST_INLINE, deep_zoom_in
from hirsel.shared.web.viewers.iiif_images import IiifImage
from hirsel.shared.web.viewers.map_grids import grids_in, has_too_many_views, tiles_around
from hirsel.shared.web.viewers.spellings import image_requests, spellings_in
from hirsel.shared.web.viewers.zoomify_sizes import MOST_IMAGES, ZOOMIFY_TILE, undescribed_images, zoomify_in

_DEEP_ZOOM_TILE = re.compile(r"(.+)_files/\d+/\d+_\d+\.\w+(\?.*)?")


class InferredTiles(Struct):
    urls: list[str] = []
    is_cut: bool = False  # there were more tiles, maps or images than are taken
    spellings: set[tuple[str, Spelling]] = set()  # each with the origin of its image server


def infer(
    requests: Collection[str],
    prompted: Collection[str],
    images: Collection[IiifImage],
    frames: Sequence[tuple[str, str]],
) -> InferredTiles:
    """`prompted` are the requests that controls caused. `frames` has the base URL and markup of each frame."""
    inline = [image for base, markup in frames for image in deep_zoom_in(markup, base)]
    described = (*(image.base for image in inline), *_described_by_file(requests))
    grids = grids_in(url for url in requests if not url.startswith(described))
    unprompted, iiif = set(requests).difference(prompted), image_requests(requests)
    undescribed = undescribed_images(requests)
    zoomify = list(zoomify_in(undescribed, [markup for _, markup in frames]))
    urls = chain(
        (f"{base}/info.json" for base, asked in iiif.items() if sum(not each.is_whole for each in asked) > 1),
        _descriptors_of(url for url in requests if not url.startswith(described)),
        *(tiles_around(grid, unprompted) for grid in grids),
        *(image.tiles() for image in inline),
        *(image.tiles() for image in zoomify),
    )
    new, is_cut = first_of((url for url in urls if url not in requests), MAX_FILES)
    is_cut |= len({image.base for image in inline}) > MOST_INLINE
    is_cut |= bool(zoomify) and len(undescribed) > MOST_IMAGES
    is_cut |= any(has_too_many_views(grid, unprompted) for grid in grids)
    return InferredTiles(new, is_cut, spellings_in(iiif, images))


def _described_by_file(requests: Collection[str]) -> set[str]:
    """The folders of the Deep Zoom images whose descriptors were requested. The extractor follows those."""
    stems = {(found[1], found[2] or "") for found in map(_DEEP_ZOOM_TILE.fullmatch, requests) if found}
    return {
        f"{stem}_files/"
        for stem, query in stems
        if any(f"{stem}{ending}{query}" in requests for ending in (".dzi", ".xml", ".js", ""))
    }


def _descriptors_of(requests: Iterator[str]) -> Iterator[str]:
    """A script may give a viewer an image's size itself. The descriptor is usually beside the tiles all the same."""
    for url in requests:
        if found := _DEEP_ZOOM_TILE.fullmatch(url):
            yield f"{found[1]}.dzi{found[2] or ''}"
        elif found := ZOOMIFY_TILE.fullmatch(url):
            yield f"{found[1]}ImageProperties.xml"
