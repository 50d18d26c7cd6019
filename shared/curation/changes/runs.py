"""Makes a comparison and stores it: pairs the pages, reads those that differ, and then discounts what they share."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress

from hirsel.shared.base.errors import HirselError
from hirsel.shared.curation.changes import store
from hirsel.shared.curation.changes.answers import answers_by_id
from hirsel.shared.curation.changes.candidates import CandidateFinder, PagePair
from hirsel.shared.curation.changes.fates import PageJudge, is_missed_listing, mark_key, settled
from hirsel.shared.curation.changes.model import ComparisonResult, PageFate, PageFinding
from hirsel.shared.curation.changes.store import ComparisonRow, LaunchPair, PageRow
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.differences.edits import LEAST_PAGES
from hirsel.shared.web.urls import split

_SAVE_EVERY = 1.0  # seconds
_MOST_MARKS = 500_000  # counted at once. Past that, the rarest are forgotten
_MOST_SHARED = 20_000

Progress = Callable[
    [int, int], object
]  # is given the pages that have been read, and how many there are to read


def current(rows: list[ComparisonRow], launches: LaunchPair) -> ComparisonRow | None:
    """The finished comparison that would come out the same if it were made again."""
    fitting = (row for row in rows if row.stored_result and row.stamp == launches.stamp)
    return next((row for row in fitting if not row.result.is_provisional), None)


def compared(
    services: Services, launches: LaunchPair, progress: Progress = lambda done, of: None
) -> ComparisonRow:
    """The stored comparison, which is made now if need be."""
    if row := current(services.db.query(store.comparisons_of, launches), launches):
        return row
    return make(services, launches, services.db.apply(store.begin, launches), progress)


def make(services: Services, launches: LaunchPair, comparison_id: int, progress: Progress) -> ComparisonRow:
    db = services.db
    try:
        result = _ComparisonRun(services, launches, comparison_id, progress).result()
        with db.write(durable=False) as tx:
            store.finish(tx, comparison_id, result)
            row = next(row for row in store.comparisons_of(tx, launches) if row.stored_result)
    except BaseException:
        with suppress(HirselError):
            db.apply(store.abandon, [comparison_id])
        raise
    store.drop_old(db, launches.later.launch.job_id)
    return row


class _ComparisonRun:
    def __init__(
        self, services: Services, launches: LaunchPair, comparison_id: int, progress: Progress
    ) -> None:
        self._services, self._db, self._launches, self._id = services, services.db, launches, comparison_id
        self._progress = progress
        self._counts: Counter[PageFate] = Counter()
        self._marks: Counter[tuple[str, int]] = Counter()  # by host
        self._with_missed_listing: set[str] = set()  # hosts
        self._done = self._to_do = 0
        self._is_provisional = False

    def result(self) -> ComparisonResult:
        began = time.monotonic()
        finder = self._pair_pages()
        with closing(PageJudge(self._services, self._launches, self._id)) as judge:
            self._read_pages(judge)
        shared = {
            key: pages / max(finder.pages_by_host[host], 1)
            for (host, key), pages in self._marks.most_common(_MOST_SHARED)
            if pages >= LEAST_PAGES
        }
        self._settle_doubts(shared)
        self._spare_unlinked()
        self._counts["unchanged"] += finder.unchanged
        return ComparisonResult(dict(self._counts), shared, self._is_provisional, time.monotonic() - began)

    def _pair_pages(self) -> CandidateFinder:
        finder, later = CandidateFinder(self._launches, self._id), self._launches.later
        for log in (later, self._launches.earlier):
            for answers in log.batches(self._db):
                rows, new = self._db.query(finder.rows_for, answers)
                with self._db.write(durable=False) as tx:
                    store.note_progress(tx, self._id, to_do=new)
                    store.save_pairs(tx, self._id, later.launch.id, rows)
                self._to_do += new
                self._progress(0, self._to_do)
        return finder

    def _batches(self, fate: str) -> Iterator[list[PageRow]]:
        after = 0
        while rows := self._db.query(store.pages_with, self._id, fate, after):
            yield rows
            after = rows[-1].id

    def _read_pages(self, judge: PageJudge) -> None:
        for rows in self._batches(store.UNREAD):
            answers = self._db.query(
                answers_by_id, [each for row in rows for each in (row.before_id, row.after_id)]
            )
            judged, save_at = [], time.monotonic() + _SAVE_EVERY
            for row in rows:
                judged.append(
                    self._judged(judge, row, PagePair(answers.get(row.before_id), answers.get(row.after_id)))
                )
                if row is rows[-1] or time.monotonic() > save_at:
                    self._save(judged, done=len(judged))
                    judged, save_at = [], time.monotonic() + _SAVE_EVERY

    def _judged(self, judge: PageJudge, row: PageRow, pair: PagePair) -> PageRow:
        fate, finding, older, title, edits = judge.verdict(pair)
        host = split(row.url).host
        self._marks.update({(host, mark_key(row.url, mark)) for edit in edits for mark in edit.marks})
        if len(self._marks) > _MOST_MARKS:
            self._marks = Counter(dict(self._marks.most_common(_MOST_MARKS // 2)))
        self._is_provisional |= finding.cause == "unreachable"
        if is_missed_listing(row.url, pair.after, finding.cause):
            self._with_missed_listing.add(host)
        if fate and not finding.doubts:
            self._counts[fate] += 1
        titles = (each.title for each in (pair.after, older, pair.before) if each and each.is_page)
        row = row._replace(before_id=older.id) if older else row
        return store.judged(
            row, store.IN_DOUBT if finding.doubts else fate or "", finding, title or next(titles, None)
        )

    def _settle_doubts(self, shared: dict[int, float]) -> None:
        for rows in self._batches(store.IN_DOUBT):
            fates = [settled(row.url, store.read_finding(row.finding or ""), shared) for row in rows]
            self._counts.update(fate for fate, _ in fates)
            self._save([store.judged(row, *each) for row, each in zip(rows, fates, strict=True)], done=0)

    def _spare_unlinked(self) -> None:
        """A page that has left one page of a list is not gone if the launch failed to get another."""
        for rows in self._batches("gone") if self._with_missed_listing else ():
            spared = [
                store.judged(row, "unchecked", PageFinding("not_reached"))
                for row in rows
                if split(row.url).host in self._with_missed_listing
                and store.read_finding(row.finding or "").cause == "unlinked"
            ]
            self._counts.update({"gone": -len(spared), "unchecked": len(spared)})
            self._save(spared, done=0)

    def _save(self, rows: list[PageRow], *, done: int) -> None:
        with self._db.write(durable=False) as tx:
            store.note_progress(tx, self._id, done=done)
            store.save_fates(tx, rows)
        self._done += done
        self._progress(self._done, self._to_do)
