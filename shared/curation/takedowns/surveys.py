"""Finds the other captures that hold a page's text or pictures.

Every capture of the page's own site is read, because the search index has no feeds, JSON, attributes or pictures.
The index then names the other sites that have the text, and those are read in the same way.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import NamedTuple

from more_itertools import chunked

from hirsel.shared.curation.search.finder import captures_with
from hirsel.shared.curation.search.index_status import index_status
from hirsel.shared.curation.search.index_updates import catch_up, newest_capture
from hirsel.shared.curation.takedowns import page_traces, stored_entries, wording
from hirsel.shared.curation.takedowns.entry_reader import EntryKind, EntryReader, kind_of
from hirsel.shared.curation.takedowns.examiner import NOTHING, Examiner
from hirsel.shared.curation.takedowns.model import (
    CaptureSighting,
    CopySurvey,
    FoundCapture,
    FoundCopy,
    SurveyGap,
    Traces,
)
from hirsel.shared.curation.takedowns.stored_entries import StoredEntry, site_of
from hirsel.shared.curation.takedowns.verdicts import CopyVerdict, SiteCensus, drop_stock_phrases, settle
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.urls import cdx_key

MOST_CAPTURES = 2_000_000  # that one survey looks at
MOST_FROM_INDEX = 10_000
MOST_PHRASES = 300
MOST_LISTED = 20  # examples, and shared passages and pictures

_PHRASE = 8  # words

EntryKinds = tuple[EntryKind, ...]
_PICTURES: EntryKinds = ("picture",)
_DATA: EntryKinds = (
    "data",
    "document",
    "other",
)  # before the pages, which the index can find if time runs out
_PAGES: EntryKinds = ("page", "pdf")


class Surveyed(NamedTuple):
    survey: CopySurvey
    traces: Traces
    settled_through: int  # every capture up to this id was in the index when it began


def survey_copies(
    services: Services, url: str, phrases: Sequence[str] = (), *, seconds: float = float("inf")
) -> Surveyed:
    """After `seconds` it stops reading, and says so."""
    settled_through = services.db.query(_settled_through)
    with closing(EntryReader(services)) as reader:
        surveyor = _Surveyor(services, reader, url, phrases, seconds)
        return Surveyed(surveyor.run(), surveyor.traces, settled_through)


def _settled_through(tx: Tx) -> int:
    waiting = tx.column("SELECT id FROM captures WHERE to_index")
    return min(waiting) - 1 if waiting else newest_capture(tx)


class _Surveyor:
    def __init__(
        self, services: Services, reader: EntryReader, url: str, phrases: Sequence[str], seconds: float
    ) -> None:
        self._services, self._db, self._reader = services, services.db, reader
        self._began, self._seconds = time.monotonic(), seconds
        url, self._captures = page_traces.page_named(self._db, url)
        self._key, self._site = cdx_key(url), site_of(url)
        self._renders: dict[str, list[StoredEntry]] = {}  # by site
        own_renders = [each for each in self._renders_of(self._site) if each.key == self._key]
        self.traces, is_cut = page_traces.gather(self._db, reader, url, self._captures + own_renders, phrases)
        self._examiner = Examiner(reader, self.traces)
        self._sightings: dict[StoredEntry, CaptureSighting] = {}
        self._census = SiteCensus()
        self._gaps = [SurveyGap("too_long")] if is_cut else []
        self._sites = list(dict.fromkeys([self._site, *(site_of(each.url) for each in self.traces.pictures)]))
        self._looked_at, self._is_cut_short = 0, False

    def run(self) -> CopySurvey:
        traces = self.traces
        digests = traces.digests.union(*(each.digests for each in traces.pictures))
        self._read(self._db.query(stored_entries.with_digests, digests))
        for site in self._sites if traces.pictures else ():
            self._read_site(site, _PICTURES, until=0.25)
        self._read_site(self._site, _DATA, until=0.4)
        self._read_site(self._site, _PAGES, until=0.7)
        settle(traces, self._census)
        if any(kind_of(each) == "picture" for each in self._captures):  # however many pages show it
            traces.own_pictures = set(range(len(traces.pictures)))
        self._read_in_time(self._from_index(), until=0.95)
        elsewhere = {
            each.key: seen for each, seen in self._sightings.items() if site_of(each.url) != self._site
        }
        drop_stock_phrases(traces, elsewhere)
        holders = sorted(
            {site_of(entry.url) for entry, verdict in self._verdicts().items() if verdict.is_suggested}
        )
        of_pictures = {site_of(traces.pictures[number].url) for number in traces.own_pictures}
        for site in filter(None, holders):
            if site not in self._sites and traces.own_pictures:
                self._read_site(site, _PICTURES, until=1)
            if site != self._site:
                self._read_site(site, _DATA + _PAGES, until=1)
        self._sites = list(filter(None, dict.fromkeys([self._site, *sorted(of_pictures), *holders])))
        return self._result(self._verdicts())

    def _read_site(self, site: str, kinds: EntryKinds, *, until: float) -> None:
        entries = chain(stored_entries.of_site(self._db, site), self._renders_of(site))
        wanted = (each for each in entries if kind_of(each) in kinds)
        self._read_in_time(wanted, until=until, is_counted=site == self._site)

    def _read_in_time(
        self, entries: Iterable[StoredEntry], *, until: float, is_counted: bool = False
    ) -> None:
        """`until` is a share of the time allowed, so that one step cannot leave none for the others."""
        for entry in entries:
            self._looked_at += 1
            if self._looked_at > MOST_CAPTURES or self._is_past(until):
                self._is_cut_short = True
                return
            self._read([entry], is_counted=is_counted)

    def _is_past(self, share: float) -> bool:
        return time.monotonic() - self._began > share * self._seconds

    def _read(self, entries: Iterable[StoredEntry], *, is_counted: bool = False) -> None:
        for entry in entries:
            if (key := entry.key) == self._key:
                continue
            if (seen := self._examiner.sighting(entry)) is not NOTHING:
                self._sightings[entry] = seen
            for number in seen.is_picture:
                self.traces.pictures[number].keys.add(key)
                self.traces.pictures[number].digests.update(filter(None, [entry.digest]))
            if is_counted and entry.status in (200, 203, 304):
                if kind_of(entry) == "page":
                    self._census.add_page(key, seen)
                else:
                    self._census.add_data(seen)

    def _renders_of(self, site: str) -> list[StoredEntry]:
        if site not in self._renders:
            self._renders[site] = list(islice(stored_entries.renders_of_site(self._db, site), MOST_CAPTURES))
        return self._renders[site]

    def _from_index(self) -> list[StoredEntry]:
        own = [self.traces.passages[number] for number in sorted(self.traces.own_passages)]
        telling = [each for each in own if not each.is_slight] or [
            each for each in own if len(each.words) > 2
        ]
        if not telling:
            is_page = any(kind_of(each) in ("page", "data", "pdf", "document") for each in self._captures)
            self._gaps += [SurveyGap("no_text")] if is_page else []
            return []
        catch_up(self._services, must_stop=lambda: self._is_past(0.85))
        status = index_status(self._services, MOST_LISTED)
        self._gaps += [SurveyGap("index_behind", status.behind)] if status.behind else []
        if status.unread:
            self._gaps.append(
                SurveyGap("index_unread", status.unread, [each.url for each in status.examples])
            )
        ids = sorted(captures_with(self._services, _phrases([each.text for each in telling])))
        self._is_cut_short |= len(ids) > MOST_FROM_INDEX
        batches = chunked(ids[:MOST_FROM_INDEX], 500)
        entries = [entry for batch in batches for entry in self._db.query(stored_entries.of_captures, batch)]
        keys = {each.key for each in entries}  # the index may have found the text only as it was rendered
        sites = sorted({site_of(each.url) for each in entries})
        return entries + [each for site in sites for each in self._renders_of(site) if each.key in keys]

    def _verdicts(self) -> dict[StoredEntry, CopyVerdict]:
        keys = {each.key for each in self._sightings}
        renders = [each for some in self._renders.values() for each in some if each.key in keys]
        urls = {each.key: each.page_url for each in renders}.values()
        pages = [each for url in urls for each in stored_entries.of_url(self._db, url)]
        return self._examiner.verdicts(self._sightings, renders + pages)

    def _result(self, verdicts: dict[StoredEntry, CopyVerdict]) -> CopySurvey:
        traces, gaps = self.traces, self._gaps
        if unread := sorted(self._reader.unread):
            gaps.append(SurveyGap("unreadable", len(unread), unread[:MOST_LISTED]))
        if self._is_cut_short:
            gaps.append(SurveyGap("unfinished"))
        if self._db.query(lambda tx: tx.value("SELECT 1 FROM captures WHERE to_index LIMIT 1")):
            gaps.append(SurveyGap("arriving"))
        shared = [each for n, each in enumerate(traces.passages) if n not in traces.own_passages]
        survey = CopySurvey(
            traces.url,
            len(self._captures),
            _by_url(traces, verdicts),
            self._sites,
            [each.text[:300] for each in sorted(shared, key=lambda each: each.is_slight)[:MOST_LISTED]],
            [each.url for n, each in enumerate(traces.pictures) if n not in traces.own_pictures][
                :MOST_LISTED
            ],
            len(self._census.with_title) if traces.title_is_shared else 0,
            gaps,
            is_complete=not gaps,
            cautions=list(map(wording.caution, gaps)),
        )
        survey.summary = wording.summary(survey)
        return survey


def _phrases(texts: list[str]) -> list[str]:
    """The start of each passage, since a quotation or an excerpt may stop anywhere; spread over a long page."""
    chosen = texts[:20] + texts[20 :: 1 + len(texts) // MOST_PHRASES]
    return [" ".join(text.split()[:_PHRASE]) if " " in text else text[: 2 * _PHRASE] for text in chosen]


def _by_url(traces: Traces, verdicts: dict[StoredEntry, CopyVerdict]) -> list[FoundCopy]:
    groups: dict[tuple[bool, str], list[StoredEntry]] = defaultdict(list)
    for entry, verdict in verdicts.items():
        groups[not verdict.is_suggested, entry.key].append(entry)
    copies = []
    for _, entries in sorted(groups.items()):
        first = max(entries, key=lambda each: (not each.is_render, each.timestamp, each.url))
        holds, is_suggested, passage = verdicts[first]
        captures = sorted({FoundCapture(each.timestamp, each.url) for each in entries})
        quote = "" if passage is None else traces.passages[passage].text[:200]
        copies.append(FoundCopy(first.page_url, holds, is_suggested, captures, quote))
    return copies
