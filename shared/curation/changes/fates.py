"""Decides what became of one page."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from hirsel.shared.curation.changes.absences import AbsenceFinder
from hirsel.shared.curation.changes.answers import LoggedAnswer
from hirsel.shared.curation.changes.candidates import PagePair
from hirsel.shared.curation.changes.excerpts import excerpt_of
from hirsel.shared.curation.changes.model import ChangeCause, Doubt, PageFate, PageFinding
from hirsel.shared.curation.changes.store import LaunchPair
from hirsel.shared.curation.changes.texts import TextDifference, VersionReader
from hirsel.shared.frontier import urls
from hirsel.shared.frontier.steer.lost_records import LOST_NOTE
from hirsel.shared.rules.soft_errors import says_not_found
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.differences.edits import Edit, Mark
from hirsel.shared.web.paging import POSITION
from hirsel.shared.web.text.folded_words import words_in
from hirsel.shared.web.text.page_text import PageText
from hirsel.shared.web.urls import split

_MOST_DOUBTS = 200  # a page with more has changed
_NUMBERED_FIELD = re.compile(r"[/?&]([a-z_-]{1,30})[/=]?\d")
_BY_RULE = (urls.BLOCKED, urls.REFUSED_BY_RULE, urls.FORBIDDEN)


class PageVerdict(NamedTuple):
    fate: PageFate | None  # None if neither launch has a page there. With `doubts`, it holds if they all go
    finding: PageFinding
    before: LoggedAnswer | None = None  # from an older launch, if the earlier one missed the page
    title: str | None = None
    edits: Sequence[Edit] = ()


def mark_key(url: str, mark: Mark) -> int:
    return urls.hash64(f"{split(url).host} {mark.name}")


def is_shared(url: str, marks: Iterable[Mark], shared: Mapping[int, float]) -> bool:
    return any(shared.get(mark_key(url, mark), -1.0) >= mark.share for mark in marks)


def settled(url: str, finding: PageFinding, shared: Mapping[int, float]) -> tuple[PageFate, PageFinding]:
    """The fate of a page with doubts, once it is known what the pages share."""
    own = next((each for each in finding.doubts if not is_shared(url, each.marks, shared)), None)
    if own is None and finding.cause is None:
        return "incidental", PageFinding(came=finding.came, went=finding.went)
    if own is None:
        return "unchecked", PageFinding(finding.cause)
    return "changed", PageFinding(None, own.excerpt, finding.came, finding.went)


def is_missed_listing(url: str, after: LoggedAnswer | None, cause: ChangeCause | None) -> bool:
    """Whether it is a later page of a list that the later launch could not get. Any link may have moved on to it."""
    is_missed = after.has_failed if after else cause == "not_reached"
    fields = _NUMBERED_FIELD.findall(split(url).target.lower()) if is_missed else ()
    return any(POSITION.fullmatch(re.sub("[_-]", "", field)) for field in fields)


class PageJudge:
    """For one thread."""

    def __init__(self, services: Services, launches: LaunchPair, comparison_id: int) -> None:
        self._db, self._launches = services.db, launches
        self._reader = VersionReader(services, launches.earlier, launches.later)
        self._then = AbsenceFinder(services, launches, comparison_id, in_later=False)
        self._now = AbsenceFinder(services, launches, comparison_id, in_later=True)
        notify = launches.later.launch.settings.notify
        self._phrases = notify.phrases if notify else ()

    def close(self) -> None:
        self._reader.close()

    def verdict(self, pair: PagePair) -> PageVerdict:
        before, after = pair
        if before and before.is_page:
            return self._of_held_page(before, after)
        if after is None or not (after.is_page or after.is_missing):
            return PageVerdict(None, PageFinding())
        if before and not before.has_failed:
            if after.is_page and before.is_redirect and not before.has_moved:
                return PageVerdict("changed", PageFinding("redirected"))
            return self._new(after)
        absence = "missed" if before else self._then.absence_of(after)
        if absence == "unlinked" and not self._then.was_cut_short(after):
            return self._new(after)
        # Or whatever happened to it while it was being missed would never be told.
        if older := self._db.query(self._launches.earlier.held_earlier, after.url):
            return self._of_held_page(older, after)._replace(before=older)
        is_in_doubt = absence == "missed" or (absence == "unknown" and self._then.was_cut_short(after))
        if after.is_page and is_in_doubt:
            return _unchecked("missed_before")
        return self._new(after)

    def _new(self, after: LoggedAnswer) -> PageVerdict:
        if not after.is_page:
            return PageVerdict(None, PageFinding())
        return PageVerdict("new", PageFinding(came=self._phrases_on(after)))

    def _gone(self, before: LoggedAnswer, cause: ChangeCause) -> PageVerdict:
        return PageVerdict("gone", PageFinding(cause, went=self._phrases_on(before)), title=before.title)

    def _of_held_page(self, before: LoggedAnswer, after: LoggedAnswer | None) -> PageVerdict:
        if after is None:
            if self._now.was_cut_short(before):
                return _unchecked("stopped")
            if self._now.absence_of(before) != "unlinked":
                return _unchecked("not_reached")
            return (
                _unchecked("too_deep")
                if self._now.has_depth_limit(before)
                else self._gone(before, "unlinked")
            )
        if after.is_missing or after.has_moved:
            return self._gone(before, "moved" if after.has_moved else "not_found")
        if after.is_redirect:
            return PageVerdict("changed", PageFinding("redirects"))
        if not after.is_held:
            return _unchecked(_cause_of_failure(after))
        if after.is_fresh and (before.is_like(after) or after.at <= before.at):
            return _unchecked("fresh")
        if _is_error_page(after) and not _is_error_page(before):
            return self._gone(before, "says_not_found")
        return self._of_text(self._reader.difference(before, after))

    def _of_text(self, found: TextDifference) -> PageVerdict:
        if found.cause == "other_file":
            return PageVerdict("changed", PageFinding(found.cause))
        finding = PageFinding(found.cause)
        if found.texts and self._phrases:
            was, now = map(self._phrases_in, found.texts)
            finding.came, finding.went = [p for p in now if p not in was], [p for p in was if p not in now]
        title = found.texts[1].title if found.texts else None
        edits = [edit for edit in found.edits if not edit.is_incidental]
        by_marks = {edit.marks: edit for edit in reversed(edits)}
        if () in by_marks or len(by_marks) > _MOST_DOUBTS:
            finding.cause, finding.excerpt = None, excerpt_of(by_marks.get((), edits[0]))
            return PageVerdict("changed", finding, None, title, found.edits)
        finding.doubts = [Doubt(marks, excerpt_of(edit)) for marks, edit in reversed(by_marks.items())]
        fate: PageFate = "unchecked" if found.cause else "incidental" if found.edits else "unchanged"
        return PageVerdict(fate, finding, None, title, found.edits)

    def _phrases_on(self, page: LoggedAnswer) -> list[str]:
        return self._phrases_in(self._reader.text(page)) if self._phrases else []

    def _phrases_in(self, text: PageText) -> list[str]:
        whole = _spaced(f"{text.title}\n{text.content}\n{text.surroundings}")
        return [phrase for phrase in self._phrases if _spaced(phrase) in whole]


def _spaced(text: str) -> str:
    return f" {' '.join(words_in(text))} "


def _unchecked(cause: ChangeCause) -> PageVerdict:
    return PageVerdict("unchecked", PageFinding(cause))


def _is_error_page(answer: LoggedAnswer) -> bool:
    return says_not_found(f"<title>{answer.title or ''}")


def _cause_of_failure(answer: LoggedAnswer) -> ChangeCause:
    if answer.is_challenge or answer.is_sent_to_login or answer.status in (401, 403, 429, 451):
        return "refused"
    if LOST_NOTE in answer.notes:
        return "unreadable"
    if answer.status in _BY_RULE or (answer.status == 200 and answer.date is None):
        return "left_out"
    return "stopped" if answer.status == urls.OVER_QUOTA else "error"
