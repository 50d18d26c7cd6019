"""What an import has read so far. It is a SQLite file, so that it may be of any size and outlasts a kill."""

import secrets
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from hirsel.shared.curation.imports.entries import ARC_NOTE, ImportEntry, is_html, page_behind
from hirsel.shared.curation.imports.login_signs import LoginSigns
from hirsel.shared.curation.imports.model import ImportedFile
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.rules.document_kinds import is_document
from hirsel.shared.web.links import Hop

PAGE, PART, MADE_FROM_PAGE = range(3)  # an entry's rank
HOPS = (Hop.LINK, Hop.REDIRECT, Hop.EMBED)  # by strength
_MOST_REMEMBERED = 100_000
_LONGEST_REMEMBERED = 300

_SCHEMA = """
    CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value);
    CREATE TABLE IF NOT EXISTS files (number INTEGER PRIMARY KEY, report);
    CREATE TABLE IF NOT EXISTS entries (
        id INTEGER PRIMARY KEY, url_key, record_id, date, digest, from_arc, rank, is_new, is_seed, entry);
    CREATE INDEX IF NOT EXISTS entries_by_url ON entries (url_key, date);
    CREATE TABLE IF NOT EXISTS links (key INTEGER PRIMARY KEY, url, strength, source);
    CREATE TABLE IF NOT EXISTS pages (key INTEGER PRIMARY KEY, is_seed, title);
    CREATE TABLE IF NOT EXISTS cookies (site, name, was_given, PRIMARY KEY (site, name)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS login_sites (site TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS holders (launch_id INTEGER PRIMARY KEY)"""

read_entry = msgspec.msgpack.Decoder(ImportEntry).decode


class CaptureIdentity(NamedTuple):
    """What tells one capture from another."""

    url_key: int
    record_id: str | None
    second: str
    digest: str | None
    from_arc: bool
    launch_id: int = 0  # 0 while it is only in a file


