"""What was typed in a search box: words, "phrases" and -exclusions. All else is text, so nothing is an error."""

import re
from typing import NamedTuple

from hirsel.shared.web.text.folded_words import STOP, STOPS, words_in

MAX_QUERY = 1000  # characters; the rest is ignored

Term = tuple[str, ...]  # folded words that must stand together

_QUOTES = '"“”„«»「」『』＂'
_TERM = re.compile(
    rf"(?P<minus>(?<!\S)[-−－](?=[\w{_QUOTES}]))?"
    rf"(?:[{_QUOTES}](?P<phrase>[^{_QUOTES}]*)[{_QUOTES}]?|(?P<word>[^\s{_QUOTES}{STOPS}]+))"
)


class Terms(NamedTuple):
    wanted: tuple[Term, ...]
    unwanted: tuple[Term, ...] = ()


def terms_in(query: str) -> Terms:
    """A word with punctuation inside, such as e-mail, is a phrase. A quotation mark left open runs to the end."""
    if len(query) > MAX_QUERY:
        query = query[:MAX_QUERY].rsplit(maxsplit=1)[0] if query[:MAX_QUERY].strip() else ""
    wanted: dict[Term, None] = {}
    unwanted: dict[Term, None] = {}
    for found in _TERM.finditer(query):
        if term := phrase_of(found["phrase"] or found["word"] or ""):
            (unwanted if found["minus"] else wanted)[term] = None
    return Terms(tuple(wanted), tuple(unwanted))


def phrase_of(text: str) -> Term:
    words = words_in(text)
    kept = [position for position, word in enumerate(words) if word != STOP]
    return tuple(words[kept[0] : kept[-1] + 1]) if kept else ()
