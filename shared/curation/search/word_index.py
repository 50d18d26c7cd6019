"""The words of texts, in tantivy. It holds nothing that can change: who may see a text is decided at each search."""

import ctypes
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import tantivy
from tantivy import FieldType, Occur, Query

from hirsel.shared.web.text.folded_words import folded
from hirsel.shared.web.text.page_text import PageText
from hirsel.shared.web.text.queries import Term, Terms

_MEMORY = 48_000_000  # for documents that are not yet on disk
_TITLE_WEIGHT = 2.0
_SURROUNDINGS_WEIGHT = 0.05
_ANALYZER = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).build()  # text arrives folded


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("title", "content", "surroundings"):
        builder.add_text_field(name, tokenizer_name="words")
    builder.add_text_field("tags", tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("id", indexed=True, fast=True)
    builder.add_integer_field("at", fast=True)
    return builder.build()


_SCHEMA = _schema()


def create(folder: Path) -> None:
    folder.mkdir()
    tantivy.Index(_SCHEMA, str(folder))


def _open(folder: Path) -> tantivy.Index:
    index = tantivy.Index.open(str(folder))
    index.config_reader("manual")
    index.register_tokenizer("words", _ANALYZER)
    return index


class WordWriter:
    """Nothing that it does is seen, or survives a kill, until `commit`."""

    def __init__(self, folder: Path) -> None:
        self._writer = _open(folder).writer(_MEMORY, 1)

    def add(self, text_id: int, text: PageText, tags: Iterable[str], at: int) -> None:
        document, title = tantivy.Document(), folded(text.title)
        document.add_integer("id", text_id)
        document.add_integer("at", at)
        document.add_text("title", title)
        document.add_text("content", title)
        document.add_text("content", folded(text.content))
        document.add_text("surroundings", folded(text.surroundings))
        for tag in tags:
            document.add_text("tags", tag)
        self._writer.add_document(document)

    def drop(self, text_ids: Collection[int], and_after: int) -> None:
        later = Query.range_query(_SCHEMA, "id", FieldType.Integer, and_after + 1, None)
        self._writer.delete_documents_by_query(any_of([later, with_ids(text_ids)]))

    def commit(self) -> None:
        self._writer.commit()

    def close(self) -> None:
        self._writer.wait_merging_threads()
        # Each writer has new threads. glibc keeps what they freed, and would hold hundreds of megabytes in time.
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)


class WordSearcher:
    """The words as they were when it was opened."""

    def __init__(self, folder: Path) -> None:
        self._searcher = _open(folder).searcher()

    def best(self, query: Query, limit: int) -> list[int]:
        """The ids of the texts that match, best first."""
        hits = self._searcher.search(query, limit, count=False).hits
        ids = self._searcher.fast_field_values("id", [address for _, address in hits])
        return [int(each or 0) for each in ids]

    def has(self, text_id: int) -> bool:
        return self._searcher.doc_freq("id", text_id) > 0

    def every(self, query: Query) -> list[int]:
        return self.best(query, getattr(self._searcher.search(query, 1), "count", 0) + 1)


def in_content(terms: Terms, *, ranked: bool = True) -> Query:
    """Texts whose title or content has every term."""
    clauses = [(Occur.Must, _term("content", term)) for term in terms.wanted]
    if ranked:
        clauses += [
            (Occur.Should, Query.boost_query(_term("title", term), _TITLE_WEIGHT)) for term in terms.wanted
        ]
    return Query.boolean_query(clauses + _without(terms))


def with_surroundings(terms: Terms) -> Query:
    """Texts that have every term somewhere, and at least one in their surroundings."""
    around = [Query.boost_query(_term("surroundings", term), _SURROUNDINGS_WEIGHT) for term in terms.wanted]
    clauses = [(Occur.Must, any_of(around))]
    if len(terms.wanted) > 1:
        clauses += [(Occur.Must, anywhere(term)) for term in terms.wanted]
    return Query.boolean_query(clauses + _without(terms))


def anywhere(term: Term) -> Query:
    return any_of(
        [_term("content", term), Query.boost_query(_term("surroundings", term), _SURROUNDINGS_WEIGHT)]
    )


def with_tags(tags: Collection[str]) -> Query:
    """Texts that have any of them."""
    if len(tags) == 1:  # it can skip ahead, where a set must first list all of its documents
        return Query.term_query(_SCHEMA, "tags", next(iter(tags)), "basic")
    return Query.term_set_query(_SCHEMA, "tags", list(tags))


def with_ids(text_ids: Collection[int]) -> Query:
    return Query.term_set_query(_SCHEMA, "id", list(text_ids))


def indexed_between(earliest: int, latest: int) -> Query:
    return Query.range_query(_SCHEMA, "at", FieldType.Integer, earliest, latest)


def any_of(queries: Sequence[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, each) for each in queries])


def narrowed(query: Query, filters: Sequence[Query]) -> Query:
    unscored = [(Occur.Must, Query.const_score_query(each, 0.0)) for each in filters]
    return Query.boolean_query([(Occur.Must, query), *unscored]) if filters else query


def _without(terms: Terms) -> list[tuple[Occur, Query]]:
    """Only the content counts, or a word in a site's menu would exclude all of its pages."""
    return [(Occur.MustNot, _term("content", term)) for term in terms.unwanted]


def _term(field: str, term: Term) -> Query:
    words = _ANALYZER.analyze(" ".join(term))
    if len(words) > 1:
        return Query.phrase_query(_SCHEMA, field, list(words))
    return Query.term_query(_SCHEMA, field, words[0], "freq") if words else Query.empty_query()
