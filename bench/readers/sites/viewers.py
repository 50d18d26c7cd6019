"""Viewers that fetch tiles as the reader zooms. Only tiles that reach the screen count."""

from bench.readers.reader import SiteReader
from bench.readers.stage import Exhibit, Stage, as_json
from tests.support.web import response

TILE = (256, 256)
DEEP_ZOOM = """<?xml version="1.0"?>
<Image xmlns="http://schemas.microsoft.com/deepzoom/2008" Format="jpg" Overlap="0" TileSize="256">
  <Size Width="3072" Height="2048"/>
</Image>"""


def serve_openseadragon(stage: Stage) -> None:
    stage.route("/exhibit/map.dzi", lambda hit: response(DEEP_ZOOM, "application/xml"))
    stage.pictures(r"/exhibit/map_files/(\d+/\d+_\d+)\.jpg", TILE)
    stage.page(
        stage.library("openseadragon", "build/openseadragon/openseadragon.min.js")
        + """<div id="viewer" style="width: 720px; height: 480px"></div>
        <script>
          const prefixUrl = "/lib/openseadragon/build/openseadragon/images/";
          OpenSeadragon({id: "viewer", prefixUrl, tileSources: "map.dzi", drawer: "canvas", animationTime: 0.1});
        </script>"""
    )


def read_openseadragon(reader: SiteReader) -> None:
    reader.look_at_pictures(6, named="10/")
    for level in (11, 12):
        reader.click(".openseadragon-canvas")
        reader.pause(0.8)  # tiles that only pass through the view are not counted
        reader.look_at_pictures(8, named=f"{level}/")


def serve_leaflet(stage: Stage) -> None:
    places = [{"at": [10 * n - 30, 25 * n - 60], "photo": f"img/place{n}.jpg"} for n in range(1, 5)]
    stage.route("/exhibit/places.json", lambda hit: as_json(places))
    stage.pictures(r"/exhibit/tiles/(\d+/\d+/\d+)\.jpg", TILE)
    stage.pictures()
    stage.page(
        stage.library("leaflet", "dist/leaflet.css", "dist/leaflet.js")
        + """<div id="map" style="width: 800px; height: 500px"></div>
        <script>
          const map = L.map("map").setView([0, 0], 2);
          L.tileLayer("tiles/{z}/{x}/{y}.jpg", {minZoom: 2, maxZoom: 4}).addTo(map);
          fetch("places.json").then((reply) => reply.json()).then((places) => places.forEach((place) =>
            L.marker(place.at).addTo(map).bindPopup(`<img width="100" src="${place.photo}">`)));
        </script>"""
    )


def read_leaflet(reader: SiteReader) -> None:
    reader.look_at_pictures(8, named="2/")
    with reader.attempt():
        for n in range(4):
            reader.click(f".leaflet-marker-icon >> nth={n}")
            reader.look_at_pictures(named=f"place{n + 1}")
            reader.click(".leaflet-popup-close-button")
    for level in (3, 4):
        reader.click(".leaflet-control-zoom-in")
        reader.pause()
        reader.look_at_pictures(8, named=f"{level}/")


OPENSEADRAGON = Exhibit(serve_openseadragon, read_openseadragon, things=6 + 8 + 8)
LEAFLET = Exhibit(serve_leaflet, read_leaflet, things=3 * 8 + 4)
