"""Puts captures into the CDX index, and keeps the crawl logs up to date."""

import threading
from functools import partial
from typing import Any

from shared.cdx import store
from shared.crawl_log import catch_up_all
from shared.documents.sightings import note_documents
from shared.messages import URIS_TO_INDEX, Captures, decode_captures
from shared.services import Services
from shared.state import captures
from shared.urls import cdx_key
from shared.work_orders import for_cataloguer
from shared.worker import Output, serve


def index_captures(services: Services, batch: list[Captures]) -> list[Output]:
    ids = [capture for message in batch for capture in message.captures]
    with services.db.read() as tx:
        rows = captures.to_be_indexed(tx, ids)
    lines = [_line(row) for row in rows]
    with services.db.write(durable=False) as tx:
        store.add(tx, lines)
        captures.mark_indexed(tx, ids)
        documents = note_documents(tx, ids)
    return for_cataloguer(documents)


def _line(row: Any) -> store.Line:
    return store.Line(
        key=cdx_key(row.url),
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


def _close_parked(services: Services, message: Captures, reason: str) -> None:
    with services.db.write() as tx:
        captures.mark_indexed(tx, message.captures)


def run(services: Services, stop: threading.Event) -> None:
    serve(
        services.broker,
        URIS_TO_INDEX,
        partial(index_captures, services),
        decode=decode_captures,
        stop=stop,
        on_park=partial(_close_parked, services),
        tend=partial(catch_up_all, services),
    )
