"""Gathers what to look for from all captures of a page: its titles, passages and pictures."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hirsel.shared.archive.cdx.query import epoch_seconds
from hirsel.shared.base.errors import InputError, NotFound
from hirsel.shared.base.problems import shown
from hirsel.shared.curation.takedowns import stored_entries
from hirsel.shared.curation.takedowns.entry_reader import EntryReader, kind_of
from hirsel.shared.curation.takedowns.model import PictureTrace, Traces
from hirsel.shared.curation.takedowns.passages import Passage, Words, passages_in, words_of
from hirsel.shared.curation.takedowns.picture_prints import are_named_alike, is_copy
from hirsel.shared.curation.takedowns.stored_entries import StoredEntry
from hirsel.shared.runtime.db.database import Database
from hirsel.shared.web.text.page_text import PageText, blocks_of
from hirsel.shared.web.urls import resolve

MOST_VERSIONS = 200
MOST_PASSAGES = 5000
MOST_PICTURES = 100
SMALLEST_PICTURE = 32  # pixels; anything less is an icon or a spacer

_MOST_REDIRECTS = 5
_LONGEST_TITLE = 25  # words
_TITLE_PARTS = re.compile(r"\s[-–—|·»]\s")


class GatheredTraces(NamedTuple):
    traces: Traces
    is_cut: bool  # the page has more versions, passages or pictures than are looked for


def captures_of_page(db: Database, url: str) -> list[StoredEntry]:
    """Of an address that only ever redirected, the captures of the page that it led to."""
    for _ in range(_MOST_REDIRECTS):
        entries = stored_entries.of_url(db, url)
        if not entries or not all(each.redirect and 300 <= each.status < 400 for each in entries):
            return entries
        url = resolve(entries[-1].redirect or "", entries[-1].url) or url
    return []


def page_named(db: Database, url: str) -> tuple[str, list[StoredEntry]]:
    if not (entries := captures_of_page(db, url) or stored_entries.of_url(db, url)):
        raise NotFound(
            f"The archive has no capture of {shown(url)}. Give the page's address as it was on the web."
        )
    return max(entries, key=lambda each: (each.status == 200, each.timestamp)).url, entries


def gather(
    db: Database, reader: EntryReader, url: str, entries: Sequence[StoredEntry], phrases: Sequence[str]
) -> GatheredTraces:
    """`entries` are the page's captures and its renders. `phrases` are a curator's, and always count."""
    given = [Passage(phrase, words_of(phrase), is_given=True) for phrase in phrases]
    if any(len(each.words) < 2 for each in given):
        raise InputError("Give two words or more to look for.")
    traces, passages = Traces(url), {each.words: each for each in given}
    traces.own_passages = set(range(len(passages)))
    newest_first = sorted(entries, key=lambda each: each.timestamp, reverse=True)
    versions = {each.digest or each.place: each for each in newest_first if each.status in (200, 203, 304)}
    shown_at: dict[str, set[str]] = {}
    for entry in list(versions.values())[:MOST_VERSIONS]:
        kind = kind_of(entry)
        if kind == "picture":
            _add_picture(traces, reader, entry, smallest=0)
        elif kind != "page" and entry.digest and not entry.is_render:
            traces.digests.add(entry.digest)
        # A rendered text has the menus mixed in, so it is used only where there is no DOM.
        is_needless = entry.url.startswith("urn:text") and any(e.url.startswith("urn:dom:") for e in entries)
        if kind in ("page", "pdf", "data") and not is_needless:
            text = reader.page_text(entry)
            title = title_of(text)
            traces.titles += [title] if title and title not in traces.titles else []
            for passage in passages_in(blocks_of(text.content)):
                passages.setdefault(passage.words, passage)
            for picture in text.pictures:
                shown_at.setdefault(picture, set()).add(entry.timestamp)
    wanted = [each for each in passages.values() if each.is_given or _is_worth_seeking(each, traces)]
    traces.passages = wanted[:MOST_PASSAGES]
    is_cut = len(versions) > MOST_VERSIONS or len(wanted) > MOST_PASSAGES
    for picture, timestamps in shown_at.items():
        for entry in _nearest(captures_of_page(db, picture), timestamps):
            is_cut |= len(traces.pictures) >= MOST_PICTURES
            if len(traces.pictures) < MOST_PICTURES:
                _add_picture(traces, reader, entry, SMALLEST_PICTURE)
    return GatheredTraces(traces, is_cut)


def title_of(text: PageText) -> Words:
    """The page's heading, which is its title without the site's name."""
    whole = words_of(text.title)
    opening = [words for block in blocks_of(text.content[:5000]) if (words := words_of(block))]
    above_text = next((n for n, words in enumerate(opening) if len(words) > _LONGEST_TITLE), len(opening))
    for words in reversed(opening[: max(1, above_text)]):  # the site's name may stand above it
        if words in (whole[: len(words)], whole[-len(words) :]):
            return words
    return words_of(_TITLE_PARTS.split(text.title)[0])


def _is_worth_seeking(passage: Passage, traces: Traces) -> bool:
    return len(passage.words) > 1 and passage.words not in traces.titles


def _nearest(entries: Iterable[StoredEntry], timestamps: Iterable[str]) -> set[StoredEntry]:
    """The captures that replay would show at those times. A picture's address may have had others."""
    pictures = [each for each in entries if each.mime.startswith("image/") and each.status in (200, 203, 304)]
    return {
        min(pictures, key=lambda each: abs(epoch_seconds(each.timestamp) - epoch_seconds(timestamp)))
        for timestamp in (timestamps if pictures else ())
    }


def _add_picture(traces: Traces, reader: EntryReader, entry: StoredEntry, smallest: int) -> None:
    known = next((each for each in traces.pictures if entry.digest in each.digests), None)
    look = reader.look(entry) if not known and kind_of(entry) == "picture" else None
    if look and min(look.width, look.height) < smallest:
        return
    for each in traces.pictures if look else ():
        if look and each.look and is_copy(each.look, look, named_alike=are_named_alike(each.url, entry.url)):
            known = each
            break
    if known is None:
        traces.pictures.append(known := PictureTrace(entry.url, look, set(), set()))
    known.digests.update(filter(None, [entry.digest]))
    known.keys.add(entry.key)
