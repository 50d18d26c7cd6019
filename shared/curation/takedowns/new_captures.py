"""Keeps takedowns in force: a new capture of their sites is read before it is indexed, and so before it can replay."""

from collections.abc import Callable, Collection
from contextlib import closing

from more_itertools import chunked

from hirsel.shared.curation.takedowns import records, stored_entries
from hirsel.shared.curation.takedowns.entry_reader import EntryReader
from hirsel.shared.curation.takedowns.examiner import Examiner
from hirsel.shared.curation.takedowns.model import FoundCapture, Holds, Traces
from hirsel.shared.curation.takedowns.stored_entries import StoredEntry, site_of
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.urls import cdx_key

_AT_ONCE = 200


def screen_launch(services: Services, launch_id: int, on_batch: Callable[[], None]) -> None:
    """For an import, whose captures do not pass through the indexer."""
    sql = f"SELECT id FROM captures WHERE launch_id = :id AND id > :after ORDER BY id LIMIT {_AT_ONCE}"
    ids = [0]
    while services.db.query(records.watches):
        with services.db.read() as tx:
            if not (ids := tx.column(sql, id=launch_id, after=ids[-1])):
                return
        screen_captures(services, ids)
        on_batch()


def screen_unindexed(services: Services) -> None:
    """For an export of a launch that is still running, which takes captures before the indexer has seen them."""
    with services.db.read() as tx:
        ids = tx.column("SELECT id FROM captures WHERE to_index") if records.watches(tx) else []
    for batch in chunked(ids, _AT_ONCE):
        screen_captures(services, batch)


def screen_captures(services: Services, capture_ids: Collection[int]) -> None:
    """Withholds those that hold something that was taken down."""
    entries = services.db.query(stored_entries.of_captures, capture_ids)
    sites = {each: site_of(each.url) for each in entries}
    with closing(EntryReader(services)) as reader:
        for watch in services.db.query(records.watches):
            watched = [each for each in entries if sites[each] in watch.sites]
            if not (watched and (traces := services.db.query(records.traces_of, watch.id))):
                continue
            if renders := [each for each in watched if each.is_render]:
                watched += services.db.query(stored_entries.rendered_with, renders)
            if found := _copies_among(reader, traces, set(watched)):
                with services.db.write() as tx:
                    records.add_captures(tx, watch.id, found, is_later=True)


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
