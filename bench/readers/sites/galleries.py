"""Carousels and lightboxes, which show one picture at a time."""

import json

from bench.readers.reader import SiteReader
from bench.readers.stage import Exhibit, Stage, each

SLIDES, PLATES = 12, 8


def serve_swiper(stage: Stage) -> None:
    """Its slides are virtual: only those near the one shown are in the page."""
    sources = json.dumps([f"/exhibit/img/{n}.jpg" for n in range(1, SLIDES + 1)])
    render = '(source) => `<div class="swiper-slide"><img src="${source}"></div>`'
    stage.pictures()
    stage.page(
        stage.library("swiper", "swiper-bundle.min.css", "swiper-bundle.min.js")
        + f"""<div class="swiper" style="width: 600px; height: 400px">
          <div class="swiper-wrapper"></div><div class="swiper-button-next"></div>
        </div>
        <script>
          new Swiper(".swiper", {{speed: 0, navigation: {{nextEl: ".swiper-button-next"}},
            virtual: {{slides: {sources}, renderSlide: {render}}}}});
        </script>"""
    )


def read_swiper(reader: SiteReader) -> None:
    reader.look_at_pictures()
    for _ in range(SLIDES - 1):
        reader.click(".swiper-button-next")
        reader.look_at_pictures()


def serve_photoswipe(stage: Stage) -> None:
    stage.pictures()
    plate = """<a href="img/full{n}.jpg" data-pswp-width="600" data-pswp-height="400">
        <img width="120" src="img/thumb{n}.jpg"></a>"""
    stage.page(
        stage.library("photoswipe", "dist/photoswipe.css")
        + f'<div id="plates">{each(PLATES, plate)}</div>'
        + """<script type="module">
          import Lightbox from "/lib/photoswipe/dist/photoswipe-lightbox.esm.js";
          const pswpModule = () => import("/lib/photoswipe/dist/photoswipe.esm.js");
          new Lightbox({gallery: "#plates", children: "a", showHideAnimationType: "none", pswpModule}).init();
        </script>"""
    )


def read_photoswipe(reader: SiteReader) -> None:
    forward = ".pswp__button--arrow--next"
    reader.click("#plates a")
    reader.find(forward)  # without its lightbox, the link would open the bare picture
    reader.look_at_pictures(named="full1")
    for n in range(2, PLATES + 1):
        reader.click(forward)
        reader.look_at_pictures(named=f"full{n}")


SWIPER = Exhibit(serve_swiper, read_swiper, things=SLIDES)
PHOTOSWIPE = Exhibit(serve_photoswipe, read_photoswipe, things=PLATES)
