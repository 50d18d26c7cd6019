"""Turning a variable's text into a value. Each raises ValueError, saying what it expected."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hirsel.shared.base import quantities
from hirsel.shared.base.problems import Mistake

# Each field is read from HIRSEL_ and its name in capitals.
Readers = dict[str, Callable[[str], Any]]


def matching(pattern: str, expected: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"expected {expected}")
        return text

    return read


def count(text: str) -> int:
    return int(matching(r"[1-9][0-9]{0,8}", "a whole number above 0")(text))


def size(text: str) -> int:
    try:
        return quantities.size(text)
    except Mistake:
        raise ValueError("expected a size such as 500 MB") from None


def path(text: str) -> Path:
    return Path(text).expanduser().absolute()


def yes_or_no(text: str) -> bool:
    return matching("yes|no|true|false|1|0", "yes or no")(text.lower()) in ("yes", "true", "1")
