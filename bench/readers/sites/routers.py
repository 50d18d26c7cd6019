"""A single-page application made of ES modules."""

from pathlib import Path

from bench.readers.reader import SiteReader
from bench.readers.stage import Exhibit, Stage, as_json


def serve_vue_router(stage: Stage) -> None:
    stage.files("/exhibit/assets/", Path(__file__).parent / "files/vue")
    stage.route(r"/exhibit/api/(\w+)/(\d+)", lambda hit, kind, n: as_json({"text": f"ITEM-{kind}-{n}"}))
    stage.page(
        stage.library("vue", "dist/vue.global.prod.js")
        + stage.library("vue-router", "dist/vue-router.global.prod.js")
        + '<div id="app"></div><script type="module" src="/exhibit/assets/main.js"></script>',
        "/exhibit/.*",
    )


def read_vue_router(reader: SiteReader) -> None:
    reader.look()
    for link in ("About", *(f"Object {n}" for n in range(1, 9))):
        reader.click(f"a:text-is('{link}')")
        reader.look()
        reader.click("a:text-is('Home')")
    for button in ("Start the tour", "Next", "Next", "Next", "Next"):
        reader.click(f"button:text-is('{button}')")
        reader.look()


VUE_ROUTER = Exhibit(serve_vue_router, read_vue_router, things=15)
