"""Searching. A page is one hit, however many of its captures have the words."""

from collections.abc import Collection, Iterator

from more_itertools import chunked

from hirsel.shared.archive.access_rules import RuleCache
from hirsel.shared.curation.search import ledger, word_index
from hirsel.shared.curation.search.filters import MaySee, SearchFilter
from hirsel.shared.curation.search.hits import FoundPage, hits_for
from hirsel.shared.curation.search.index_files import IndexView, view_of_index
from hirsel.shared.curation.search.ledger import TextSighting
from hirsel.shared.curation.search.listed_captures import listed_among
from hirsel.shared.curation.search.model import MAX_HITS, SearchQuery, SearchResults
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.text.queries import Terms, phrase_of, terms_in

COUNTED_PAGES = 100
MOST_TRIED = (400, 5000, 50_000)  # of the best matches: each is used if the one before gave too few pages
_AT_ONCE = 128


def search(
    services: Services, query: SearchQuery, *, public: MaySee | None = None, rules: RuleCache | None = None
) -> SearchResults:
    """Answers from the index as it is. With `public`, no hit, count or date owes anything to another capture."""
    terms = terms_in(query.text)
    end = min(query.offset + query.limit, MAX_HITS)
    counted = max(end, COUNTED_PAGES)
    with services.db.read() as tx, view_of_index(services) as index:
        allowed = SearchFilter(tx, query, public, rules or RuleCache())
        if index is None or not terms.wanted:
            return SearchResults([], 0)
        ranking = _Ranking(index, allowed, terms)
        pages: dict[str, FoundPage] = {}
        for page in ranking.pages():
            pages.setdefault(page.key, page)
            if len(pages) > counted:
                break
        shown = list(pages.values())[query.offset : end]
        hits = hits_for(services, tx, index, allowed, terms, shown, ranking.matches)
    is_cut_short = ranking.is_cut_short and public is None
    next_offset = end if len(pages) > end and end < MAX_HITS else None
    return SearchResults(hits, min(len(pages), counted), len(pages) > counted, is_cut_short, next_offset)


def captures_with(services: Services, phrases: Collection[str]) -> set[int]:
    """Every capture that has any of the phrases, anywhere on the page. Access rules are not applied."""
    wanted = word_index.any_of([word_index.anywhere(term) for term in map(phrase_of, phrases) if term])
    found: set[int] = set()
    with view_of_index(services) as index:
        if index is None:
            return found
        for text_ids in chunked(index.words.every(wanted), 1000):
            ids = [each.id for each in ledger.sightings(index.ledger, "text_id IN :ids", ids=text_ids)]
            found.update(each.capture_id for each in services.db.query(listed_among, ids))
    return found


class _Ranking:
    """Pages with all the words in their content come first, and then those that need their menus to have them."""

    def __init__(self, index: IndexView, allowed: SearchFilter, terms: Terms) -> None:
        self._index, self._allowed, self._terms = index, allowed, terms
        self.is_cut_short = False
        self.matches: dict[
            int, bool
        ] = {}  # the texts that were seen to match, and whether by their surroundings

    def pages(self) -> Iterator[FoundPage]:
        """Best first. A page comes again for each further text of it."""
        filters = self._allowed.by_tags + self._allowed.by_dates(self._index.ledger)
        for in_surroundings, wanted in enumerate((word_index.in_content, word_index.with_surroundings)):
            query = word_index.narrowed(wanted(self._terms), filters)
            for limit in MOST_TRIED:
                best = self._index.words.best(query, limit)
                new = [each for each in best if each not in self.matches]
                self.matches |= dict.fromkeys(new, bool(in_surroundings))
                for text_ids in chunked(new, _AT_ONCE):
                    pages = self._pages_of(text_ids)
                    yield from (
                        FoundPage(pages[each], bool(in_surroundings)) for each in text_ids if each in pages
                    )
                if len(best) < limit:
                    break
            else:
                self.is_cut_short = True
                return

    def _pages_of(self, text_ids: list[int]) -> dict[int | None, str]:
        """The page of each text that a capture within the filters shows. Its latest nearly always settles that."""
        within = "text_id IN :ids AND at BETWEEN :a AND :b"
        dates = {"a": self._allowed.earliest, "b": self._allowed.latest}
        latest = ledger.sightings(
            self._index.ledger,
            """id IN (SELECT (SELECT id FROM sightings WHERE text_id = t.id AND at BETWEEN :a AND :b
                              ORDER BY at DESC LIMIT 1) FROM texts t WHERE t.id IN :ids)""",
            ids=text_ids,
            **dates,
        )
        pages = self._passed(latest)
        if refused := {each.text_id: each.id for each in latest if each.text_id not in pages}:
            others = ledger.sightings(self._index.ledger, within, ids=refused, **dates)
            pages |= self._passed([each for each in others if each.id != refused[each.text_id]])
        return pages

    def _passed(self, sightings: list[TextSighting]) -> dict[int | None, str]:
        passed = self._allowed.passed(sightings)
        return {each.text_id: each.page for each in sightings if each.id in passed}
