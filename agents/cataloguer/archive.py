"""Checks whether a document can be replayed yet, and reads it and its landing page from the archive."""

from contextlib import suppress
from typing import Any, NamedTuple

from hirsel.shared.archive.access_rules import load_rules
from hirsel.shared.archive.cdx.query import Hit, Index, Query
from hirsel.shared.archive.cdx.query_terms import keys_of_url
from hirsel.shared.archive.cdx.store import REVISIT, timestamp_of
from hirsel.shared.archive.records import Record, RecordLocation, open_capture, records_of
from hirsel.shared.archive.wayback import Wayback
from hirsel.shared.frontier.documents import Sighting
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.links import decoded_body
from hirsel.shared.web.links.headers import Headers
from hirsel.shared.web.warc.member import DamagedRecord


class Content(NamedTuple):
    headers: Headers
    body: bytes


class Archive:
    """Reads from our index or an outside Wayback, never from the live web."""

    def __init__(self, services: Services) -> None:
        self._services = services
        url = services.settings.wayback_url
        self._wayback = Wayback(url) if url else None

    def close(self) -> None:
        if self._wayback:
            self._wayback.close()

    def obstacle(self, sighting: Sighting) -> str | None:
        """Why this exact capture cannot be replayed, or None if it can."""
        url, timestamp = sighting.url, sighting.timestamp
        with self._services.db.read() as tx:
            if load_rules(tx).withholds(url, timestamp):
                return "an access rule withholds it"
        if self._wayback:
            there = timestamp in self._wayback.capture_times(url, timestamp)
        else:  # our own captures are noted as they are indexed
            there = bool(sighting.capture_id or self._hit(url, earliest=timestamp, latest=timestamp))
        return None if there else f"the index has no capture of it at {timestamp}"

    def read(self, url: str, timestamp: str, capture_id: int | None, limit: int) -> Content | None:
        """Up to `limit` decoded bytes of the capture, or else of the one nearest in time."""
        if record := self._record(url, timestamp, capture_id):
            with suppress(DamagedRecord), open_capture(self._services, record) as reply:
                return Content(reply.headers, decoded_body(reply.headers, reply.payload, limit))
        if self._wayback and (replayed := self._wayback.replay(url, timestamp, limit)):
            return Content(replayed.headers, decoded_body(replayed.headers, [replayed.body], limit))
        return None

    def _record(self, url: str, timestamp: str, capture_id: int | None) -> Record | None:
        if capture_id:
            with self._services.db.read() as tx:
                date = tx.value("SELECT date FROM captures WHERE id = :id", id=capture_id)
                is_open = date and not load_rules(tx).withholds(url, timestamp_of(date))
                if is_open and (record := records_of(tx, [capture_id]).get(capture_id)):
                    return record
        hit = self._hit(url, order="closest", closest=timestamp)
        if hit and hit.mime == REVISIT:
            hit = self._hit(url, hit.digest, order="closest", closest=timestamp)
        if hit is None or hit.length is None:
            return None
        with self._services.db.read() as tx:
            warc = tx.one("SELECT node, root, folder FROM warcs WHERE name = :name", name=hit.filename)
        place = warc and RecordLocation(
            warc.node, warc.root, warc.folder, hit.filename, hit.start, hit.length
        )
        return Record(place, None) if place else None

    def _hit(self, url: str, original_of: str | None = None, **when: Any) -> Hit | None:
        """Finds a successful capture. A redirect to https has the same key, and often the same second."""

        def is_wanted(hit: Hit) -> bool:
            if original_of:
                return hit.digest == original_of and hit.mime != REVISIT
            return hit.status in (200, 203, 304) or (hit.mime == REVISIT and not hit.status)

        with self._services.db.read() as tx:
            index = Index(self._services.db, load_rules(tx))
        return next(index.search(Query(keys_of_url(url, "exact"), filters=[is_wanted], **when)), None)
