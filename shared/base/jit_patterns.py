"""Regular expressions that pass over whole pages. PCRE2 compiles them to machine code, several times as fast as `re`.

A call costs a few microseconds more than one to `re`, so short texts are better left to that.
"""

from contextlib import suppress
from functools import cached_property
from typing import Any

import pcre2

MatchLimit = pcre2.LibraryError  # one match took over ten million steps


class JitPattern:
    r"""In PCRE2's syntax: flags are written inline, and the end of the text is `\z`. It is compiled at first use."""

    def __init__(self, source: bytes) -> None:
        self._source = source

    def is_in(self, text: bytes) -> bool:
        return self._compiled.search(text) is not None

    def sub(self, template: bytes, text: bytes) -> bytes:
        """Replaces every match. `$1` in the template is the first group."""
        replaced: bytes = self._compiled.sub(template, text)
        return replaced

    def findall(self, text: bytes, template: bytes = b"$1") -> list[bytes]:
        """The template filled in for each match. NULs in the text are ignored."""
        text = text.replace(b"\0", b"")
        # One substitution and one split cost far less than a Python object for each match.
        return self.sub(b"\0%b\0" % template, text).split(b"\0")[1::2] if self.is_in(text) else []

    @cached_property
    def _compiled(self) -> Any:
        compiled = pcre2.compile(self._source, jit=False)
        with suppress(pcre2.LibraryError):  # a hardened system may forbid executable memory
            compiled.jit_compile()
        return compiled


class JitTextPattern:
    """The same for text, in which words and their boundaries are Unicode's."""

    def __init__(self, source: str) -> None:
        self._pattern = JitPattern(f"(*UTF)(*UCP){source}".encode())

    def is_in(self, text: str) -> bool:
        return self._pattern.is_in(text.encode(errors="replace"))

    def sub(self, template: str, text: str) -> str:
        return self._pattern.sub(template.encode(), text.encode(errors="replace")).decode()

    def findall(self, text: str, template: str = "$1") -> list[str]:
        return [
            each.decode() for each in self._pattern.findall(text.encode(errors="replace"), template.encode())
        ]
