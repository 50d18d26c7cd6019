"""Recognises a map that asks for pictures by their coordinates, as WMS and ArcGIS's `export` do.

A script works those out to the last digit of a float, so no other view of such a map can be asked for in its stead.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple
from urllib.parse import unquote

_NUMBER = r"(-?\d{1,20}(?:\.\d{1,30})?(?:e[-+]?\d{1,3})?)"
_BOX = re.compile(rf"[?&]bbox={_NUMBER},{_NUMBER},{_NUMBER},{_NUMBER}(?=[,&]|$)", re.IGNORECASE)
_DRAWS = re.compile(r"[?&]request=getmap\b|Server/export(?:Image)?\?", re.IGNORECASE)
_SIZE = re.compile(r"[?&](?:width|height|size)=[^&]*", re.IGNORECASE)
_MOST_COMPARED = 50  # areas of one layer
_SLACK = 1e-6  # of an area's width, since neighbours' edges differ by rounding


class _Area(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    def meets(self, other: "_Area") -> bool:
        across = max(self.left, other.left) - min(self.right, other.right)
        down = max(self.bottom, other.bottom) - min(self.top, other.top)
        return max(across, down) <= _SLACK * (self.right - self.left)


def coordinate_map_in(urls: Iterable[str]) -> str | None:
    """The address of such a map's server. Pictures of places that lie apart are illustrations, and no map to move."""
    layers: defaultdict[str, dict[_Area, str]] = defaultdict(dict)
    for url in filter(_DRAWS.search, urls):
        if box := _BOX.search(plain := unquote(url)):
            layers[_SIZE.sub("", _BOX.sub("", plain))][_Area(*map(float, box.groups()))] = url
    for areas in layers.values():
        for one, other in combinations(list(areas)[:_MOST_COMPARED], 2):
            if one.meets(other):
                return areas[one].partition("?")[0]
    return None
