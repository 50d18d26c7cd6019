"""One request and its reply, ready to archive."""

import base64
from collections.abc import Iterator

from msgspec import Struct

from shared.fetch.headers import Headers, first
from shared.fetch.parser import ReplyParser, read_payload
from shared.fetch.spool import Spool


def sha1_label(digest: bytes) -> str:
    return "sha1:" + base64.b32encode(digest).decode()


class Exchange(Struct, kw_only=True):
    """It has no ties to the event loop, so another thread may use it. Close it when done."""

    url: str
    started: float
    seconds: float
    address: str | None
    request: bytes
    masked: tuple[str, ...]
    status: int
    headers: Headers
    head: bytes
    body: Spool
    payload_size: int
    payload_digest: str
    truncated: str | None
    stalled: bool
    unwanted: bool
    notes: list[str]

    @property
    def size(self) -> int:
        return len(self.head) + self.body.size

    def header(self, name: str) -> str | None:
        return first(self.headers, name.lower())

    def wire(self) -> Iterator[bytes]:
        yield self.head
        yield from self.body

    def payload(self) -> Iterator[bytes]:
        if self.payload_size == self.body.size:
            return iter(self.body)
        return read_payload(ReplyParser(), self.wire())

    def close(self) -> None:
        self.body.close()
