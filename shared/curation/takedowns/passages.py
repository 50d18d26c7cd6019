"""Finds a page's passages in other documents, whatever markup or escaping they have there."""

import html
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count, pairwise
from typing import Generic, NamedTuple, TypeVar
from unicodedata import east_asian_width
from urllib.parse import unquote

from msgspec import Struct

from hirsel.shared.web.text.folded_words import STOP, words_in

# Lengths are in letters. A Chinese or Japanese character counts as three.
SENTENCE = 30  # less than this could be anyone's: "Leave a comment"
ENOUGH = 70  # of a longer passage, for a document to hold it
_BYLINE = 60  # up to this, a passage with a number may be only a date and a name
_RUN = 6  # words that must stand together
_MOST_PLACES = 50  # at which a page repeats the same words, and is compared
_NEAR = 25  # words that may come between a title and its excerpt

_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|(?<=[。！？])")
_ESCAPE = re.compile(r"\\++(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([nrt]))?")
_TAG = re.compile(r"</?([a-zA-Z][\w:-]*+)([^<>]*+)>")
_INLINE = frozenset({"a", "b", "i", "u", "em", "strong", "span", "mark", "wbr", "abbr", "small", "code"})

Words = tuple[str, ...]
T = TypeVar("T")


class Passage(Struct, frozen=True):
    """A sentence, or a line such as a heading."""

    text: str
    words: Words
    is_given: bool = False  # a curator typed it

    @property
    def length(self) -> int:
        return length_of(self.words)

    @property
    def runs(self) -> list[Words]:
        """Each stretch of words that is enough to start a match, by its offset."""
        return [self.words[offset : offset + _RUN] for offset in range(max(1, len(self.words) - _RUN + 1))]

    @property
    def is_slight(self) -> bool:
        """Too common a kind of text to tell a copy by itself."""
        has_number = any(word.isdecimal() for word in self.words)
        return not self.is_given and self.length < (
            _BYLINE if has_number and len(self.words) < 8 else SENTENCE
        )


class _Run(NamedTuple):
    start: int  # in the document's words
    end: int
    passage: int
    offset: int  # in the passage's words


def words_of(text: str) -> Words:
    return tuple(word for word in words_in(text) if word != STOP)


def length_of(words: Iterable[str]) -> int:
    return sum(3 if east_asian_width(word[0]) == "W" else len(word) for word in words)


def passages_in(blocks: Iterable[str]) -> Iterator[Passage]:
    """Sentence by sentence, so that one which the site repeats does not take its paragraph with it."""
    for block in blocks:
        texts: list[str] = []
        is_short = False
        for sentence in filter(str.strip, _SENTENCE_END.split(block)):
            if is_short or (texts and length_of(words_of(sentence)) < SENTENCE):
                texts[-1] += f" {sentence}"
            else:
                texts.append(sentence)
            is_short = (is_short or len(texts) == 1) and length_of(words_of(texts[-1][:1000])) < SENTENCE
        yield from (Passage(text, words) for text in texts if (words := words_of(text)))


def unescaped(source: str) -> str:
    """HTML, a feed, JSON or a script with its escapes undone. What was escaped markup is then markup."""
    if "\\" in source:
        source = _ESCAPE.sub(_character, source).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return html.unescape(source.replace("<![CDATA[", " "))


def words_of_markup(markup: str) -> Words:
    """The words between the tags, and then those inside them, where descriptions for other sites are kept."""
    inside = []

    def taken(tag: re.Match[str]) -> str:
        if len(tag[2]) > 20:
            inside.append(tag[2])
        return "" if tag[1].lower() in _INLINE else " "

    between = _TAG.sub(taken, markup.replace("</a><", "</a> <").replace("</span><", "</span> <"))
    return words_of(html.unescape(f"{between} {unquote(' '.join(inside))}"))


def _character(escape: re.Match[str]) -> str:
    code = escape[1] or escape[2]
    return chr(int(code, 16)) if code else " " if escape[3] else ""


class PhraseIndex(Generic[T]):
    """Values by phrases of two words or more. Searching a document costs the same however many there are."""

    def __init__(self) -> None:
        self._values: dict[Words, list[T]] = {}
        # By their first two words, which rules out most places with one look-up.
        self._sizes: dict[Words, tuple[int, ...]] = {}

    def add(self, phrase: Words, value: T) -> None:
        self._values.setdefault(phrase, []).append(value)
        if len(phrase) not in (sizes := self._sizes.get(phrase[:2], ())):
            self._sizes[phrase[:2]] = (*sizes, len(phrase))

    def found_in(self, words: Words) -> Iterator[tuple[int, list[T]]]:
        """Where each phrase starts, with its values."""
        for start in compress(count(), map(self._sizes.__contains__, pairwise(words))):
            for size in self._sizes[words[start : start + 2]]:
                if start + size <= len(words) and (values := self._values.get(words[start : start + size])):
                    yield start, values


class PassageFinder:
    def __init__(self, passages: Sequence[Passage], titles: Iterable[Words]) -> None:
        self._passages = passages
        self._titles = set(titles)
        self._starts = PhraseIndex[tuple[int, int]]()
        for number, passage in enumerate(passages):
            for offset, run in enumerate(passage.runs):
                self._starts.add(run, (number, offset))

    def held_in(self, words: Words) -> tuple[dict[int, bool], bool]:
        """The passages that a document holds, each with whether it follows the title. And whether it has the title.

        After the title a few words are enough, since that is how an excerpt looks.
        """
        title_ends = sorted(end for title in self._titles for end in _ends_of(title, words))
        covered: dict[int, set[int]] = defaultdict(set)
        titled, reach = set(), -_NEAR - 1
        for run in self._runs(words):
            covered[run.passage].update(range(run.offset, run.offset + run.end - run.start))
            before = bisect_right(title_ends, run.start)
            if run.start - max(reach, title_ends[before - 1] if before else reach) <= _NEAR:
                titled.add(run.passage)
                reach = max(reach, run.end)
        held = {}
        for number, offsets in covered.items():
            passage = self._passages[number]
            length = length_of(passage.words[offset] for offset in offsets)
            if length >= min(0.8 * passage.length, SENTENCE if number in titled else ENOUGH):
                held[number] = number in titled
        return held, bool(title_ends)

    def _runs(self, words: Words) -> Iterator[_Run]:
        ends: dict[tuple[int, int], int] = {}  # of the runs found, so that their tails are not tried
        for start, places in self._starts.found_in(words):
            for number, offset in places[:_MOST_PLACES]:
                if ends.get((number, start - offset), 0) > start:
                    continue
                own = self._passages[number].words
                size, most = 2, min(len(own) - offset, len(words) - start)
                while size < most and own[offset + size] == words[start + size]:
                    size += 1
                ends[number, start - offset] = start + size
                yield _Run(start, start + size, number, offset)


def _ends_of(phrase: Words, words: Words) -> Iterator[int]:
    first, size = phrase[0], len(phrase)
    return (at + size for at, word in enumerate(words) if word == first and words[at : at + size] == phrase)
