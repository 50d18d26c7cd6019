"""The passage of a text that best shows a search's words, and where in it they stand."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hirsel.shared.web.text.folded_words import BETWEEN_WORDS, IN_A_WORD, folded
from hirsel.shared.web.text.queries import MAX_QUERY, Term

LENGTH = 240  # characters, unless one phrase is longer
_LEAD = 60  # of them, before the first mark
_STRETCH = 2 * MAX_QUERY
_SEARCHED_FURTHER = 20  # stretches after the first that has any term, for one that has more
# The smallest pieces that fold alone: a character keeps the voicing marks or Hangul letters that compose with it.
_PIECE = re.compile(r"[A-Za-z0-9]+|.[\u3099\u309a\uff9e\uff9f\u1160-\u11ff]*", re.DOTALL)

Span = tuple[int, int]


class Snippet(NamedTuple):
    text: str = ""
    marks: tuple[Span, ...] = ()  # in code points, in order, and never overlapping


def snippet_of(text: str, terms: Sequence[Term]) -> Snippet:
    """If the text has none of the terms, its start."""
    patterns = list(map(_pattern, terms))
    start, stretch = _best_stretch(text, terms, patterns)
    found = sorted(_occurrences(stretch, patterns))
    if not found:
        return _cut(stretch, 0, LENGTH, [], is_start=True)

    def terms_from(first: int) -> int:
        return len({term for begin, end, term in found if first <= begin and end <= first + LENGTH - _LEAD})

    first, end, _ = max(found[:100], key=lambda each: terms_from(each[0]))
    begin = max(0, first - _LEAD)
    return _cut(stretch, begin, max(begin + LENGTH, end), [each[:2] for each in found], is_start=start == 0)


def has_all(text: str, terms: Sequence[Term]) -> bool:
    plain = folded(text)
    return all(_pattern(term).search(plain) for term in terms)


def _pattern(term: Term) -> re.Pattern[str]:
    return re.compile(rf"(?<!{IN_A_WORD}){BETWEEN_WORDS.join(map(re.escape, term))}(?!{IN_A_WORD})")


def _best_stretch(text: str, terms: Sequence[Term], patterns: Sequence[re.Pattern[str]]) -> tuple[int, str]:
    best, most, left = (0, ""), -1, _SEARCHED_FURTHER
    for start, stretch in _stretches(text):
        plain = folded(stretch)
        count = sum(
            term[0] in plain and bool(each.search(plain)) for term, each in zip(terms, patterns, strict=True)
        )
        if count > most:
            best, most = (start, stretch), count
        left -= most > 0
        if most == len(terms) or not left:
            break
    return best


def _stretches(text: str) -> Iterator[tuple[int, str]]:
    """They overlap, so that a phrase is whole in one of them, and are cut at spaces where the text has any."""
    text = " ".join(text.split())
    start = 0
    while start + _STRETCH < len(text):
        end = text.find(" ", start + _STRETCH, start + _STRETCH + _LEAD)
        yield start, text[start : end if end > 0 else start + _STRETCH]
        onward = start + _STRETCH - 2 * LENGTH
        start = text.find(" ", onward, onward + _LEAD) + 1 or onward
    yield start, text[start:]


def _occurrences(text: str, patterns: Sequence[re.Pattern[str]]) -> Iterator[tuple[int, int, int]]:
    """Start, end and the pattern's number. Folding changes lengths, so each folded character remembers its origin."""
    pieces: list[str] = []
    origins: list[list[int]] = []
    for piece in _PIECE.finditer(text):
        if plain := folded(piece[0]):
            pieces.append(plain)
            origins += [list(piece.span())] * len(plain)
        elif origins:  # an accent on the letter before
            origins[-1][1] = piece.end()
    whole = "".join(pieces)
    for number, pattern in enumerate(patterns):
        for found in pattern.finditer(whole):
            yield origins[found.start()][0], origins[found.end() - 1][1], number


def _cut(text: str, begin: int, end: int, spans: list[Span], *, is_start: bool) -> Snippet:
    if begin:
        begin = text.find(" ", begin, begin + _LEAD // 2) + 1 or begin
    if end < len(text) and (space := text.find(" ", end, end + _LEAD // 2)) > 0:
        end = space
    before, after = "" if is_start and not begin else "… ", " …" if end < len(text) else ""
    shift = len(before) - begin
    marks: list[Span] = []
    for first, last in spans:
        if begin <= first and last <= end:
            joins = marks and first + shift <= marks[-1][1]
            earlier = marks.pop() if joins else (first + shift, 0)
            marks.append((earlier[0], max(earlier[1], last + shift)))
    return Snippet(before + text[begin:end] + after, tuple(marks))
