"""A capture, as the Python API and the job sync give it."""

from datetime import datetime

from msgspec import Struct

MAX_SYNCED_BODY = 16 * 2**20


class Capture(Struct, frozen=True, kw_only=True):
    """One line of a launch's crawl log: a response, or a URL that could not be fetched."""

    id: int
    token: str  # resumes a sync after this capture
    url: str
    status: int  # the HTTP status, or below zero the crawl log's code for why there was no answer
    at: datetime
    type: str | None
    size: int | None
    digest: str | None
    via: str | None
    path: str
    seed: str | None
    revisit: bool
    truncated: str | None
    notes: str
    headers: list[tuple[str, str]] | None = None
    body: bytes | None = None  # dechunked and decompressed; for a revisit, the original's body
    body_cut: bool = False
    body_error: str | None = None

    @property
    def ok(self) -> bool:
        """Whether it holds what was asked for, and not an error or a redirect."""
        return 200 <= self.status < 300 or (self.status == 304 and self.revisit)

    @property
    def text(self) -> str:
        """The body, in the character set that a browser would choose."""
        from hirsel.shared.web.links.charset import decode_text

        return decode_text(self.headers or [], self.body or b"")

    def __repr__(self) -> str:
        return f"<Capture {self.id}: {self.status} {self.url}>"
