"""DataTables, which asks the server for each page of rows by POST."""

from bench.readers.reader import SiteReader
from bench.readers.stage import Exhibit, Stage, as_json, fields_of
from tests.support.web import Hit

ROWS = 100


def rows(hit: Hit) -> bytes:
    draw, start, length = (int(fields_of(hit)[name]) for name in ("draw", "start", "length"))
    data = [[f"MS {n}", f"ITEM-row-{n}"] for n in range(1, ROWS + 1)][start : start + length]
    return as_json({"draw": draw, "recordsTotal": ROWS, "recordsFiltered": ROWS, "data": data})


def serve(stage: Stage) -> None:
    stage.route("/exhibit/data", rows)
    stage.page(
        stage.library("jquery", "dist/jquery.min.js")
        + stage.library("datatables.net", "js/dataTables.min.js")
        + """<table id="shelf" class="display"><thead><tr><th>Shelfmark<th>Title</thead></table>
        <script>
          new DataTable("#shelf", {ajax: {url: "data", type: "POST"}, processing: true, serverSide: true});
        </script>"""
    )


def read(reader: SiteReader) -> None:
    reader.look(10)
    for _ in range(9):
        reader.click(".dt-paging-button.next")
        reader.look(10)


DATATABLES = Exhibit(serve, read, things=ROWS)
