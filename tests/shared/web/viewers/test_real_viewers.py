"""The tiles that Hirsel works out, against those that OpenSeadragon and Leaflet work out themselves."""

import json

import pytest

from hirsel.shared.web.viewers.map_grids import grids_in, tiles_around
from hirsel.shared.web.viewers.spellings import image_requests, spellings_in
from tests.hirsel.replay.conftest import chromium  # noqa: F401
from tests.shared.web.viewers.images import BASE, deep_zoom, info, read, tiles
from tests.support.apps import app_file

SCRIPTS = (
    "openseadragon/build/openseadragon/openseadragon.min.js",
    "leaflet/dist/leaflet.js",
    "leaflet-iiif/leaflet-iiif.js",
)
OPENSEADRAGON = """([data, url]) => {
    if (typeof data == "string") data = new DOMParser().parseFromString(data, "text/xml");
    const type = OpenSeadragon.TileSource.determineType(null, data, url), urls = [];
    const source = new type(type.prototype.configure.call({}, data, url));
    for (let level = source.minLevel; level <= source.maxLevel; level++)
        for (let x = 0; x < source.getNumTiles(level).x; x++)
            for (let y = 0; y < source.getNumTiles(level).y; y++) urls.push(source.getTileUrl(level, x, y));
    return urls;
}"""
LEAFLET_IIIF = """async ([data, url, options]) => {
    window.fetch = async () => new Response(JSON.stringify(data));
    const layer = L.tileLayer.iiif(url, options), urls = [];
    await layer._infoPromise;
    layer._tierSizes.forEach(([columns, rows], z) => {
        layer._tileZoom = z;
        for (let x = 0; x < columns; x++) for (let y = 0; y < rows; y++) urls.push(layer.getTileUrl({x, y}));
    });
    return urls;
}"""
LEAFLET = """([form, options, zoom]) => {
    const box = document.body.appendChild(document.createElement("div")), urls = [];
    box.style = "width: 800px; height: 500px";
    const quadkey = ({x, y, z}) => [...Array(z).keys()].reverse().map((n) => (x >> n & 1) + 2 * (y >> n & 1)).join("");
    const layer = L.tileLayer(form, {...options, quadkey});
    layer.createTile = (at) => (urls.push(layer.getTileUrl(at)), document.createElement("div"));
    L.map(box).setView([55.95, -3.19], zoom).addLayer(layer);
    return urls;
}"""
HALVED = [{"width": 3001 >> n, "height": 2003 >> n} for n in (3, 2, 1)]
TILED = {
    "2": info(tiles=tiles(512, 1, 2, 4, 8)),
    "3": info(3, tiles=tiles(512, 1, 2, 4, 8, 16, 32)),
    "level 0": info(level=0, tiles=tiles(256, 1, 2, 4)),
    "sizes rounded down": info(3, tiles=tiles(512, 1, 2, 4, 8), sizes=HALVED),
    "narrow": info(2, 400, 1500, tiles=tiles(512, 1, 2, 4)),
    "small": info(3, 300, 200, tiles=tiles(512, 1)),
    "exact": info(2, 1024, 1024, tiles=tiles(512, 1, 2)),
}
OTHERS = {
    "no tiles listed": info(level=2),
    "only sizes": info(level=0, sizes=HALVED),
    "only sizes, 3": info(3, level=0, sizes=HALVED),
    "oblong tiles": info(tiles=tiles(1024, 1, 2, 4, height=256)),
    "two kinds of tile": info(tiles=tiles(256, 1, 2) + tiles(1024, 4, 8)),
    "preferred format": info(3, tiles=tiles(512, 1, 2), preferredFormats=["tif", "png"]),
}


@pytest.fixture(scope="module")
def page(chromium):  # noqa: F811
    page = chromium.new_page()
    for path in SCRIPTS:
        page.add_script_tag(content=app_file(path).decode())
    return page


def as_json(value):
    return json.loads(json.dumps(value))


