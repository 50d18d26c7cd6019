"""Finds the lists of links among a page's lines. One that changes alike on many pages is a list of latest posts."""

import re
from collections.abc import Collection, Sequence
from itertools import groupby
from typing import NamedTuple

from hirsel.shared.web.differences.alignment import WORD

_MOST_BESIDE_LINK = 40  # characters, such as a date or an author
_LONGEST_TEASER = 600
_LEAST_OWN_WORDS = 3


class LinkList(NamedTuple):
    label: str  # the line above it
    length: int
    own_words: int  # on the rest of the page
    words: int


class LinkLists:
    def __init__(self, lines: Sequence[str], link_texts: Collection[str]) -> None:
        self._lines = lines
        self._is_link = [is_link(line, link_texts) for line in lines]
        # The first line is the page's heading, which even a bare listing has.
        self._prose = [0 if self._is_link[n] or not n else _count(line) for n, line in enumerate(lines)]
        self._all_prose = sum(self._prose)
        self._lists = self._runs([self._is_link[n] or self._is_note(n) for n in range(len(lines))], least=2)
        self._teasers = self._runs(
            [self._is_link[n] or self._is_teaser(n) for n in range(len(lines))], least=3
        )

    def list_at(self, place: int) -> LinkList | None:
        """The list of titles that holds this line, unless it is all that the page has to say."""
        return self._lists.get(place)

    def is_in_teasers(self, place: int) -> bool:
        """The same for a list whose titles may each have a few lines of text."""
        return place in self._teasers

    def _is_note(self, place: int) -> bool:
        """Whether it could be the date under a title. A heading, which ends a list, has no digits."""
        line = self._lines[place]
        is_short = len(line) <= _MOST_BESIDE_LINK and re.fullmatch(r"[^$£€¥]*\d[^$£€¥]*", line) is not None
        return is_short and place > 0 and self._is_link[place - 1]

    def _is_teaser(self, place: int) -> bool:
        return len(self._lines[place]) <= _LONGEST_TEASER and any(self._is_link[max(0, place - 2) : place])

    def _runs(self, members: Sequence[bool], least: int) -> dict[int, LinkList]:
        found: dict[int, LinkList] = {}
        for is_member, run in groupby(range(len(members)), members.__getitem__):
            places = list(run)
            links = [n for n in places if self._is_link[n]]
            if not is_member or len(links) < least:
                continue
            above = places[0] - 1
            label = self._lines[above] if above >= 0 else ""
            heading = self._prose[above] if 0 < len(label) <= _MOST_BESIDE_LINK and label[-1] != "." else 0
            own_words = self._all_prose - heading - sum(self._prose[n] for n in places)
            if own_words >= _LEAST_OWN_WORDS:
                words = sum(_count(self._lines[n]) for n in links)
                found |= dict.fromkeys(places, LinkList(label, len(links), own_words, words))
        return found


def is_link(line: str, link_texts: Collection[str]) -> bool:
    """Whether the line is a link, or one with a few words before or after it."""
    if line in link_texts:
        return True
    if not link_texts or line.endswith((".", "。")):
        return False
    cuts = range(1, min(len(line) - 2, _MOST_BESIDE_LINK))
    return len(line) < 300 and any(line[n:] in link_texts or line[:-n] in link_texts for n in cuts)


def _count(line: str) -> int:
    return len(WORD.findall(line[:1000]))
