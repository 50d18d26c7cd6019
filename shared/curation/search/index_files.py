"""Where the index is. Each build has a folder of its own, so that starting afresh disturbs no search under way."""

import shutil
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from hirsel.shared.base.errors import TransientError
from hirsel.shared.curation.search import ledger, word_index
from hirsel.shared.curation.search.word_index import WordSearcher
from hirsel.shared.runtime.db.database import Database, Tx
from hirsel.shared.runtime.db.sqlite import Sqlite
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.web.warc.files import try_lock

# Raise it when the tables, the fields, the reading of text or its folding change. Indexes are then built afresh.
VERSION = 2

_LEDGER, WORDS, _SEGMENTS = "ledger.sqlite", "words", "meta.json"


class IndexView(NamedTuple):
    """The index at one moment."""

    build: Path
    ledger: Tx
    words: WordSearcher


@contextmanager
def view_of_index(services: Services) -> Iterator[IndexView | None]:
    """None if there is no index that this version can use."""
    with ExitStack() as held:
        view = None
        for segments in _top(services.settings).glob(f"v{VERSION}-*/{WORDS}/{_SEGMENTS}"):
            build = segments.parents[1]
            with suppress(sqlite3.DatabaseError, ValueError, FileNotFoundError):  # tantivy raises ValueError
                tx = held.enter_context(held.enter_context(ledger_of(services, build)).read())
                # The ledger is read first. Words are committed before it names them, so the searcher has them all,
                # unless the folder is a copy that was made while it changed.
                newest = tx.value("SELECT max(id) FROM texts")
                words = _searcher(build, segments.read_bytes())
                if newest is None or words.has(newest):
                    view = IndexView(build, tx, words)
        yield view


def current_build(services: Services) -> Path | None:
    with view_of_index(services) as view:
        return view.build if view else None


@contextmanager
def ledger_of(services: Services, build: Path) -> Iterator[Database]:
    try:
        with closing(Database(Sqlite(build / _LEDGER), services.db.keyring)) as db:
            yield db
    except sqlite3.DatabaseError as error:
        if not getattr(error, "sqlite_errorname", "").startswith("SQLITE_CORRUPT"):
            raise
        (build / WORDS / _SEGMENTS).unlink(missing_ok=True)
        raise TransientError("The search index is damaged, and will be built again.") from error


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


@lru_cache(maxsize=1)
def _searcher(build: Path, list_of_segments: bytes) -> WordSearcher:
    return WordSearcher(build / WORDS)
