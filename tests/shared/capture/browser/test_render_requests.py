"""Shepherd's render message with `selectors` and a `clientId`, and screenshots of the whole page."""

import json
from io import BytesIO

from PIL import Image

from hirsel.shared.capture.browser.screenshots import LONGEST_SIDE
from hirsel.shared.curation.reports.rendered_pages import read_artefact
from hirsel.shared.runtime.messages import URIS_TO_RENDER
from hirsel.shared.runtime.services import open_services
from tests.support.quickly import patiently, querying, team
from tests.support.web import response

PAGE = """<!doctype html><body style="margin:0"><div style="height:%dpx"><a href=/next>Next</a><img src=/a.png></div>
    <div id=foot style="height:100px;width:200px;background:red"></div><script>fetch('/da' + 'ta')</script>"""


def test_pictures_are_taken_and_urls_sent_on(chromium, laptop, web):
    site, endless = web.site(), web.site()
    site.routes["/"], endless.routes["/"] = response(PAGE % 2900), response(PAGE % 50_000)
    site.images("/a.png")
    ancestry = {"pathFromSeed": "L", "heritableData": {"source": "a tag", "heritable": ["source"]}}
    selectors = ["#foot", "#absent", "not a ) selector"]
    sent = [
        {"url": site.url(), "clientId": "to-heritrix", "selectors": selectors, "metadata": ancestry},
        {"url": endless.url(), "clientId": "uris-to-crawl"},
    ]
    with open_services(laptop.settings) as services:
        services.broker.publish(URIS_TO_RENDER, [json.dumps(each).encode() for each in sent])
        with team(laptop, without=["cataloguer", "checker", "spider"]), querying(laptop) as query:
            assert patiently(lambda: len(query("SELECT 1 FROM renders WHERE state = 'rendered'")) == 2)
            pictures = {
                url: Image.open(BytesIO(read_artefact(services, capture_id)))
                for capture_id, url in query("SELECT id, url FROM captures WHERE mime = 'image/jpeg'")
            }
            seeds = query("SELECT url FROM seeds")
        onward = [json.loads(body) for body in services.broker.peek("to-heritrix", 100)]

    foot = f"urn:element:%23foot:{site.url()}"
    assert {url: picture.size for url, picture in pictures.items()} == {
        f"screenshot:{site.url()}": (1280, 3000),
        f"thumbnail:{site.url()}": (300, 188),
        foot: (200, 100),
        f"screenshot:{endless.url()}": (1280, LONGEST_SIDE),
        f"thumbnail:{endless.url()}": (300, 188),
    }
    for url, place in [(foot, (100, 50)), (f"screenshot:{site.url()}", (100, 2950))]:
        red, green, _ = pictures[url].getpixel(place)
        assert red > 240 and green < 20
    assert {each["url"]: (each["hop"], each["forceFetch"]) for each in onward} == {
        site.url(): ("", True),
        site.url("/a.png"): ("E", True),
        site.url("/data"): ("E", True),
        site.url("/next"): ("L", False),
    }
    assert all(each["parentUrlMetadata"] == ancestry and each["parentUrl"] == site.url() for each in onward)
    assert len(seeds) == 2  # nothing came back through Hirsel's own queue
