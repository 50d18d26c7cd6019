"""A video stream as read from a manifest of either format."""

from typing import Literal

from msgspec import Struct

Form = Literal["hls", "dash"]

MAX_MANIFEST_BYTES = 8 * 2**20
MAX_PARTS = 20_000
LIVE_SECONDS = 600

LIVE = f"it is live, so at most its last {LIVE_SECONDS // 60} minutes were taken"
PROTECTED = "it is protected by DRM"
TOO_LONG = f"it has more than {MAX_PARTS:,} parts, and only so many were taken"


class Stream(Struct):
    """`parts` are the references that a player will ask for, in its order."""

    parts: list[str] = []
    problem: str | None = None  # why it will not play to the end, even with all its parts
    note: str | None = None
