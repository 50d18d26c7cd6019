"""Reads an .xlsx or .ods workbook as rows of text, with the targets of its hyperlinks."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import date, datetime, time
from itertools import chain, islice
from pathlib import PurePosixPath
from typing import Any

from hirsel.shared.base.problems import Mistake, SourcePosition, shown
from hirsel.shared.base.text import tidy
from hirsel.shared.jobs import opendocument
from hirsel.shared.jobs.addresses import has_scheme, looks_like_url
from hirsel.shared.jobs.delimited import SAMPLE_ROWS, Row

MAX_UNPACKED_BYTES = 2**30
MAX_INFLATION = 100
INFLATION_ALLOWANCE = 8 * 2**20
MAX_ROWS = 2**20  # Excel's own limit
MAX_CELLS = 50_000_000

_LINK_FORMULA = re.compile(r'\s*=?HYPERLINK\(\s*"((?:[^"]|"")*)"\s*[,;)]', re.IGNORECASE)


class Linked(str):
    """A cell's text, with the URL behind it."""

    target: str


def url_in(cell: str) -> str:
    """A cell's URL. A full URL in its text wins over its link, which Excel leaves stale after an edit."""
    whole = isinstance(cell, Linked) and has_scheme(cell) and not cell.endswith(("…", "..."))
    return cell.target if isinstance(cell, Linked) and not whole else cell


def is_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04")


def workbook_rows(content: bytes, at: SourcePosition) -> Iterator[Row]:
    """The rows of the first visible sheet that has URLs."""
    try:
        yield from _rows_of_first_list(content, at)
    except Mistake:
        raise
    except Exception as error:  # openpyxl raises many unrelated types for a damaged file
        cause = f"is not a readable .xlsx or .ods workbook ({type(error).__name__})"
        raise Mistake(cause, "Save it again as .xlsx, or as CSV.") from None


def _rows_of_first_list(content: bytes, at: SourcePosition) -> Iterator[Row]:
    archive = zipfile.ZipFile(io.BytesIO(content))
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > min(MAX_UNPACKED_BYTES, INFLATION_ALLOWANCE + MAX_INFLATION * len(content)):
        raise Mistake(
            f"would unpack to {unpacked // 2**20:,} MiB, which is too much", "Save the sheet as CSV."
        )
    lists = []
    is_ods = opendocument.is_opendocument(archive)
    for title, rows in _ods_sheets(archive) if is_ods else _xlsx_sheets(content, archive):
        head = list(islice(rows, SAMPLE_ROWS))
        if any(looks_like_url(url_in(cell)) for _, cells in head for cell in cells):
            lists.append((title, chain(head, rows)))
    for title, _ in lists[1:]:
        cause = f"only the sheet {shown(lists[0][0])} is read, though {shown(title)} has URLs too"
        at.warn(cause, "Put all seeds on one sheet.", kind="other sheets")
    if lists:
        yield from lists[0][1]


def _ods_sheets(archive: zipfile.ZipFile) -> Iterator[tuple[str, Iterator[Row]]]:
    for title, rows in opendocument.sheets_in(archive):
        yield title, iter([(number, _with_links(cells, links)) for (number, cells), links in rows])


def _xlsx_sheets(content: bytes, archive: zipfile.ZipFile) -> Iterator[tuple[str, Iterator[Row]]]:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which we ignore
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            yield sheet.title, _sheet_rows(sheet, archive)


def _with_links(cells: list[str], links: dict[int, str]) -> list[str]:
    for column, target in links.items():
        if column < len(cells) and looks_like_url(target):
            cells[column] = linked = Linked(cells[column] or target)
            linked.target = target
    return cells


def _sheet_rows(sheet: Any, archive: zipfile.ZipFile) -> Iterator[Row]:
    links = _links(archive, sheet._worksheet_path)
    sheet.reset_dimensions()  # some programs write a wrong size, which would lose rows
    cells_seen = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells_seen += len(values)
        if number > MAX_ROWS or cells_seen > MAX_CELLS:
            raise Mistake(f"has more than {MAX_ROWS:,} rows or {MAX_CELLS:,} cells", "Save the sheet as CSV.")
        cells = _with_links([_text(value) for value in values], links.get(number, {}))
        if any(cells):
            yield number, cells


def _text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, float):
        return f"{value:.15g}"
    return tidy(str(value).replace("_x000D_", "")).strip()


def _links(archive: zipfile.ZipFile, member: str) -> dict[int, dict[int, str]]:
    """Hyperlink targets by row and column, which openpyxl's streaming reader leaves out."""
    from lxml import etree
    from openpyxl.utils.cell import range_boundaries

    links: dict[int, dict[int, str]] = {}
    xml = archive.read(member)
    if not re.search(rb"hyperlink |HYPERLINK\(", xml):
        return links
    targets = _relationships(archive, PurePosixPath(member))
    elements = etree.iterparse(
        io.BytesIO(xml), tag=("{*}hyperlink", "{*}f", "{*}row"), resolve_entities=False
    )
    for _, element in elements:
        if formula := _LINK_FORMULA.match(element.text or ""):
            reference, target = element.getparent().get("r"), formula[1].replace('""', '"')
        else:
            key = next((value for name, value in element.items() if name.endswith("}id")), "")
            reference, target = element.get("ref"), targets.get(key, "")
        if reference and looks_like_url(target):
            column, row, _, _ = range_boundaries(reference)
            links.setdefault(row or 0, {})[(column or 1) - 1] = target
        element.clear()
    return links


def _relationships(archive: zipfile.ZipFile, member: PurePosixPath) -> dict[str, str]:
    from openpyxl.packaging.relationship import get_dependents

    name = str(member.parent / "_rels" / f"{member.name}.rels")
    return (
        {str(each.Id): each.Target for each in get_dependents(archive, name)}
        if name in archive.namelist()
        else {}
    )
