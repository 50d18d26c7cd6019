"""Where the index is. Each build has a folder of its own, so that starting afresh disturbs no search under way."""

import shutil
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from hirsel.shared.curation.search import ledger, word_index
from hirsel.shared.curation.search.word_index import WordSearcher
from hirsel.shared.runtime.db.database import Database, Tx
from hirsel.shared.runtime.db.sqlite import Sqlite
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.web.warc.files import try_lock

# Raise it when the tables, the fields, the reading of text or its folding change. Indexes are then built afresh.
VERSION = 1

_LEDGER, WORDS = "ledger.sqlite", "words"


class IndexView(NamedTuple):
    """The index at one moment."""

    ledger: Tx
    words: WordSearcher


def current_build(services: Services) -> Path | None:
    """None if there is no index that this version can open."""
    for words in _top(services.settings).glob(f"v{VERSION}-*/{WORDS}/meta.json"):
        build = words.parents[1]
        try:
            with closing(open_ledger(services, build)) as db:
                db.query(ledger.progress)
            _searcher(build)
        except (sqlite3.DatabaseError, ValueError, FileNotFoundError):  # tantivy raises ValueError
            continue
        return build
    return None


@contextmanager
def view_of_index(services: Services) -> Iterator[IndexView | None]:
    if not (build := current_build(services)):
        yield None
        return
    with closing(open_ledger(services, build)) as db, db.read() as tx:
        # The ledger is read first. Words are committed before it names them, so the searcher has all that it names.
        ledger.progress(tx)
        yield IndexView(tx, _searcher(build))


def open_ledger(services: Services, build: Path) -> Database:
    return Database(Sqlite(build / _LEDGER), services.db.keyring)


@contextmanager
def turn_to_write(settings: Settings) -> Iterator[bool]:
    """Whether we are the one process that may now change the index."""
    (settings.dir / "run").mkdir(parents=True, exist_ok=True)
    with (settings.dir / "run" / "search.lock").open("a") as lock:
        yield try_lock(lock.fileno())


def start_afresh(settings: Settings) -> Path:
    """Deletes whatever index there is, and makes an empty one. Only in one's turn to write."""
    top = _top(settings)
    top.mkdir(exist_ok=True)
    draft = top / "draft"
    for old in [draft, *top.glob("v[0-9]*-*")]:
        if old.exists():
            shutil.rmtree(old.rename(draft))  # so that a kill leaves no half of an index
    draft.mkdir()
    ledger.create(draft / _LEDGER)
    word_index.create(draft / WORDS)
    return draft.rename(top / f"v{VERSION}-{uuid.uuid4().hex[:12]}")


def _top(settings: Settings) -> Path:
    return settings.dir / "search"


def _searcher(build: Path) -> WordSearcher:
    return _searcher_as_of(build, (build / WORDS / "meta.json").read_bytes())


@lru_cache(maxsize=1)
def _searcher_as_of(build: Path, list_of_segments: bytes) -> WordSearcher:
    return WordSearcher(build / WORDS)
