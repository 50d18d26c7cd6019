"""The size of a Zoomify image that a page's script gives to its viewer, in place of a descriptor file."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice

from more_itertools import unique_everseen

from hirsel.shared.web.viewers.contents import MAX_TILES
from hirsel.shared.web.viewers.deep_zoom import ZoomifyImage

ZOOMIFY_TILE = re.compile(r"(.+/)TileGroup\d+/\d+-\d+-\d+\.\w+")
MOST_IMAGES = 10  # of one page
_MOST_TRIED = 20  # sizes, for one image
_MOST_TAKEN = 3  # the size of the viewer's box may fit too
_SIDE = 256
_SIZE = re.compile(
    r"""\[\s{0,9}([1-9]\d{2,5})\s{0,9},\s{0,9}([1-9]\d{2,5})\s{0,9}\]
      | width["']?\s{0,9}[:=]\s{0,9}["']?([1-9]\d{2,5})\b\D{1,80}?height["']?\s{0,9}[:=]\s{0,9}["']?([1-9]\d{2,5})\b
      | height["']?\s{0,9}[:=]\s{0,9}["']?([1-9]\d{2,5})\b\D{1,80}?width["']?\s{0,9}[:=]\s{0,9}["']?([1-9]\d{2,5})\b""",
    re.IGNORECASE | re.VERBOSE,
)


def undescribed_images(requests: Collection[str]) -> dict[str, set[str]]:
    """The tiles that were requested of each image whose descriptor was not."""
    asked = defaultdict(set)
    for found in filter(None, map(ZOOMIFY_TILE.fullmatch, requests)):
        asked[found[1]].add(found[0])
    return {base: tiles for base, tiles in asked.items() if f"{base}ImageProperties.xml" not in requests}


def zoomify_in(asked: Mapping[str, set[str]], markups: Sequence[str]) -> Iterator[ZoomifyImage]:
    """Each image with the sizes in the markup that account for every tile which was requested."""
    for base, tiles in islice(asked.items(), MOST_IMAGES):
        sizes = islice(unique_everseen(_sizes_in(markups)), _MOST_TRIED)
        images = (ZoomifyImage(base, *size, _SIDE) for size in sizes)
        yield from islice(
            (each for each in images if tiles.issubset(islice(each.tiles(), MAX_TILES))), _MOST_TAKEN
        )


def _sizes_in(markups: Sequence[str]) -> Iterator[tuple[int, int]]:
    for markup in markups:
        for found in _SIZE.finditer(markup):
            yield int(found[1] or found[3] or found[6]), int(found[2] or found[4] or found[5])
