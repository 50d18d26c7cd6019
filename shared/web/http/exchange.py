"""One request and its reply, ready to archive."""

from collections.abc import Iterator

from msgspec import Struct

from hirsel.shared.web.http.certificates import CertificateProblem
from hirsel.shared.web.http.headers import Headers, first
from hirsel.shared.web.http.parser import ReplyParser, read_payload
from hirsel.shared.web.http.spool import Spool

_BASE32 = bytes.maketrans(bytes(range(32)), b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567")
# Each step halves every group of bits, and moves the upper half left, until each 5 bits have a byte of their own.
_STEPS = [
    (sum((2 ** (5 * n) - 1) << (5 * n + at) for at in range(0, 256, 16 * n)), 2 ** (3 * n) - 1)
    for n in (16, 8, 4, 2, 1)
]


def sha1_label(digest: bytes) -> str:
    """A digest as `sha1:BASE32`. Runs three times per URL, and is three times as fast as `base64.b32encode`."""
    number = int.from_bytes(digest)
    for upper_halves, factor in _STEPS:
        number += (number & upper_halves) * factor
    return "sha1:" + number.to_bytes(32).translate(_BASE32).decode()


class Exchange(Struct, kw_only=True):
    """A request and its reply. Not tied to the event loop, so another thread may use it. Close it when done."""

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
    too_slow: bool = False  # truncated because it arrived too slowly
    cookie_key: int | None = None  # a hash of the cookies that were sent
    masked_in_reply: tuple[str, ...] = ()  # names of the reply's masked headers
    cert_problem: CertificateProblem | None = None  # if it came over unverified TLS
    withheld: bool = False  # sent without credentials, because of `cert_problem`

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
