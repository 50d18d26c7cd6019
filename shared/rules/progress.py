"""Decides what a step of exploring was worth, and when a control, or a family of alike ones, has no more to give."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from typing import Literal, NamedTuple

from msgspec import Struct

from hirsel.shared.rules.steps import Control, CutReason
from hirsel.shared.web.viewers.map_grids import is_tile

TextKind = Literal[
    "plain",
    "number",  # of one or two digits
    "position",  # in a list or a year, such as "Page 37"
    "date",
    "dated",  # a date and words
]


class StepWorth(IntEnum):
    NOTHING = 0  # the page is as it was, or as it has been before
    CHANGE = 1  # it looks different, as when a carousel moves
    REQUEST = 2  # it made a new request, but shows nothing new, as when a table is sorted
    TEXT = 3  # it shows new text that it had already loaded
    DATES = 4  # only its dates are new, as in an empty calendar
    LITTLE = 5  # what is new differs only by a number, which may be a record's or merely the page's
    CONTENT = 6


# How many steps of each worth a control is used for, with none of a higher worth between them.
PATIENCE = {
    StepWorth.NOTHING: 1,
    StepWorth.CHANGE: 8,
    StepWorth.REQUEST: 3,
    StepWorth.TEXT: 30,
    StepWorth.DATES: 12,
    StepWorth.LITTLE: 100,
}
MOST_MONTHS = 120  # of a calendar, whose repeating events may go on for ever
MOST_ZOOMS = 3
MOST_TURNS_BACK = 3  # that only change the look, since "next" has been that way
MOST_PANS = 10
LATELY = 15  # steps or alike controls in a row without content, after which no more is expected of them
# How many alike controls in a row may give nothing, before the rest are left.
MOST_BARREN_TWINS = 4  # with the same label too, as on the rows of a table
MOST_BARREN_LINKS = 3  # and things to hover over
_STEPS_OF_A_RELOAD = 4  # besides its own
_IDLE_STEP = 0.25  # what a press counts for if the page ignores it, since there is nothing to wait for
# How many reloads in a row may give nothing, before the page is loaded again only for tabs and pagers.
MOST_BARREN_RELOADS = 8
MOST_DOUBTFUL_RELOADS = (
    3  # the same, for links, things to hover over, and controls like one that gave nothing
)
_STEPS_OF_A_TRY = 3  # a control that takes more to reach or to exhaust counts as several
_SEVERAL = 3
_DIGITS = re.compile(r"\d+")
_DATE_IN_URL = re.compile(
    r"(?<!\d)(?:(?:19|20)\d\d(?:[-/_.]?\d\d?){1,2}|(?:\d\d?[-/.]){1,2}(?:19|20)\d\d|\d{10,13})(?!\d)"
)
_DOCUMENT = re.compile(r"\.(?!html?$|php$|aspx?$|jsp$|ics$)[a-z]\w{1,3}$")
_AREA = re.compile(r"[?&](?:bbox=|x=\d+&y=\d+)", re.IGNORECASE)
_FILED_BY_DATE = re.compile(r"/(?:19|20)\d\d/[01]?\d/[0-3]?\d/\d+\.")
# What follows an image's own address in a tile of Deep Zoom, Zoomify or IIIF.
_PYRAMID_TILE = re.compile(r"_files/\d+/\d+_\d+\.|/TileGroup\d+/|/\d+,\d+,\d+,\d+/[^/]+/0/\w+\.")


class Allowance(NamedTuple):
    """How much may give nothing before the rest is left."""

    after: int  # fruitless steps on the page
    alike: int  # controls in a row
    tabs: int  # likewise
    below: int  # steps, on what one control reveals


# The longer a page's controls give nothing, as an application's toolbars do, the fewer of each kind are tried.
ALLOWANCES = (Allowance(0, 15, 15, 30), Allowance(40, 4, 15, 8), Allowance(150, 1, 4, 0))


class StepEvidence(Struct, kw_only=True):
    """What one step did. Its texts, links and requests are those that are new to the page."""

    texts: Sequence[tuple[int, int, TextKind]] = ()  # the hash of each, and of its wording without numbers
    links: Sequence[str] = ()
    pictures: Sequence[str] = ()
    has_request: bool = False  # for more than the page's styling
    has_styling: bool = False  # it loaded a style sheet, a font or an icon
    has_data: bool = False  # a script made the request
    has_embed: bool = False
    was_turned_away: bool = False  # a script found the site too busy to answer
    has_canvas: bool = False  # so that data may be shown without any text
    is_month: bool = False  # it laid out the days of a month
    state: int = 0  # a hash of the changes to the document; 0 for none

    @property
    def is_map(self) -> bool:
        """Whether it only moved a map."""
        return not (self.texts or self.links) and sum(map(_is_of_a_map, self.pictures)) > 1

    @property
    def has_tiles(self) -> bool:
        """Of a map, or of an image in a viewer."""
        return any(_PYRAMID_TILE.search(url) or _is_of_a_map(url) for url in self.pictures)


def _is_of_a_map(url: str) -> bool:
    return bool(_AREA.search(url) or is_tile(url)) and not (
        _PYRAMID_TILE.search(url) or _FILED_BY_DATE.search(url)
    )


def is_content(worth: StepWorth, step: StepEvidence) -> bool:
    """Whether a reader would miss what the step gave. "Record 37" is content, but "Page 37" and a date are not."""
    is_drawn = step.has_data and step.has_canvas and not step.texts
    has_line = any(kind == "plain" for _, _, kind in step.texts)
    return worth is StepWorth.CONTENT or (worth is StepWorth.LITTLE and (has_line or is_drawn))


class StepMemory:
    """Remembers the wordings and the forms of link that a page's steps have brought."""

    def __init__(self) -> None:
        self._seen: set[int | str] = set()

    def _count_new(self, things: Sequence[int | str]) -> int:
        before = len(self._seen)
        self._seen.update(things)
        return len(self._seen) - before

    def _is_new_picture(self, url: str) -> bool:
        """An image's tiles are taken from its descriptor, so only the first shows something new."""
        tile = _PYRAMID_TILE.search(url)
        return not tile or self._count_new([f"image {url[: tile.start()]}"]) > 0

    def worth_of(self, step: StepEvidence) -> StepWorth:
        ignored = ("date", "number") if step.is_month else ("date",)
        texts = [(wording, kind) for _, wording, kind in step.texts if kind not in ignored]
        forms = [_DIGITS.sub("", url) for url in step.links]
        is_novel = self._count_new([wording for wording, _ in texts]) + self._count_new(forms) > 0
        undated = [url if _DOCUMENT.search(url) else _DATE_IN_URL.sub("", url) for url in step.links]
        links = 0 if step.is_month else self._count_new([f"link {url}" for url in undated])
        plain = sum(kind != "dated" for _, kind in texts)
        dated = len(texts) - plain
        if sum(map(self._is_new_picture, step.pictures)) or step.has_embed:
            return StepWorth.CONTENT
        if step.pictures and not (step.has_data or step.links):
            return StepWorth.TEXT if texts else StepWorth.REQUEST
        if not (step.has_request or step.links):
            has_changed = step.state or step.has_styling
            return StepWorth.TEXT if texts else StepWorth.CHANGE if has_changed else StepWorth.NOTHING
        if is_novel or plain >= _SEVERAL or links >= _SEVERAL:
            return StepWorth.CONTENT
        if plain or (dated >= _SEVERAL and not step.is_month) or (links and not step.texts):
            return StepWorth.LITTLE
        if step.texts or step.links or step.is_month:
            return StepWorth.DATES
        return StepWorth.LITTLE if step.has_data and step.has_canvas else StepWorth.REQUEST


