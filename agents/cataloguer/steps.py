"""Takes each document through its steps: wait for the index, extract metadata, post to W3ACT."""

import threading
import time
from collections.abc import Collection, Iterator
from contextlib import closing
from functools import lru_cache

from hirsel.agents.cataloguer.archive import Archive
from hirsel.agents.cataloguer.landing_pages import LandingPage, describe
from hirsel.agents.cataloguer.reader import Reader
from hirsel.agents.cataloguer.w3act_posts import Poster
from hirsel.shared.archive.records import Unreachable
from hirsel.shared.base.errors import TransientError
from hirsel.shared.frontier import documents
from hirsel.shared.frontier.documents import DocumentRow, Sighting
from hirsel.shared.rules.document_facts import Facts
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.links import media_type
from hirsel.shared.web.links.charset import decode_text

MAX_FILE = 128 * 2**20
MAX_PAGE = 8 * 2**20
PATIENCE = 7 * 86_400  # seconds for which a document is awaited in the index


class Cataloguer:
    """Not thread-safe, but any number of cataloguers may work on the same documents at once."""

    def __init__(self, services: Services, stop: threading.Event) -> None:
        self._db = services.db
        self._stop = stop
        self._archive = Archive(services)
        self._reader = Reader()
        self._poster = Poster(services)
        self._posts = services.settings.has_w3act
        self._page = lru_cache(maxsize=16)(self._read_page)

    def close(self) -> None:
        for part in (self._archive, self._reader, self._poster):
            part.close()

    def work_on(self, ids: Collection[int]) -> None:
        self._page.cache_clear()  # a landing page that was not in the index may be there now
        for entry in self._in_state(ids, "waiting"):
            self._describe(entry)
        for entry in self._in_state(ids, "unposted"):
            self._poster.post(entry)

    def _in_state(self, ids: Collection[int], state: str) -> Iterator[DocumentRow]:
        for entry_id in sorted(ids):
            if self._stop.is_set():
                raise TransientError("The cataloguer is stopping.")  # this requeues the message
            with self._db.read() as tx:
                entries = documents.load(tx, [entry_id])
            yield from (entry for entry in entries if entry.state == state)

    def _describe(self, entry: DocumentRow) -> None:
        try:
            if obstacle := self._archive.obstacle(entry.sighting):
                return self._wait(entry, obstacle)
            facts = self._facts(entry.sighting)
        except Unreachable as error:
            return self._wait(entry, str(error), in_vain=error.gone)
        with self._db.write(durable=False) as tx:
            return documents.describe(tx, entry, facts, to_post=self._posts)

    def _wait(self, entry: DocumentRow, reason: str, *, in_vain: bool = False) -> None:
        with self._db.write(durable=False) as tx:
            if in_vain or tx.now - entry.found_at > PATIENCE:
                documents.close(tx, entry.id, "missing", reason)
            else:
                documents.postpone(tx, entry, reason)

    def _facts(self, seen: Sighting) -> Facts:
        file, page = Facts(), LandingPage()
        if seen.size <= MAX_FILE and (
            content := self._archive.read(seen.url, seen.timestamp, seen.capture_id, MAX_FILE)
        ):
            file = self._reader.file(seen.url, content.body)
        if seen.landing_url != seen.url and (seen.landing_capture_id or not seen.capture_id):
            # A page that is known by its capture needs no exact time, which would defeat the cache.
            near = seen.timestamp[:8].ljust(14, "0") if seen.landing_capture_id else seen.timestamp
            page = self._page(seen.landing_url, near, seen.landing_capture_id)
        return describe([seen.url, *seen.redirected_from], file, page)

    def _read_page(self, url: str, timestamp: str, capture_id: int | None) -> LandingPage:
        content = self._archive.read(url, timestamp, capture_id, MAX_PAGE)
        if content is None or media_type(content.headers) not in ("", "text/html", "application/xhtml+xml"):
            return LandingPage()
        return self._reader.page(url, decode_text(content.headers, content.body))


def catalogue_now(services: Services, ids: Collection[int], stop: threading.Event | None = None) -> list[str]:
    """Tries these documents once, in this thread. Returns the reasons why any are unfinished."""
    with closing(Cataloguer(services, stop or threading.Event())) as cataloguer:
        try:
            cataloguer.work_on(ids)
            while claimed := [entry.id for entry in _left(services, ids) if not entry.reason]:
                time.sleep(0.05)  # another worker is posting them
                cataloguer.work_on(claimed)
        except TransientError as error:
            return [str(error)]
    return list(dict.fromkeys(entry.reason or "" for entry in _left(services, ids)))


def _left(services: Services, ids: Collection[int]) -> list[DocumentRow]:
    with services.db.read() as tx:
        return [entry for entry in documents.load(tx, ids) if entry.due_at is not None]
