"""The CDX index as the public sees it."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, repeat, takewhile
from typing import NamedTuple

from msgspec import structs

from hirsel.shared.archive.access_rules import Rules
from hirsel.shared.archive.cdx.query import Hit, Index, Query
from hirsel.shared.archive.cdx.query_terms import Keys
from hirsel.shared.curation.public.captures import publicities
from hirsel.shared.rules.attempts import Worth, flaw_of, worth_of
from hirsel.shared.rules.publicity import Publicity
from hirsel.shared.runtime.db.database import Database
from hirsel.shared.web.urls import cdx_key

MOST_LINES_READ = 20_000  # for one query, public or not
_BATCH = 100
_FIRST_BATCHES = (2, 10)  # replay seldom wants more than one line
_COMPARED = 100  # captures, among which a temporary error may find an earlier answer


class PayloadPlace(NamedTuple):
    length: int
    start: int
    filename: str


class PublishedCapture(NamedTuple):
    """A revisit looks like a response, since its original may be private and so in no public listing."""

    id: int
    line: Hit
    payload: PayloadPlace | None  # if that is in another record than its headers
    title: str | None
    is_passing_error: bool
    is_withheld: bool


class _LineRow(NamedTuple):
    filename: str
    start: int
    id: int
    title: str | None
    notes: str
    original_status: int | None
    original_mime: str | None
    original_length: int
    original_start: int
    original_filename: str | None


_ROW_OF_LINE = """SELECT w.name AS filename, c.start, c.id, c.title, c.notes, o.status AS original_status,
                         o.mime AS original_mime, o.length AS original_length, o.start AS original_start,
                         ow.name AS original_filename
                  FROM warcs w JOIN captures c ON c.warc_id = w.id AND c.warc_id IS NOT NULL
                  LEFT JOIN captures o ON o.id = c.original_id LEFT JOIN warcs ow ON ow.id = o.warc_id
                  WHERE w.name = :filename AND c.start = :start"""


def query_for(url: str, near: str | None = None) -> Query:
    """For a URL's captures: the nearest to a time first, or else the newest."""
    keys = Keys((cdx_key(url),))
    return Query(keys, order="closest", closest=near) if near else Query(keys, order="reverse")


class PublicIndex:
    """Make one for each request."""

    def __init__(self, db: Database, rules: Rules) -> None:
        self.db = db
        self.rules = rules
        self._lines = Index(db, Rules(()))  # the rule of publicity applies the access rules

    def search(self, query: Query, *, withheld_too: bool = False) -> Iterator[PublishedCapture]:
        """The query's limit counts only what is returned, so it cannot tell of hidden captures."""
        lines = self._lines.search(structs.replace(query, limit=MOST_LINES_READ, collapse=None))
        batches = takewhile(
            len, (list(islice(lines, size)) for size in chain(_FIRST_BATCHES, repeat(_BATCH)))
        )
        found = (each for batch in batches for each in self._published(batch))
        return islice((each for each in found if withheld_too or not each.is_withheld), query.limit)

    def for_replay(self, query: Query, *, withheld_too: bool = False) -> list[PublishedCapture]:
        """Captures from the web. A temporary error gives way to an earlier capture, unless asked for by its time."""
        captures = self.search(structs.replace(query, limit=None), withheld_too=withheld_too)
        from_the_web = (each for each in captures if each.line.url.startswith(("http://", "https://")))
        found = list(islice(from_the_web, query.limit))
        if query.order == "forward" or not any(each.is_passing_error for each in found):
            return found
        found += islice(from_the_web, max(_COMPARED - len(found), 0))
        answered = [each.line.timestamp for each in found if not (each.is_passing_error or each.is_withheld)]
        first = min(answered, default=None)
        return [
            each
            for each in found
            if first is None
            or not each.is_passing_error
            or each.line.timestamp == query.closest
            or each.line.timestamp < first
        ][: query.limit]

    def _published(self, lines: Sequence[Hit]) -> Iterator[PublishedCapture]:
        with self.db.read() as tx:
            places = [{"filename": line.filename, "start": line.start} for line in lines]
            rows = {
                (row.filename, row.start): row for row in tx.rows_for_each(_LineRow, _ROW_OF_LINE, places)
            }
            judged = publicities(tx, self.rules, [row.id for row in rows.values()])
        for line in lines:
            row = rows.get((line.filename, line.start))
            if row and (publicity := judged.get(row.id)) in (Publicity.PUBLIC, Publicity.WITHHELD):
                line, payload = _as_response(line, row)
                is_error = worth_of(line.status, flaw_of(None, row.notes, False)) is Worth.PASSING_ERROR
                yield PublishedCapture(
                    row.id, line, payload, row.title, is_error, publicity is Publicity.WITHHELD
                )


def _as_response(line: Hit, row: _LineRow) -> tuple[Hit, PayloadPlace | None]:
    if row.original_filename is None:
        return line, None
    place = PayloadPlace(row.original_length, row.original_start, row.original_filename)
    if line.status != 304:
        return line._replace(mime=row.original_mime), place
    return line._replace(mime=row.original_mime, status=row.original_status, **place._asdict()), None
