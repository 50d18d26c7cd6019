"""Translates a Python regular expression for RE2 and the `regex` package.

They read some syntax differently, such as `[[:alpha:]]`, `a{,3}` and `a{e}`. So Python parses the pattern, and the
tree is written out in forms on which all engines agree.
"""

import re
import warnings
from abc import ABC, abstractmethod
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

_MOST_RE2_REPEATS = 1000
_MOST_UNROLLED = 200_000  # the regex package unrolls each repeat up to its minimum count
_CHARACTERS = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
_CATEGORIES = {"DIGIT": "d", "NOT_DIGIT": "D", "SPACE": "s", "NOT_SPACE": "S", "WORD": "w", "NOT_WORD": "W"}
_ANCHORS = {
    "AT_BEGINNING": "^",
    "AT_BEGINNING_STRING": r"\A",
    "AT_END": "$",
    "AT_END_STRING": r"\Z",
    "AT_BOUNDARY": r"\b",
    "AT_NON_BOUNDARY": r"\B",
}
_REPEATS = {"MAX_REPEAT": "", "MIN_REPEAT": "?", "POSSESSIVE_REPEAT": "+"}
_FLAGS = {re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.ASCII: "a"}
_ASCII = "".join(map(chr, range(128)))


def parse(source: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return _parser.parse(source)


def parts_of(tree: Any, is_whole: bool) -> list[tuple[str, Any, bool]]:
    """Tests that together mean the same as the pattern: the method, its tree, and whether that must match.

    RE2 has no lookahead. But one at the very start, as in `^(?!https://a.org/).*`, can be a test of its own.
    """
    lookaheads, is_anchored, count = [], is_whole, 0
    for kind, value in tree:
        if kind.name in ("ASSERT", "ASSERT_NOT") and value[0] > 0:
            lookaheads.append(("match", value[1], kind.name == "ASSERT"))
        elif kind.name == "AT" and value.name.startswith("AT_BEGINNING"):
            is_anchored = True
        else:
            break
        count += 1
    if not is_anchored:
        return [("search", tree, True)]
    return [*lookaheads, ("fullmatch" if is_whole else "match", tree[count:], True)]


class _Writer(ABC):
    def write(self, tree: Any) -> str:
        return self._sequence(tree, tree.state.flags)

    def _sequence(self, nodes: Any, flags: int) -> str:
        return "".join([self._node(kind.name, value, flags) for kind, value in nodes])

    def _node(self, kind: str, value: Any, flags: int) -> str:
        if kind == "BRANCH":
            return f"(?:{'|'.join([self._sequence(branch, flags) for branch in value[1]])})"
        if kind == "SUBPATTERN":
            number, added, removed, inner = value
            removed |= re.ASCII.value if added & re.UNICODE else 0
            return f"({'' if number else '?:'}{self._sequence(inner, (flags | added) & ~removed)})"
        return self._other(kind, value, flags)

    @abstractmethod
    def _other(self, kind: str, value: Any, flags: int) -> str: ...


class ForRe2(_Writer):
    """Valid for one line of ASCII text. Features that RE2 lacks are replaced by patterns that match more."""

    is_exact = True

    def _other(self, kind: str, value: Any, flags: int) -> str:
        if kind in _CHARACTERS:
            return _ascii_class(_flagged(_character(kind, value), flags))
        if kind == "AT":
            return _ANCHORS[value.name].replace(r"\Z", "$")
        if kind in _REPEATS:
            least, most, inner = value
            if kind == "POSSESSIVE_REPEAT" or least > _MOST_RE2_REPEATS:
                self.is_exact = False
            if _MOST_RE2_REPEATS < most < _parser.MAXREPEAT:
                self.is_exact, most = False, _parser.MAXREPEAT
            return f"(?:{self._sequence(inner, flags)}){_count(min(least, _MOST_RE2_REPEATS), most)}"
        self.is_exact = False
        if kind == "ATOMIC_GROUP":
            return f"(?:{self._sequence(value, flags)})"
        return "" if kind in ("ASSERT", "ASSERT_NOT", "FAILURE") else ".*"


class ForRegex(_Writer):
    """Raises OverflowError for a pattern that would fill the memory."""

    _size = 0

    def _node(self, kind: str, value: Any, flags: int) -> str:
        self._size += 1
        return super()._node(kind, value, flags)

    def _other(self, kind: str, value: Any, flags: int) -> str:
        if kind in _CHARACTERS:
            return _flagged(_character(kind, value), flags)
        if kind == "AT":
            return _flagged(_ANCHORS[value.name], flags)
        if kind in _REPEATS:
            least, most, inner = value
            before = self._size
            written = self._sequence(inner, flags)
            self._size += (self._size - before) * max(least - 1, 0)
            if self._size > _MOST_UNROLLED:
                raise OverflowError
            return f"(?:{written}){_count(least, most)}{_REPEATS[kind]}"
        if kind in ("ASSERT", "ASSERT_NOT"):
            direction, inner = value
            return (
                f"(?{'<' * (direction < 0)}{'=' if kind == 'ASSERT' else '!'}{self._sequence(inner, flags)})"
            )
        if kind == "ATOMIC_GROUP":
            return f"(?>{self._sequence(value, flags)})"
        if kind == "GROUPREF":
            return _flagged(rf"\g<{value}>", flags)
        if kind == "GROUPREF_EXISTS":
            number, yes, no = value
            return f"(?({number}){self._sequence(yes, flags)}|{self._sequence(no or (), flags)})"
        return "(?!)"


def _count(least: int, most: int) -> str:
    return f"{{{least},{'' if most == _parser.MAXREPEAT else most}}}"


def _flagged(written: str, flags: int) -> str:
    letters = "".join(letter for flag, letter in _FLAGS.items() if flags & flag)
    return f"(?{letters}:{written})" if letters else written


def _character(kind: str, value: Any) -> str:
    if kind == "IN":
        return f"[{''.join(_character(member.name, each) for member, each in value)}]"
    if kind == "RANGE":
        return "-".join(_character("LITERAL", end) for end in value)
    if kind == "CATEGORY":
        return f"\\{_CATEGORIES[value.name.removeprefix('CATEGORY_')]}"
    if kind == "LITERAL":
        return rf"\U{value:08x}"
    return rf"[^\U{value:08x}]" if kind == "NOT_LITERAL" else {"ANY": ".", "NEGATE": "^"}[kind]


@lru_cache(maxsize=1024)
def _ascii_class(character: str) -> str:
    """An explicit class of the ASCII characters that Python matches with this one-character pattern."""
    runs = re.findall(f"(?:{character})+", _ASCII)
    ranges = "".join(rf"\x{ord(run[0]):02x}-\x{ord(run[-1]):02x}" for run in runs)
    return f"[{ranges}]" if ranges else r"\x{100}"
