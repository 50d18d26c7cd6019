"""Tabs, accordions, dialogs and menus whose contents are fetched when they are opened."""

from pathlib import Path

from bench.readers.reader import SiteReader
from bench.readers.stage import Exhibit, Stage, as_json, each

FILES = Path(__file__).parent / "files"
YEARS = range(2021, 2026)


def serve_bootstrap(stage: Stage) -> None:
    stage.parts()
    library = stage.library("bootstrap", "dist/css/bootstrap.min.css", "dist/js/bootstrap.bundle.min.js")
    stage.page(library + (FILES / "bootstrap.html").read_text())


def read_bootstrap(reader: SiteReader) -> None:
    reader.look()
    for panel in ("tab2", "tab3", "tab4", "answer1", "answer2", "answer3", "answer4"):
        reader.click(f"[data-bs-target='#{panel}']")
        reader.look()
    for n in range(1, 5):
        reader.click(f"[data-id=life{n}]")
        reader.look()
        reader.click(".btn-close")


def serve_select(stage: Stage) -> None:
    stage.parts()
    stage.page(
        stage.library("jquery", "dist/jquery.min.js")
        + f"""<label>Minutes for <select id="year">{"".join(f"<option>{year}" for year in YEARS)}</select></label>
        <div id="minutes"></div>
        <script>
          $("#year").on("change", (event) => $("#minutes").load("part/y" + event.target.value)).trigger("change");
        </script>"""
    )


def read_select(reader: SiteReader) -> None:
    reader.look()
    for year in YEARS[1:]:
        reader.choose("#year", str(year))
        reader.look()


def serve_shoelace(stage: Stage) -> None:
    stage.parts()
    stage.pictures()
    stage.route("/exhibit/staff.json", lambda hit: as_json([1, 2, 3, 4]))
    stage.page("<p>ITEM-person</p>", r"/exhibit/person/\d")
    tab = """<sl-tab slot="nav" panel="p{n}">Tab {n}</sl-tab>
        <sl-tab-panel name="p{n}"><sl-include src="part/tab{n}"></sl-include></sl-tab-panel>"""
    stage.page(
        stage.library("@shoelace-style/shoelace", "cdn/themes/light.css")
        + f"""<script type="module" src="/lib/shoelace/cdn/shoelace-autoloader.js"></script>
        <sl-tab-group>{each(3, tab)}</sl-tab-group> <sl-icon name="book"></sl-icon> <staff-list></staff-list>
        <script>{(FILES / "staff-list.js").read_text()}</script>"""
    )


def read_shoelace(reader: SiteReader) -> None:
    with reader.attempt():
        reader.look()
        for n in (2, 3):
            reader.click(f"sl-tab[panel=p{n}]")
            reader.look()
    reader.notice("icon", "sl-icon[name=book] svg")
    reader.look_at_pictures(4)
    reader.click("staff-list a >> nth=2")
    reader.look()


BOOTSTRAP = Exhibit(serve_bootstrap, read_bootstrap, things=12)
SELECT = Exhibit(serve_select, read_select, things=len(YEARS))
SHOELACE = Exhibit(serve_shoelace, read_shoelace, things=9)
