"""Parses YAML and JSON into maps and lists with line numbers, within limits on size and nesting.

Unquoted values stay text until a setting says what it wants, so `id: 007` and `country: no` survive.
"""

import json
import re
from typing import Any, NamedTuple

import yaml

from hirsel.shared.base.masks import MASK, is_secret, mask_credentials
from hirsel.shared.base.problems import Mistake, SourcePosition, shown

MAX_DOCUMENT_CHARACTERS = 64 * 2**20
MAX_DEPTH = 32
ALIAS_ALLOWANCE = 100_000  # values that aliases may add to any file
ALIAS_FACTOR = 100  # and this many more for each value that is written out

_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_CURLY_QUOTES = frozenset({"“”", "‘’", "„“", "””"})
_COMMENTED_PASSWORD = re.compile(r"(#[ \t-]{0,40}pass(?:word|wd)[ \t]*[:=][ \t]*)\S.*", re.IGNORECASE)
# YAML gives a leading * or @ a meaning of its own, but a cron expression is rarely quoted.
_BARE_CRON = re.compile(r"^( {0,16}(?:schedule|cron): +)(@\w+|\*[/ ][\w*/,\- ]*[\w*])", re.I | re.M)
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Unquoted(str):
    __slots__ = ()


class Map(dict[str, Any]):
    __slots__ = ("lines",)
    lines: dict[str, int]


class Items(list[Any]):
    __slots__ = ("lines",)
    lines: dict[int, int]


def line_of(container: object, key: Any) -> int | None:
    return container.lines.get(key) if isinstance(container, Map | Items) else None


def too_deep(line: int | None = None) -> Mistake:
    return Mistake(f"is nested more than {MAX_DEPTH} levels deep", "Flatten it.", line)


class Document(NamedTuple):
    data: Any
    masked_text: str


def parse_document(text: str, at: SourcePosition) -> Document:
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        limit = MAX_DOCUMENT_CHARACTERS // 2**20
        raise Mistake(f"is larger than {limit} MiB", "Put the seeds in a list, and name it in seeds_file.")
    mended = _join_surrogates(text) if text.lstrip().startswith("{") else _BARE_CRON.sub(r"\1'\2'", text)
    try:
        builder = _Builder(mended, at)
        data = builder.document()
    except yaml.YAMLError as error:
        raise _syntax_mistake(error, mended) from None
    masked = _without_secrets(mended, builder.secrets)
    return Document(data, text if masked == mended else masked)


def _join_surrogates(text: str) -> str:
    """Joins the surrogate pairs that JSON uses for emoji, which YAML would refuse."""
    pair = r"\\\\|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
    return re.sub(pair, lambda found: found[0] if len(found[0]) == 2 else json.loads(f'"{found[0]}"'), text)


def _syntax_mistake(error: yaml.YAMLError, text: str) -> Mistake:
    problem = getattr(error, "problem", None) or getattr(error, "reason", "unreadable")
    mark, opened = getattr(error, "problem_mark", None), getattr(error, "context_mark", None)
    if opened and ("end of stream" in problem or "expected ':'" in problem):
        mark = opened
    line = mark.line + 1 if mark else None
    written = "".join(text.split("\n", line)[line - 1 : line]) if line else ""
    if "\t" in written[: len(written) - len(written.lstrip(" \t-"))]:
        return Mistake("a tab is used to indent, which YAML forbids", "Indent with spaces.", line)
    if "nesting depth" in problem:
        return too_deep(line)
    if "escape" in problem:
        remedy = "Put text that has backslashes in 'single quotes'."
    else:
        remedy = "Check the indentation, put a space after each colon, and quote text that has : # [ { or *."
    return Mistake(f"is not valid YAML ({problem})", remedy, line)


def _without_secrets(text: str, secrets: list[Any]) -> str:
    if secrets:
        starts = [0, *(found.end() for found in re.finditer("\n", text)), len(text)]
        spans = {
            tuple(starts[mark.line] + mark.column for mark in (event.start_mark, event.end_mark)): event
            for event in secrets
        }
        pieces, done = [], 0
        for (start, end), event in sorted(spans.items()):
            anchor = f"&{event.anchor} " if event.anchor else ""
            pieces += [text[done:start], f'{anchor}"{MASK}"', "\n" * text.count("\n", start, end)]
            done = end
        text = "".join([*pieces, text[done:]])
    return _COMMENTED_PASSWORD.sub(rf"\1{MASK}", mask_credentials(text))


