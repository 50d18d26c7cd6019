"""Content that a page has on the live site, and that Hirsel could not hold. Any of it makes the seed `partial`."""

from typing import Literal, NamedTuple

from msgspec import Struct

OmissionCause = Literal[
    "websocket", "stream_cut", "explore_bound", "timed_out", "post_refused", "viewer_bound"
]


class Omission(NamedTuple):
    cause: OmissionCause
    detail: str  # a clause about the page, such as: "Next" still gave more after 200 presses


class PageOmission(Struct):
    url: str
    cause: OmissionCause
    detail: str
