"""The edits between two versions of a page, and whether each is a change to that page.

Some can be judged alone. Others depend on the rest of the site, so they carry marks: a mark is the same for the same
edit on any page, and the edit is no change if one of its marks is found on enough pages.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import Literal, NamedTuple

import regex

from hirsel.shared.web.differences import clocks
from hirsel.shared.web.differences.alignment import (
    MOST_ITEMS,
    WORD,
    Swap,
    WordSpan,
    likeness,
    line_pairs,
    without_numbers,
    word_swaps,
)
from hirsel.shared.web.differences.clocks import Version
from hirsel.shared.web.differences.link_lists import LinkLists, is_link
from hirsel.shared.web.text.page_text import PageText, blocks_of

MOST_EDITS = 2000  # in each place. A page with more has changed
LEAST_PAGES = 3  # that must have a mark for it to be shared
_MOST_SWAPS = 30  # in a line of clocks
_MOST_LIST_MARKS = 40
_LONGEST_CELL = 40  # characters, of a label or its value
_SENTENCE = regex.compile(r"(?i)(?!.*cookie).{20,}[.!?。！]")  # a cookie banner comes and goes by itself
# Shares of a site's pages.
ANY, MOST, NEARLY_ALL = 0.0, 0.5, 0.8

Place = Literal["title", "content", "surroundings", "picture"]


class Mark(NamedTuple):
    name: str
    share: float  # of the site's pages that must have it


class Edit(NamedTuple):
    place: Place
    before: str  # empty if the line was added
    after: str
    swaps: Sequence[Swap]
    is_incidental: bool = False  # whatever the other pages have
    marks: tuple[Mark, ...] = ()
    above: str = ""  # the line before it, if that is the same in both


class Edition(NamedTuple):
    """A page as one capture has it. Its pictures are given by URL, with a digest where the picture is held."""

    text: PageText
    at: datetime
    pictures: Mapping[str, str | None] = {}


def edits_between(old: Edition, new: Edition) -> list[Edit]:
    edits = []
    if old.text.title != new.text.title:
        edits.append(_edit("title", Version(old.text.title, old.at), Version(new.text.title, new.at)))
    edits += _in_content(old, new)
    has_list = any(mark.name.startswith("list") for edit in edits for mark in edit.marks)
    return [*edits, *_in_pictures(old, new, ANY if has_list else NEARLY_ALL), *_in_surroundings(old, new)]


def _lines(text: str) -> list[str]:
    lines = blocks_of(text)
    return lines if len(lines) <= MOST_ITEMS else [*lines[:MOST_ITEMS], " ".join(lines[MOST_ITEMS:])]


def _whole(place: Place, before: str, after: str) -> Edit:
    return Edit(place, before, after, [Swap(WordSpan(0, len(before)), WordSpan(0, len(after)))])


def _edit(place: Place, old: Version, new: Version) -> Edit:
    if not (old.line and new.line):
        return _whole(place, old.line, new.line)
    swaps = word_swaps(old.line, new.line)
    edit = Edit(place, old.line, new.line, swaps)
    if len(swaps) <= _MOST_SWAPS:
        others = [swap for swap in swaps if not clocks.is_clock(old, new, swap)]
        if not others:
            return edit._replace(is_incidental=True)
        if all(clocks.may_be_clock(old, new, swap) for swap in others):
            return edit._replace(marks=(Mark(f"figure {without_numbers(new.line)}", MOST),))
    return edit if likeness(old.line, new.line) >= 0.4 else _whole(place, old.line, new.line)


def _with_label(edit: Edit, then: datetime, at: datetime) -> Edit:
    """Judges a value again with the line above it, since a table has "Last updated" and the date in two cells."""
    lines = edit.above, edit.before, edit.after
    if edit.is_incidental or not all(0 < len(line) <= _LONGEST_CELL for line in lines):
        return edit
    label = f"{edit.above.rstrip(':： ')}: "
    old, new = Version(label + edit.before, then), Version(label + edit.after, at)
    swaps = word_swaps(old.line, new.line)
    if all(clocks.is_clock(old, new, swap, counters=False) for swap in swaps):
        return edit._replace(is_incidental=True)
    if all(clocks.is_clock(old, new, swap) for swap in swaps):  # on one page, it may be a table of statistics
        return edit._replace(marks=(*edit.marks, Mark(f"figure {label}", MOST)))
    return edit


def _line_edits(
    place: Place, old: Edition, new: Edition, before: Sequence[str], after: Sequence[str]
) -> Iterator[tuple[Edit, int | None, int | None]]:
    """With the numbers of each one's lines."""
    pairs = line_pairs(before, after)
    edited: set[tuple[int, int | None]] = set()
    for was, now in islice(pairs, MOST_EDITS):
        old_line, new_line = "" if was is None else before[was], "" if now is None else after[now]
        edit = _edit(place, Version(old_line, old.at), Version(new_line, new.at))
        side, lines, number = (0, before, was or 0) if now is None else (1, after, now)
        edited |= {(0, was), (1, now)}
        above = lines[number - 1] if number and (side, number - 1) not in edited else ""
        yield _with_label(edit._replace(above=above), old.at, new.at), was, now
    for was, now in islice(pairs, 1):  # it stands for all the rest
        yield _whole(place, "" if was is None else before[was], "" if now is None else after[now]), None, None


