"""Hides passwords in messages, and in the copies of inputs that are kept for ever."""

import re
import unicodedata
from functools import lru_cache
from typing import Any

MASK = "xxxxx"  # needs no quoting in YAML, CSV or a URL, so a masked copy still loads

# Bounded repeats keep the search linear on a file that is one long line.
_AFTER_SCHEME = re.compile(r"(?<=://)[^\s/?#\"]{1,500}@")
_WITHOUT_SCHEME = re.compile(r"(?<![^\s\"',;])(?!mailto:)[\w.%+-]{1,200}:[^\s/\"]{1,300}@(?=[\w\[])")
# Where the whole value is one address, its credentials may be of any length and hold any character.
_LEADING = re.compile(r"^(\s*\w{1,10}://)[^/?#]*@|^(?!mailto:)[^\s/@:]+:[^\s/]*@")
_SECRET_KEY = re.compile(
    r"(pass(word|wd|wort|phrase|code)|pwd)[\W_]?\d?$"
    r"|(^|[\W_]|(?-i:(?<=[a-z])(?=[A-Z])))(pw|secret|api[\W_]?key|token)$"
    r"|^(cookies|pin|((user|login)[\W_]?)?pass)$",
    re.IGNORECASE,
)


def mask_credentials(text: str) -> str:
    """Hides the user name and password of each URL in the text."""
    if "@" not in text:
        return text
    return _WITHOUT_SCHEME.sub(f"{MASK}@", _AFTER_SCHEME.sub(f"{MASK}@", text))


@lru_cache(maxsize=1024)
def is_secret(key: str) -> bool:
    as_loaded = re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", key[:100])).lower()
    return (
        as_loaded in ("password", "cookies", "webhook") or _SECRET_KEY.search(key.strip()[-20:]) is not None
    )


def masked(value: Any, also: tuple[str, ...] = ()) -> Any:
    """A copy of JSON data without its secrets. `also` has more keys to hide, in lower case."""
    if isinstance(value, str):
        return mask_credentials(_LEADING.sub(rf"\1{MASK}@", value)) if "@" in value else value
    if isinstance(value, dict):
        return {
            key: MASK if item and (is_secret(key) or key.lower() in also) else masked(item, also)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [masked(item, also) for item in value]
    return value
