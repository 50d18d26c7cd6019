"""Cleans text from outside so that the database can store it."""


def storable(text: str | None, limit: int = 1000) -> str | None:
    """Truncated text without NULs or lone surrogates, which pages send but PostgreSQL rejects."""
    return text[:limit].replace("\0", "").encode(errors="replace").decode() if text else None
