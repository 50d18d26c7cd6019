"""Making text from outside fit to be stored in the database."""


def storable(text: str | None, limit: int = 1000) -> str | None:
    """PostgreSQL's text holds neither NUL nor lone surrogates, and pages send both."""
    return text[:limit].replace("\0", "").encode(errors="replace").decode() if text else None
