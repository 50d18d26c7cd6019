"""The errors that a page's scripts throw, in a form that can be compared between a capture and its replay."""

import re
from typing import TYPE_CHECKING

from hirsel.shared.frontier.urls import hash64

if TYPE_CHECKING:
    from playwright.async_api import Error, Page

MOST_ERRORS = 100  # different ones, of one page
_LONGEST = 300
# URLs and numbers differ from run to run, and replay renames the object in "x.y is not ...".
_VARYING = re.compile(r"(?:https?|blob):\S*|/archive/\S*|\d+|(?<!\S)\S*\.(?=[\w$]+ is not )")


def error_key(error: str) -> int:
    """The same for the same error in any run. It is a hash, as a message may quote a secret."""
    return hash64(_VARYING.sub("", error))


class ScriptErrors:
    """Collects the script errors of a page and its frames, by key, for the length of a `with` block."""

    def __init__(self, page: "Page") -> None:
        self._page = page
        self._errors: dict[int, str] = {}

    def __enter__(self) -> dict[int, str]:
        self._page.on("pageerror", self._note)
        return self._errors

    def __exit__(self, *_: object) -> None:
        self._page.remove_listener("pageerror", self._note)

    def _note(self, error: "Error") -> None:
        text = f"{error.name or 'Error'}: {error.message}".partition("\n")[0][:_LONGEST]
        text = text.encode(errors="replace").decode()
        if len(self._errors) < MOST_ERRORS:
            self._errors.setdefault(error_key(text), text)
