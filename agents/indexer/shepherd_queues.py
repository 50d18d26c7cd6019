"""Writing Shepherd's queues in their single-object forms, for agents that are not Hirsel's.

Each launch notes the last seed, capture and document that the broker has confirmed. So a crash repeats
messages but loses none, and no launch waits for whoever reads them.
"""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec
from msgspec import UNSET, Struct, structs

from hirsel.shared.frontier.documents import Sighting
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.messages import (
    DOCUMENTS_TO_CATALOGUE,
    URIS_TO_CHECK,
    URIS_TO_CRAWL,
    URIS_TO_INDEX,
    Ancestry,
    LaunchedUri,
    LogEntry,
    Uri,
)
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.settings import THEIRS, Settings
from hirsel.shared.runtime.worker import Output, publish_all
from hirsel.shared.web.urls import resolve, split

AT_ONCE = 1000
LINGER = 60.0  # seconds after its end for which a launch may still gain documents

_CAPTURES = """SELECT c.*, w.name, COALESCE(NULLIF(s.source, ''), s.url) AS source FROM captures c
               LEFT JOIN warcs w ON w.id = c.warc_id LEFT JOIN seeds s ON s.id = c.seed_id"""

# By the id of their row. None stands for a row that needs no message.
Messages = dict[int, Struct | None]


class _Feed(NamedTuple):
    column: str
    read: Callable[[Tx, Settings, Launch, int], Messages]


def feed_shepherd(services: Services) -> None:
    """Sends whatever is new, to each of the queues that HIRSEL_SHEPHERD_QUEUES names."""
    feeds = {queue: feed for queue, feed in _FEEDS.items() if queue in services.settings.shepherd_queues}
    if not feeds:
        return
    with services.db.read() as tx:
        sql = "SELECT id FROM launches WHERE NOT logged OR ended_at > :since"
        recent = launches.load(tx, tx.column(sql, since=tx.now - LINGER)).values()
    for launch in recent:
        for queue, feed in feeds.items():
            while _send_next(services, launch, queue, feed) == AT_ONCE:
                pass


def _send_next(services: Services, launch: Launch, queue: str, feed: _Feed) -> int:
    with services.db.read() as tx:
        after = tx.value(f"SELECT {feed.column} FROM launches WHERE id = :id", id=launch.id)
        messages = feed.read(tx, services.settings, launch, after or 0)
    if messages:
        outputs = [Output(THEIRS + queue, each, durable=True) for each in messages.values() if each]
        publish_all(services.broker, outputs)
        with services.db.write(durable=False) as tx:
            launches.mark_sent(tx, launch.id, feed.column, max(messages))
    return len(messages)


def _seeds(tx: Tx, settings: Settings, launch: Launch, after: int) -> Messages:
    rows = tx.all(
        "SELECT id, url, source FROM seeds WHERE launch_id = :launch AND id > :after ORDER BY id LIMIT :most",
        launch=launch.id,
        after=after,
        most=AT_ONCE,
    )
    # In whole seconds, as the index's times are: a capture in the launch's first second must count.
    launched = datetime.fromtimestamp(int(launch.started_at), UTC).replace(tzinfo=None)
    queue = settings.queue_name(URIS_TO_CRAWL)
    return {row.id: LaunchedUri(launched, _as_launched(row.url, row.source), queue) for row in rows}


def _as_launched(url: str, source: str | None) -> Uri:
    ancestry = Ancestry.tagged(source or "")
    return Uri(url, parent_url=url, parent_url_metadata=ancestry, hop="", is_seed=True)


def _captures(tx: Tx, settings: Settings, launch: Launch, after: int) -> Messages:
    sql = f"{_CAPTURES} WHERE c.launch_id = :launch AND c.id > :after ORDER BY c.id LIMIT :most"
    rows = tx.all(sql, launch=launch.id, after=after, most=AT_ONCE)
    # Shepherd would post a reply that has no record, be refused, and try again for ever.
    to_send = {row.id for row in rows if (row.name or row.status <= 0) and not row.virus}
    return {row.id: _entry(row, launch.job_id) if row.id in to_send else None for row in rows}


def _documents(tx: Tx, settings: Settings, launch: Launch, after: int) -> Messages:
    rows = tx.all(
        """SELECT id, sighting FROM documents
           WHERE job_id = :job AND found_at >= :since AND id > :after ORDER BY id LIMIT :most""",
        job=launch.job_id,
        since=launch.started_at,
        after=after,
        most=AT_ONCE,
    )
    return {row.id: _document(tx, msgspec.json.decode(row.sighting, type=Sighting), launch) for row in rows}


def _document(tx: Tx, sighting: Sighting, launch: Launch) -> LogEntry | None:
    row = tx.one(f"{_CAPTURES} WHERE c.id = :id", id=sighting.capture_id or 0)
    if row is None:
        return None
    return structs.replace(
        _entry(row, launch.job_id),
        status_code=200 if row.status == 304 else row.status,  # Shepherd drops all but 2xx
        mimetype=sighting.media_type or "unknown",
        content_length=sighting.size,
        via=sighting.landing_url,
        seed=sighting.source,
        source=sighting.source,
    )


def _entry(row: Any, job_id: str) -> LogEntry:
    notes = row.notes.split(",") if row.notes else []
    if row.original_id and "duplicate:digest" not in notes:
        notes.append("duplicate:digest")  # the only note by which Shepherd knows a revisit
    began = "".join(filter(str.isdigit, row.date[:23])).ljust(17, "0") if row.date else None
    return LogEntry(
        url=row.url,
        status_code=row.status,
        via=row.via,
        hop_path=row.path,
        host=split(row.url).host if resolve(row.url) else None,
        mimetype="".join((row.mime or "").split()) or "unknown",
        thread=0,
        timestamp=datetime.fromtimestamp(row.logged_at, UTC).isoformat(timespec="milliseconds")[:-6] + "Z",
        start_time_plus_duration=began and f"{began}+{row.milliseconds or 0}",
        content_length=row.payload_size,
        size=row.size,
        content_digest=row.digest,
        seed=row.source,
        annotations=",".join(notes),
        warc_filename=row.name,
        warc_offset=row.start,
        redirecturl=row.redirect or UNSET,
        job_name=job_id,
    )


_FEEDS = {
    URIS_TO_CHECK: _Feed("last_sent_seed", _seeds),
    URIS_TO_INDEX: _Feed("last_sent_capture", _captures),
    DOCUMENTS_TO_CATALOGUE: _Feed("last_sent_document", _documents),
}
