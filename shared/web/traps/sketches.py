"""Reduces a page to hashes of its words and links, leaving out whatever only repeats its own URL."""

import re
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus
from zlib import crc32

from hirsel.shared.base.jit_patterns import JitTextPattern
from hirsel.shared.web.links import Found, Hop
from hirsel.shared.web.traps.dates import month_shown, without_dates, without_day_grids
from hirsel.shared.web.traps.session_ids import without_random_ids, without_session
from hirsel.shared.web.traps.shapes import UrlShape, name_of, shape

MAX_FEATURES = 2048
_LIST_LINKS = 5
WORD = re.compile(r"\w+(?:[.,]\d+)*")
_ONE_COUNTER = re.compile(r"[^?]*\?(?!\w*(?:sort|order|seed|shuffle|rand|filter|facet|view))\w+=-?\d+")
# What a server prints about the request rather than about the page.
_STAMP = JitTextPattern(
    r"\b(?:(?:generated|rendered|served|loaded|created) in [\d.,]+"
    r"|(?:request|trace|ray|correlation)[ _-]?id\W{1,3}[\w-]+|visitor (?:number |no\. ?|#)?[\d,]+"
    r"|showing (?:\w+ )?\d+ ?(?:-|\u2013|to) ?\d+)"
)
_SERIAL = re.compile(r"(?=\D*\d).{8}")
_PAGER_REACH = 10
_CLOCK = re.compile(
    r"(?<=[?&=])([12]\d{9})(?:\d{3})?(?:\.\d+)?(?![^&])"
)  # seconds or milliseconds since 1970
_CLOCK_REACH = 600  # seconds


class Sketch(NamedTuple):
    url: str
    features: frozenset[int]
    month: int | None  # named in its URL, or else in its text
    # Links to similar pages. Embeds count only if this page was itself served in place of a file.
    deeper: frozenset[str]  # by a longer path
    onward: frozenset[str]  # by another date, number, query or session
    with_random_ids: frozenset[str]  # those of `onward` that have one
    address: int | None  # a hash of the URL without its random id, if it has one
    has_session: bool


def sketch(url: str, status: int, found: Found, served_at: float | None = None) -> Sketch:
    """The sketch of a page. `found` must have been extracted with `want_text`."""
    own = shape(url)
    offered, deeper, onward = _sort_links(url, own, found.links, served_at)
    text = without_stamps(f"{found.title or ''} {found.text} {found.script_text}".lower())
    is_counted = own.month is None and (own.is_numbered or _ONE_COUNTER.fullmatch(url) is not None)
    month = month_shown(text) if is_counted else own.month
    words = _words(url, own, text, onward if is_counted else set(), is_dated=month is not None)
    if is_counted:  # late pages of a long list may have no new words, only new combinations
        offered.add(" ".join(sorted(words)))
    # Ignore word order in a list of links, which may be re-sorted. Elsewhere single words soon recur: use phrases.
    is_list = "?" in url and own.month is None and len(offered) >= _LIST_LINKS
    phrases = (
        words if is_list else map(" ".join, zip(words, [*words[1:], ""], [*words[2:], "", ""], strict=False))
    )
    hashes = sorted({hash32(each) for each in (str(status), *offered, *found.drawings, *phrases)})
    if len(hashes) > MAX_FEATURES:
        # The rest become one feature, so that no change to a long page goes unseen.
        hashes[MAX_FEATURES - 1 :] = [crc32(repr(hashes[MAX_FEATURES - 1 :]).encode())]
    bare = _bare(url, any_random_id=True)
    address = None if bare == url else hash32(bare)
    return Sketch(
        url,
        frozenset(hashes),
        month,
        frozenset(deeper),
        frozenset(onward),
        with_random_ids=frozenset(
            link for link in onward if address and _bare(link, any_random_id=True) != link
        ),
        address=address,
        has_session=without_session(url) != url,
    )


def without_stamps(text: str) -> str:
    return _STAMP.sub(" ", text)


def without_clock(url: str, served_at: float | None) -> str:
    """An embed's URL without the time at which its page was served. Any other time may select content."""
    if served_at is None or "?" not in url:
        return url
    return _CLOCK.sub(lambda found: "" if abs(int(found[1]) - served_at) < _CLOCK_REACH else found[0], url)


def hash32(text: str) -> int:
    return crc32(text.encode(errors="replace"))


def _bare(url: str, *, any_random_id: bool) -> str:
    return without_random_ids(without_session(url)) if any_random_id else without_session(url)


def _sort_links(
    url: str, own: UrlShape, links: dict[str, Hop], served_at: float | None
) -> tuple[set[str], set[str], set[str]]:
    """Splits a page's links into content (outside its family), `deeper` and `onward`: see Sketch."""
    offered, deeper, onward = set(), set(), set()
    echo = "=" + unquote(url[url.find("/", 8) :])  # as in /login?next=
    may_grow = own.repeats or not own.generated
    has_random_id = without_random_ids(url) != url
    for link, hop in links.items():
        other = shape(link)
        is_page = hop is Hop.LINK and not other.is_file
        bare = _bare(link, any_random_id=has_random_id and is_page)
        if hop is Hop.EMBED:
            bare = without_clock(bare, served_at)
        grows = may_grow and other.depth > own.depth and (other.repeats or other.family == own.family)
        if grows and (is_page or own.is_file):
            deeper.add(link)
        if is_page:
            if grows:
                continue
            if own.generated and (_is_kin(own, other) or echo in unquote(link)):
                onward.add(link)
                if other.month is not None:  # an event's name may appear only in its URL
                    offered.add(name_of(link))
                continue
            if bare != link:
                onward.add(link)
        # Keep only the last segment: on a catch-all page, relative links resolve differently at every URL.
        offered.add(bare.rstrip("/").rpartition("/")[2] if may_grow else bare)
    return offered, deeper, onward


def _is_kin(own: UrlShape, other: UrlShape) -> bool:
    both_dated = own.month is not None and other.month is not None
    return both_dated or (other.generated and other.family == own.family)


def _words(url: str, own: UrlShape, text: str, neighbours: set[str], *, is_dated: bool) -> list[str]:
    target = url[url.find("/", 8) :].lower()
    # Dates are removed first. For a dated URL, any numbers that remain are content, so they are kept.
    words = WORD.findall(without_dates(text if own.month is None else text.replace(target, " ")))
    if is_dated:
        words = without_day_grids(words)
    if own.month is None:
        echoes = {*WORD.findall(target), *WORD.findall(unquote_plus(target)), *_pager(url, neighbours)}
        words = [word for word in words if word not in echoes]
    # An error page at the end of a growing path often quotes a serial number.
    return [word for word in words if not _SERIAL.match(word)] if own.repeats else words


def _pager(url: str, neighbours: set[str]) -> set[str]:
    """The page numbers that a pager such as "4 5 6 7" shows, taken from the links to nearby pages."""
    own = _last_number(url)
    return {str(number) for number in map(_last_number, neighbours) if abs(number - own) <= _PAGER_REACH}


def _last_number(url: str) -> int:
    return int(re.findall(r"\d{1,12}", f"0 {url}")[-1])
