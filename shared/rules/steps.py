"""What exploring a rendered page consists of: controls, the steps that use them, and what each step gave."""

from typing import Literal

from msgspec import Struct, field

ControlKind = Literal[
    "tab",
    "disclosure",  # an accordion, or whatever opens a menu or a dialog
    "pager",  # next, previous, load more, a page's number, a carousel's arrow
    "option",  # of a dropdown, a radio group or the like
    "picture",  # a thumbnail or a map's marker
    "zoom",
    "link",  # a link to another page, which a script may handle itself
    "button",  # anything else that can be pressed
    "hover",
    "scroll",  # the page, or a box in it
    "close",  # closes a dialog or a lightbox
    "back",  # the browser's Back button, after a step changed the page's URL
    "reload",  # loads the page again
]
# The bounds that can end exploring while there is more to be had.
ExploreBound = Literal["steps", "time", "stopped", "reload"]
# The bounds that can end the use of one control, or one part of a page, while it still gives new content.
CutReason = Literal[
    "months",  # of a calendar
    "numbers",  # steps whose text differs only by a number
    "zoom",
    "busy",  # the site turned away a list's next request
    "unlisted",  # there were more alike controls or options than are listed
    "depth",  # of controls that reveal each other
    "boxes",  # that scroll
    "frames",
    "links",  # of one step
    "routes",  # views behind a #
]
BANNER_KEY = "banner"  # of the button that answers a cookie banner


class Control(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Something on a page that a reader can use. All of its text comes from the page."""

    kind: ControlKind
    label: str = ""  # its text, or else its aria-label, title or alt
    key: str = ""  # shared by alike controls, on this page and on others of its template
    identity: str = ""  # tells it from alike controls, and survives a reload
    frame: str = ""  # "" for the page itself, "0" for its first frame, "0.1" for that one's second
    option: int | None = None  # which option of a <select>
    tag: str = ""
    role: str = ""
    href: str = ""  # absolute; empty unless it is a link to another page
    is_last_listed: bool = False  # more alike controls follow it, for which a survey had no room

    @property
    def is_backward(self) -> bool:
        return self.key.startswith("pager backward")


class Gain(Struct, kw_only=True, omit_defaults=True):
    """What a step brought that the page had not shown or requested before."""

    requests: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    texts: list[int] = field(default_factory=list)  # 32-bit hashes of pieces of text, without their dates
    pictures: list[str] = field(default_factory=list)  # those of the requests that brought a picture


class Step(Struct, kw_only=True, omit_defaults=True):
    control: Control
    gain: Gain = field(default_factory=Gain)
    is_done: bool = True  # False if the step was to be repeated, and its control could not be found

    @property
    def has_paid(self) -> bool:
        """Whether it led to a URL. Text alone came with the page, and replays without the step."""
        return bool(self.gain.requests or self.gain.links)


class Exploration(Struct, kw_only=True, omit_defaults=True):
    steps: list[Step] = field(default_factory=list)  # in order; those that changed nothing are left out
    tried: dict[str, bool] = field(default_factory=dict)  # by key: whether such a control paid
    bound: ExploreBound | None = None
    unfinished: Control | None = None  # what was in use when the bound was reached, if it still gave more
    cuts: dict[Control, CutReason] = field(default_factory=dict)


class ExplorePlan(Struct, frozen=True, kw_only=True):
    """Which controls to try. The page is scrolled in any case."""

    presses: bool = True
    skipped: frozenset[str] = frozenset()  # keys that gave nothing on the template's other pages
