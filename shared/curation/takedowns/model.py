"""What a takedown looks for, and what it finds."""

from datetime import datetime
from typing import Literal
from urllib.parse import unquote

from msgspec import Struct

from hirsel.shared.curation.takedowns.passages import Passage, Words
from hirsel.shared.curation.takedowns.picture_prints import PicturePrint, are_named_alike, is_copy

# page: the page itself. title: its title and a link to it, and no more. screenshot: of a page that shows its picture.
# unread: it came later, and could not be read in time.
Holds = Literal["page", "text", "picture", "file", "screenshot", "title", "unread"]

GapCause = Literal[
    "unreadable", "index_behind", "index_unread", "arriving", "unfinished", "no_text", "too_long"
]


class PictureTrace(Struct):
    """One picture, in all of its sizes."""

    url: str
    look: PicturePrint | None
    digests: set[str]
    keys: set[str]  # of the URLs that it is known under

    @property
    def names(self) -> set[str]:
        """Its files' names, escaped and not, in lower case."""
        names = {key.partition("?")[0].rpartition("/")[2] for key in self.keys}
        return names | set(map(unquote, names))

    def is_like(self, url: str, look: PicturePrint) -> bool:
        """Whether the picture at that URL is a copy of it."""
        return self.look is not None and is_copy(self.look, look, named_alike=are_named_alike(self.url, url))


class Traces(Struct):
    """Only the passages and pictures that are the page's own count. The others are the site's."""

    url: str
    titles: list[Words] = []
    passages: list[Passage] = []
    pictures: list[PictureTrace] = []
    digests: set[str] = set()  # of the page, if it is a file and not HTML
    own_passages: set[int] = set()
    own_pictures: set[int] = set()
    title_is_shared: bool = False  # it is in a menu or a list that most pages have
    spared: set[str] = set()  # keys of URLs that a curator chose not to withhold
    chosen: set[str] = set()  # keys of URLs to withhold though they were not suggested


class CaptureSighting(Struct, frozen=True):
    """What of the page one payload has."""

    passages: dict[int, bool] = {}  # each with whether it follows the title
    has_title: bool = False
    has_link: bool = False
    shows: frozenset[int] = frozenset()  # the pictures that it refers to
    is_picture: frozenset[int] = frozenset()  # those that it is a copy of
    is_file: bool = False


class FoundCapture(Struct, frozen=True, order=True):
    timestamp: str
    url: str  # a screenshot's or a rendered text's has a prefix


class FoundCopy(Struct):
    """The captures of one URL that hold something of the page. Its other dates are not among them."""

    url: str
    holds: Holds
    is_suggested: bool
    captures: list[FoundCapture]
    quote: str = ""
    replay_url: str | None = None


class SurveyGap(Struct, frozen=True):
    """A reason why there may be more copies than were found."""

    cause: GapCause
    count: int = 0
    examples: list[str] = []


class CopySurvey(Struct):
    url: str
    captures: int  # of the page itself
    copies: list[FoundCopy]
    sites: list[str]  # all of whose captures were to be read
    shared_passages: list[str]  # the first few of those that were taken for the site's
    shared_pictures: list[str]
    pages_with_title: int  # if it is in a menu or a list that most pages have
    gaps: list[SurveyGap]
    is_complete: bool
    summary: str = ""
    cautions: list[str] = []  # the gaps, in words


class Takedown(Struct):
    id: int
    url: str
    reason: str
    holder: str
    added: datetime
    captures: int  # other than the page's
    later: int  # of those, how many arrived afterwards
    cautions: list[str]
