"""Seeds from a list, a table or a workbook."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from hirsel.shared.base.masks import MASK, is_secret, mask_credentials
from hirsel.shared.base.problems import Mistake, SourcePosition, shown
from hirsel.shared.jobs.addresses import has_scheme, looks_like_url
from hirsel.shared.jobs.collection_names import is_collection_heading, names_in
from hirsel.shared.jobs.columns import (
    Column,
    is_setting_heading,
    is_url_heading,
    read_headings,
    url_heading_rank,
)
from hirsel.shared.jobs.delimited import (
    SAMPLE_ROWS,
    Row,
    as_csv,
    find_separator,
    is_comment,
    list_rows,
    table_rows,
)
from hirsel.shared.jobs.inputs import Inputs, file_name
from hirsel.shared.jobs.job_shape import SEED
from hirsel.shared.jobs.seeds import Seeds
from hirsel.shared.jobs.shapes import Values
from hirsel.shared.jobs.workbook import url_in, workbook_rows
from hirsel.shared.rules.job_model import SeedSettings

MAX_COLUMNS = 1000

_GUARD = re.compile(r"\A'(?=\s*[-=+@])")  # the ' that stops a spreadsheet reading a cell as a formula
_BLANKS = frozenset({"", "-", "–", "—", "n/a", "N/A"})


def add_text(path: Path, content: bytes, text: str, seeds: Seeds, inputs: Inputs, at: SourcePosition) -> None:
    separator = find_separator(text, path.suffix)
    if separator is None:
        _add_list(list_rows(text), seeds, at)
    else:
        table = _Table(table_rows(text, separator), at, ragged=False)
        table.add_to(seeds)
        if table.secret_columns:
            inputs.keep(file_name(path), as_csv(table.masked(table_rows(text, separator))))
            return
    inputs.keep_text(path, content, text, mask_credentials(text))


def add_workbook(path: Path, content: bytes, seeds: Seeds, inputs: Inputs, at: SourcePosition) -> None:
    rows = list(workbook_rows(content, at))
    table = _Table(iter(rows), at, ragged=True)
    table.add_to(seeds)
    urls = (url_in(cell) for _, cells in rows for cell in cells)
    if table.secret_columns or any(mask_credentials(url) != url for url in urls):
        inputs.keep(f"{file_name(path)}.csv", as_csv(table.masked(rows)))
    else:
        inputs.keep(file_name(path), content)


def _add_list(rows: Iterable[Row], seeds: Seeds, at: SourcePosition) -> None:
    settings = seeds.settings(at)
    rows = iter(rows)
    head = list(islice(rows, SAMPLE_ROWS))
    start = next((n for n, (_, cells) in enumerate(head) if _starts_data(cells) or "://" in cells[0]), 0)
    _warn_of_titles([row for row in head[:start] if not is_url_heading(row[1][0])], at)
    for line, (written,) in chain(head[start:], rows):
        if written.strip(',;|"\t '):
            seeds.add(written, settings, None, at.on(line), len(at.findings.errors))


def _starts_data(cells: list[str]) -> bool:
    return any(looks_like_url(url_in(cell)) for cell in cells)


def _warn_of_titles(rows: list[Row], at: SourcePosition) -> None:
    for line, cells in rows:
        title = " ".join(cells).strip()
        if not is_comment(title):
            at.on(line).warn(f"{shown(title)} is taken for a title, and left out", kind="titles")


def _find_heading(head: list[Row]) -> tuple[int | None, int]:
    """The positions of the heading row, if there is one, and of the first row of data."""
    first = next(
        (n for n, (_, cells) in enumerate(head) if _starts_data(cells) and not is_comment(cells[0])),
        len(head),
    )
    for position, (_, cells) in enumerate(head):
        # A title may contain a URL, so a clear URL heading counts even below the first row that has a URL.
        plain = position > first and 0 in map(url_heading_rank, cells) and not _starts_data(cells)
        if plain and _narrower(head[:position], cells):
            return position, position + 1
    above = range(first - 1, -1, -1)
    named = (n for n in above if any(is_url_heading(cell) or is_setting_heading(cell) for cell in head[n][1]))
    wide = (
        n for n in above if first < len(head) and _filled(head[n][1]) >= max(2, _filled(head[first][1]) // 2)
    )
    heading = max(named, key=lambda n: _filled(head[n][1]), default=None)
    heading = next(wide, None) if heading is None else heading
    return heading, first if heading is None else heading + 1


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _narrower(rows: list[Row], headings: list[str]) -> bool:
    return all(_filled(cells) < _filled(headings) and not looks_like_url(cells[0]) for _, cells in rows)


def _find_url_column(headings: list[str], rows: list[Row]) -> int:
    """The URL column's index: that with the clearest heading and some URLs, else that with the most URLs."""
    scores: Counter[int] = Counter()
    for _, cells in rows:
        for index, url in enumerate(map(url_in, cells[:MAX_COLUMNS])):
            if not (index < len(headings) and is_setting_heading(headings[index])):
                scores[index] += has_scheme(url) + looks_like_url(url)
    ranks = {
        index: rank for index, cell in enumerate(headings) if (rank := url_heading_rank(cell)) is not None
    }
    named = [index for index in sorted(ranks, key=ranks.__getitem__) if scores[index] or ranks[index] == 0]
    return named[0] if named else max(scores, key=scores.__getitem__, default=0)


