"""Masks cookie values in HTTP headers. Masking twice gives the same result."""

import re

MASK = "xxxxx"

# A folded line continues the one before it.
_LINE = re.compile(
    rb"^(set-cookie2?|cookie)([ \t]*:[ \t]*)([^\r\n]*(?:\r?\n[ \t][^\r\n]*)*)", re.IGNORECASE | re.MULTILINE
)
_FOLD = re.compile(r"\r?\n[ \t]+")
# Some servers join several cookies with commas. The comma of a date has no "name=" after it.
_NEXT_COOKIE = re.compile(r"(,[ \t]*[^\s=;,]+=)[^;,]*")


def mask_set_cookie(value: str) -> str:
    """Masks the value in a Set-Cookie header, and keeps the name and attributes."""
    pair, semicolon, attributes = value.partition(";")
    name, equals, secret = pair.partition("=")
    if not equals:
        pair = MASK
    elif secret.strip():  # else it only deletes the cookie
        pair = f"{name}={MASK}"
    return pair + semicolon + _NEXT_COOKIE.sub(rf"\1{MASK}", attributes)


def mask_cookie_lines(head: bytes) -> tuple[bytes, tuple[str, ...]]:
    """A request's or reply's head with cookie values masked, and the names of the headers that were masked."""
    names: dict[str, None] = {}

    def masked(line: re.Match[bytes]) -> bytes:
        name = line[1].decode().title()
        names[name] = None
        value = MASK if name == "Cookie" else mask_set_cookie(_FOLD.sub(" ", line[3].decode("latin-1")))
        return line[1] + line[2] + value.encode("latin-1")

    return _LINE.sub(masked, head), tuple(names)
