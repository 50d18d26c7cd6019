"""Bringing the index up to date. Any process may do it, one round at a time."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from hirsel.shared.base.errors import TransientError
from hirsel.shared.curation.search import ledger, removals
from hirsel.shared.curation.search.index_files import (
    WORDS,
    current_build,
    ledger_of,
    start_afresh,
    turn_to_write,
    view_of_index,
)
from hirsel.shared.curation.search.index_round import IndexRound
from hirsel.shared.curation.search.text_reader import TextReader
from hirsel.shared.curation.search.word_index import WordWriter
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services

ROUND_SECONDS = 10.0  # after which what has been read is committed, and so can be found
_AT_ONCE = 500
_WAIT = 0.1

Progress = Callable[[int, int], None]  # how many captures are done, and of how many


def catch_up(
    services: Services,
    *,
    afresh: bool = False,
    reader: TextReader | None = None,
    show: Progress = lambda done, of: None,
    must_stop: Callable[[], bool] = lambda: False,
) -> None:
    """Returns once every capture that there was at the call has been looked at, by this process or by another."""
    began_at, target = 0 if afresh else _position(services), services.db.query(newest_capture)

    def show_position(position: int) -> None:
        show(max(0, min(position, target) - began_at), max(0, target - began_at))

    waiting: list[tuple[str, int]] | None = None  # the WARCs to try again, each with how far it has got
    with nullcontext(reader) if reader else closing(TextReader(services)) as texts:
        while not must_stop():
            with turn_to_write(services.settings) as is_ours:
                if is_ours:
                    build = (None if afresh else current_build(services)) or start_afresh(services.settings)
                    afresh = False
                    if waiting is None:
                        waiting = _tidy(services, build)
                    if not _work(services, build, texts, target, waiting, show_position, must_stop):
                        return
                    continue
            # Whoever is writing will also have tried the waiting WARCs.
            if (position := _position(services)) >= target and not afresh:
                return
            show_position(position)
            time.sleep(_WAIT)


def has_work(services: Services) -> bool:
    """Whether any captures are new, or have gone, or wait for their WARC."""
    with view_of_index(services) as view, services.db.read() as tx:
        if view is None:
            return newest_capture(tx) > 0
        index = view.ledger
        if newest_capture(tx) > ledger.progress(index).capture_id or not removals.is_anchored(index, tx):
            return True
        return bool(_waiting_warcs(index)) or removals.have_warcs_changed(index, tx)


def newest_capture(tx: Tx) -> int:
    return int(tx.value("SELECT max(id) FROM captures") or 0)


def _position(services: Services) -> int:
    with view_of_index(services) as view:
        return ledger.progress(view.ledger).capture_id if view else 0


def _tidy(services: Services, build: Path) -> list[tuple[str, int]]:
    with ledger_of(services, build) as db, db.write() as index:
        removals.forget_what_is_gone(index, services.db)
        return [(name, 0) for name in _waiting_warcs(index)]


def _waiting_warcs(index: Tx) -> list[str]:
    return index.column("SELECT DISTINCT warc FROM unread WHERE flaw = 'unreachable'")


def _work(
    services: Services,
    build: Path,
    reader: TextReader,
    target: int,
    waiting: list[tuple[str, int]],
    show_position: Callable[[int], None],
    must_stop: Callable[[], bool],
) -> bool:
    """Does a round, if there is anything to do."""
    deadline = time.monotonic() + ROUND_SECONDS

    def must_end() -> bool:
        return time.monotonic() > deadline or must_stop()

    with ledger_of(services, build) as db, db.write() as index:
        position = ledger.progress(index).capture_id
        ids = services.db.query(_ids_after, position, target)
        if not (ids or waiting or index.value("SELECT 1 FROM dropped_texts LIMIT 1")):
            return False
        if shutil.disk_usage(build).free < services.settings.min_free_disk:  # what is left is for WARCs
            raise TransientError("The disk is nearly full, so no more captures are being made searchable.")
        with _writer(build) as words:
            this_round = IndexRound(services, index, words, reader)
            while ids:
                position = this_round.add(ids, must_end)
                anchor = services.db.query(removals.anchor_of, position)
                index.run(
                    "UPDATE progress SET capture_id = :id, anchor = :anchor", id=position, anchor=anchor
                )
                show_position(position)
                ids = [] if must_end() else services.db.query(_ids_after, position, target)
            while waiting and not must_end():
                name, after = waiting.pop()
                again = index.column(
                    "SELECT id FROM unread WHERE flaw = 'unreachable' AND warc = :name AND id > :after"
                    f" ORDER BY id LIMIT {_AT_ONCE}",
                    name=name,
                    after=after,
                )
                if (
                    again
                    and (reached := this_round.add(again, must_end))
                    and name not in this_round.unreachable
                ):
                    waiting.append((name, reached))
            words.commit()
        index.run("UPDATE progress SET text_id = :id", id=this_round.last_text_id)
    return True


@contextmanager
def _writer(build: Path) -> Iterator[WordWriter]:
    try:
        with closing(WordWriter(build / WORDS)) as words:
            yield words
    except ValueError as error:  # how tantivy reports a full disk, or files that have gone
        raise TransientError(f"Cannot write the search index in {build.parent}: {error}") from error


def _ids_after(tx: Tx, position: int, target: int) -> list[int]:
    sql = f"SELECT id FROM captures WHERE id > :after AND id <= :target ORDER BY id LIMIT {_AT_ONCE}"
    return tx.column(sql, after=position, target=target)
