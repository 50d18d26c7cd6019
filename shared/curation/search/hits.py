"""From a page that was found to its hit: when it had the words, and the passage that shows them."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from hirsel.shared.archive.cdx.query_terms import moment
from hirsel.shared.archive.records import Unreachable, open_place
from hirsel.shared.archive.warcs import locate
from hirsel.shared.curation.search import ledger, word_index
from hirsel.shared.curation.search.filters import SearchFilter
from hirsel.shared.curation.search.index_files import IndexView
from hirsel.shared.curation.search.ledger import IndexedText, TextSighting
from hirsel.shared.curation.search.listed_captures import ListedCapture
from hirsel.shared.curation.search.model import SearchHit
from hirsel.shared.curation.search.text_reader import load_payload
from hirsel.shared.curation.search.text_sources import TextSource, text_sources
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.links import find_links
from hirsel.shared.web.text.page_text import PageText
from hirsel.shared.web.text.payloads import text_of
from hirsel.shared.web.text.queries import Terms
from hirsel.shared.web.text.snippets import Snippet, has_all, snippet_of
from hirsel.shared.web.warc.member import DamagedRecord

_READ_AT_ONCE = 8  # from other nodes and from stores


class FoundPage(NamedTuple):
    key: str
    in_surroundings: bool


class _Visit(NamedTuple):
    """One capture of a page."""

    capture: ListedCapture
    sighting: TextSighting
    text: IndexedText | None  # None if the page was gone


def hits_for(
    services: Services,
    tx: Tx,
    index: IndexView,
    allowed: SearchFilter,
    terms: Terms,
    pages: Sequence[FoundPage],
    matches: Mapping[int, bool],
) -> list[SearchHit]:
    """`matches` has the texts that are known to match, and whether each needs its surroundings for that."""
    histories = _histories(index, allowed, pages)
    ids = {visit.text.id for history in histories.values() for visit in history if visit.text}
    matches = {**matches, **_matches_among(index, allowed, terms, ids.difference(matches))}
    having, shown = {}, {}
    for page in pages:
        having[page] = [
            visit
            for visit in histories[page.key]
            if visit.text
            and visit.text.id in matches
            and (page.in_surroundings or not matches[visit.text.id])
        ]
        # There is none if its captures were deleted a moment ago.
        if within := [
            each for each in having[page] if allowed.earliest <= each.sighting.at <= allowed.latest
        ]:
            shown[page] = within[-1]
    texts = _texts_of(services, tx, index, list(shown.values()))
    hits, was_served = [], partial(_was_served, services, tx, terms)
    for page, text in zip(shown, texts, strict=True):
        visit, first, last = shown[page], having[page][0], having[page][-1]
        assert visit.text
        # With an exclusion, a later capture may fail to match although the words are still there.
        gone = None if terms.unwanted else _first_without(last, histories[page.key], was_served)
        snippet = _snippet(text, terms, in_surroundings=page.in_surroundings)
        hits.append(
            SearchHit(
                url=visit.capture.url,
                at=moment(visit.capture.timestamp),
                title=visit.text.title,
                snippet=snippet.text,
                marks=snippet.marks,
                first=moment(first.capture.timestamp),
                last=moment(last.capture.timestamp),
                gone_by=moment(gone.capture.timestamp) if gone else None,
                captures=len({each.capture.capture_id for each in having[page]}),
                type="pdf" if visit.text.is_pdf else "html",
                in_surroundings=page.in_surroundings,
                timestamp=visit.capture.timestamp,
                capture_id=visit.capture.capture_id,
            )
        )
    return hits


def _histories(
    index: IndexView, allowed: SearchFilter, pages: Sequence[FoundPage]
) -> dict[str, list[_Visit]]:
    """Each page's captures that may be shown, oldest first."""
    sightings = ledger.sightings(index.ledger, "page IN :keys", keys=[page.key for page in pages])
    captures = allowed.passed(sightings)
    texts = ledger.texts(index.ledger, {each.text_id for each in sightings if each.text_id})
    histories = defaultdict(list)
    for each in sorted(
        (each for each in sightings if each.id in captures), key=lambda s: captures[s.id].date
    ):
        histories[each.page].append(_Visit(captures[each.id], each, texts.get(each.text_id or 0)))
    return histories


