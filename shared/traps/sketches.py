"""A page reduced to hashes of what it offers, less what only echoes its own address."""

import re
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus
from zlib import crc32

from shared.links import Found, Hop
from shared.traps.dates import without_dates, without_day_grids
from shared.traps.shapes import Shape, shape

MAX_FEATURES = 2048
_LIST_LINKS = 5
_WORD = re.compile(r"\w+(?:[.,]\d+)*")
_LONG_VALUE = re.compile(r"(?<=[?&;])([\w.-]{1,40})=[\w-]{16,}")
_SESSION_NAME = re.compile(r"sess|sid$|token|nonce|^s$", re.IGNORECASE)


class Sketch(NamedTuple):
    url: str
    features: frozenset[int]
    # The links that lead to more of the same; never an embed or a file.
    deeper: frozenset[str]  # by a longer path
    onward: frozenset[str]  # by another date, number, query or session


def sketch(url: str, status: int, found: Found) -> Sketch:
    """`found` must hold the page's text."""
    own = shape(url)
    offered, deeper, onward = _sort_links(url, own, found.links)
    words = _words(url, own, f"{found.title or ''} {found.text}")
    # A list of links is the same list in any order. Elsewhere order counts: a vocabulary soon runs out.
    is_list = "?" in url and own.month is None and len(offered) >= _LIST_LINKS
    phrases = (
        words if is_list else map(" ".join, zip(words, [*words[1:], ""], [*words[2:], "", ""], strict=False))
    )
    hashes = sorted({crc32(text.encode(errors="replace")) for text in (str(status), *offered, *phrases)})
    if len(hashes) > MAX_FEATURES:
        # The rest become one feature, so that no change to a long page goes unseen.
        hashes[MAX_FEATURES - 1 :] = [crc32(repr(hashes[MAX_FEATURES - 1 :]).encode())]
    return Sketch(url, frozenset(hashes), frozenset(deeper), frozenset(onward))


def _sort_links(url: str, own: Shape, links: dict[str, Hop]) -> tuple[set[str], set[str], set[str]]:
    """What the page offers outside its family, its deeper links, and its onward ones."""
    offered, deeper, onward = set(), set(), set()
    echo = "=" + unquote(url[url.find("/", 8) :])  # as in /login?next=
    may_grow = own.repeats or not own.generated
    for link, hop in links.items():
        other, bare = shape(link), _LONG_VALUE.sub(_without_session, link)
        if hop is Hop.LINK and not other.is_file:
            if may_grow and other.depth > own.depth and (other.repeats or other.family == own.family):
                deeper.add(link)
                continue
            if own.generated and (_is_kin(own, other) or echo in unquote(link)):
                onward.add(link)
                continue
            if bare != link:
                onward.add(link)
        # A catch-all page's relative references name a new URL at every address.
        offered.add(bare.rstrip("/").rpartition("/")[2] if may_grow else bare)
    return offered, deeper, onward


def _is_kin(own: Shape, other: Shape) -> bool:
    both_dated = own.month is not None and other.month is not None
    return both_dated or (other.generated and other.family == own.family)


def _without_session(parameter: re.Match[str]) -> str:
    return parameter[1] if _SESSION_NAME.search(parameter[1]) else parameter[0]


def _words(url: str, own: Shape, text: str) -> list[str]:
    target = url[url.find("/", 8) :].lower()
    text = text.lower()
    if own.month is not None:
        # Dates go first, so the numbers of the address that remain are data, not an echo.
        return without_day_grids(_WORD.findall(without_dates(text.replace(target, " "))))
    echoes = {*_WORD.findall(target), *_WORD.findall(unquote_plus(target))}
    return [word for word in _WORD.findall(without_dates(text)) if word not in echoes]
