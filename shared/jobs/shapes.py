"""Parsers for job settings. Each Shape reads one kind of value as users write it, and has a JSON Schema."""

import math
import re
import unicodedata
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, time
from functools import lru_cache
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec

from hirsel.shared.base import quantities
from hirsel.shared.base.problems import Mistake, SourcePosition, shown, suggest
from hirsel.shared.base.text import tidy
from hirsel.shared.jobs.documents import MAX_DEPTH, Unquoted, line_of, too_deep
from hirsel.shared.rules import job_model

MAX_TEXT = 8192

Values = dict[str, Any]
BAD: Any = object()  # replaces an invalid value, so that it is not also reported as missing

_YES = frozenset({"true", "yes", "y", "on", "1", "t", "x", "ja", "oui", "wahr", "vrai", "sí", "si"})
_NO = frozenset({"false", "no", "n", "off", "0", "f", "nein", "non", "falsch", "faux"})
_NO_LIMIT = frozenset({"", "none", "null", "unlimited", "no limit"})
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


@dataclass(frozen=True)
class Shape:
    convert: Callable[[Any, SourcePosition], Any]
    schema: dict[str, Any]

    def read(self, value: Any, at: SourcePosition) -> Any:
        """The checked value; None for a null; or BAD, once the mistake is reported."""
        if value is None or value is BAD:
            return value
        try:
            return self.convert(value, at)
        except Mistake as mistake:
            at.report(mistake)
            return BAD

    def then(self, step: Callable[[Any], Any]) -> "Shape":
        return Shape(lambda value, at: step(self.convert(value, at)), self.schema)

    def or_text(self, spell_out: Callable[[str], Any]) -> "Shape":
        """Also accepts a text shorthand, which `spell_out` expands to the full form."""

        def convert(value: Any, at: SourcePosition) -> Any:
            return self.convert(spell_out(text(value)) if isinstance(value, str) else value, at)

        return Shape(convert, {"anyOf": [self.schema, {"type": "string"}]})


def scalar(parse: Callable[[Any], Any], *types: str, **keywords: Any) -> Shape:
    return Shape(lambda value, _: parse(value), {"type": list(types or ["string"]), **keywords})


def given(values: Values) -> Values:
    """The values without nulls, which mean "use the default", and without BAD values."""
    return {key: value for key, value in values.items() if value is not None and value is not BAD}