class _Table:
    """A seed table. If `ragged`, cells beyond the last heading are allowed, not blamed on a stray separator."""

    def __init__(self, rows: Iterator[Row], at: SourcePosition, *, ragged: bool) -> None:
        filled = (row for row in rows if any(row[1]))
        head = list(islice(filled, SAMPLE_ROWS))
        heading, start = _find_heading(head)
        _warn_of_titles(head[: start if heading is None else heading], at)
        self._heading_line, self._headings = (0, []) if heading is None else head[heading]
        self._at, self._ragged = at, ragged or heading is None
        self._rows = chain(head[start:], filled)
        self._url = _find_url_column(self._headings, head[start:])
        _check_width(self._headings, self._heading_line)
        self._columns = read_headings(self._headings, self._url, at.on(self._heading_line))
        self._setting_columns = [n for n, column in enumerate(self._columns) if column.setting]
        self._collection_columns = [
            n for n, column in enumerate(self._columns) if is_collection_heading(column.heading)
        ]
        self._settings: dict[tuple[str, ...], SeedSettings] = {}
        self.secret_columns = {n for n, column in enumerate(self._columns) if is_secret(column.heading)}

    def add_to(self, seeds: Seeds) -> None:
        errors = self._at.findings.errors
        for line, cells in self._rows:
            at, before = self._at.on(line), len(errors)
            url = url_in(cells[self._url]) if self._url < len(cells) else ""
            if self._is_aside(cells, url, at):
                continue
            if len(cells) > len(self._columns):
                self._check_extra_cells(cells, at)
            cells = cells + [""] * (len(self._columns) - len(cells))
            named = [name for n in self._collection_columns if n != self._url for name in names_in(cells[n])]
            seeds.add(url, self._row_settings(cells, seeds, at), self._metadata(cells), at, before, named)

    def _is_aside(self, cells: list[str], url: str, at: SourcePosition) -> bool:
        """Whether to skip a row: a comment, or a repeated heading. A row number like `#12` is not a comment."""
        if is_comment(cells[0]) and not (cells[0][1:].isdigit() and looks_like_url(url)):
            if looks_like_url(url):
                cause = f"the row of {shown(url)} starts like a comment, and is left out"
                at.warn(cause, f"If it is a seed, change {shown(cells[0])}.", kind="rows taken for comments")
            return True
        return is_comment(url) or cells == self._headings

    def _check_extra_cells(self, cells: list[str], at: SourcePosition) -> None:
        _check_width(cells, at.line)
        if not self._ragged and any(cells[len(self._columns) :]):
            cause = f"this row has {len(cells)} cells, but there are {len(self._columns)} headings"
            at.error(cause, 'Put "quotes" around a cell that holds the separator.')

    def _metadata(self, cells: list[str]) -> Values:
        metadata = {}
        for index, cell in enumerate(cells):
            if cell and index != self._url and index not in self._setting_columns:
                heading = (
                    self._columns[index].heading if index < len(self._columns) else f"column {index + 1}"
                )
                metadata[heading] = MASK if index in self.secret_columns else _GUARD.sub("", str(cell))
        return metadata

    def _row_settings(self, cells: list[str], seeds: Seeds, at: SourcePosition) -> SeedSettings:
        key = tuple(cells[index] for index in self._setting_columns)
        if key in self._settings:
            return self._settings[key]
        before = len(at.findings.errors)
        layers = [
            _nested(self._columns[n], cells[n]) for n in self._setting_columns if cells[n] not in _BLANKS
        ]
        # A named policy goes first, so that limits refine it.
        layers.sort(key=lambda layer: not isinstance(layer.get("policy"), str))
        settings = seeds.settings(at, *(SEED.read(layer, at) for layer in layers))
        if len(at.findings.errors) == before:
            self._settings[key] = settings
        return settings

    def masked(self, rows: Iterable[Row]) -> Iterator[list[str]]:
        for line, cells in rows:
            secret = self.secret_columns if line > self._heading_line else ()
            yield [
                MASK
                if cell and index in secret
                else mask_credentials(url_in(cell) if index == self._url else cell)
                for index, cell in enumerate(cells)
            ]


def _check_width(cells: list[str], line: int | None) -> None:
    if any(cells[MAX_COLUMNS:]):
        raise Mistake(f"has more than {MAX_COLUMNS:,} columns", "Remove those that are not needed.", line)


def _nested(column: Column, cell: str) -> Values:
    """One cell, as it would be written in a job file."""
    value: Any = f"{cell} {column.unit}" if column.unit and cell[-1].isdigit() else str(cell)
    for key in reversed(column.setting or ()):
        value = {key: value}
    return dict(value)
