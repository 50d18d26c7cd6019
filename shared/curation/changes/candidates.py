"""Pairs the pages of two launches. Those with the same digest are only counted, and no record is opened."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hirsel.shared.curation.changes import store
from hirsel.shared.curation.changes.answers import LoggedAnswer, answers_by_id, page_key
from hirsel.shared.curation.changes.store import LaunchPair, PageRow
from hirsel.shared.curation.changes.texts import is_stable_picture
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.urls import split

_RENDERED_TEXT = ("urn:text:", "urn:textFinal:")


class PagePair(NamedTuple):
    before: LoggedAnswer | None
    after: LoggedAnswer | None

    @property
    def url(self) -> str:
        return max(filter(None, self), key=lambda each: (each.is_held, each is self.after)).url

    @property
    def is_same(self) -> bool:
        return self.before is not None and self.after is not None and self.before.is_like(self.after)

    def merged(self, other: "PagePair") -> "PagePair":
        sides = zip(self, other, strict=True)
        return PagePair(
            *(max(filter(None, side), key=lambda each: each.rank, default=None) for side in sides)
        )


def recorded_pairs(tx: Tx, launches: LaunchPair, urls: Sequence[str]) -> dict[str, PagePair]:
    before, after = launches.earlier.records(tx, urls), launches.later.records(tx, urls)
    return {url: PagePair(before.get(url), after.get(url)) for url in urls}


def pair_at(tx: Tx, launches: LaunchPair, comparison_id: int, url: str) -> tuple[PagePair, PageRow | None]:
    """The answers for any URL, with its row if it has one."""
    if row := store.pages_by_key(tx, comparison_id, [key := page_key(url)]).get(key):
        answers = answers_by_id(tx, [row.before_id, row.after_id])
        return PagePair(answers.get(row.before_id), answers.get(row.after_id)), row
    return recorded_pairs(tx, launches, [url])[url], None


class CandidateFinder:
    """Is given each launch's answers in batches, and returns the rows of the pages that need a closer look."""

    def __init__(self, launches: LaunchPair, comparison_id: int) -> None:
        self._launches, self._id = launches, comparison_id
        self.unchanged = 0
        self.pages_by_host: Counter[str] = Counter()  # in the later launch

    def rows_for(self, tx: Tx, answers: Sequence[LoggedAnswer]) -> tuple[list[PageRow], int]:
        """The rows to save, and how many of them are new."""
        found: dict[str, PagePair] = {}
        alike = {page_key(pair.url): pair for pair in self._with_other_parts(tx, answers)}
        for pair in (*self._differing(tx, answers), *alike.values()):
            key = page_key(pair.url)
            found[key] = pair.merged(found.get(key, pair))
        known = store.pages_by_key(tx, self._id, found)
        sides = answers_by_id(tx, [each for row in known.values() for each in (row.before_id, row.after_id)])
        rows = []
        for key, pair in found.items():
            if row := known.get(key):
                pair = pair.merged(PagePair(sides.get(row.before_id), sides.get(row.after_id)))
            elif key in alike:
                self.unchanged -= 1  # it is counted when it has been read
            before_id, after_id = (each.id if each else None for each in pair)
            if not row or (row.before_id, row.after_id) != (before_id, after_id):
                rows.append(PageRow(0, key, pair.url, before_id, after_id, store.UNREAD, None, None))
        return rows, len(found) - len(known)

    def _differing(self, tx: Tx, answers: Sequence[LoggedAnswer]) -> Iterator[PagePair]:
        pages = [each for each in answers if each.is_visited and (each.is_page or not each.is_held)]
        pairs = recorded_pairs(tx, self._launches, [each.url for each in pages])
        for answer in pages:
            pair, is_later = pairs[answer.url], answer.launch_id == self._launches.later.launch.id
            if pair[is_later] not in (None, answer):
                continue  # another try stands for it
            if is_later and answer.is_page:
                self.pages_by_host[split(answer.url).host] += 1
            if pair.is_same:
                self.unchanged += is_later and answer.is_page
            else:
                yield pair._replace(after=answer) if is_later else pair._replace(before=answer)

    def _with_other_parts(self, tx: Tx, answers: Sequence[LoggedAnswer]) -> Iterator[PagePair]:
        """Pages with the same markup, whose rendered text or one of whose pictures has other bytes."""
        texts = {
            each.url: each.url.split(":", 2)[2] for each in answers if each.url.startswith(_RENDERED_TEXT)
        }
        pictures = {
            each.url: each.via
            for each in answers
            if each.via
            and each.is_held
            and (each.mime or "").startswith("image/")
            and is_stable_picture(each.url)
        }
        shown_on = texts | pictures
        urls = [
            shown_on[url]
            for url, pair in recorded_pairs(tx, self._launches, list(shown_on)).items()
            if not pair.is_same and (url in texts or all(each and each.is_held for each in pair))
        ]
        for pair in recorded_pairs(tx, self._launches, urls).values():
            if pair.is_same and pair.after and pair.after.is_page and pair.after.is_visited:
                yield pair
