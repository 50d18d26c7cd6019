"""Decides what is a page's own and what its whole site shares, and so which captures are copies."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hirsel.shared.curation.takedowns.model import CaptureSighting, Holds, Traces
from hirsel.shared.curation.takedowns.passages import ENOUGH

_NEARLY_ALL = 0.9


class CopyVerdict(NamedTuple):
    holds: Holds
    is_suggested: bool = True
    passage: int | None = None


class SiteCensus:
    """Counts which of a site's other pages have each thing. A page counts once, whatever its captures."""

    def __init__(self) -> None:
        self.pages: set[str] = set()
        self.with_title: set[str] = set()
        self.holders: dict[int, dict[str, bool]] = defaultdict(dict)  # with whether it follows the title
        self.showers: dict[int, set[str]] = defaultdict(set)
        self.in_data: set[int] = set()  # passages in feeds and JSON, which carry no page furniture

    def add_page(self, key: str, seen: CaptureSighting) -> None:
        self.pages.add(key)
        if seen.has_title and seen.has_link:
            self.with_title.add(key)
        for number, is_titled in seen.passages.items():
            self.holders[number][key] = self.holders[number].get(key, False) or is_titled
        for number in seen.shows:
            self.showers[number].add(key)

    def add_data(self, seen: CaptureSighting) -> None:
        self.in_data.update(number for number, is_titled in seen.passages.items() if is_titled)

    def share_of(self, pages: int) -> float:
        return pages / max(1, len(self.pages))


def settle(traces: Traces, census: SiteCensus) -> None:
    """Marks the passages and pictures that are the page's own.

    How often a passage occurs cannot tell: a post is on as many listings as a footer is on pages of a small site.
    So only **strangers** count against it, which are pages that hold nothing else of the page.
    """
    pages = len(census.pages)
    traces.title_is_shared = len(census.with_title) >= 3 and census.share_of(len(census.with_title)) > 0.5
    copies = _settle_passages(traces, census, too_many=min(5, max(2, pages // 4)))
    for number in range(len(traces.pictures)):
        showers = census.showers[number]
        # A list of related posts shows the picture with the title. On many pages, that is a menu beside a logo.
        is_rare = census.share_of(len(showers)) < 0.25
        strangers = len(
            showers - copies - (census.with_title if is_rare and not traces.title_is_shared else set())
        )
        is_everywhere = strangers and len(showers) > 1 and census.share_of(len(showers)) >= _NEARLY_ALL
        if strangers < min(10, max(3, pages // 4)) and not is_everywhere:
            traces.own_pictures.add(number)


def _settle_passages(traces: Traces, census: SiteCensus, too_many: int) -> set[str]:
    """Returns the pages that hold the page's own text."""
    holders = [census.holders[number] for number in range(len(traces.passages))]
    strong = [number for number, passage in enumerate(traces.passages) if not passage.is_slight]
    copies = {page for number in strong if len(holders[number]) < too_many for page in holders[number]}
    has_begun = False
    for number, passage in enumerate(traces.passages):
        share = census.share_of(len(holders[number]))
        # A list of latest posts puts the title before the footer too, so the title does not always vouch for a page.
        is_excerpt = number in census.in_data or share < (0.5 if has_begun else _NEARLY_ALL)
        strangers = [
            page
            for page, titled in holders[number].items()
            if page not in copies and not (titled and is_excerpt)
        ]
        if number in traces.own_passages or len(strangers) < (1 if passage.is_slight else too_many):
            traces.own_passages.add(number)
            if not passage.is_slight:
                copies.update(holders[number])
                has_begun = True
    if strong and not has_begun:  # all of it is on other pages, and none gives its title
        fewest = min(len(holders[number]) for number in strong)
        if census.share_of(fewest) <= 0.5:
            traces.own_passages.update(number for number in strong if len(holders[number]) == fewest)
    return copies


def drop_stock_phrases(traces: Traces, elsewhere: Mapping[str, CaptureSighting]) -> None:
    """Drops what many pages of other sites have without the page's title or opening, such as a licence's words.

    A small site has too few pages of its own to tell that by.
    """
    opening = _first_strong(traces, sorted(traces.own_passages))
    for number in sorted(traces.own_passages):
        strangers = sum(
            number in seen.passages
            and not seen.has_title
            and (number == opening or opening not in seen.passages)
            for seen in elsewhere.values()
        )
        if strangers >= (20 if number == opening else 3) and not traces.passages[number].is_given:
            traces.own_passages.discard(number)


def verdict_on(
    traces: Traces, seen: CaptureSighting, *, is_data: bool, is_script: bool, is_about_page: bool
) -> CopyVerdict | None:
    """`is_data`: it is no page, but such as a feed. `is_about_page`: its own URL names the page, as oEmbed's does."""
    if seen.is_file:
        return CopyVerdict("file")
    if seen.is_picture & traces.own_pictures:
        return CopyVerdict("picture")
    if (passage := _telling_passage(traces, seen.passages)) is not None:
        # A script that has only a later passage most likely wrote it, as a player does its labels.
        is_source = (
            is_script and not seen.has_title and passage != _first_strong(traces, sorted(traces.own_passages))
        )
        return CopyVerdict("text", traces.passages[passage].is_given or not is_source, passage)
    if seen.has_title and seen.has_link and (is_data or not traces.title_is_shared):
        # Data with a title such as "About us" is more likely the site's menu than a record of the page.
        is_telling = not traces.title_is_shared and min(map(len, traces.titles)) > 2
        return CopyVerdict("title", is_data and (is_about_page or is_telling))
    return None


def _telling_passage(traces: Traces, held: Mapping[int, bool]) -> int | None:
    own = sorted(traces.own_passages.intersection(held))
    if not own:
        return None
    if (strong := _first_strong(traces, own)) is not None:
        return strong
    # Only short lines. Many tell a copy, as of a poem; so does the opening one below the title, or a whole tiny page.
    opening = _first_strong(traces, sorted(traces.own_passages))
    if sum(traces.passages[number].length for number in own) >= ENOUGH:
        return own[0]
    for number in own:
        words = traces.passages[number].words
        is_dated = any(map(str.isdecimal, words))
        if len(words) >= 3 and not is_dated and (opening is None or (held[number] and number < opening)):
            return number
    return None


def _first_strong(traces: Traces, numbers: Iterable[int]) -> int | None:
    return next((number for number in numbers if not traces.passages[number].is_slight), None)
