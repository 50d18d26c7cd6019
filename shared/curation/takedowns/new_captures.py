"""Keeps takedowns in force: a new capture of their sites is read before it is indexed, and so before it can replay."""

import threading
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import closing

from cachetools import LRUCache, cached
from more_itertools import chunked, map_reduce

from hirsel.shared.base.stored_text import storable
from hirsel.shared.curation.takedowns import records, stored_entries
from hirsel.shared.curation.takedowns.entry_reader import EntryReader
from hirsel.shared.curation.takedowns.examiner import Examiner
from hirsel.shared.curation.takedowns.model import FoundCapture, Holds, Traces
from hirsel.shared.curation.takedowns.stored_entries import StoredEntry, site_of
from hirsel.shared.curation.takedowns.trace_index import TraceIndex
from hirsel.shared.frontier.imported import import_launches
from hirsel.shared.runtime.db.database import Database
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.urls import cdx_key

_AT_ONCE = 200
_SITES_KEPT = 100


def screen_launch(services: Services, launch_id: int, on_batch: Callable[[], None]) -> None:
    """For an import, whose captures do not pass through the indexer."""
    sql = f"SELECT id FROM captures WHERE launch_id = :id AND id > :after ORDER BY id LIMIT {_AT_ONCE}"
    # Other launches' revisits could not be read until this one brought their originals.
    elsewhere = "SELECT id FROM captures WHERE original_id IN :ids AND launch_id + 0 <> :id"
    ids = [0]
    with closing(EntryReader(services)) as reader:
        while services.db.query(records.watches):
            with services.db.read() as tx:
                if not (ids := tx.column(sql, id=launch_id, after=ids[-1])):
                    return
                revisits = tx.column(elsewhere, id=launch_id, ids=ids)
            for batch in chunked(ids + revisits, _AT_ONCE):
                _screen(services, reader, batch)
                on_batch()


def screen_stopped_import(services: Services, job_id: str) -> None:
    """Call it before the job's unfinished import is given up or deleted, since its captures then enter replay."""
    with services.db.read() as tx:
        if not (launch := import_launches.unfinished(tx, storable(job_id) or "")):
            return
        import_launches.require_idle(tx, job_id)
    screen_launch(services, launch.id, lambda: None)


def screen_unindexed(services: Services) -> None:
    """For an export of a launch that is still running, which takes captures before the indexer has seen them."""
    with services.db.read() as tx:
        ids = tx.column("SELECT id FROM captures WHERE to_index") if records.watches(tx) else []
    for batch in chunked(ids, _AT_ONCE):
        screen_captures(services, batch)


def screen_captures(services: Services, capture_ids: Collection[int]) -> None:
    """Withholds those that hold something that was taken down."""
    with closing(EntryReader(services)) as reader:
        _screen(services, reader, capture_ids)


def _screen(services: Services, reader: EntryReader, capture_ids: Collection[int]) -> None:
    db = services.db
    watches, entries = db.query(records.watches), db.query(stored_entries.of_captures, capture_ids)
    suspects: dict[int, set[StoredEntry]] = defaultdict(set)  # by takedown
    for site, watched in map_reduce(entries, lambda each: site_of(each.url)).items():
        if site not in watches:
            continue
        if renders := [each for each in watched if each.is_render]:
            watched += db.query(stored_entries.rendered_with, renders)
        index = _index_of(db, tuple(watches[site]))
        # A page and a browser's records of it are judged together.
        for family in map_reduce(set(watched), lambda each: each.key).values():
            is_rendered = any(each.is_render for each in family)
            for entry in family:
                for number in index.takedowns_for(reader, entry, is_rendered=is_rendered):
                    suspects[number].update(family)
    for number, some in suspects.items():
        if (traces := db.query(records.traces_of, number)) and (found := _copies_among(reader, traces, some)):
            with db.write() as tx:
                records.add_captures(tx, number, found, is_later=True)


@cached(LRUCache(_SITES_KEPT), key=lambda _, watches: watches, lock=threading.Lock())
def _index_of(db: Database, watches: tuple[records.Watch, ...]) -> TraceIndex:
    """A takedown's traces never change."""
    with db.read() as tx:
        return TraceIndex({each.id: traces for each in watches if (traces := records.traces_of(tx, each.id))})


def _copies_among(
    reader: EntryReader, traces: Traces, entries: set[StoredEntry]
) -> list[tuple[FoundCapture, Holds]]:
    examiner, left_alone = Examiner(reader, traces), {cdx_key(traces.url), *traces.spared}
    sightings = {each: examiner.sighting(each) for each in entries if each.key not in left_alone}
    # To wait for a WARC would hold up every crawl's index, and to pass it over could publish a copy.
    found: dict[StoredEntry, Holds] = {each: "unread" for each in sightings if each in reader.unreachable}
    for entry, verdict in examiner.verdicts(sightings, ()).items():
        if verdict.is_suggested or entry.key in traces.chosen:
            found[entry] = verdict.holds
    return [(FoundCapture(each.timestamp, each.url), holds) for each, holds in found.items()]