@lru_cache(maxsize=4096)
def fold(key: str) -> str:
    """Normalizes a key or word for comparison, ignoring letter case and separators."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", tidy(key))).lower()


def text(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise Mistake(f"{shown(value)} is not text", "Write one piece of text, in quotes if it has [ { or :.")
    written = tidy(str(value)).strip()
    if not written:
        raise Mistake("is blank", "Give a value, or leave it out.")
    if len(written) > MAX_TEXT:
        raise Mistake(f"is longer than {MAX_TEXT:,} characters", "Shorten it.")
    if control := _CONTROL.search(written):
        raise Mistake(f"holds the control character {control[0]!r}", "Write it on one line, without that.")
    return written


def boolean(value: object) -> bool:
    word = tidy(str(value)).strip().lower() if isinstance(value, str | int) else ""
    if word not in _YES and word not in _NO:
        raise Mistake(f"{shown(value)} is neither yes nor no", "Write true or false.")
    return word in _YES


def check_regex(pattern: str) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, RecursionError, OverflowError, ValueError) as error:
        remedy = "Patterns are Python's: .* means anything, and \\ goes before a literal ( [ ? * or +."
        raise Mistake(f"{shown(pattern)} is not a regular expression ({error})", remedy) from None
    return pattern


def word(known: tuple[str, ...], **synonyms: str) -> Shape:
    meanings = {
        fold(name): meaning for name, meaning in [*((each, each) for each in known), *synonyms.items()]
    }

    def parse(value: object) -> str:
        written = str(value) if isinstance(value, bool) else text(value)
        if fold(written) not in meanings:
            raise Mistake(f"{shown(value)} is not one of {', '.join(known)}", suggest(written, known))
        return meanings[fold(written)]

    return Shape(lambda value, _: parse(value), {"enum": [*known, *synonyms]})


def positive(shape: Shape) -> Shape:
    def check(amount: float) -> float:
        if amount <= 0:
            raise Mistake("is 0", "Give more than 0, or leave it out.")
        return amount

    return shape.then(check)


def optional(shape: Shape) -> Shape:
    """Also accepts a blank, `none` or `unlimited`, which all mean null."""

    def convert(value: Any, at: SourcePosition) -> Any:
        unset = isinstance(value, str) and tidy(value).strip().lower() in _NO_LIMIT
        return None if unset else shape.convert(value, at)

    return Shape(convert, shape.schema)


def list_of(
    item: Shape,
    noun: str,
    check: Callable[[list[tuple[Any, SourcePosition]], SourcePosition], None] | None = None,
) -> Shape:
    """A list of items. A single item is accepted as a list of one."""

    def convert(value: Any, at: SourcePosition) -> tuple[Any, ...]:
        read = []
        for index, each in enumerate(value if isinstance(value, list | tuple) else [value]):
            place = at.inside(f"{noun} {index + 1}", line_of(value, index), index)
            if each is None:
                place.error("is empty", "Fill it in or remove it.")
            read.append((item.read(BAD if each is None else each, place), place))
        if check:
            check(read, at)
        return tuple(each for each, _ in read if each is not BAD)

    return Shape(convert, {"anyOf": [{"type": "array", "items": item.schema}, item.schema]})


def words_of(item: Shape) -> Shape:
    """A list, or one piece of text with commas or semicolons between the items."""
    return list_of(item, "item").or_text(
        lambda line: [part for part in re.split("[,;]", line) if part.strip()]
    )


def record(
    fields: Mapping[str, Shape],
    finish: Callable[[Values, SourcePosition], Any] | None = None,
    *,
    model: type[msgspec.Struct] | None = None,
    aliases: Mapping[str, str] | None = None,
    elsewhere: Mapping[str, str] | None = None,
) -> Shape:
    """A map with known keys. `elsewhere` gives the right place for keys that are often put here by mistake."""
    spellings = {name: name for name in fields} | dict(aliases or {})
    names = {fold(spelling): name for spelling, name in spellings.items()}
    homes = {fold(name): home for name, home in (elsewhere or {}).items()}
    known = tuple(fields)

    def convert(value: Any, at: SourcePosition) -> Any:
        if not isinstance(value, Mapping):
            raise Mistake(
                f"{shown(value)} is not a map of settings", f"Write lines such as '{known[0]}: ...'."
            )
        values: Values = {}
        for key, item in value.items():
            line, name = line_of(value, key), names.get(folded := fold(str(key)))
            if name is None:
                remedy = f"It belongs {homes[folded]}." if folded in homes else suggest(str(key), known)
                place = at.on(line)._replace(field=at.field_of(shown(key)[1:-1]))
                place.error(f"unknown setting {shown(key)}", remedy)
            elif name in values:
                at.on(line).error(f"{name!r} is set twice, here as {shown(key)}", "Keep one of them.")
            else:
                values[name] = fields[name].read(item, at.inside(name, line))
        return finish(values, at) if finish else values

    defaults = _defaults(model) if model else {}
    properties = {
        spelling: {"anyOf": [fields[name].schema, {"type": "null"}], **defaults.get(name, {})}
        for spelling, name in spellings.items()
    }
    return Shape(convert, {"type": "object", "properties": properties, "additionalProperties": False})


def _defaults(model: type[msgspec.Struct]) -> dict[str, dict[str, Any]]:
    fields = msgspec.structs.fields(model)
    return {
        each.name: {"default": each.default} for each in fields if isinstance(each.default, str | int | float)
    }


def json_safe(value: Any, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise too_deep()
    if isinstance(value, Unquoted):
        return _typed(str(value))
    if isinstance(value, str):
        return UNSTORABLE.sub("\ufffd", str(value))
    if isinstance(value, Mapping):
        return {json_safe(str(key)): json_safe(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_safe(item, depth + 1) for item in value]
    if isinstance(value, date | time):
        return value.isoformat()
    if value is None or (isinstance(value, int | float) and abs(value) < 2**63):
        return value
    return str(value)


def _typed(written: str) -> Any:
    """Converts text that is a JSON number or boolean. Anything else, such as 007, 1.10 or no, stays text."""
    if written.lower() in ("true", "false"):
        return written.lower() == "true"
    if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", written):
        return int(written)
    if re.fullmatch(r"-?[0-9]+\.[0-9]+", written) and math.isfinite(real := float(written)):
        return real if repr(real) == written else written
    return written


def _free_map(value: object) -> Any:
    if not isinstance(value, Mapping):
        raise Mistake(f"{shown(value)} is not a map", "Write indented lines such as 'name: value'.")
    return json_safe(value)


TEXT = scalar(text, "string", "number")
REGEX = TEXT.then(check_regex)
BOOLEAN = scalar(boolean, "boolean", "string")
NUMBER = scalar(quantities.number, "number", "string", minimum=0)
COUNT = scalar(quantities.count, "integer", "string", minimum=0)
SECONDS = scalar(quantities.seconds, "number", "string", minimum=0, description="Seconds, or such as '5 min'")
SIZE = scalar(quantities.size, "integer", "string", minimum=0, description="Bytes, or such as '2 GB'")
FREE_MAP = scalar(_free_map, "object")
ANYTHING = Shape(lambda value, _: value, {})

_BY_TYPE: dict[Any, Shape] = {
    bool: BOOLEAN,
    int: COUNT,
    int | None: optional(COUNT),
    tuple[str, ...]: words_of(TEXT),
    dict[str, Any]: FREE_MAP,
    dict[str, Any] | None: FREE_MAP,
    job_model.Regex: REGEX,
    job_model.Text: TEXT,
    job_model.OptionalText: optional(TEXT),
    job_model.Seconds: SECONDS,
    job_model.Timeout: positive(SECONDS),
    job_model.CountLimit: optional(positive(COUNT)),
    Annotated[int, "above 0"]: positive(COUNT),
    Annotated[int, "bytes above 0"]: positive(SIZE),
    Annotated[int | None, "bytes above 0"]: optional(positive(SIZE)),
    Annotated[float, "signed"]: scalar(quantities.signed_number, "number", "string"),
    Annotated[float | None, "above 0"]: optional(positive(NUMBER)),
    Annotated[float | None, "seconds, and 0 for none"]: optional(SECONDS.then(lambda limit: limit or None)),
    Annotated[float | None, "seconds"]: optional(SECONDS),
    Annotated[float | None, "seconds above 0"]: optional(positive(SECONDS)),
}
_SYNONYMS = {
    "page": ("resource",),
    "prefix": ("root",),
    "subdomains": ("subdomain",),
    "never": ("no", "false", "off"),
    "ENABLE_VIDEO_CAPTURE": ("true", "yes", "on"),
    "DISABLE_VIDEO_CAPTURE": ("false", "no", "off"),
}


def is_model(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, msgspec.Struct)


def _shape_for(kind: Any) -> Shape | None:
    if get_origin(kind) is Literal:
        return word(
            get_args(kind), **{other: each for each in get_args(kind) for other in _SYNONYMS.get(each, ())}
        )
    return record_of(kind) if is_model(kind) else _BY_TYPE.get(kind)


def shapes_of(model: type[msgspec.Struct], **special: Shape) -> dict[str, Shape]:
    """A model's keys, in its order. Its type picks a field's Shape; `special` has those with a parser of their own."""
    by_type = {each.name: _shape_for(each.type) for each in msgspec.structs.fields(model)}
    return {key: shape for key, shape in (by_type | special).items() if shape}


def record_of(model: type[msgspec.Struct], **special: Shape) -> Shape:
    return record(shapes_of(model, **special), model=model)
