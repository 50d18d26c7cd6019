"""The index's record of which capture had which text. It is a SQLite file beside the words, on either back end.

A **text** is one wording of one page, and is one document among the words. A **sighting** is a capture that showed it.
So a capture that brings nothing new costs one small row, and dates are worked out from sightings when asked for.
"""

import sqlite3
from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import msgspec
from zlib_ng import zlib_ng

from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.text.page_text import PageText, TextFlaw

_TABLES = """
PRAGMA journal_mode = WAL;
CREATE TABLE progress (capture_id INTEGER, anchor TEXT, text_id INTEGER);
INSERT INTO progress VALUES (0, NULL, 0);
CREATE TABLE texts (id INTEGER PRIMARY KEY, key TEXT, title TEXT, is_pdf INTEGER, flaw TEXT);
CREATE INDEX texts_by_key ON texts (key);
CREATE TABLE kept_texts (id INTEGER PRIMARY KEY, packed BLOB);
CREATE TABLE dropped_texts (id INTEGER PRIMARY KEY);
CREATE TABLE sightings (id INTEGER PRIMARY KEY, page TEXT, text_id INTEGER, at INTEGER, payload INTEGER,
                        is_rendered INTEGER, is_repeat INTEGER);
CREATE INDEX sightings_by_page ON sightings (page, payload);
CREATE INDEX sightings_by_text ON sightings (text_id, at);
CREATE INDEX sightings_repeated ON sightings (at, text_id) WHERE is_repeat;
CREATE TABLE unread (id INTEGER PRIMARY KEY, flaw TEXT, warc TEXT);
CREATE INDEX unread_waiting ON unread (warc, id) WHERE flaw = 'unreachable';
CREATE TABLE warcs (id INTEGER PRIMARY KEY, lost_captures INTEGER);
"""


class IndexProgress(NamedTuple):
    capture_id: int  # every capture up to this one has been looked at
    anchor: str | None  # tells that row from another with its id, as a restored database would have
    text_id: int  # the last that was given out


class TextSighting(NamedTuple):
    id: int  # in `captures`
    page: str
    text_id: int | None  # None if the server said that the page was gone
    at: int  # 14 digits
    payload: int | None  # equal for captures that need not be read again
    is_rendered: bool
    is_repeat: bool  # its text was indexed for another capture, and under that one's date


class IndexedText(NamedTuple):
    id: int
    title: str
    is_pdf: bool
    flaw: TextFlaw | None


def create(path: Path) -> None:
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(_TABLES)


def progress(ledger: Tx) -> IndexProgress:
    return ledger.rows(IndexProgress, "SELECT capture_id, anchor, text_id FROM progress")[0]


def sightings(ledger: Tx, condition: str, **values: object) -> list[TextSighting]:
    return ledger.rows(TextSighting, f"SELECT * FROM sightings WHERE {condition}", **values)


def texts(ledger: Tx, ids: Collection[int]) -> dict[int, IndexedText]:
    rows = ledger.rows(IndexedText, "SELECT id, title, is_pdf, flaw FROM texts WHERE id IN :ids", ids=ids)
    return {row.id: row for row in rows}


def keep(ledger: Tx, text_id: int, text: PageText) -> None:
    """Keeps a text that is too slow to read again for a snippet."""
    packed = zlib_ng.compress(msgspec.msgpack.encode(text), 2)
    ledger.insert_new("kept_texts", [{"id": text_id, "packed": packed}])


def kept(ledger: Tx, ids: Collection[int]) -> dict[int, PageText]:
    rows = ledger.all("SELECT id, packed FROM kept_texts WHERE id IN :ids", ids=ids)
    return {key: msgspec.msgpack.decode(zlib_ng.decompress(packed), type=PageText) for key, packed in rows}


def forget(ledger: Tx, capture_ids: Collection[int]) -> set[int]:
    """Forgets these captures, and returns the texts that they showed."""
    ledger.run("DELETE FROM unread WHERE id IN :ids", ids=capture_ids)
    shown = ledger.column("DELETE FROM sightings WHERE id IN :ids RETURNING text_id", ids=capture_ids)
    return set(filter(None, shown))


def drop_unsighted(ledger: Tx, text_ids: Collection[int]) -> None:
    """Drops those that no capture shows. Their words go in the next round, once this is sure to have been committed."""
    dropped = ledger.column(
        """DELETE FROM texts WHERE id IN :ids AND NOT EXISTS (SELECT 1 FROM sightings WHERE text_id = texts.id)
           RETURNING id""",
        ids=text_ids,
    )
    ledger.run("DELETE FROM kept_texts WHERE id IN :ids", ids=dropped)
    ledger.insert_new("dropped_texts", [{"id": each} for each in dropped])
