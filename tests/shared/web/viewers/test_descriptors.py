"""Reading manifests and descriptors, and telling tiles from what only looks like them."""

import json

import pytest

from hirsel.shared.web.viewers.contents import WholeSpelling, first_of
from hirsel.shared.web.viewers.map_grids import grids_in
from hirsel.shared.web.viewers.page_requests import infer
from tests.shared.web.viewers.images import BASE, deep_zoom, info, read, tiles

SITE = "http://a.test"


def paths(urls):
    return [url.removeprefix(SITE) for url in urls]


def test_a_manifest_of_version_2_gives_what_viewers_load_and_no_mere_names():
    service = {"@id": "/iiif/1/", "profile": "http://iiif.io/api/image/2/level2.json"}
    tiled = {"@id": "/master.tif", "@type": "dctypes:Image", "service": service}
    choice = {"@type": "oa:Choice", "default": tiled, "item": [{"@id": "/uv.jpg", "@type": "dctypes:Image"}]}
    canvas = {
        "@id": "/canvas/1",
        "@type": "sc:Canvas",
        "thumbnail": "/small.jpg",
        "images": [{"@id": "/annotation/1", "@type": "oa:Annotation", "on": "/canvas/1", "resource": choice}],
        "otherContent": [{"@id": "/list/1", "@type": "sc:AnnotationList"}],
    }
    manifest = {
        "@type": "sc:Manifest",
        "within": {"@id": "/library", "@type": "sc:Collection"},
        "service": {"@id": "/search", "profile": "http://iiif.io/api/search/1/search"},
        "rendering": {"@id": "/book.pdf"},
        "sequences": [{"@id": "/sequence", "@type": "sc:Sequence", "canvases": [canvas]}],
    }
    contents = read(manifest, f"{SITE}/m")
    assert paths(contents.files) == ["/small.jpg", "/iiif/1/info.json", "/uv.jpg", "/list/1"]
    assert paths(contents.links) == ["/book.pdf"]
    assert paths(contents.thumbnails)[0] == "/iiif/1/full/,120/0/default.jpg"


def test_a_manifest_and_a_collection_of_version_3():
    service = {"id": "/iiif/1", "type": "ImageService3", "profile": "level0"}
    bodies = [
        {"id": "/page.jpg", "type": "Image", "service": [service]},
        {"type": "SpecificResource", "source": {"id": "/song.mp3#t=5", "type": "Sound"}},
        {"id": "/comment", "type": "TextualBody", "value": "A gloss"},
    ]
    page = {"id": "/page/1", "type": "AnnotationPage", "items": [{"type": "Annotation", "body": bodies}]}
    canvas = {
        "id": "/c",
        "type": "Canvas",
        "items": [page],
        "annotations": [{"id": "/notes", "type": "AnnotationPage"}],
    }
    contents = read({"type": "Manifest", "items": [canvas]}, f"{SITE}/m")
    assert paths(contents.files) == ["/iiif/1/info.json", "/page.jpg", "/song.mp3", "/notes"]
    assert not contents.thumbnails
    members = [{"id": "/m", "type": "Manifest"}, {"id": "/more", "type": "Collection"}]
    assert paths(read({"type": "Collection", "items": members}, f"{SITE}/all").files) == ["/m", "/more"]


@pytest.mark.parametrize(
    "body",
    [
        '{"name": "An app", "icons": []}',
        '{"results": [{"@context": "http://iiif.io/api/presentation/2/context.json"}]}',
        '{"@type": "sc:Manifest", ',
        '{"@type": "sc:Manifest", "items": ' + "[" * 100_000,
        '{"Image": {"Width": 800, "Height": 600}}',
        json.dumps(info(width=0)),
        json.dumps(info(tiles="many")),
        deep_zoom(100, 100, side=0),
    ],
    ids=range(8),
)
def test_other_and_broken_files_are_no_descriptors(body):
    assert read(body) is None


