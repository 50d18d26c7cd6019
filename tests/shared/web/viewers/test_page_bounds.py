"""Maps and images of which a page has more than can be worked out."""

import pytest

from hirsel.shared.web.viewers.map_areas import coordinate_map_in
from hirsel.shared.web.viewers.page_requests import infer

WMS = "http://a.test/wms?SERVICE=WMS&REQUEST=GetMap&LAYERS={}&BBOX={}"


@pytest.mark.parametrize(
    ("urls", "server"),
    [
        ([WMS.format("a", "0,0,1.5,1"), WMS.format("a", "1.5000000001%2C0%2C3%2C1")], "http://a.test/wms"),
        (
            [f"http://a.test/MapServer/export?bbox=-{n},-{n},{n},{n}" for n in (1, 2)],
            "http://a.test/MapServer/export",
        ),
        ([WMS.format("a", "0,0,1,1")], None),
        ([WMS.format("a", "0,0,1,1"), WMS.format("a", "5,5,6,6")], None),
        ([WMS.format("a", "0,0,1,1"), WMS.format("b", "0,0,1,1")], None),
        ([f"http://a.test/places?bbox=0,0,{n},{n}" for n in (1, 2)], None),
    ],
    ids=["tiles", "zoomed", "one picture", "places apart", "previews of layers", "a search"],
)
def test_a_map_that_asks_by_coordinates(urls, server):
    assert coordinate_map_in(urls) == server


@pytest.mark.parametrize("more", [0, 1])
def test_more_maps_or_images_than_are_taken(more):
    maps = [f"http://a.test/tiles/2/{n * 3}/0.png" for n in range(50 + more)]
    zoomify = [f"http://a.test/{n}/TileGroup0/0-0-0.jpg" for n in range(10 + more)]
    inline = "".join(
        f"Image: {{xmlns: 'deepzoom', Url: '/{n}/', Format: 'jpg', TileSize: 256, Width: 2, Height: 2}}"
        for n in range(500 + more)
    )
    for requests, markup in [(maps, ""), (zoomify, "size: [600, 400]"), ([], inline)]:
        assert infer(requests, [], [], [("http://a.test/", markup)]).is_cut == bool(more)
