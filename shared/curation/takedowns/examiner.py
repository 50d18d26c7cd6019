"""Looks in captures for a page's traces, and judges them together with what a browser made of them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from urllib.parse import unquote

from cachetools import LRUCache

from hirsel.shared.curation.takedowns.entry_reader import EntryReader, kind_of
from hirsel.shared.curation.takedowns.model import CaptureSighting, Traces
from hirsel.shared.curation.takedowns.passages import PassageFinder, unescaped, words_of_markup
from hirsel.shared.curation.takedowns.stored_entries import StoredEntry
from hirsel.shared.curation.takedowns.verdicts import CopyVerdict, verdict_on
from hirsel.shared.web.links.formats import format_by_name
from hirsel.shared.web.urls import cdx_key, resolve

NOTHING = CaptureSighting()

_REMEMBERED = 10_000
_MOST_REFERENCES = 5000
_REFERENCE = re.compile(r"""(?:src|srcset|href|poster|content)=|[\s"'<>()]|,\s""")


class Examiner:
    def __init__(self, reader: EntryReader, traces: Traces) -> None:
        self._reader, self._traces = reader, traces
        self._finder = PassageFinder(traces.passages, traces.titles)
        self._seen: LRUCache[tuple[str, object], CaptureSighting] = LRUCache(_REMEMBERED)
        path = "".join(traces.url.split("/", 3)[3:]).rstrip("/")
        self._own_path = _pattern_for(path)
        self._link = _pattern_for(path.rpartition("/")[2])  # links may be relative

    def sighting(self, entry: StoredEntry) -> CaptureSighting:
        """A URL's payload is read once, however many captures have it."""
        identity = entry.url, entry.digest or entry.place
        if identity not in self._seen:
            found = self._look_in(entry)
            if entry in self._reader.unreachable:
                return found
            self._seen[identity] = NOTHING if found == NOTHING else found
        return self._seen[identity]

    def verdicts(
        self, sightings: Mapping[StoredEntry, CaptureSighting], relatives: Iterable[StoredEntry]
    ) -> dict[StoredEntry, CopyVerdict]:
        """A page and a browser's records of it go together. `relatives` are such records and pages."""
        found: dict[StoredEntry, CopyVerdict] = {}
        own = cdx_key(self._traces.url)
        for family in _families({*sightings, *relatives}):
            if family[0].key == own:
                continue
            judged = (self._verdict(each, sightings[each]) for each in family if each in sightings)
            best = max(
                filter(None, judged),
                key=lambda each: (each.is_suggested, each.holds != "title"),
                default=None,
            )
            if best:
                found |= dict.fromkeys(family, best)
            is_shown = any(sightings.get(each, NOTHING).shows & self._traces.own_pictures for each in family)
            if is_shown and not (best and best.is_suggested):
                pictures = (each for each in family if each.is_render and each.mime.startswith("image/"))
                found |= dict.fromkeys(pictures, CopyVerdict("screenshot"))
        return found

    def _verdict(self, entry: StoredEntry, seen: CaptureSighting) -> CopyVerdict | None:
        return verdict_on(
            self._traces,
            seen,
            is_data=kind_of(entry) == "data",
            is_script=format_by_name(entry.mime, entry.url) == "script",
            is_about_page=bool(self._own_path.search(unquote(entry.url))),
        )

    def _look_in(self, entry: StoredEntry) -> CaptureSighting:
        traces, kind = self._traces, kind_of(entry)
        if entry.digest in traces.digests:
            return CaptureSighting(is_file=True)
        if same := [n for n, picture in enumerate(traces.pictures) if entry.digest in picture.digests]:
            return CaptureSighting(is_picture=frozenset(same))
        if kind == "picture":
            return CaptureSighting(is_picture=frozenset(self._pictures_like(entry)))
        if kind == "other" or not (traces.passages or traces.titles or traces.pictures):
            return NOTHING
        if kind == "document":
            self._reader.unread.add(entry.url)
            return NOTHING
        if kind == "pdf":
            return CaptureSighting(self._finder.held_in(self._reader.words_of_pdf(entry))[0])
        markup = unescaped(self._reader.source(entry))
        unlinked, links = self._link.subn(" ", markup)  # an address may spell out the title
        held, has_title = self._finder.held_in(words_of_markup(unlinked))
        has_link = has_title and bool(links or self._own_path.search(unquote(entry.url)))
        shows = frozenset(self._pictures_in(markup, entry.page_url) if kind == "page" else ())
        return CaptureSighting(held, has_title, has_link, shows)

    def _pictures_like(self, entry: StoredEntry) -> Iterator[int]:
        pictures = self._traces.pictures
        if entry.status < 400 and any(each.look for each in pictures) and (look := self._reader.look(entry)):
            yield from (number for number, each in enumerate(pictures) if each.is_like(entry.url, look))

    @cached_property
    def _by_key(self) -> dict[str, int]:
        """First used on a page, by when the copies among the pictures have been added to the traces."""
        return {key: number for number, each in enumerate(self._traces.pictures) for key in each.keys}

    @cached_property
    def _names(self) -> re.Pattern[str]:
        names = {name for each in self._traces.pictures for name in each.names}
        return re.compile("|".join(map(re.escape, names)))

    def _pictures_in(self, markup: str, base: str) -> Iterator[int]:
        if not (self._by_key and self._names.search(markup.lower())):
            return
        named = (word for word in set(_REFERENCE.split(markup)) if self._names.search(word.lower()))
        for reference in islice(named, _MOST_REFERENCES):
            if (url := resolve(reference, base)) and (key := cdx_key(url)) in self._by_key:
                yield self._by_key[key]


def _pattern_for(path: str) -> re.Pattern[str]:
    """Finds the end of an address, escaped or not. A front page's is empty, and is never found."""
    spellings = "|".join(map(re.escape, {path, unquote(path)})) if path else "(?!)"
    return re.compile(rf"""(?<=[/"'=])(?:{spellings})(?=[/"'?#&<>]|$)""", re.IGNORECASE * ("%" in path))


def _families(entries: Iterable[StoredEntry]) -> Iterator[list[StoredEntry]]:
    """Each capture, with the browser's records that its launch made of that URL before its next capture."""
    by_url: dict[tuple[str, int | None], list[StoredEntry]] = defaultdict(list)
    for entry in entries:
        by_url[entry.key, entry.launch_id].append(entry)
    for some in by_url.values():
        families: list[list[StoredEntry]] = [[]]
        # Of two in one second, a redirect to the page comes before the page.
        for entry in sorted(some, key=lambda each: (each.timestamp, each.is_render, -each.status, each.url)):
            if not entry.is_render and not all(each.is_render for each in families[-1]):
                families.append([])
            families[-1].append(entry)
        yield from families
