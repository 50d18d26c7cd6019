"""Puts captures into the CDX index, and keeps the crawl logs up to date. Shepherd calls it uristocdxserver."""

import threading
from contextlib import ExitStack, closing, suppress
from functools import partial
from typing import TYPE_CHECKING

from hirsel.agents.indexer.heritrix_log import line_for
from hirsel.agents.indexer.shepherd_queues import feed_shepherd
from hirsel.shared.archive.cdx import store, superseded
from hirsel.shared.base.errors import TransientError
from hirsel.shared.frontier import captures
from hirsel.shared.frontier.crawl_log import catch_up_all
from hirsel.shared.frontier.document_sightings import note_documents
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.messages import URIS_TO_INDEX, Captures, LogEntry, decode_to_index
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.work_orders import for_cataloguer
from hirsel.shared.runtime.worker import Output, serve
from hirsel.shared.web.urls import cdx_key

if TYPE_CHECKING:
    from hirsel.agents.indexer.outside_index import OutsideIndex


def index_captures(
    services: Services, batch: list[Captures | LogEntry], outside: "OutsideIndex | None" = None
) -> list[Output]:
    ids = [each for message in batch if isinstance(message, Captures) for each in message.captures]
    logged = [line for message in batch if isinstance(message, LogEntry) and (line := line_for(message))]
    with services.db.read() as tx:
        ours = [_line(row) for row in captures.to_be_indexed(tx, ids)]
        has_takedowns = tx.value("SELECT 1 FROM takedowns LIMIT 1")
    if has_takedowns and ids:
        from hirsel.shared.curation.takedowns.new_captures import screen_captures  # slow to import

        screen_captures(services, ids)
    # These two come first, because a launch may end as soon as its captures are marked.
    feed_shepherd(services)
    if outside:
        _tell(outside, services, ids, ours, logged)
        logged = []
    if logged:  # another crawler's line has no capture row to redo it from, so it must survive a power cut
        with services.db.write() as tx:
            store.add(tx, logged)
    documents: list[int] = []
    while ids:
        found, ids = services.db.in_parallel(
            _store, ids, ours
        )  # even with an outside index, exports need ours
        documents, ours = documents + found, []
    return for_cataloguer(documents)


def _store(tx: Tx, ids: list[int], lines: list[store.Line]) -> tuple[list[int], list[int]]:
    """Adds lines and marks their captures. Returns new documents, and the captures that an extractor had locked."""
    if lines:
        store.add(tx, _still_archived(tx, ids, lines))
    busy = tx.try_lock("captures", ids, or_wait=True)
    free = [each for each in ids if each not in busy]
    captures.mark_indexed(tx, free)
    return note_documents(tx, free), list(busy)


def _tell(
    outside: "OutsideIndex",
    services: Services,
    ids: list[int],
    ours: list[store.Line],
    logged: list[store.Line],
) -> None:
    """Updates the outside index: posts the lines that are not superseded, and removes those that now are."""
    services.db.in_parallel(lambda tx: store.add(tx, _still_archived(tx, ids, ours)))
    with services.db.read() as tx:
        wanted = superseded.for_other_indexes(tx, ours)
        unwanted, displaced = superseded.to_take_back(tx, ours)
    outside.remove(unwanted)
    outside.add(displaced + wanted + logged)


def _still_archived(tx: Tx, ids: list[int], lines: list[store.Line]) -> list[store.Line]:
    """The lines whose records still exist: a WARC may have been found damaged since they were read."""
    if tx.value("SELECT 1 FROM captures WHERE id IN :ids AND warc_id IS NULL LIMIT 1", ids=ids):
        return [_line(row) for row in captures.to_be_indexed(tx, ids)]
    return lines


def _line(row: captures.ToIndex) -> store.Line:
    return store.Line(
        key=row.request_key or cdx_key(row.url),
        timestamp=store.timestamp_of(row.date),
        url=row.url,
        mime="warc/revisit" if row.original_id else row.mime,
        status=row.status,
        digest=row.digest,
        redirect=row.redirect,
        length=row.length,
        start=row.start,
        filename=row.name,
    )


def _close_parked(services: Services, message: Captures | LogEntry, reason: str) -> None:
    if isinstance(message, Captures):
        with services.db.write() as tx:
            captures.mark_indexed(tx, message.captures)
        if services.settings.cdx_url:  # what the outside index refuses still belongs in ours
            index_captures(services, [message])


def _tend(services: Services) -> None:
    feed_shepherd(services)
    catch_up_all(services)


def run(services: Services, stop: threading.Event) -> None:
    with ExitStack() as resources:
        outside = None
        if url := services.settings.cdx_url:
            from hirsel.agents.indexer.outside_index import OutsideIndex  # httpx is slow to import

            outside = resources.enter_context(closing(OutsideIndex(url)))
        serve(
            services.broker,
            URIS_TO_INDEX,
            partial(index_captures, services, outside=outside),
            decode=decode_to_index,
            stop=stop,
            on_park=partial(_close_parked, services),
            tend=partial(_tend, services),
        )
    with suppress(TransientError):
        feed_shepherd(services)  # what came since the last round: `hirsel crawl` stops us at its launch's end
