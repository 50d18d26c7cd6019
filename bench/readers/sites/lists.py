"""A list that htmx lengthens as the reader scrolls."""

from bench.readers.reader import SiteReader
from bench.readers.stage import Exhibit, Stage, fields_of, html

PAGES = 6
SENTINEL = '<div hx-get="/exhibit/rows?page={}" hx-trigger="revealed" hx-swap="outerHTML">Loading…</div>'


def serve(stage: Stage) -> None:
    def rows(page: int) -> str:
        markup = "".join(f'<div style="height: 120px">ITEM-row-{page}-{n}</div>' for n in range(10))
        return markup + (SENTINEL.format(page + 1) if page < PAGES else "")

    stage.route("/exhibit/rows", lambda hit: html(rows(int(fields_of(hit)["page"]))))
    stage.page(stage.library("htmx.org", "dist/htmx.min.js") + rows(1))


def read(reader: SiteReader) -> None:
    reader.look(10)
    for _ in range(PAGES - 1):
        reader.pause(0.1)
        reader.scroll_to_end()
        reader.look(10)


HTMX = Exhibit(serve, read, things=10 * PAGES)
