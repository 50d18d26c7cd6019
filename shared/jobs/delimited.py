"""Splits text into rows: a plain list, or a table separated by commas, semicolons, tabs or bars."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from hirsel.shared.base.problems import Mistake
from hirsel.shared.jobs.addresses import looks_like_url
from hirsel.shared.jobs.columns import is_url_heading

Row = tuple[int, list[str]]  # the line on which it starts, and its cells

SAMPLE_ROWS = 200

_SEPARATORS = "\t;,|"
_DECLARED = re.compile(r'\s{0,20}"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)
_COMMENT = re.compile(r"#|//(\s|$)|//\s*https?:|;\s")
_BULLET = re.compile(r"(\d{1,7}[.)]|[-*•])\s+")
_NOTE = re.compile(r"\s(#|//\s)")


def is_comment(text: str) -> bool:
    return _COMMENT.match(text) is not None


def _lines(text: str) -> Iterator[str]:
    return (found[0] for found in re.finditer(r".*\n|.+", text))


def list_rows(text: str) -> Iterator[Row]:
    for number, line in enumerate(_lines(text), 1):
        line = line.strip()
        if line and not is_comment(line):
            line = line[bullet.end() :] if (bullet := _BULLET.match(line)) else line
            note = _NOTE.search(line)
            yield number, [line[: note.start()].rstrip() if note else line]


def table_rows(text: str, separator: str) -> Iterator[Row]:
    line = 1

    def lines() -> Iterator[str]:
        for number, each in enumerate(_lines(text), 1):
            # A comment may hold a lone quote, which would swallow the rows after it.
            blanked = number == line and (each.startswith("# ") or _DECLARED.fullmatch(each))
            yield "\n" if blanked and not _is_heading(each, separator) else each
        # A sentinel: if the reader takes it for part of a cell, a quote was left open.
        yield "\0"

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=separator != " ")
    try:
        for cells in reader:
            if cells and cells[-1].endswith("\0"):
                if cells == ["\0"]:
                    return
                raise csv.Error
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error:
        cause = f"a quote is never closed, or a cell is longer than {csv.field_size_limit():,} characters"
        raise Mistake(cause, 'Close the quote, and write a quote inside a cell as "".', line) from None


def _is_heading(line: str, separator: str) -> bool:
    return is_url_heading(line.partition(separator)[0]) and separator in line


def _sample(text: str, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(Mistake):  # the rows before the mistake are still useful
        rows.extend(islice((cells for _, cells in table_rows(text, separator) if any(cells)), SAMPLE_ROWS))
    return rows


def _evidence(rows: list[list[str]], separator: str, named_as_table: bool) -> tuple[int, int]:
    """Scores a separator as (confidence, rows that it splits). URLs can hold commas and semicolons too."""
    start = next((n for n, cells in enumerate(rows) if any(map(looks_like_url, cells))), len(rows))
    data = [cells for cells in rows[start:] if not is_comment(cells[0])]
    parted = [cells for cells in data if len(cells) > 1]
    headings = [cells for cells in rows[:start] if any(map(is_url_heading, cells))]
    if headings:
        return (3, len(parted)) if len(headings[-1]) > 1 else (0, 0)
    if not parted or len(parted) * 2 <= len(data):
        return 0, 0
    if all(looks_like_url(cell) for cells in parted for cell in cells):
        return 0, 0  # only URLs, several to a line
    if separator == "\t" or (start and len(rows[start - 1]) == len(parted[0])):
        return 2, len(parted)
    even = len({len(cells) for cells in parted}) == 1 and len(parted) > 1
    return (1, len(parted)) if (named_as_table and even) or all(map(_ends_a_cell, parted)) else (0, 0)


def _ends_a_cell(cells: list[str]) -> bool:
    """Whether the first separator in a row is unlikely to be part of a URL."""
    first = cells[0]
    no_path = "/" not in first.partition("//")[2] and first.count("/") in (0, 2)
    return (
        not looks_like_url(first) or first.endswith("/") or no_path or any(" " in cell for cell in cells[1:])
    )


def find_separator(text: str, suffix: str) -> str | None:
    """The table's column separator, or None for a plain list."""
    if declared := _DECLARED.match(text):
        return declared[1]
    head = text[: 2**20]
    named_as_table = suffix.lower() in (".csv", ".tsv", ".tab")
    scores = {
        each: _evidence(_sample(head, each), each, named_as_table) for each in _SEPARATORS if each in head
    }
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best][0] else None


def as_csv(rows: Iterable[list[str]]) -> bytes:
    stream = io.StringIO()
    csv.writer(stream).writerows(rows)
    return stream.getvalue().encode()
