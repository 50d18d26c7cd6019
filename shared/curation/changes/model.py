"""What a comparison finds."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from msgspec import Struct

from hirsel.shared.web.differences.edits import Mark, Place

# `incidental` differs only in clocks, tokens or shared parts. Of `unchecked` it cannot be said whether it differs.
ListedFate = Literal["new", "gone", "changed", "unchecked", "incidental"]
PageFate = Literal[ListedFate, "unchanged"]

ChangeCause = Literal[
    # Gone
    "not_found",
    "says_not_found",
    "moved",
    "unlinked",
    # Changed
    "redirects",
    "redirected",
    "other_file",
    # Unchecked
    "stopped",
    "error",
    "refused",
    "left_out",
    "fresh",
    "not_reached",
    "too_deep",
    "missed_before",
    "unreadable",
    "unreachable",
    "rendered_once",
]

REASONS: dict[ChangeCause, str] = {
    "not_found": "the site says that it is not there",
    "says_not_found": "its title now says that it was not found",
    "moved": "it has moved for good",
    "unlinked": "no captured page links to it any longer",
    "redirects": "it now redirects",
    "redirected": "it no longer redirects",
    "other_file": "the file differs, and has no text that could be compared",
    "stopped": "the run was cut short, or is still going, and has not reached it",
    "error": "the site gave an error, or no answer",
    "refused": "the site refused it",
    "left_out": "robots.txt or a rule kept it out",
    "fresh": "it was not asked for again, as it had been captured recently",
    "not_reached": "the run did not reach it, and nothing shows that it has gone",
    "too_deep": "it is no longer within the depth that the job crawls",
    "missed_before": "the earlier run did not capture it, though it may have been there",
    "unreadable": "one of its captures is cut short or cannot be read",
    "unreachable": "the WARC with one of its captures cannot be reached",
    "rendered_once": "its text needs a browser, which only one of the runs used on it",
}


class Words(Struct, frozen=True):
    kind: Literal["same", "removed", "added"]
    text: str


class Doubt(Struct, array_like=True):
    """An edit that counts unless enough other pages have one of its marks."""

    marks: tuple[Mark, ...]
    excerpt: list[Words]


class PageFinding(Struct, omit_defaults=True):
    """What is stored of a page, besides its fate."""

    cause: ChangeCause | None = None
    excerpt: list[Words] = []
    came: list[str] = []  # of the phrases that the schedule watches for
    went: list[str] = []
    doubts: list[Doubt] = []  # until all the pages have been read


class ComparisonResult(Struct):
    counts: dict[PageFate, int]
    shared: dict[int, float]  # for each mark that is common, the share of its site's pages that have it
    is_provisional: bool  # a WARC was out of reach, and may not be next time
    seconds: float


class PageVersion(Struct):
    launch: int | None  # None if another job made the capture
    at: datetime
    status: int
    replay_url: str | None


class PageChange(Struct, kw_only=True):
    url: str
    fate: PageFate
    title: str | None
    cause: ChangeCause | None
    reason: str | None
    redirects_to: str | None
    before: PageVersion | None
    after: PageVersion | None
    excerpt: list[Words]
    withheld: bool  # by an access rule, so that no text of it is shown
    phrases_came: list[str]
    phrases_went: list[str]


class DifferentLine(Struct):
    place: Place
    counts: bool  # False for a clock, a token or a part that many pages share
    above: str  # the line before it, where that is the same in both
    words: list[Words]


class PageDifference(PageChange, kw_only=True):
    lines: list[DifferentLine]
    lines_left_out: int


class ComparisonSummary(Struct):
    job: str
    launch: int
    against: int | None  # None if the job has no earlier launch
    is_unfinished: bool  # one of the two is
    counts: Mapping[PageFate, int] | None  # None until the pages have been compared
    pages_done: int = 0
    pages_to_do: int = 0
