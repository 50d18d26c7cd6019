"""Tells which of a site's takedowns a new capture may concern, so that it is not read again for each of the others."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from hirsel.shared.curation.takedowns.entry_reader import EntryReader, kind_of
from hirsel.shared.curation.takedowns.model import PictureTrace, Traces
from hirsel.shared.curation.takedowns.passages import PhraseIndex, Words, unescaped, words_of_markup
from hirsel.shared.curation.takedowns.stored_entries import StoredEntry


class TraceIndex:
    """It may name a takedown too many, but never one too few. An `Examiner` then decides."""

    def __init__(self, takedowns: Mapping[int, Traces]) -> None:
        self._all = set(takedowns)
        self._by_digest: dict[str | None, set[int]] = defaultdict(set)
        self._by_word: dict[str, set[int]] = defaultdict(set)
        self._by_phrase = PhraseIndex[int]()
        self._pictures: list[tuple[int, PictureTrace]] = []
        self._names: list[tuple[int, str]] = []
        for number, traces in takedowns.items():
            pictures = [traces.pictures[each] for each in traces.own_pictures]
            self._pictures += [(number, each) for each in pictures if each.look]
            self._names += [(number, name) for each in pictures for name in each.names]
            for digest in traces.digests.union(*(each.digests for each in pictures)):
                self._by_digest[digest].add(number)
            for each in traces.own_passages:
                for run in traces.passages[each].runs:
                    self._by_phrase.add(run, number)
            for title in traces.titles:
                if len(title) == 1:
                    self._by_word[title[0]].add(number)
                else:
                    self._by_phrase.add(title, number)

    def takedowns_for(self, reader: EntryReader, entry: StoredEntry, *, is_rendered: bool) -> set[int]:
        """All of them, if its WARC is out of reach. `is_rendered`: there may be a screenshot of it."""
        found = {*self._by_digest.get(entry.digest, ()), *self._by_content(reader, entry, is_rendered)}
        return self._all if entry in reader.unreachable else found

    def _by_content(self, reader: EntryReader, entry: StoredEntry, is_rendered: bool) -> Iterator[int]:
        kind = kind_of(entry)
        if kind == "picture":
            if self._pictures and entry.status < 400 and (look := reader.look(entry)):
                yield from (number for number, each in self._pictures if each.is_like(entry.url, look))
        elif kind == "pdf":
            yield from self._by_words(reader.words_of_pdf(entry))
        elif kind in ("page", "data"):
            markup = unescaped(reader.source(entry))
            yield from self._by_words(words_of_markup(markup))
            if is_rendered:
                lowered = markup.lower()
                yield from (number for number, name in self._names if name in lowered)

    def _by_words(self, words: Words) -> Iterator[int]:
        yield from (number for _, numbers in self._by_phrase.found_in(words) for number in numbers)
        yield from (number for word in self._by_word.keys() & words for number in self._by_word[word])
