"""What is remembered of one family of a seed's URLs, and when its barren pages stop leading anywhere."""

from struct import pack, unpack

from msgspec import Struct
from msgspec.structs import replace

from shared.traps.shapes import Shape, shape
from shared.traps.sketches import Sketch

MAX_REMEMBERED = 4096  # features of four bytes each
MAX_EXAMPLES = 3
MAX_EXAMPLE_LENGTH = 500
# Barren pages that are put up with. A lost page is worse than a wasted request.
PATH_PATIENCE = 16
CALENDAR_PATIENCE = 24
GENERAL_PATIENCE = 200
EMPTY_MONTHS = 36


class Family(Struct, frozen=True, omit_defaults=True):
    seen: bytes = b""  # features, the least recently seen first
    barren: int = 0  # pages since the last that gave something new
    repeating: int = 0  # barren pages whose path repeats itself
    months: tuple[int, int] | None = None  # the first and last that gave something new
    closed: str | None = None  # why links were last stopped
    examples: tuple[str, ...] = ()


def wants_sketch(state: Family | None, url: str) -> bool:
    """Whether the page's text is worth taking. Plainly named pages cost nothing until their kin repeat."""
    own = shape(url)
    return own.generated or own.repeats or (state is not None and state.repeating > 0)


def observe(state: Family | None, page: Sketch) -> tuple[Family, frozenset[str]]:
    """The family's next state, and which of this page's links are not to be followed."""
    state = state or Family()
    own = shape(page.url)
    known = unpack(f"<{len(state.seen) // 4}I", state.seen)
    if not page.features.issubset(known):
        kept = [*(old for old in known if old not in page.features), *sorted(page.features)][-MAX_REMEMBERED:]
        seen = pack(f"<{len(kept)}I", *kept)
        return replace(state, seen=seen, barren=0, months=_widened(state.months, own.month)), frozenset()
    state = replace(state, barren=state.barren + 1, repeating=state.repeating + own.repeats)
    if page.onward and own.generated and (reason := _why_spent(state, own)):
        stopped = page.onward | page.deeper
    elif page.deeper and state.repeating >= PATH_PATIENCE:
        reason, stopped = "ever longer paths give the same page", page.deeper
    else:
        return state, frozenset()
    examples = (*state.examples, page.url[:MAX_EXAMPLE_LENGTH])[:MAX_EXAMPLES]
    return replace(state, closed=reason, examples=examples), stopped


def _why_spent(state: Family, own: Shape) -> str | None:
    if own.month is not None and state.months is not None:
        # Judged by date, not by count: a year of day views is 365 pages, and a year of months 12.
        first, last = state.months
        is_far = not first - EMPTY_MONTHS <= own.month <= last + EMPTY_MONTHS
        is_spent = is_far and state.barren >= CALENDAR_PATIENCE
        return f"a calendar has nothing new for over {EMPTY_MONTHS} months" if is_spent else None
    return f"{GENERAL_PATIENCE} pages in a row gave nothing new" if state.barren >= GENERAL_PATIENCE else None


def _widened(months: tuple[int, int] | None, month: int | None) -> tuple[int, int] | None:
    if month is None:
        return months
    first, last = months or (month, month)
    return min(first, month), max(last, month)
