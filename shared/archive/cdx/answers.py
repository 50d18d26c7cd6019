"""Output formats for index queries, as in OutbackCDX. Each is streamed."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple
from urllib.parse import quote

import msgspec

from hirsel.shared.archive.cdx.query import Hit
from hirsel.shared.base.errors import InputError

Value = str | int | None
Names = Sequence[str] | None

FIELDS: dict[str, Callable[[Hit], Value]] = {
    "urlkey": attrgetter("key"),
    "timestamp": lambda hit: int(hit.timestamp),
    "url": attrgetter("url"),
    "mime": attrgetter("mime"),
    "status": attrgetter("status"),
    "digest": lambda hit: hit.digest and hit.digest.removeprefix("sha1:"),
    "redirecturl": attrgetter("redirect"),
    "robotflags": lambda hit: None,
    "length": attrgetter("length"),
    "offset": attrgetter("start"),
    "filename": attrgetter("filename"),
}
_ALIASES = {"original": "url", "mimetype": "mime", "statuscode": "status", "redirect": "redirecturl"}
_BY_ANY_NAME = FIELDS | {alias: FIELDS[name] for alias, name in _ALIASES.items()}
_BREAKS_A_LINE = re.compile(r"[\s\x00-\x1f\x7f-\x9f]")


def field_named(name: str) -> Callable[[Hit], Value]:
    if name not in _BY_ANY_NAME:
        raise InputError(f"There is no field {name[:40]!r}. Use: {', '.join(FIELDS)}.")
    return _BY_ANY_NAME[name]


def _word(value: Value) -> str:
    if value is None or value == "":
        return "-"
    return _BREAKS_A_LINE.sub(lambda found: quote(found[0]), value) if isinstance(value, str) else str(value)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _values(hit: Hit, names: Names) -> list[Value]:
    return [_BY_ANY_NAME[name](hit) for name in names or FIELDS]


def _as_text(hits: Iterable[Hit], names: Names) -> Iterator[str]:
    for hit in hits:
        yield " ".join(map(_word, _values(hit, names))) + "\n"


def _as_cdxj(hits: Iterable[Hit], names: Names) -> Iterator[str]:
    inner = [name for name in names or FIELDS if name not in ("urlkey", "timestamp")]
    for hit in hits:
        fields = {name: str(value) for name in inner if (value := _BY_ANY_NAME[name](hit)) is not None}
        yield f"{_word(hit.key)} {hit.timestamp} {_json(fields)}\n"


def _as_json(hits: Iterable[Hit], names: Names) -> Iterator[str]:
    yield "[" + _json(list(names or FIELDS))
    for hit in hits:
        yield ",\n" + _json(_values(hit, names))
    yield "]\n"


def _as_json_objects(hits: Iterable[Hit], names: Names) -> Iterator[str]:
    yield "["
    for number, hit in enumerate(hits):
        yield ",\n" * bool(number) + _json(dict(zip(names or FIELDS, _values(hit, names), strict=True)))
    yield "]\n"


class Format(NamedTuple):
    media_type: str
    write: Callable[[Iterable[Hit], Names], Iterator[str]]


FORMATS = {
    "text": Format("text/plain", _as_text),
    "cdx": Format("text/plain", _as_text),
    "cdxj": Format("text/x-cdxj", _as_cdxj),
    "json": Format("application/json", _as_json),
    "jsondict": Format("application/json", _as_json_objects),
}
