"""Tells whether an export or a listing of source only says again, in the same order, what its page says."""

import html
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hirsel.shared.web.links import Hop
from hirsel.shared.web.links.charset import decode_text
from hirsel.shared.web.links.headers import Headers, media_type
from hirsel.shared.web.traps.outlines import PageOutline
from hirsel.shared.web.traps.shapes import shape
from hirsel.shared.web.traps.sketches import WORD

MOST_COMPARED = 256 * 1024  # bytes of an export, or characters of a page. A longer export is taken to be new
_MOST_FILES = 200
_FEWEST_WORDS = 12
_MOST_NEW_WORDS = 0.1  # as a share of the distinct words
_LEAST_IN_PHRASES = 0.5  # a table of other figures may have no new word, but has them in a new order
_EXPORT_TYPE = re.compile(r"text/(?!html|css|javascript).+|application/(?!xhtml)(?:.+\+)?(?:xml|json)")
_TAG = re.compile(r"<[a-zA-Z/?!][^<>\[]{0,500}>")


class WordOverlap(NamedTuple):
    new_words: set[str]
    words: int  # distinct ones
    is_in_order: bool

    def restates(self, usual: int) -> bool:
        """`usual` of the new words belong to the format, as the names of fields do."""
        names_new_file = any("/" in each for each in self.new_words)
        return (
            self.is_in_order
            and not names_new_file
            and len(self.new_words) - usual <= _MOST_NEW_WORDS * self.words
        )


def page_words(page: PageOutline) -> list[str]:
    """What a page says, then the words in its links, which its source spells out, then the files that it names."""
    return [*_words_in(page.text), *_words_in(" ".join(page.links)), *_files(page.links)[:_MOST_FILES]]


def is_comparable(headers: Headers) -> bool:
    """Whether a reply is text or data, other than a page, a style sheet or a script."""
    return _EXPORT_TYPE.fullmatch(media_type(headers)) is not None


def export_words(headers: Headers, body: bytes, links: Mapping[str, Hop]) -> list[str]:
    """What a file says, then the files that it names. Empty if it is long, or is not text."""
    if not is_comparable(headers) or len(body) >= MOST_COMPARED:
        return []
    text = decode_text(headers, body)
    if media_type(headers).endswith("xml"):
        text = _TAG.sub(" ", html.unescape(text))
    return _words_in(text) + _files(links)


def _words_in(text: str) -> list[str]:
    return WORD.findall(text[:MOST_COMPARED].replace("_", " ").lower())


def _files(links: Mapping[str, Hop]) -> list[str]:
    return [link for link, hop in links.items() if hop is Hop.EMBED or shape(link).is_file]


def compare(original: Sequence[str], words: Sequence[str]) -> WordOverlap:
    phrases = set(zip(original, original[1:], original[2:], strict=False))
    starts = [at for at, each in enumerate(zip(words, words[1:], words[2:], strict=False)) if each in phrases]
    in_phrases = {at + step for at in starts for step in range(3)}
    is_in_order = len(in_phrases) >= max(_FEWEST_WORDS, _LEAST_IN_PHRASES * len(words))
    return WordOverlap(set(words).difference(original), len(set(words)), is_in_order)