def _matches_among(index: IndexView, allowed: SearchFilter, terms: Terms, ids: set[int]) -> dict[int, bool]:
    if not ids:
        return {}
    filters = [word_index.with_ids(ids), *allowed.by_tags]
    around = index.words.best(word_index.narrowed(word_index.with_surroundings(terms), filters), len(ids))
    within = index.words.best(
        word_index.narrowed(word_index.in_content(terms, ranked=False), filters), len(ids)
    )
    return dict.fromkeys(around, True) | dict.fromkeys(within, False)


def _first_without(
    last: _Visit, history: Sequence[_Visit], was_served: Callable[[_Visit], bool | None]
) -> _Visit | None:
    """The first later capture that shows the words to be gone. One that was not wholly read shows nothing.

    Scripts add and remove words, so where only one of the two was rendered, what the server sent decides.
    """
    unlike = 0
    for later in history[history.index(last) + 1 :]:
        if later.capture.url != last.capture.url or later.capture.launch_id == last.capture.launch_id:
            continue
        if later.text is None:
            return later
        if later.text.flaw:
            continue
        if later.sighting.is_rendered == last.sighting.is_rendered:
            return later
        unlike += 1
        if unlike == 1 and (was_served(last) if last.sighting.is_rendered else was_served(later) is False):
            return later
    return None


def _was_served(services: Services, tx: Tx, terms: Terms, visit: _Visit) -> bool | None:
    """Whether a rendered page had the words before its scripts ran, or None if that cannot be told.

    The indexer never read this payload, so it goes to the crawler's parser, which is safe without a sandbox.
    """
    for source in text_sources(tx, [visit.capture.capture_id], rendered=False).values():
        with suppress(Unreachable, DamagedRecord, OSError), open_place(services, source.place) as reply:
            found = find_links(source.url, 200, reply.headers, reply.payload, want_text=True)
            return has_all(f"{found.title or ''} {found.text}", terms.wanted)
    return None


def _texts_of(services: Services, tx: Tx, index: IndexView, visits: Sequence[_Visit]) -> list[PageText]:
    kept = ledger.kept(index.ledger, [visit.text.id for visit in visits if visit.text])
    texts = {visit: kept[visit.text.id] for visit in visits if visit.text and visit.text.id in kept}
    sources: dict[_Visit, TextSource] = {}
    for rendered in (False, True):
        alike = [visit for visit in visits if visit not in texts and visit.sighting.is_rendered == rendered]
        found = (
            text_sources(tx, [visit.capture.capture_id for visit in alike], rendered=rendered)
            if alike
            else {}
        )
        sources |= {
            visit: found[visit.capture.capture_id] for visit in alike if visit.capture.capture_id in found
        }
    with ThreadPoolExecutor(_READ_AT_ONCE) as pool:
        are_here = all(locate(services.settings, source.place) for source in sources.values())
        read = partial(_read_again, services)
        again = map(read, sources.values()) if are_here else pool.map(read, sources.values())
        texts |= dict(zip(sources, again, strict=True))
    return [texts.get(visit, PageText()) for visit in visits]


def _read_again(services: Services, source: TextSource) -> PageText:
    """It needs no sandbox: the indexer has read this payload, and found it quick. Empty if its WARC is out of reach."""
    try:
        payload = load_payload(services, source)
    except (Unreachable, DamagedRecord, OSError):
        return PageText()
    return text_of(payload) if payload else PageText()


def _snippet(text: PageText, terms: Terms, *, in_surroundings: bool) -> Snippet:
    snippet = snippet_of(text.content, terms.wanted)
    return snippet_of(text.surroundings, terms.wanted) if in_surroundings and not snippet.marks else snippet
