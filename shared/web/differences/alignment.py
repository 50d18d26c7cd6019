"""Lines up two texts, first by their lines and then by their words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex
from rapidfuzz.distance import Indel, Levenshtein

MOST_ITEMS = 100_000  # lines of a page, or words of a line. The rest are compared as one
_MOST_CELLS = 200_000_000  # of the table that Indel keeps, at a bit each
_LOOK_AHEAD = 10  # lines in which another version of a line is looked for
_MOST_PAIRED = 2000
_LENGTH_COMPARED = 2000

# Chinese and Japanese have no spaces, so each of their characters is a word.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
WORD = regex.compile(rf"(?V1)\d+(?:[.,:]\d+)*|{UNSPACED}|[[\p{{L}}\p{{M}}]--{UNSPACED}]+|\S")


class WordSpan(NamedTuple):
    start: int
    end: int

    def holds(self, other: "WordSpan") -> bool:
        return self.start <= other.start and other.end <= self.end

    def of(self, text: str) -> str:
        return text[self.start : self.end]


class Swap(NamedTuple):
    """A stretch of the old version, and what stands in its place. Either may be empty."""

    before: WordSpan
    after: WordSpan


def line_pairs(before: Sequence[str], after: Sequence[str]) -> Iterator[tuple[int | None, int | None]]:
    """The places of the lines that differ. A line that was edited has both."""
    room = _MOST_PAIRED
    for old, new in _swaps(before, after):
        if old.end - old.start == new.end - new.start:
            yield from zip(range(*old), range(*new), strict=True)
            continue
        free = new.start
        for place in range(*old):
            nearby = range(free, min(free + _LOOK_AHEAD, new.end)) if (room := room - 1) > 0 else ()
            alike = {n: share for n in nearby if (share := likeness(before[place], after[n])) >= 0.5}
            if not alike:
                yield place, None
                continue
            twin = max(alike, key=alike.__getitem__)
            yield from ((None, n) for n in range(free, twin))
            yield place, twin
            free = twin + 1
        yield from ((None, n) for n in range(free, new.end))


def word_swaps(before: str, after: str) -> list[Swap]:
    """The runs of words that differ, by their characters' places."""
    old, new = _words(before), _words(after)
    swaps = _swaps([word.of(before) for word in old], [word.of(after) for word in new])
    return [Swap(_in_characters(old, swap.before), _in_characters(new, swap.after)) for swap in swaps]


def likeness(before: str, after: str) -> float:
    """The share of their words that two lines have in common. All numbers count as the same word."""
    old, new = (WORD.findall(without_numbers(line[:_LENGTH_COMPARED])) for line in (before, after))
    return Indel.normalized_similarity(old, new)


def without_numbers(line: str) -> str:
    return regex.sub(r"\d+(?:[.,:]\d+)*", "0", line)


def _words(line: str) -> list[WordSpan]:
    words = [
        WordSpan(*found.span()) for _, found in zip(range(MOST_ITEMS), WORD.finditer(line), strict=False)
    ]
    if len(words) == MOST_ITEMS:
        words[-1] = WordSpan(words[-1].start, len(line))
    return words


def _in_characters(words: Sequence[WordSpan], run: WordSpan) -> WordSpan:
    if run.start < run.end:
        return WordSpan(words[run.start].start, words[run.end - 1].end)
    place = words[run.start - 1].end if run.start else 0
    return WordSpan(place, place)


def _swaps(before: Sequence[str], after: Sequence[str]) -> list[Swap]:
    # Levenshtein's needs little memory at any length, but would rather replace an item than see that it has moved.
    is_small = len(before) * len(after) <= _MOST_CELLS
    steps = Indel.opcodes(before, after) if is_small else Levenshtein.opcodes(before, after, score_hint=64)
    swaps: list[Swap] = []
    for step in steps:
        if step.tag == "equal":
            continue
        old, new = WordSpan(step.src_start, step.src_end), WordSpan(step.dest_start, step.dest_end)
        if swaps and (swaps[-1].before.end, swaps[-1].after.end) == (old.start, new.start):
            last = swaps.pop()
            old, new = WordSpan(last.before.start, old.end), WordSpan(last.after.start, new.end)
        swaps.append(Swap(old, new))
    return swaps
