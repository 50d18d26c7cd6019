"""What a check is asked to do, and what it finds."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

MOST_ROUNDS = 20
MOST_URLS = 1000
LONGEST_TIMEOUT = 600

State = Literal["running", "finished", "failed", "cancelled"]
Kind = Literal["gap", "origin", "blocked", "robots", "refused", "withheld", "replay"]
Cause = Literal["not_replayed", "script_error", "less_text", "blank_screen", "not_served", "step_gives_less"]


class Options(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    patch: bool = False
    pages: Annotated[int, Meta(ge=0, le=10**9)] = 100  # the size of the sample; 0 is all
    urls: Annotated[tuple[str, ...], Meta(max_length=MOST_URLS)] = ()  # in place of a sample
    patch_only: Annotated[tuple[str, ...], Meta(max_length=MOST_URLS)] = ()  # the rest are only checked
    rounds: Annotated[int, Meta(ge=1, le=MOST_ROUNDS)] = 5  # the most rounds of patching
    timeout: Annotated[float, Meta(ge=1, le=LONGEST_TIMEOUT)] = 60.0  # seconds for one page


class Miss(Struct):
    """Something that a page asked for in replay and did not get. Only a `gap` is the crawl's fault."""

    url: str
    method: str
    type: str
    kind: Kind
    reason: str
    control: str | None = None  # that asks for it, such as: the tab "Hours"


class PageResult(Struct, kw_only=True):
    id: int = 0
    url: str
    title: str | None
    timestamp: str
    capture_id: int
    requests: int = 0
    steps: int = 0  # repeated from its capture, or tried if it has none
    gaps: int = 0
    missing: list[Miss] = []
    text_match: float | None = None  # None where the capture was not rendered
    screenshot_match: float | None = None
    has_screenshot: bool = False
    has_capture_screenshot: bool = False
    capture_screenshot_id: int | None = None
    cause: Cause | None = None  # why it failed
    error: str | None = None  # the same, in words


class Tally(Struct, kw_only=True):
    sample: str = ""
    pages_captured: int = 0
    pages_chosen: int = 0
    pages_checked: int = 0
    pages_with_gaps: int = 0
    pages_failed: int = 0  # did not replay, or not as they were captured
    gaps: int = 0  # distinct requests
    gaps_before: int | None = None  # the number of gaps before patching
    patched: int = 0  # gaps that were found and are now closed
    rounds: int = 0
    held_by_limit: bool = False  # so patching could not close every gap
    note: str | None = None  # why it failed, or left gaps


class Run(Tally, kw_only=True):
    id: int
    job: str
    launch: int
    state: State
    started: datetime
    ended: datetime | None
    options: Options
