"""Matches the revisits in a store's WARCs with their originals, in a temporary database to bound memory."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from more_itertools import chunked
from msgspec import Struct

from hirsel.shared.web.warc.scanner import Fields, WarcFault, frame_records

_BATCH = 5000


class OrphanRevisit(Struct):
    """A revisit whose original is in none of the store's WARCs, or is damaged there."""

    warc: str
    offset: int
    url: str
    date: str
    original_date: str | None


class _Record(NamedTuple):
    """An original or a revisit. For a revisit, `id` and `source` (the URL) are those of its original."""

    is_revisit: bool
    id: str | None
    source: str
    digest: str | None
    url: str
    date: str
    original_date: str | None


class Revisits:
    def __init__(self) -> None:
        self.faults: dict[str, WarcFault] = {}  # the first fault in each WARC
        self._lock = threading.Lock()
        self._scratch = sqlite3.connect("", check_same_thread=False)
        self._scratch.executescript(
            """PRAGMA journal_mode = OFF;
               CREATE TABLE originals (id, url, digest);
               CREATE TABLE revisits (warc, start, id, source, digest, url, date, original_date)"""
        )

    def close(self) -> None:
        self._scratch.close()

    def read(self, key: str, file: BinaryIO) -> None:
        """Collects a WARC's undamaged originals and revisits. Thread-safe."""
        records = self._whole_records(key, file)
        name = key.encode(errors="replace").decode()
        for batch in chunked(records, _BATCH):
            with self._lock:
                self._scratch.executemany(
                    "INSERT INTO originals VALUES (?, ?, ?)",
                    [record[1:4] for _, record in batch if not record.is_revisit],
                )
                self._scratch.executemany(
                    "INSERT INTO revisits VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    [(name, start, *record[1:]) for start, record in batch if record.is_revisit],
                )

    def _whole_records(self, key: str, file: BinaryIO) -> Iterator[tuple[int, _Record]]:
        for each in frame_records(file, os.fstat(file.fileno()).st_size, _record):
            if isinstance(each, WarcFault):
                self.faults.setdefault(key, each)
            elif each.content:
                yield each.offset, each.content

    def count(self) -> int:
        return int(self._scratch.execute("SELECT count(*) FROM revisits").fetchone()[0])

    def orphans(self) -> list[OrphanRevisit]:
        """The revisits with no original, matched by record id, else by digest, else by URL: crawlers differ."""
        self._scratch.executescript(
            """CREATE INDEX by_id ON originals (id); CREATE INDEX by_digest ON originals (digest);
               CREATE INDEX by_url ON originals (url)"""
        )
        rows = self._scratch.execute(
            """SELECT warc, start, url, date, original_date FROM revisits r WHERE NOT CASE
                   WHEN id IS NOT NULL THEN EXISTS (SELECT 1 FROM originals WHERE id = r.id)
                   WHEN digest IS NOT NULL THEN EXISTS (SELECT 1 FROM originals WHERE digest = r.digest)
                   ELSE EXISTS (SELECT 1 FROM originals WHERE url = r.source) END
               ORDER BY warc, start"""
        )
        return [OrphanRevisit(*row) for row in rows]


def _record(fields: Fields, block: Iterator[bytes]) -> _Record | None:
    kind, url = fields.get("warc-type", "").lower(), fields.get("warc-target-uri", "").strip("<>")
    digest, date = fields.get("warc-payload-digest"), fields.get("warc-date", "")
    if kind in ("response", "resource"):
        return _Record(False, fields.get("warc-record-id"), url, digest, url, date, None)
    if kind != "revisit":
        return None
    if fields.get("warc-profile", "").endswith("server-not-modified"):
        digest = None  # the record may hold the empty 304's digest
    source = fields.get("warc-refers-to-target-uri", url).strip("<>")
    return _Record(
        True, fields.get("warc-refers-to"), source, digest, url, date, fields.get("warc-refers-to-date")
    )
