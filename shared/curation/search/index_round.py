"""One round of indexing. It is one transaction: a kill at any point leaves the index as the round before left it."""

import hashlib
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from hirsel.shared.archive.cdx.store import timestamp_of
from hirsel.shared.curation.search import ledger, tags
from hirsel.shared.curation.search.candidates import IndexCandidate, candidates_among, role_of
from hirsel.shared.curation.search.ledger import TextSighting
from hirsel.shared.curation.search.text_reader import TextReader, TextReading
from hirsel.shared.curation.search.text_sources import TextSource, text_sources
from hirsel.shared.curation.search.word_index import WordWriter
from hirsel.shared.frontier.urls import hash64, wide_hash
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.urls import cdx_key

# Seconds of CPU. Such a text is kept, where others are read from the WARC again for each snippet.
SLOW_TO_READ = 0.008


@dataclass
class _LedgerRows:
    """Rows to insert together."""

    sightings: list[TextSighting] = field(default_factory=list)
    texts: list[dict[str, object]] = field(default_factory=list)
    text_ids: dict[str, int] = field(default_factory=dict)  # of those, by key
    unread: list[dict[str, object]] = field(default_factory=list)


class IndexRound:
    def __init__(self, services: Services, tx: Tx, words: WordWriter, reader: TextReader) -> None:
        self._services = services
        self._ledger = tx
        self._words = words
        self._reader = reader
        self.last_text_id = ledger.progress(tx).text_id
        self.unreachable: set[str] = set()  # WARCs that are not asked for again in this round
        # A round that was killed between the two commits left words under ids that are about to be used again.
        words.drop(tx.column("DELETE FROM dropped_texts RETURNING id"), and_after=self.last_text_id)

    def add(self, ids: Collection[int], must_end: Callable[[], bool]) -> int:
        """Indexes these captures, in order. Returns the id up to which it did so, which is lower if it had to end."""
        with self._services.db.read() as tx:
            rows = candidates_among(tx, ids)
            sources = text_sources(tx, {row.capture_id for row in rows if role_of(row) == "page"})
        pages = {row.id: wide_hash(cdx_key(row.url)) for row in rows}
        payloads = {row.id: _payload_key(row, sources.get(row.capture_id)) for row in rows}
        known = self._ledger.all(
            "SELECT payload, text_id FROM sightings WHERE page IN :pages AND +payload IN :payloads",
            pages=set(pages.values()),
            payloads=set(filter(None, payloads.values())),
        )
        batch, text_ids, reached, first = _LedgerRows(), dict(known), max(ids), min(ids)
        new = {
            row.id: sources[row.capture_id]
            for row in rows
            if row.capture_id in sources and payloads[row.id] not in text_ids
        }
        readings = self._reader.read(new.values(), self.unreachable)
        for row in rows:
            source = sources.get(row.capture_id)
            is_rendered = source is not None and source.form != "response"
            at, payload = int(timestamp_of(row.date)), payloads[row.id]
            sighting = TextSighting(row.id, pages[row.id], None, at, payload, is_rendered, False)
            if row.id in new:
                self._add_page(batch, row, new[row.id], next(readings), sighting)
            elif payload in text_ids:
                batch.sightings.append(sighting._replace(text_id=text_ids[payload], is_repeat=True))
            elif role_of(row) == "gone":
                batch.sightings.append(sighting)
            if row.id >= first and must_end():
                reached = row.id
                break
        self._store(batch, [each for each in {*ids, *pages} if each <= reached])
        warc_ids = {row.warc_id for row in rows if row.warc_id}
        self._ledger.insert_new("warcs", [{"id": each, "lost_captures": 0} for each in warc_ids])
        return reached

    def _add_page(
        self,
        batch: _LedgerRows,
        row: IndexCandidate,
        source: TextSource,
        reading: TextReading | None,
        sighting: TextSighting,
    ) -> None:
        if reading is None or reading.text.is_redirect:
            return
        flaw = reading.text.flaw
        if flaw != "unreachable" and (flaw != "damaged" or reading.is_pdf):
            text_id, is_new = self._text_for(batch, row, reading, sighting.at)
            batch.sightings.append(sighting._replace(text_id=text_id, is_repeat=not is_new))
            return
        # The fault is the record's, so another capture of the same payload may yet be read.
        batch.unread.append({"id": row.id, "flaw": flaw, "warc": source.place.name})
        if sighting.is_rendered:  # the page as it was served is better than nothing
            for served in self._services.db.query(text_sources, [row.capture_id], rendered=False).values():
                (reading,) = self._reader.read([served], self.unreachable)
                self._add_page(
                    batch, row, served, reading, sighting._replace(payload=None, is_rendered=False)
                )

    def _text_for(
        self, batch: _LedgerRows, row: IndexCandidate, reading: TextReading, at: int
    ) -> tuple[int, bool]:
        """The text's id, and whether it is new. Markup often changes where the words do not."""
        text, place = reading.text, cdx_key(row.url)
        wording = hashlib.sha1(
            f"{text.title}\0{text.content}\0{text.surroundings}".encode(), usedforsecurity=False
        )
        key = wide_hash(f"{row.job_id} {row.seed_key} {place} {text.flaw} {wording.hexdigest()}")
        known = batch.text_ids.get(key) or self._ledger.value(
            "SELECT id FROM texts WHERE key = :key", key=key
        )
        text_id: int = known or self.last_text_id + 1
        if not known:
            batch.text_ids[key] = self.last_text_id = text_id
            batch.texts.append(
                {"id": text_id, "key": key, "title": text.title, "is_pdf": reading.is_pdf, "flaw": text.flaw}
            )
            self._words.add(text_id, text, _tags_of(row, place, is_pdf=reading.is_pdf), at)
        if reading.is_pdf or reading.seconds > SLOW_TO_READ or text.flaw == "too_costly":
            ledger.keep(self._ledger, text_id, text)
        return text_id, not known

    def _store(self, batch: _LedgerRows, ids: list[int]) -> None:
        tx = self._ledger
        replaced = ledger.forget(tx, ids)
        tx.insert_new("texts", batch.texts)
        tx.insert_new("sightings", [each._asdict() for each in batch.sightings])
        tx.insert_new("unread", batch.unread)
        tx.run(
            """INSERT INTO unread (id, flaw) SELECT s.id, t.flaw FROM sightings s JOIN texts t ON t.id = s.text_id
               WHERE s.id IN :ids AND t.flaw IS NOT NULL ON CONFLICT DO NOTHING""",
            ids=ids,
        )
        ledger.drop_unsighted(tx, replaced)


def _payload_key(row: IndexCandidate, source: TextSource | None) -> int | None:
    if source is None or source.digest is None:
        return None
    return hash64(f"{row.job_id} {row.seed_key} {row.url} {source.form} {source.digest}")


def _tags_of(row: IndexCandidate, place: str, *, is_pdf: bool) -> list[str]:
    found = [tags.type_tag("pdf" if is_pdf else "html"), *tags.site_tags(place.partition(")")[0])]
    if row.job_id is not None:
        found.append(tags.job_tag(row.job_id))
        if row.seed_key is not None:
            found.append(tags.seed_tag(row.job_id, row.seed_key))
    return found