def identity_of(entry: ImportEntry) -> CaptureIdentity:
    capture, record = entry.capture, entry.capture.record
    digest = None if capture.reference else record.digest
    return CaptureIdentity(
        hash64(capture.url), record.record_id, (record.date or "")[:19], digest, ARC_NOTE in capture.notes
    )


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.sql = sqlite3.connect(folder / "journal.sqlite", isolation_level=None)
        self.sql.executescript(f"BEGIN; {_SCHEMA}; COMMIT")
        self._known_links: dict[str, Hop] = {}
        self.token = str(self.fact("token") or self.note("token", f"import:{secrets.token_hex(16)}"))

    def close(self) -> None:
        self.sql.close()

    def fact(self, name: str) -> Any:
        return self.value("SELECT value FROM facts WHERE name = ?", name)

    def note(self, name: str, value: object) -> object:
        self.sql.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", (name, value))
        return value

    def value(self, sql: str, *parameters: object) -> Any:
        row = self.sql.execute(sql, parameters).fetchone()
        return row and row[0]

    @contextmanager
    def step(self) -> Iterator[None]:
        """All of the block's changes are kept, or none. Steps may be nested."""
        self.sql.execute("SAVEPOINT step")
        try:
            yield
        except BaseException:
            self._known_links.clear()
            if self.sql.in_transaction:  # a full disk has rolled it back already
                self.sql.execute("ROLLBACK TO step")
            raise
        finally:
            if self.sql.in_transaction:
                self.sql.execute("RELEASE step")

    def files(self) -> list[ImportedFile]:
        rows = self.sql.execute("SELECT report FROM files ORDER BY number")
        return [msgspec.json.decode(report, type=ImportedFile) for (report,) in rows]

    def add_file(self, file: ImportedFile) -> None:
        self.sql.execute("INSERT INTO files (report) VALUES (?)", (msgspec.json.encode(file),))

    def copy_of(self, warc_name: str) -> Path:
        """Where a WARC waits for its launch. It does not end in .warc.gz, or an index rebuild would take it."""
        return self.folder / f"{warc_name}.part"

    def add_entry(self, entry: ImportEntry, identity: CaptureIdentity, *, is_new: bool) -> None:
        """A capture that the job has already is kept too, since it shows how the new ones were reached."""
        self.sql.execute(
            "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(identity.url_key, identity.record_id, entry.capture.record.date, identity.digest),
                *(identity.from_arc, _rank(entry), is_new, entry.is_seed, msgspec.msgpack.encode(entry)),
            ),
        )

    def alike(self, identity: CaptureIdentity) -> list[CaptureIdentity]:
        """The entries with this one's URL and second."""
        rows = self.sql.execute(
            """SELECT url_key, record_id, ?2, digest, from_arc FROM entries
               WHERE url_key = ?1 AND date BETWEEN ?2 AND ?2 || 'Z' LIMIT 100""",
            (identity.url_key, identity.second),
        )
        return [CaptureIdentity(*row) for row in rows]

    def add_holders(self, captures: Iterable[CaptureIdentity]) -> None:
        rows = [(each.launch_id,) for each in captures]
        self.sql.executemany("INSERT OR IGNORE INTO holders VALUES (?)", rows)

    def holders(self) -> list[int]:
        """The launches that already have some of the files' captures."""
        return [launch_id for (launch_id,) in self.sql.execute("SELECT launch_id FROM holders")]

    def add_links(self, source: str, links: Mapping[str, Hop]) -> None:
        """Keeps the first page that names a URL, unless a later one needs it more."""
        known, key = self._known_links, hash64(source)
        new = [(url, hop) for url, hop in links.items() if known.get(url) is not hop and url != source]
        if len(known) > _MOST_REMEMBERED:
            known.clear()
        known.update(each for each in new if len(each[0]) < _LONGEST_REMEMBERED)
        self.sql.executemany(
            """INSERT INTO links VALUES (?, ?, ?, ?) ON CONFLICT (key) DO UPDATE
               SET strength = excluded.strength, source = excluded.source WHERE excluded.strength > strength""",
            [(hash64(url), url, HOPS.index(hop) if hop in HOPS else 0, key) for url, hop in new],
        )

    def add_page(self, url: str, is_seed: bool | None, title: str | None) -> None:
        """A page that a WACZ lists. `is_seed` is None if the list does not say."""
        self.sql.execute(
            """INSERT INTO pages VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE SET
               is_seed = CASE WHEN is_seed THEN 1 ELSE COALESCE(excluded.is_seed, is_seed) END,
               title = COALESCE(title, excluded.title)""",
            (hash64(url), is_seed, title),
        )

    def add_signs(self, signs: LoginSigns) -> None:
        if signs.is_certain:
            self.add_login_sites([signs.site])
        if cookies := [
            (signs.site, name, name in signs.cookies_given)
            for name in signs.cookies_sent | signs.cookies_given
        ]:
            sql = "INSERT INTO cookies VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET was_given = was_given OR ?3"
            self.sql.executemany(sql, cookies)

    def add_login_sites(self, sites: Iterable[str]) -> None:
        self.sql.executemany("INSERT OR IGNORE INTO login_sites VALUES (?)", [(site,) for site in sites])

    def login_sites(self) -> Collection[str]:
        sql = "SELECT site FROM login_sites UNION SELECT site FROM cookies WHERE NOT was_given"
        return [site for (site,) in self.sql.execute(sql)]


def _rank(entry: ImportEntry) -> int:
    capture = entry.capture
    if entry.address is None or page_behind(capture.url):
        return MADE_FROM_PAGE
    if capture.status >= 400 or capture.record.request_key or entry.address.endswith("/robots.txt"):
        return PART
    is_page = is_html(capture) or capture.record.redirect or is_document(capture.url, capture.record.mime)
    return PAGE if is_page or entry.is_seed else PART
