"""Checking a record's digests, in the spellings that tools use."""

import base64
import hashlib
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from hirsel.shared.web.http.exchange import sha1_label

_ALGORITHMS = ("sha1", "sha256", "sha384", "sha512", "md5")


class Digest:
    """Checks data against a declared digest such as `sha1:…`. Uses SHA-1 if the algorithm is missing or unknown."""

    def __init__(self, declared: str | None) -> None:
        name, _, value = (declared or "").partition(":")
        name = name.strip().lower().replace("-", "")
        self._expected = unquote(value.strip()).rstrip("=") if name in _ALGORITHMS else None
        self._hash = hashlib.new(name if name in _ALGORITHMS else "sha1", usedforsecurity=False)

    def update(self, piece: bytes) -> None:
        self._hash.update(piece)

    def watching(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            self._hash.update(piece)
            yield piece

    @property
    def base32(self) -> str:
        if self.is_sha1:  # several times as fast
            return sha1_label(self._hash.digest())[5:]
        return base64.b32encode(self._hash.digest()).decode().rstrip("=")

    @property
    def label(self) -> str:
        return f"{self._hash.name}:{self.base32}"

    @property
    def is_sha1(self) -> bool:
        return self._hash.name == "sha1"

    @property
    def is_right(self) -> bool:
        """False if none was declared, unlike `not is_wrong`."""
        return self._expected is not None and not self.is_wrong

    @property
    def is_wrong(self) -> bool:
        if self._expected is None:
            return False
        digest = self._hash.digest()
        if self._expected.upper() in (self.base32, digest.hex().upper()):
            return False
        spellings = (base64.b64encode(digest), base64.urlsafe_b64encode(digest))
        return self._expected not in (spelling.decode().rstrip("=") for spelling in spellings)
