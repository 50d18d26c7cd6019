"""When to stop following links from a family's barren pages: those that show nothing new to the family."""

from collections.abc import Set
from struct import pack, unpack
from zlib import crc32

from msgspec import Struct
from msgspec.structs import replace

from hirsel.shared.web.traps.shapes import UrlShape, shape, stem_of
from hirsel.shared.web.traps.sketches import Sketch

MAX_REMEMBERED = 4096  # hashes of four bytes each
MAX_EXAMPLES = 3
MAX_EXAMPLE_LENGTH = 500
# How many barren pages each rule tolerates. Losing a page is worse than wasting a request.
SESSION_PATIENCE = 2
FILE_PATIENCE = 4  # if the page was sent in place of a file
RANDOM_ID_PATIENCE = PATH_PATIENCE = 16
CALENDAR_PATIENCE = 24
DAY_PATIENCE = 90
GENERAL_PATIENCE = 200
UNWATCHED = 15  # numbered pages left unexamined, at first and after each page with something new
EMPTY_MONTHS = 36
EMPTY_MONTHS_OF_DAYS = 12

Stop = tuple[str, Set[str]]  # a reason, and the links that it stops


class Family(Struct, frozen=True, omit_defaults=True):
    seen: bytes = b""  # features, the least recently seen first
    tried: bytes = b""  # likewise, hashes of URLs without their random ids
    trusted: int = 0  # pages left unexamined since the last with something new
    barren: int = 0  # pages since the last that gave something new
    repeating: int = 0  # barren pages with a repeating path, counted from the first beyond `stem`
    stem: int | None = None  # a hash of the first such repeat, as /docs/docs/, which may be a real folder
    months: tuple[int, int] | None = None  # the first and last that gave something new
    closed: str | None = None  # why links were last stopped
    examples: tuple[str, ...] = ()


def wants_sketch(state: Family | None, url: str) -> bool:
    """Whether to examine the page's text. Pages with plain URLs are skipped until paths start repeating."""
    own = shape(url)
    if own.is_numbered:
        return state is not None and state.trusted >= UNWATCHED
    return own.generated or own.repeats or (state is not None and state.repeating > 0)


def pass_over(state: Family | None, url: str) -> Family | None:
    """The family's next state after a page that was not sketched, or None if that changes nothing."""
    if not shape(url).is_numbered:
        return None
    return replace(state, trusted=state.trusted + 1) if state else Family(trusted=1)


def observe(state: Family | None, page: Sketch) -> tuple[Family, frozenset[str]]:
    """The family's next state, and which of this page's links are not to be followed."""
    state = state or Family()
    own = shape(page.url)
    stem = crc32(stem_of(page.url).encode(errors="replace")) if own.repeats else None
    if state.stem is None:
        state = replace(state, stem=stem)
    known, tried = _unpacked(state.seen), _unpacked(state.tried)
    if page.address is not None and page.address not in tried:
        state = replace(state, tried=_remembered(tried, frozenset([page.address])))
    if not page.features.issubset(known):
        seen, months = _remembered(known, page.features), _widened(state.months, page.month)
        return replace(state, seen=seen, trusted=0, barren=0, months=months), frozenset()
    state = replace(
        state,
        barren=state.barren + 1,
        repeating=state.repeating + (own.repeats and (stem != state.stem or state.repeating > 0)),
    )
    stops = [stop for stop in _stops(state, page, own, set(tried)) if stop[1]]
    if not stops:
        return state, frozenset()
    examples = (*state.examples, page.url[:MAX_EXAMPLE_LENGTH])[:MAX_EXAMPLES]
    stopped = frozenset(link for _, links in stops for link in links)
    return replace(state, closed=stops[0][0], examples=examples), stopped


def _stops(state: Family, page: Sketch, own: UrlShape, tried: set[int]) -> list[Stop]:
    """The trap rules that the barren page triggers, the most specific first."""
    stops: list[Stop] = []
    is_revisit = page.address in tried
    if is_revisit and state.barren >= (SESSION_PATIENCE if page.has_session else RANDOM_ID_PATIENCE):
        stops.append(("new session ids give the same page", page.with_random_ids))
    if page.month is not None and state.months is not None:
        stops += _calendar_stops(state, page, page.month, *state.months)
    is_calendar = own.month is not None and state.months is not None
    if own.generated and not is_calendar and page.onward and state.barren >= GENERAL_PATIENCE:
        stops.append((f"{GENERAL_PATIENCE} pages in a row gave nothing new", page.onward | page.deeper))
    if state.repeating >= (FILE_PATIENCE if own.is_file else PATH_PATIENCE):
        stops.append(("ever longer paths give the same page", page.deeper))
    return stops


def _calendar_stops(state: Family, page: Sketch, month: int, first: int, last: int) -> list[Stop]:
    """Rules for calendars, by date as well as by count, since a year is 365 day views but only 12 months."""
    beyond = max(first - month, month - last)
    if beyond > EMPTY_MONTHS and state.barren >= CALENDAR_PATIENCE:
        return [(f"a calendar has nothing new for over {EMPTY_MONTHS} months", page.onward | page.deeper)]
    # A calendar that has never shown an event is not given the full year that an annual event would need.
    allowed = EMPTY_MONTHS_OF_DAYS if last - first > 1 else 1
    if beyond > allowed and state.barren >= DAY_PATIENCE:
        days = {link for link in page.onward if shape(link).is_day}
        return [("a calendar's days have nothing new", days)]
    return []


def _unpacked(packed: bytes) -> tuple[int, ...]:
    return unpack(f"<{len(packed) // 4}I", packed)


def _remembered(known: tuple[int, ...], new: frozenset[int]) -> bytes:
    kept = [*(old for old in known if old not in new), *sorted(new)][-MAX_REMEMBERED:]
    return pack(f"<{len(kept)}I", *kept)


def _widened(months: tuple[int, int] | None, month: int | None) -> tuple[int, int] | None:
    if month is None:
        return months
    first, last = months or (month, month)
    return min(first, month), max(last, month)
