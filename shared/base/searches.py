"""Finds what someone typed in a search box, in any script and either case."""

from collections.abc import Callable
from urllib.parse import unquote

from hirsel.shared.base.names import key_of

_ALIKE = {"i\u0307": "i", "\u0131": "i"}  # Turkish pairs the dotted and dotless letters in its own way


def finder(text: str) -> Callable[..., bool]:
    """A test of whether any of its arguments holds `text`, as written or with a URL's escapes decoded."""
    wanted = _folded(text)

    def finds(*values: str | None) -> bool:
        return not wanted or any(
            wanted in _folded(value) or ("%" in value and wanted in _folded(unquote(value)))
            for value in values
            if value
        )

    return finds


def _folded(text: str) -> str:
    if text.isascii():
        return " ".join(text.lower().split())
    text = key_of(text)
    for letter, plain in _ALIKE.items():
        text = text.replace(letter, plain)
    return text