def _in_content(old: Edition, new: Edition) -> list[Edit]:
    lines = _lines(old.text.content), _lines(new.text.content)
    found = list(_line_edits("content", old, new, *lines))
    if all(edit.is_incidental for edit, _, _ in found):
        return [edit for edit, _, _ in found]
    lists = LinkLists(lines[0], set(old.text.link_texts)), LinkLists(lines[1], set(new.text.link_texts))
    sides = [[(side, n) for side, n in enumerate(numbers) if n is not None] for _, *numbers in found]

    # One shared title speaks for its whole list, since lists often leave out the page that they are on.
    by_label: dict[str, list[Mark]] = defaultdict(list)
    for (edit, _, _), places in zip(found, sides, strict=True):
        for side, n in () if edit.is_incidental else places:
            if held := lists[side].list_at(n):
                share = ANY if held.own_words > held.words else MOST
                names = (f"list {side} {trait} {lines[side][n]}" for trait in (held.label, held.length))
                by_label[held.label] += [Mark(name, share) for name in names]

    edits = []
    seen: Counter[str] = Counter()  # a listing has its own copy of a line that is also in its sidebar
    for (edit, _, _), places in zip(found, sides, strict=True):
        marks = list(edit.marks)
        within = [held for side, n in places if (held := lists[side].list_at(n))]
        if within and len(within) == len(places):
            marks += by_label[within[0].label][:_MOST_LIST_MARKS]
        if places and all(lists[side].is_in_teasers(n) for side, n in places):
            seen[name := f"{edit.before}\n{edit.after}"] += 1
            marks.append(Mark(f"teaser {seen[name]} {name}", NEARLY_ALL))
        edits.append(edit._replace(marks=tuple(marks)))
    return edits


def _in_surroundings(old: Edition, new: Edition) -> Iterator[Edit]:
    """What is swapped there is no change. A page's own notice that is put up, reworded or taken down is one."""
    links = {*old.text.link_texts, *new.text.link_texts}
    lines = _lines(old.text.surroundings), _lines(new.text.surroundings)
    found = list(_line_edits("surroundings", old, new, *lines))
    counted = [edit for edit, _, _ in found if not edit.is_incidental]
    went = any(_is_sentence(edit.before, links) for edit in counted)
    came = any(_is_sentence(edit.after, links) for edit in counted)
    for edit, was, now in found:
        is_reworded = was is not None and now is not None and likeness(edit.before, edit.after) >= 0.6
        if is_reworded and not (is_link(edit.after, links) or _is_label(edit.after)):
            yield edit._replace(marks=(*edit.marks, Mark(f"around {without_numbers(edit.after)}", ANY)))
        elif went != came and None in (was, now) and _is_sentence(line := edit.before or edit.after, links):
            yield edit._replace(marks=(Mark(f"around {without_numbers(line)}", ANY),))
        else:
            yield edit._replace(is_incidental=True)


def _is_sentence(line: str, links: Collection[str]) -> bool:
    return _SENTENCE.fullmatch(line) is not None and not is_link(line, links)


def _is_label(line: str) -> bool:
    """Such as a menu's item, or "March (12)" in a list of months."""
    return line.endswith(")") or (len(WORD.findall(line[:100])) <= 2 and not regex.search(r"\p{Sc}", line))


def _in_pictures(old: Edition, new: Edition, share: float) -> Iterator[Edit]:
    removed, added = _missing(old.pictures, new.pictures), _missing(new.pictures, old.pictures)
    for url in removed | added:
        edit = _whole("picture", url if url in removed else "", url if url in added else "")
        yield edit._replace(marks=(Mark(f"picture {url}", share),))


def _missing(these: Mapping[str, str | None], those: Mapping[str, str | None]) -> dict[str, None]:
    """A picture is known by its bytes. Where one side lacks those, it is known by its URL, less any token."""
    digests = set(those.values())
    paths = {url.partition("?")[0] for url in those}
    unheld = {url.partition("?")[0] for url, digest in those.items() if digest is None}
    return {
        url: None
        for url, digest in these.items()
        if not (digest and digest in digests) and url.partition("?")[0] not in (unheld if digest else paths)
    }
