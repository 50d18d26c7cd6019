"""Where a script imports things, and which names it declares at its top level.

This runs in pywb's Python, which has no JavaScript parser, so it uses only the standard library. It reads
tokens and matches brackets, which is enough to tell code from comments, strings and regular expressions.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

# Scripts are read as Latin-1, so any byte past ASCII may be part of a name.
_TOKEN = re.compile(
    r"""(?P<comment>//[^\r\n]*|/\*.*?(?:\*/|\Z))
    |(?P<word>[\w$#\x80-\uffff]+)
    |(?P<string>"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*')
    |(?P<mark>\.\.\.|=>|[=!]==?|\+\+|--|\S)""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_REGEX_REST = re.compile(r"(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+/[a-z]*")
_TEMPLATE_REST = re.compile(r"[^`\\$]*(?:(?:\\.|\$(?!\{))[^`\\$]*)*(`|\$\{|)", re.DOTALL)
_CONTROL = frozenset({"if", "for", "while", "with", "switch", "catch"})
_OPERATORS = frozenset(
    {"await", "case", "default", "delete", "do", "else", "in", "instanceof", "new", "of"}
    | {"return", "throw", "typeof", "void", "yield"}
)
_NEVER_NAMES = _OPERATORS | {"this", "true", "false", "null", "function", "class", "extends", "async"}
_BEFORE_BINDING = frozenset({"var", "let", "const", "import", "as", ",", "{", "[", ":", "..."})
_STATEMENTS = _CONTROL | {"export", "try"}
_WINDOWS = frozenset({"window", "parent", "top", "opener", "contentWindow", "source"})


class Token(NamedTuple):
    kind: str  # word, property, string, mark or literal
    text: str
    start: int


@dataclass
class Outline:
    """What the rewriter needs to know about a script. Numbers are offsets in its text."""

    is_module: bool = False  # it has syntax that only a module may have
    specifiers: list[Token] = field(default_factory=list)  # the quoted names in static imports and exports
    import_calls: list[int] = field(default_factory=list)  # of the word `import`
    location_values: list[int] = field(default_factory=list)  # just past the `=` of `location =`
    messages: list[int] = field(default_factory=list)  # of `postMessage`, where it is sent to a window
    declared: dict[str, str] = field(default_factory=dict)  # top-level names, with the keyword of each


@dataclass
class _Bracket:
    kind: str  # function, class, control, call or other
    in_function: bool = False
    keyword: str = ""  # of the declaration whose names stand directly in this bracket
    is_pattern: bool = False
    awaits_class: bool = False
    import_at: int | None = None


_NOTHING = Token("mark", ";", -1)


def tokens(source: str) -> Iterator[Token]:
    """Splits JavaScript into tokens. A template's text and a regular expression are each one `literal`."""
    at, last, is_value = 0, _NOTHING, False
    opened: list[str] = []  # for each open bracket, `${` or the token before it
    search = _TOKEN.search
    while found := search(source, at):
        kind, text, at = found.lastgroup or "", found[0], found.end()
        if kind == "word":
            kind = "property" if last.text == "." else kind
            is_value = kind == "property" or text not in _OPERATORS
        elif kind == "comment":
            continue
        elif kind == "string":
            is_value = True
        elif text in "({":
            opened.append(last.text if last.kind != "property" else "")
            is_value = False
        else:
            opener = opened.pop() if text in ")}" and opened else ""
            if (text == "`" or opener == "${") and (rest := _TEMPLATE_REST.match(source, at)):
                kind, text, at, is_value = "literal", "`", rest.end(), rest[1] != "${"
                opened += [] if is_value else ["${"]
            elif text == "/" and not is_value and (rest := _REGEX_REST.match(source, at)):
                kind, at, is_value = "literal", rest.end(), True
            elif text == ")":
                is_value = opener not in _CONTROL
            elif text == "}":
                is_value = opener in ("(", "=", ",")  # an object, where any other is taken for a block
            elif text not in ("++", "--"):
                is_value = text == "]"
        last = Token(kind, text, found.start())
        yield last


def outline_of(source: str) -> Outline:
    reader, stream = _Reader(), tokens(source)
    earlier, before, token = _NOTHING, _NOTHING, next(stream, None)
    while token:
        after = next(stream, None)
        if token.kind == "mark":
            reader.mark(before, token, after or _NOTHING)
        elif token.kind == "word":
            reader.word(earlier, before, token, after or _NOTHING)
        elif token.text == "postMessage" and earlier.text in _WINDOWS and after and after.text == "(":
            reader.outline.messages.append(token.start)
        earlier, before, token = before, token, after
    return reader.outline


class _Reader:
    def __init__(self) -> None:
        self.outline = Outline()
        self._open = [_Bracket("other")]
        self._closed = self._open[0]
        self._is_linking = False  # within an import or export statement

    def mark(self, before: Token, token: Token, after: Token) -> None:
        here = self._open[-1]
        if token.text in "([{":
            self._open.append(self._opened(before, token.text, here))
        elif token.text in ")]}" and len(self._open) > 1:
            self._closed = self._open.pop()
            # With a body after it, it is a method that happens to be called `import`.
            if self._closed.import_at is not None and after.text != "{":
                self.outline.import_calls.append(self._closed.import_at)
        elif token.text == ";":
            here.keyword, self._is_linking = "", False

    def _opened(self, before: Token, mark: str, here: _Bracket) -> _Bracket:
        word = before.text if before.kind == "word" else ""
        if mark == "(":
            kind = "control" if word in _CONTROL or word == "await" else "call"
            return _Bracket(kind, here.in_function, import_at=before.start if word == "import" else None)
        if mark == "{" and here.awaits_class:
            here.awaits_class = False
            return _Bracket("class", in_function=True)
        if mark == "{" and (before.text == "=>" or (before.text == ")" and self._closed.kind == "call")):
            return _Bracket("function", in_function=True)
        if _may_bind(here, before):
            return _Bracket("other", here.in_function, here.keyword, is_pattern=True)
        return _Bracket("other", here.in_function)

    def word(self, earlier: Token, before: Token, token: Token, after: Token) -> None:
        here, text, is_top = self._open[-1], token.text, len(self._open) == 1
        if text == "location" and after.text == "=" and here.kind != "class":
            if before.text not in ("var", "let", "const"):
                self.outline.location_values.append(after.start + 1)
        elif text == "class" and (after.kind == "word" or after.text == "{") and here.kind != "class":
            here.awaits_class = True
        elif text == "import" and after.text == ".":
            self.outline.is_module = True
        if here.in_function:
            return
        if is_top and self._link(token, after):
            return
        if (text == "var" or (is_top and text in ("let", "const"))) and after.text != ":":
            here.keyword = text
        elif text in _STATEMENTS and not here.is_pattern:  # the last statement had no semicolon
            here.keyword = ""
        elif text in _NEVER_NAMES or text[0].isdigit():
            return
        elif _may_bind(here, before) and after.text not in (".", "(", "[", ":", "?", "as", "=>"):
            self.outline.declared[text] = here.keyword
        elif is_top and before.text in ("class", "function") and earlier.text != "=":
            self.outline.declared[text] = "async" if earlier.text == "async" else before.text
        elif is_top and (earlier.text, before.text) == ("function", "*"):
            self.outline.declared[text] = "function*"

    def _link(self, token: Token, after: Token) -> bool:
        """Whether the word is one that makes up an import or export statement."""
        is_import = token.text == "import" and after.text not in ("(", ".")
        if is_import or token.text == "export":
            self.outline.is_module = self._is_linking = True
            self._open[0].keyword = "import" if is_import else ""
        elif not (token.text == "from" and self._is_linking and after.kind == "string"):
            return False
        if after.kind == "string":
            self.outline.specifiers.append(after)
            self._open[0].keyword, self._is_linking = "", False
        return True


def _may_bind(here: _Bracket, before: Token) -> bool:
    return bool(here.keyword) and before.text in _BEFORE_BINDING and (here.is_pattern or before.text != ":")
