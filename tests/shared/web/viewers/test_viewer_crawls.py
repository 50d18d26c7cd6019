"""Crawls of pages with real viewers."""

import json

from hirsel.shared.web.viewers.contents import MAX_DESCRIPTOR_BYTES
from tests.shared.web.viewers.images import deep_zoom, info, tiles
from tests.support.apps import app_file
from tests.support.web import links, response

PAGE = """<link rel=stylesheet href=/leaflet.css><script src=/leaflet.js></script><script src=/iiif.js></script>
<div id=book style="width: 400px; height: 300px"></div><div id=map style="width: 200px; height: 200px"></div>
<script>
  L.map("map", {zoomControl: false}).setView([0, 0], 1).addLayer(L.tileLayer("/t/{z}/{x}/{y}.png"));
  fetch("/book").then((reply) => reply.json()).then((book) => {
    const service = book.items[0].items[0].items[0].body.service[0].id;
    L.map("book", {center: [0, 0], crs: L.CRS.Simple, zoom: 0, zoomControl: false})
      .addLayer(L.tileLayer.iiif(service + "/info" + ".json", {quality: "gray"}));
  });
</script>"""


def serve_book(site):
    canvases = []
    for n in (1, 2):
        base = site.url(f"/iiif/{n}")
        site.file(
            f"/iiif/{n}/info.json",
            json.dumps(info(3, 400, 300, base=base, tiles=tiles(256, 1, 2))),
            "application/ld+json",
        )
        body = {"type": "Image", "service": [{"id": base, "type": "ImageService3", "profile": "level1"}]}
        canvases.append({"type": "Canvas", "items": [{"type": "AnnotationPage", "items": [{"body": body}]}]})
    site.file("/book", json.dumps({"type": "Manifest", "items": canvases}), "application/json")


def test_a_book_and_a_map_are_taken_beyond_what_the_page_showed(chromium, hirsel, web):
    site = web.site()
    site.page("/", PAGE)
    site.file("/leaflet.css", ".leaflet-pane, .leaflet-tile {position: absolute}", "text/css")
    site.file("/leaflet.js", app_file("leaflet/dist/leaflet.js"), "text/javascript")
    site.file("/iiif.js", app_file("leaflet-iiif/leaflet-iiif.js"), "text/javascript")
    serve_book(site)
    picture, missing = site.routes[site.images("/picture.png")[0]], response("", "text/plain", 404)
    has = ("/iiif/", "/t/1/", "/t/3/")  # a level that is missing must not end the others
    site.fallback = lambda hit: picture if hit.target.startswith(has) else missing
    hirsel.crawl([site.url()], render="auto").holds(
        site,
        "/iiif/2/256,256,144,44/144,44/0/default.jpg",
        "/iiif/2/256,256,144,44/144,44/0/gray.jpg",
        *(f"/t/3/{x}/{y}.png" for x in range(8) for y in range(8)),
    )
    assert site.asked("/t/2/0/0.png") and hirsel.outcomes() == ["complete"]


def test_a_bound_or_a_busy_server_makes_a_seed_partial_and_an_absent_tile_does_not(laptop, web):
    small, large, busy = web.site(), web.site(), web.site()
    small.page("/", links("/map.dzi"))
    small.file("/map.dzi", deep_zoom(4000, 100), "application/octet-stream")
    finest = small.images(*(f"/map_files/12/{column}_0.png" for column in range(16)))
    large.page("/", links("/book"))
    large.file("/book", '{"type": "Manifest"' + " " * MAX_DESCRIPTOR_BYTES + "}", "application/json")
    busy.page("/", links("/map.dzi"))
    busy.file("/map.dzi", deep_zoom(100, 100), "application/xml")
    busy.fallback = lambda hit: response("", "text/plain", 502 if "_files" in hit.target else 404)
    laptop.crawl([small.url(), large.url(), busy.url()], retry_delay=0.01).holds(small, *finest)
    assert laptop.outcomes() == ["complete", "partial", "partial"]
    assert "over 32 MiB" in laptop.run("report", "job").stdout
