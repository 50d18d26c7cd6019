"""Tells apart requests for the same URL, by their cookies."""

from hashlib import blake2b


def cookie_key(header: str | None) -> int | None:
    """A 64-bit hash of a Cookie header that ignores the order of the cookies."""
    if not header:
        return None
    pairs = "\n".join(sorted(pair.strip() for pair in header.split(";")))
    return int.from_bytes(blake2b(pairs.encode(errors="replace"), digest_size=8).digest(), "big", signed=True)
