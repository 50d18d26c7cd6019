"""Parsers for environment variables. Each raises ValueError, saying what it expected."""

import re
from collections.abc import Callable
from dataclasses import fields
from datetime import date
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

from hirsel.shared.base import quantities
from hirsel.shared.base.problems import Mistake

_NODE = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}"
_ORIGIN = r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?/?"


def readers_of(group: type) -> dict[str, Callable[[str], Any]]:
    """By field name, the functions in a settings class's `Annotated[type, function]` fields."""
    return {each.name: get_args(each.type)[1] for each in fields(group) if get_origin(each.type) is Annotated}


def matching(pattern: str, expected: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"expected {expected}")
        return text

    return read


def one_of(*words: str) -> Callable[[str], str]:
    read = matching("|".join(words), f"{', '.join(words[:-1])} or {words[-1]}")
    return lambda text: read(text.lower())


def http_url(example: str) -> Callable[[str], str]:
    return matching(r"https?://[^\s@?#]+", f"a URL such as {example}")


def count(text: str) -> int:
    return int(matching(r"[1-9][0-9]{0,8}", "a whole number above 0")(text))


def quantity(parse: Callable[[str], float], expected: str) -> Callable[[str], float]:
    def read(text: str) -> float:
        try:
            return parse(text)
        except Mistake:
            raise ValueError(f"expected {expected}") from None

    return read


def path(text: str) -> Path:
    return Path(text).expanduser().absolute()


def yes_or_no(text: str) -> bool:
    return matching("yes|no|true|false|1|0", "yes or no")(text.lower()) in ("yes", "true", "1")


def count_or_zero(text: str) -> int:
    return int(matching(r"[0-9]{1,9}", "a whole number")(text))


def line(text: str) -> str:
    if not text.isprintable() or len(text) > 1000:
        raise ValueError("expected one line of text, of up to 1,000 characters")
    return text


def day(text: str) -> str:
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise ValueError("expected a date such as 2013-04-06") from None


def nodes(text: str) -> dict[str, Path | None]:
    named = [part.partition("=") for part in text.split(",") if part.strip()]
    if not all(re.fullmatch(_NODE, name.strip()) for name, _, _ in named):
        raise ValueError("expected names such as north,south or north=/mnt/north/report.txt,south")
    return {name.strip(): path(report.strip()) if report.strip() else None for name, _, report in named}


def clamd_address(text: str) -> str:
    text = text.removeprefix("unix://").removeprefix("unix:").removeprefix("tcp://")
    expected = "a socket such as /run/clamav/clamd.ctl, or a host and port such as localhost:3310"
    matching(r"/.+|([\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}", expected)(text)
    if not text.startswith("/") and not 0 < int(text.rpartition(":")[2]) < 65536:
        raise ValueError(f"expected {expected}")
    return text


def ranges(text: str) -> tuple[str, ...]:
    try:
        return tuple(str(ip_network(each, strict=False)) for each in text.replace(",", " ").split())
    except ValueError:
        raise ValueError("expected address ranges such as 127.0.0.0/8,10.1.0.0/16") from None


def origins(text: str) -> tuple[str, ...]:
    read = matching(_ORIGIN, "URLs such as https://crawl.example.org")
    return tuple(read(each).removesuffix("/") for each in text.lower().replace(",", " ").split())


def origin(text: str) -> str:
    """As a browser writes it, with no default port."""
    read = matching(_ORIGIN, "a URL with no path, such as https://archive.example.org")
    return re.sub(r"(^https:.*):443$|(^http:.*):80$", r"\1\2", read(text.lower()).removesuffix("/"))


def picture_file(text: str) -> Path:
    expected = "a file whose name ends in .svg, .png, .jpg or .gif"
    return path(matching(r"(?i).+\.(svg|png|jpe?g|gif)", expected)(text))


def contact_link(text: str) -> str:
    read = matching(r"https?://\S+|(mailto:)?[^\s@:]+@[^\s@]+", "a URL or an e-mail address")
    return read(text) if text.startswith(("http://", "https://", "mailto:")) else f"mailto:{read(text)}"


def pairs(text: str) -> dict[str, str]:
    read = matching(r"[^=\s]+\s*=\s*[^=\s]+", "pairs such as uris-to-crawl=FC-3-uris-to-crawl")
    parts = (read(pair.strip()).partition("=") for pair in text.split(",") if pair.strip())
    return {ours.strip(): theirs.strip() for ours, _, theirs in parts}


def time_or_forever(text: str) -> float | None:
    read = quantity(quantities.seconds, "a time such as 30 days, or forever")
    return None if text.lower() == "forever" else read(text)


seconds = quantity(quantities.seconds, "a length of time such as 6h")
Count = Annotated[int, count]
Size = Annotated[int, quantity(quantities.size, "a size such as 500 MB")]
YesOrNo = Annotated[bool, yes_or_no]
OptionalPath = Annotated[Path | None, path]
OptionalText = Annotated[str | None, str]
