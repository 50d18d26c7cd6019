"""What, besides its URL, tells one request from another."""

from hashlib import blake2b


def cookie_key(header: str | None) -> int | None:
    """Stands for the cookies of a request, in whatever order they were sent."""
    if not header:
        return None
    pairs = "\n".join(sorted(pair.strip() for pair in header.split(";")))
    return int.from_bytes(blake2b(pairs.encode(errors="replace"), digest_size=8).digest(), "big", signed=True)