class Streak:
    """The uses of one control, one after another."""

    def __init__(self, control: Control) -> None:
        self._is_zoom = control.kind == "zoom"
        self._patience = PATIENCE | ({StepWorth.CHANGE: MOST_TURNS_BACK} if control.is_backward else {})
        self._counts: Counter[StepWorth] = Counter()
        self._states: set[int] = set()
        self._months = self._maps = self.length = self.paid = 0
        self._without_content = LATELY  # uses in a row
        self.is_held_up = False  # a busy site turned it away while it gave content, and none has come since
        self.best = StepWorth.NOTHING
        self.cut: CutReason | None = None  # the bound that ended it while it gave content

    def goes_on(self, worth: StepWorth, step: StepEvidence) -> bool:
        """Takes in one more use, and says whether another is worth making."""
        if worth is StepWorth.CHANGE and step.state in self._states:
            worth = StepWorth.NOTHING
        self._states.add(step.state)
        self.length += 1
        self.paid += worth >= StepWorth.LITTLE
        self.best = max(self.best, worth)
        self._months += step.is_month
        self._maps += step.is_map
        self._counts = Counter({each: n for each, n in self._counts.items() if each >= worth})
        self._counts[worth] += 1
        self._without_content = 0 if is_content(worth, step) else self._without_content + 1
        is_giving = self._without_content < LATELY
        self.is_held_up = self._without_content > 0 and (
            self.is_held_up or (is_giving and step.was_turned_away)
        )
        if self._maps >= MOST_PANS:
            return False
        if self._is_zoom and self.length >= MOST_ZOOMS:  # further tiles are worked out, and need no press
            self.cut = "zoom" if worth is StepWorth.CONTENT and step.pictures and not step.has_tiles else None
            return False
        if self._months >= MOST_MONTHS:
            self.cut = "months" if is_giving else None
            return False
        if worth is StepWorth.CONTENT or self._counts[worth] < self._patience[worth]:
            return True
        self.cut = "numbers" if worth is StepWorth.LITTLE and is_giving else None
        return False


