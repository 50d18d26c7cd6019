"""Recognises a map's tiles among a page's requests, and works out those of the same area at other zoom levels.

Tile (x, y) is covered by tiles 2x and 2x + 1, 2y and 2y + 1 of the next level. That holds whichever of x and y comes
first, and whether y counts from the north or the south, so XYZ, TMS, WMTS and ArcGIS need not be told apart.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import product
from typing import NamedTuple

LEVELS_EACH_WAY = 3
WHOLE_LEVELS = (
    2  # of those further in, so many cover all the area shown. The others cover one view of its middle
)
DEEPEST = 24
_WIDEST_VIEW = 16  # tiles
_MOST_VIEWS = 50  # of one layer
_MOST_HOSTS = 8
_SHORTEST_QUADKEY = 4
_NUMBER = r"(?:0|-?[1-9]\d{0,7})"
_IN_PATH = re.compile(
    rf"[/=](?P<z>\d\d?)/(?P<x>{_NUMBER})[/_](?P<y>{_NUMBER})(?=(?:@[\d.]+x)?(?:\.[a-z][\w.]*)?(?:[?&]|$))"
)
_IN_QUERY = {
    "z": re.compile(r"[?&/](?:z|zoom|l|level|tilematrix)=(?:[^&]{0,60}(?::|%3A))?(\d\d?)(?=&|$)", re.I),
    "x": re.compile(rf"[?&/](?:x|col|column|tilecol|tilex)=({_NUMBER})(?=&|$)", re.I),
    "y": re.compile(rf"[?&/](?:y|row|tilerow|tiley)=({_NUMBER})(?=&|$)", re.I),
}
_QUADKEY = re.compile(r"(?:/[a-z]?|[?&](?:q|quad|quadkey|key)=)([0-3]{1,24})(?=(?:\.[a-z]+)?(?:[?&]|$))")
_SHARD = re.compile(r"(?<=://)(?:[a-h]|[a-z.-]{0,30}(?:\d|-[a-h]))(?=\.[a-z])")
_SAYS_TILE = re.compile(r"tile|wmts|\btms\b|\.(?:pbf|mvt)\b", re.I)


class Tile(NamedTuple):
    z: int
    x: int
    y: int


class MapLayer(NamedTuple):
    """A layer of a map. In `form`, {z}, {x}, {y}, {q} (a quadkey) and {s} (the start of the host) are to be filled."""

    form: str
    requested: dict[Tile, str]  # in order, each with its {s}


class _MapView(NamedTuple):
    z: int
    columns: range
    rows: range

    def covers(self, other: "_MapView") -> bool:
        """Whether the other view is further in, and starts within this one."""
        by = other.z - self.z
        return by > 0 and other.columns[0] >> by in self.columns and other.rows[0] >> by in self.rows


# How libraries spread tiles over hosts a, b and c: the number that is taken modulo the count of hosts.
_SPREADS: tuple[Callable[[Tile], int], ...] = (
    lambda tile: abs(tile.x + tile.y),  # Leaflet and MapLibre
    lambda tile: (tile.x << tile.z) + tile.y,  # OpenLayers
    lambda tile: (tile.y << tile.z) + tile.x,  # the same, where y comes first
    lambda tile: tile.x + (1 << tile.z) - 1 - tile.y,  # these two, where y counts from the south
    lambda tile: (tile.x << tile.z) + (1 << tile.z) - 1 - tile.y,
    lambda tile: tile.x + 2 * tile.y,  # Google's, and a quadkey's last digit
    lambda tile: tile.x % 2 + 2 * (tile.y % 2),
)


def grids_in(urls: Iterable[str]) -> list[MapLayer]:
    layers: defaultdict[str, dict[Tile, str]] = defaultdict(dict)
    for url in urls:
        if found := _as_tile(url):
            form, tile = found
            shard = _SHARD.search(form)
            layers[_SHARD.sub("{s}", form, 1)].setdefault(tile, shard[0] if shard else "")
    return [MapLayer(form, tiles) for form, tiles in layers.items() if _is_grid(form, tiles)]


def is_tile(url: str) -> bool:
    """Whether the URL has the form of a tile's. A short quadkey is as likely a picture's number, such as 12.jpg."""
    found = _as_tile(url)
    return found is not None and ("{q}" not in found[0] or found[1].z >= _SHORTEST_QUADKEY)


def has_too_many_views(grid: MapLayer, unprompted: Collection[str]) -> bool:
    return len(_blocks(_shown(grid, unprompted))) > _MOST_VIEWS


def tiles_around(grid: MapLayer, unprompted: Collection[str]) -> Iterator[str]:
    """The URLs of the area that the page showed by itself, nearest levels first.

    `unprompted` are the requests that no control caused. Without any, the first level that was requested counts.
    """
    views = _without_transit(_blocks(_shown(grid, unprompted))[:_MOST_VIEWS])
    shards_for = _shard_rule(grid.requested)
    is_world = all(0 <= each < 1 << tile.z for tile in grid.requested for each in tile[1:])
    steps = sorted(range(-LEVELS_EACH_WAY, LEVELS_EACH_WAY + 1), key=abs)
    for step, view in product(steps, views):
        if int("{q}" in grid.form) <= (z := view.z + step) <= DEEPEST:
            for y, x in product(_span(view.rows, step), _span(view.columns, step)):
                if not is_world or (0 <= x < 1 << z and 0 <= y < 1 << z):
                    yield from (_url(grid.form, Tile(z, x, y), each) for each in shards_for(Tile(z, x, y)))


def _shown(grid: MapLayer, unprompted: Collection[str]) -> list[Tile]:
    shown = [tile for tile, shard in grid.requested.items() if _url(grid.form, tile, shard) in unprompted]
    first_level = next(iter(grid.requested)).z
    return shown or [tile for tile in grid.requested if tile.z == first_level]


def _blocks(tiles: list[Tile]) -> list[_MapView]:
    """The blocks of neighbouring tiles: a page may have several maps, and a map may move as it opens."""
    views: list[_MapView] = []
    left = dict.fromkeys(tiles)
    while left:
        block = [next(iter(left))]
        del left[block[0]]
        for z, x, y in block:
            for near in (Tile(z, x + across, y + down) for across, down in product((-1, 0, 1), repeat=2)):
                if near in left:
                    del left[near]
                    block.append(near)
        _, columns, rows = (
            range(min(each), max(each) + 1)[:_WIDEST_VIEW] for each in zip(*block, strict=True)
        )
        views.append(_MapView(block[0].z, columns, rows))
    return views


def _without_transit(views: list[_MapView]) -> list[_MapView]:
    """Leaves out the levels that a map only flew through."""
    return [
        view
        for view in views
        if not (any(view.covers(each) for each in views) and any(each.covers(view) for each in views))
    ]


def _as_tile(url: str) -> tuple[str, Tile] | None:
    """The URL with its numbers left open, and the tile that it names."""
    spans = {name: found.span(1) for name, pattern in _IN_QUERY.items() if (found := pattern.search(url))}
    if len(spans) < len(_IN_QUERY) and (found := _IN_PATH.search(url)):
        spans = {name: found.span(name) for name in "zxy"}
    if len(spans) == len(_IN_QUERY):
        tile = Tile(*(int(url[slice(*spans[name])]) for name in "zxy"))
        for name, (start, end) in sorted(spans.items(), key=lambda each: each[1], reverse=True):
            is_padded = name == "z" and url[start] == "0" and end - start > 1
            url = f"{url[:start]}{{{'zz' if is_padded else name}}}{url[end:]}"
        return (url, tile) if tile.z <= DEEPEST else None
    if found := _QUADKEY.search(url, url.find("/", 8)):
        x, y = (int("".join(str(int(digit) >> bit & 1) for digit in found[1]), 2) for bit in (0, 1))
        return f"{url[: found.start(1)]}{{q}}{url[found.end(1) :]}", Tile(len(found[1]), x, y)
    return None


def _is_grid(form: str, tiles: Collection[Tile]) -> bool:
    """Dates and ids look like tiles too, but do not come as a square of neighbours."""
    is_named = _SAYS_TILE.search(form) is not None
    if "{q}" in form:  # 0.jpg to 3.jpg are a square of quadkeys, and 10.jpg to 13.jpg too
        tiles, is_named = {tile for tile in tiles if is_named or tile.z >= _SHORTEST_QUADKEY}, False
    return is_named or any(
        all(each in tiles for each in ((z, x + 1, y), (z, x, y + 1), (z, x + 1, y + 1))) for z, x, y in tiles
    )


def _span(shown: range, step: int) -> range:
    """The columns, or rows, to take `step` levels further in."""
    start, end = shown.start, shown.stop
    if 0 <= step <= WHOLE_LEVELS:
        margin = int(step == 0)  # a reader's window may be larger than the crawler's
        return range((start << step) - margin, (end << step) + margin)
    # The view's true middle may be half a tile from the middle of its tiles, and zooming in magnifies that.
    middle, reach = (start + end) / 2 * 2.0**step, (end - start) / 2 + max(2.0**step / 2, 1)
    return range(int((middle - reach) // 1), -int(-(middle + reach) // 1))


def _shard_rule(requested: dict[Tile, str]) -> Callable[[Tile], list[str]]:
    """Gives the hosts to ask for a tile: one for each rule that fits the requests, or else all that were used."""
    shards = sorted(set(requested.values()))[:_MOST_HOSTS]
    fitting = [
        spread
        for spread in _SPREADS
        if all(shards[spread(tile) % len(shards)] == shard for tile, shard in requested.items())
    ]
    return lambda tile: sorted({shards[spread(tile) % len(shards)] for spread in fitting}) or shards


def _url(form: str, tile: Tile, shard: str) -> str:
    z, x, y = tile
    values = {"z": z, "zz": f"{z:02}", "x": x, "y": y, "s": shard}
    if "{q}" in form:
        values["q"] = "".join(str((x >> bit & 1) + 2 * (y >> bit & 1)) for bit in reversed(range(z)))
    return re.sub(r"\{(zz?|[xysq])\}", lambda name: str(values.get(name[1], name[0])), form)
