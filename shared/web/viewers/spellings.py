"""Learns from a page's requests how its viewer spells IIIF URLs, so that other images are asked for alike."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import product
from typing import NamedTuple, get_args

from hirsel.shared.web.urls import split
from hirsel.shared.web.viewers.contents import (
    MAX_TILES,
    Rounding,
    SizeForm,
    Spelling,
    TileSpelling,
    WholeSpelling,
    first_of,
)
from hirsel.shared.web.viewers.iiif_images import IiifImage

_REQUEST = re.compile(
    r"(.+)/((full|square|\d+,\d+,\d+,\d+)/(full|max|pct:[\d.]+|\^?!?(\d{0,6}),(\d{0,6}))/(!?\d+/[a-z]+\.[a-z]+(?:\?.*)?))"
)


class ImageRequest(NamedTuple):
    base: str
    suffix: str
    region: str
    size: str
    width: str
    height: str
    ending: str

    @property
    def is_whole(self) -> bool:
        return self.region in ("full", "square")


def image_requests(urls: Iterable[str]) -> dict[str, list[ImageRequest]]:
    """The IIIF requests among the URLs, by image."""
    by_image = defaultdict(list)
    for found in filter(None, map(_REQUEST.fullmatch, urls)):
        by_image[found[1]].append(ImageRequest(*found.groups("")))
    return by_image


def spellings_in(
    requests: Mapping[str, list[ImageRequest]], images: Collection[IiifImage]
) -> set[tuple[str, Spelling]]:
    """The spellings that the well-known ones do not cover, each with the origin of its image server."""
    learnt: set[tuple[str, Spelling]] = set()
    unexplained = dict(requests)
    for image in (each for each in images if each.base in requests):
        odd = _not_among(requests[image.base], image.tiles())
        if spelling := _tile_spelling(image, [each for each in odd if not each.is_whole]):
            learnt.add((split(image.base).origin, spelling))
            odd = _not_among(odd, image.tiles_spelt(spelling))
        unexplained[image.base] = odd
    # A size that is asked of only one image may have been worked out from that image's own.
    wholes = Counter(
        (split(base).origin, each.suffix)
        for base, odd in unexplained.items()
        for each in odd
        if each.is_whole
    )
    return learnt | {
        (origin, WholeSpelling(suffix)) for (origin, suffix), count in wholes.items() if count > 1
    }


def _not_among(requests: list[ImageRequest], tiles: Iterator[str]) -> list[ImageRequest]:
    known = set(first_of(tiles, MAX_TILES)[0])
    return [each for each in requests if f"{each.base}/{each.suffix}" not in known]


def _tile_spelling(image: IiifImage, odd: list[ImageRequest]) -> TileSpelling | None:
    """The spelling that explains most of these requests. None if they are crops, and not tiles."""
    sized = [each for each in odd if each.width or each.height]
    if not sized:
        return None
    form: SizeForm = "w,h" if sized[0].width and sized[0].height else "w," if sized[0].width else ",h"
    side = max(int(length or 0) for each in sized for length in (each.width, each.height))
    candidates = (
        TileSpelling(each, form, rounding, sized[0].ending)
        for each, rounding in product((0, side), get_args(Rounding))
    )
    missed = {each: len(_not_among(sized, image.tiles_spelt(each))) for each in candidates}
    best = min(missed, key=missed.__getitem__)
    return best if missed[best] <= len(sized) / 2 else None