class _Builder:
    """Builds data from parser events. PyYAML's own loader is slower, has no limits and hides repeated keys."""

    def __init__(self, text: str, at: SourcePosition) -> None:
        self.next = _Loader(text).get_event
        self.at = at
        self.secrets: list[Any] = []
        self.anchors: dict[str, tuple[Any, int, Any]] = {}
        self.written = self.aliased = 0

    def document(self) -> Any:
        data = None
        while not isinstance(event := self.next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent) and (value := self.value(event, 0)) is not None:
                if data is not None:
                    line = event.start_mark.line + 1 if event.start_mark else None
                    raise Mistake("a second document starts here", "Keep one job or policy in a file.", line)
                data = value
        return data

    def value(self, event: Any, depth: int) -> Any:
        kind, before = type(event), self.written + self.aliased
        if kind is yaml.AliasEvent:
            return self.alias(event)
        self.written += 1
        if event.tag and event.tag.rpartition(":")[2] not in (
            "str",
            "int",
            "float",
            "bool",
            "map",
            "seq",
            "null",
        ):
            raise Mistake(
                f"the tag {shown(event.tag)} is not allowed", "Remove it.", event.start_mark.line + 1
            )
        if kind is yaml.ScalarEvent:
            value: Any = _scalar(event)
            self.written += len(event.value) // 100
        elif depth >= MAX_DEPTH:
            raise too_deep(event.start_mark.line + 1)
        else:
            value = self.map(depth + 1) if kind is yaml.MappingStartEvent else self.items(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value, self.written + self.aliased - before, event
        return value

    def alias(self, event: Any) -> Any:
        line = event.start_mark.line + 1
        if event.anchor not in self.anchors:
            cause = f"the alias *{event.anchor} names nothing that is complete above it"
            raise Mistake(cause, "Define it first, or quote text that starts with *.", line)
        value, size, _ = self.anchors[event.anchor]
        self.aliased += size
        self.written += 1
        if self.aliased > ALIAS_ALLOWANCE + ALIAS_FACTOR * self.written:
            cause = f"aliases multiply this file more than {ALIAS_FACTOR} times"
            raise Mistake(cause, "Put shared settings at the top level, where seeds inherit them.", line)
        return value

    def items(self, depth: int) -> Items:
        items = Items()
        items.lines = {}
        while type(event := self.next()) is not yaml.SequenceEndEvent:
            items.lines[len(items)] = event.start_mark.line + 1
            items.append(self.value(event, depth))
        return items

    def map(self, depth: int) -> Map:
        found = Map()
        found.lines = {}
        while type(event := self.next()) is not yaml.MappingEndEvent:
            line = event.start_mark.line + 1
            if type(event) is not yaml.ScalarEvent:
                raise Mistake("a key is not plain text", "Quote text that starts with { or [.", line)
            key = event.value
            if key in found:
                cause = f"{shown(key)} is set twice, here and on line {found.lines[key]}"
                self.at.on(line).error(cause, "Keep one of them.")
            event = self.next()
            found[key], found.lines[key] = self.value(event, depth), line
            if key != "url" and found[key] and is_secret(key):
                self.note_secret(event)
        if "<<" in found:
            _merge_in(found)
        return found

    def note_secret(self, event: Any) -> None:
        source = self.anchors[str(event.anchor)][2] if type(event) is yaml.AliasEvent else event
        if type(source) is yaml.ScalarEvent:
            self.secrets.append(source)


def _scalar(event: Any) -> str | None:
    text: str = event.value
    if event.style or (event.tag or "").endswith(":str"):
        return text
    if text in _NULLS:
        return None
    return text[1:-1] if text[0] + text[-1] in _CURLY_QUOTES else Unquoted(text)


def _merge_in(found: Map) -> None:
    merged = found.pop("<<")
    for source in merged if isinstance(merged, list) else [merged]:
        if not isinstance(source, Map):
            raise Mistake("<< is not given a map", "Give it the alias of a map.", found.lines["<<"])
        for key in source:
            if key not in found:
                found[key], found.lines[key] = source[key], source.lines[key]