@pytest.mark.parametrize("huge", [info(2, 2**30, 2**30, tiles=tiles(1, 1)), deep_zoom(10**8, 10**8, side=1)])
def test_a_huge_image_is_cut_off_after_its_coarse_levels(huge):
    urls, has_more = first_of(read(huge).pyramid.tiles(), 100)
    assert has_more and urls[0].endswith(("/full/1,/0/default.jpg", "/0/0_0.png"))


@pytest.mark.parametrize(
    "requests",
    [
        [f"/uploads/2020/{month}/{day}.jpg" for month in (10, 11) for day in (10, 11)],
        [f"/photos/20/0{month}/0{day}.jpg" for month in (1, 2) for day in (1, 2)],
        [f"/album/5/1/{n}.jpg" for n in range(9)],
        [f"/slides/{n}.jpg" for n in range(40)],
    ],
)
def test_dates_and_numbered_pictures_are_no_map(requests):
    assert grids_in(SITE + path for path in requests) == []


def test_levels_that_exploring_reached_do_not_widen_a_map():
    shown = [f"{SITE}/9/{x}/{y}.png" for x in (100, 101) for y in (200, 201)]
    zoomed = [f"{SITE}/14/{x}/{y}.png" for x in (3232, 3233) for y in (6432, 6433)]
    urls = infer(dict.fromkeys(shown + zoomed), zoomed, [], []).urls
    assert {int(path.split("/")[1]) for path in paths(urls)} == set(range(6, 13))


def test_each_of_two_maps_on_one_layer_is_followed():
    shown = [f"{SITE}/9/{x + far}/{y}.png" for far in (0, 300) for x in (100, 101) for y in (200, 201)]
    urls = paths(infer(dict.fromkeys(shown), [], [], []).urls)
    assert {"/10/200/400.png", "/10/803/403.png"} <= set(urls) and "/10/500/400.png" not in urls


def test_an_image_that_a_script_describes_is_followed():
    script = """tileSources: {Image: {xmlns: "http://schemas.microsoft.com/deepzoom/2008", Url: "t/", Format: "jpg",
        Overlap: "2", TileSize: "256", Size: {Height: "200", Width: "300"}}}"""
    urls = paths(infer([f"{SITE}/p/t/8/0_0.jpg"], [], [], [(f"{SITE}/p/", script)]).urls)
    assert urls == [*(f"/p/t/{level}/0_0.jpg" for level in range(8)), "/p/t/9/0_0.jpg", "/p/t/9/1_0.jpg"]
    requests = [f"{SITE}/z/TileGroup0/0-0-0.jpg", f"{SITE}/d_files/3/0_0.jpg"]
    assert paths(infer(requests, [], [], []).urls) == ["/z/ImageProperties.xml", "/d.dzi"]


@pytest.mark.parametrize(
    "size", ["size: [2048, 1000]", "width: 2048, height: 1000", 'data-height="1000" data-width="2048"']
)
def test_a_zoomify_image_takes_its_size_from_the_page(size):
    asked, markup = [f"{SITE}/z/TileGroup0/3-4-1.jpg"], f"<canvas width=768 height=512></canvas> {size}"
    urls = paths(infer(asked, [], [], [(SITE, markup)]).urls)
    assert (len(urls), urls[-1]) == (1 + 2 + 8 + 32, "/z/TileGroup0/3-7-3.jpg")
    described = [*asked, f"{SITE}/z/ImageProperties.xml"]
    assert infer(described, [], [], [(SITE, markup)]).urls == []


def test_thumbnails_are_learnt_but_not_crops_or_one_images_size():
    requests = [f"{BASE}{n}/full/!150,150/0/default.jpg" for n in ("", "2")]
    requests += [f"{BASE}/full/777,/0/default.jpg", f"{BASE}/13,17,400,300/200,/0/default.jpg"]
    learnt = infer(requests, [], [read(info(tiles=tiles(512, 1, 2))).pyramid], []).spellings
    assert learnt == {("http://images.test", WholeSpelling("full/!150,150/0/default.jpg"))}