def test_iiif_tiles_are_spelt_as_viewers_spell_them(page):
    for name, about in (TILED | OTHERS).items():
        arguments = as_json([about, f"{BASE}/info.json", {}])
        asked = set(page.evaluate(OPENSEADRAGON, arguments))
        asked |= set(page.evaluate(LEAFLET_IIIF, arguments) if name in TILED else ())
        ours = set(read(about).pyramid.tiles())
        assert asked and not asked - ours, name
        assert len(ours - asked) <= 6, name


@pytest.mark.parametrize(
    ("about", "options"),
    [(OTHERS["no tiles listed"], {}), (TILED["3"], {"tileSize": 300}), (TILED["2"], {"quality": "gray"})],
)
def test_a_spelling_learnt_on_one_image_serves_for_another(page, about, options):
    other = about | {"width": 1777, "height": 2999}
    first, second = (
        page.evaluate(LEAFLET_IIIF, as_json([each, f"{BASE}/info.json", options])) for each in (about, other)
    )
    [(origin, spelling)] = spellings_in(image_requests(first[:7]), [read(about).pyramid])
    assert origin == "http://images.test"
    assert set(second) - set(read(other).pyramid.tiles())
    assert not set(second) - set(read(other).pyramid.tiles([spelling]))


def test_deep_zoom_and_zoomify_tiles_are_those_that_openseadragon_asks_for(page):
    image = {"xmlns": "http://schemas.microsoft.com/deepzoom/2008", "Format": "jpg", "TileSize": "256"}
    for descriptor, url in [
        (deep_zoom(3001, 2003), "http://a.test/maps/v1.2.dzi"),
        (deep_zoom(1024, 100, 512), "http://a.test/map.xml?key=1"),
        (deep_zoom(700, 700), "http://a.test/iipsrv?DeepZoom=/scans/map.tif.dzi"),
        (
            {"Image": image | {"Url": "http://b.test/t/", "Size": {"Width": 513, "Height": 9}}},
            "http://a.test/m",
        ),
    ]:
        assert set(read(descriptor, url).pyramid.tiles()) == set(
            page.evaluate(OPENSEADRAGON, [descriptor, url])
        )
    source = {"type": "zoomifytileservice", "width": 5000, "height": 4000, "tilesUrl": "http://a.test/z/"}
    properties = '<IMAGE_PROPERTIES WIDTH="5000" HEIGHT="4000" NUMTILES="429" VERSION="1.8" TILESIZE="256" />'
    ours = read(properties, "http://a.test/z/ImageProperties.xml").pyramid.tiles()
    assert set(ours) == set(page.evaluate(OPENSEADRAGON, [source, ""]))


@pytest.mark.parametrize(
    ("form", "options"),
    [
        ("http://{s}.maps.test/{z}/{x}/{y}.png", {}),
        ("http://m{s}.maps.test/v4/{z}/{x}/{y}@2x.vector.pbf?key=7", {"subdomains": "1234"}),
        ("http://{s}.maps.test/1.0.0/{z}/{x}/{y}.jpg", {"tms": True}),
        ("http://maps.test/MapServer/tile/{z}/{y}/{x}", {}),
        ("http://maps.test/vt?lyrs=m&x={x}&y={y}&z={z}", {}),
        ("http://maps.test/wmts?TILEMATRIX=EPSG:3857:{z}&TILEROW={y}&TILECOL={x}&FORMAT=png", {}),
        ("http://maps.test/a{quadkey}.jpeg?g=1", {}),
    ],
)
def test_a_map_can_be_zoomed_three_levels_each_way(page, form, options):
    shown = page.evaluate(LEAFLET, [form, options, 11])
    [grid] = grids_in(shown)
    ours = set(tiles_around(grid, shown))
    for zoom in range(8, 15):
        assert not set(page.evaluate(LEAFLET, [form, options, zoom])) - ours, zoom
    assert len(ours) < 700