class Families:
    """Counts the steps that alike controls have cost since one of them last gave something."""

    def __init__(self) -> None:
        self._barren: dict[str, Counter[str]] = {}  # by family, then by label without its numbers
        self._in_all = self._below = 0.0
        self._reloads = 0
        self._since_content: dict[str, int] = {}  # of the families that have given some

    def note(
        self, family: str, control: Control, worth: StepWorth, steps: int, reloads: int, *, is_nested: bool
    ) -> None:
        """`steps` and `reloads` include those that it took to reach the control."""
        cost = -(-steps // _STEPS_OF_A_TRY) or 1
        if worth >= StepWorth.LITTLE:
            self.credit(family)
        elif family in self._since_content:
            self._since_content[family] += cost
        # A link's script loads the other page's data, and a dropdown may be one of months or years.
        enough = {"link": StepWorth.REQUEST, "option": StepWorth.DATES}.get(control.kind, StepWorth.LITTLE)
        if worth >= enough and worth is not StepWorth.TEXT:
            self._barren.pop(family, None)
            # A find earns back only half, so that a stray picture does not reopen every menu.
            self._in_all, self._below, self._reloads = self._in_all / 2, 0, 0
        else:
            self._barren.setdefault(family, Counter())[_DIGITS.sub("", control.label)] += cost
            is_ignored = worth is StepWorth.NOTHING and steps == 1
            spent = (_IDLE_STEP if is_ignored else steps) + reloads * _STEPS_OF_A_RELOAD
            self._in_all += spent
            self._reloads += reloads
            self._below = self._below + spent if is_nested else 0

    def credit(self, family: str) -> None:
        """One of its controls gave content, or led to one that did."""
        self._barren.pop(family, None)
        self._since_content[family] = 0

    def is_giving(self, family: str) -> bool:
        return self._since_content.get(family, LATELY) < LATELY

    def _is_spared(self, family: str, control: Control) -> bool:
        """No cut-off ends a family while it gives content. A link needs no press, as the crawl follows it."""
        return self.is_giving(family) and not control.href

    def is_worth_a_reload(self, family: str, control: Control) -> bool:
        is_doubtful = control.kind in ("link", "hover") or family in self._barren
        most = MOST_DOUBTFUL_RELOADS if is_doubtful else MOST_BARREN_RELOADS
        return control.kind in ("tab", "pager") or self._reloads < most or self._is_spared(family, control)

    def is_spent(self, family: str, control: Control, *, is_nested: bool) -> bool:
        if self._is_spared(family, control):
            return False
        barren = self._barren.get(family, Counter())
        allowed = max(each for each in ALLOWANCES if self._in_all >= each.after)
        if is_nested and self._below >= allowed.below:
            return True
        if barren.total() >= (allowed.tabs if control.kind == "tab" else allowed.alike):
            return True
        if control.href or control.kind == "hover":
            return barren.total() >= MOST_BARREN_LINKS
        is_choice = control.kind in ("tab", "disclosure", "option")
        twins = 0 if is_choice else barren[_DIGITS.sub("", control.label)]
        return twins >= MOST_BARREN_TWINS
