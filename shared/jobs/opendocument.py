"""Reads an OpenDocument spreadsheet (.ods), which is what Archive-It gives for its seeds' metadata."""

import zipfile
from collections.abc import Iterator
from typing import Any

from hirsel.shared.base.problems import Mistake
from hirsel.shared.base.text import tidy
from hirsel.shared.jobs.delimited import Row

MEDIA_TYPE = b"application/vnd.oasis.opendocument.spreadsheet"
MOST_COLUMNS = 2**14
MOST_CELLS = 5_000_000

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_DATE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}date-value"
_HREF = "{http://www.w3.org/1999/xlink}href"

Links = dict[int, str]  # a row's hyperlinks, by column


def is_opendocument(archive: zipfile.ZipFile) -> bool:
    return "mimetype" in archive.namelist() and archive.read("mimetype").startswith(MEDIA_TYPE)


def sheets_in(archive: zipfile.ZipFile) -> Iterator[tuple[str, list[tuple[Row, Links]]]]:
    """Each sheet's name and its rows that are not empty. A row that is repeated is given once."""
    from lxml import etree

    rows: list[tuple[Row, Links]] = []
    number = cells_seen = 0
    with archive.open("content.xml") as stream:
        tags = (f"{_TABLE}table", f"{_TABLE}table-row")
        for _, element in etree.iterparse(stream, tag=tags, resolve_entities=False):
            if element.tag == tags[0]:
                yield element.get(f"{_TABLE}name", ""), rows
                rows, number = [], 0
            else:
                cells, links = _cells(element)
                rows += [((number + 1, cells), links)] if cells else []
                number += int(element.get(f"{_TABLE}number-rows-repeated", 1))
                if (cells_seen := cells_seen + len(cells)) > MOST_CELLS:
                    raise Mistake(f"has more than {MOST_CELLS:,} cells", "Save the sheet as CSV.")
            element.clear()


def _cells(row: Any) -> tuple[list[str], Links]:
    cells: list[str] = []
    links: Links = {}
    column = 0
    for cell in row:
        times = max(0, min(int(cell.get(f"{_TABLE}number-columns-repeated", 1)), MOST_COLUMNS - column))
        written = "\n".join(map(_paragraph, cell.iterfind(f"{_TEXT}p")))
        if text := cell.get(_DATE, "").removesuffix("T00:00:00") or tidy(written).strip():
            cells += [""] * (column - len(cells)) + [text] * times
            if times and (link := cell.find(f"{_TEXT}p//{_TEXT}a")) is not None:
                links[column] = link.get(_HREF, "")
        column += times
    return cells, links


def _paragraph(paragraph: Any) -> str:
    for space in paragraph.iter(f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break"):
        space.text = " "
    return "".join(paragraph.itertext())
