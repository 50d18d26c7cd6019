"""Parses OutbackCDX's query parameters. A bad value raises InputError, and unknown names are ignored."""

import re
from collections.abc import Callable, Iterable
from typing import Literal
from urllib.parse import quote, unquote_plus

from msgspec import Struct

from hirsel.shared.archive.cdx.answers import FORMATS, field_named
from hirsel.shared.archive.cdx.query import Hit, Query
from hirsel.shared.archive.cdx.query_terms import (
    EARLIEST,
    LATEST,
    MATCH_TYPES,
    Keys,
    first_second,
    keys_of_key,
    keys_of_url,
    last_second,
    without_wildcard,
)
from hirsel.shared.base.errors import InputError
from hirsel.shared.base.regexes import SlowPattern, pattern

_POSIX_CLASS = re.compile(r"\[:\^?[a-z]+:\]")
MAX_FILTERS = 20
MAX_FILTER_LENGTH = 2000
XML_PAGE = 10_000

_XML_TYPES = {"urlquery": "exact", "prefixquery": "prefix"}
_XML_DATES = {"startdate": "from", "enddate": "to"}


class CdxRequest(Struct, frozen=True):
    query: Query
    output: str
    fields: tuple[str, ...] | None  # None means the format's default fields


class XmlListing(Struct, frozen=True):
    query: Query
    type: str
    skip: int
    count: int


def read_listing(parameters: Iterable[tuple[str, str]]) -> CdxRequest:
    pairs = [(name, value) for name, value in parameters if value]  # pywb sends `closest=` to mean none
    given = dict(pairs)
    keys, match_type = _keys(given)
    order = _order(given, match_type)
    filters = [value for name, value in pairs if name == "filter"]
    if len(filters) > MAX_FILTERS or any(len(text) > MAX_FILTER_LENGTH for text in filters):
        raise InputError(f"A query takes at most {MAX_FILTERS} filters, of {MAX_FILTER_LENGTH} characters.")
    query = Query(
        keys,
        match_type == "range",
        *_dates(given),
        order=order,
        closest=_timestamp(given["closest"]) if order == "closest" else "",
        filters=[_filter(text) for text in filters],
        collapse=_collapse(given["collapse"]) if "collapse" in given else None,
        limit=_number(given, "limit") if "limit" in given else None,
    )
    names = given.get("fl") or given.get("fields")
    return CdxRequest(query, _one_of(given, "output", FORMATS, "text"), _fields(names) if names else None)


def read_xml_listing(parameters: Iterable[tuple[str, str]]) -> XmlListing:
    """From OpenWayback's `q=type:urlquery url:...`, or the plain parameters of its xmlquery.jsp."""
    given = {name: value for name, value in parameters if value}
    for term in given.get("q", "").split(" "):
        name, _, value = term.partition(":")
        if name in ("type", "url", "limit", "offset", *_XML_DATES) and value:
            # OpenWayback escapes each value and then the whole query. A query typed by hand is escaped once.
            given[name] = value if "/" in value else unquote_plus(value)
    if "url" not in given:
        raise InputError("Name a URL, as in q=type:urlquery+url:example.org")
    given |= {ours: given[theirs] for theirs, ours in _XML_DATES.items() if theirs in given}
    given["type"] = given.get("type", "urlquery").lower()
    kind = _one_of(given, "type", _XML_TYPES, "urlquery")
    url = given["url"].removesuffix("*") if kind == "prefixquery" else given["url"]
    count = _number(given, "count" if "count" in given else "limit", XML_PAGE)
    pages_before = max(_number(given, "start_page", 1) - 1, 0)
    skip = pages_before * count if "start_page" in given else _number(given, "offset", 0)
    return XmlListing(Query(keys_of_url(url, _XML_TYPES[kind]), False, *_dates(given)), kind, skip, count)


def _fields(text: str) -> tuple[str, ...]:
    """Checks the field names but keeps aliases as given, since a client reads the result by those names."""
    names = tuple(name.strip() for name in text.split(",", 50))
    for name in names:
        field_named(name)
    return names


def _keys(given: dict[str, str]) -> tuple[Keys, str]:
    if ("url" in given) == ("urlkey" in given):
        raise InputError("Give either url or urlkey, as in ?url=example.org/*")
    text = given.get("url") or given["urlkey"]
    match_type = _one_of(given, "matchType", (*MATCH_TYPES, "range", "default"), "default")
    bare, implied = without_wildcard(text)
    if match_type in ("default", implied):
        text, match_type = bare, implied
    scope = "exact" if match_type == "range" else match_type
    if "urlkey" in given:
        return keys_of_key(re.sub(r"[\x00-\x20]", lambda found: quote(found[0]), text), scope), match_type
    method = given.get("method", "GET")
    if method.upper() != "GET":
        text = text.partition("#")[0]
        text += f"{'&' if '?' in text else '?'}__wb_method={method}"
        text += f"&{given['requestBody']}" if "requestBody" in given else ""
    return keys_of_url(text, scope), match_type


def _order(given: dict[str, str], match_type: str) -> Literal["forward", "reverse", "closest"]:
    sort = _one_of(given, "sort", ("default", "reverse", "closest"), "closest")
    if sort == "default" or (sort == "closest" and "closest" not in given):
        return "forward"
    if match_type != "exact":
        raise InputError(f"sort={sort} works on the captures of one URL. Use matchType=exact.")
    return "reverse" if sort == "reverse" else "closest"


def _dates(given: dict[str, str]) -> tuple[str, str]:
    latest = given.get("to", LATEST)
    return (
        _timestamp(given.get("from", EARLIEST)),
        latest[:14].ljust(14, "9") if _is_digits(latest) else last_second(latest),
    )


def _timestamp(text: str) -> str:
    return text[:14] + "00000101000000"[len(text) :] if _is_digits(text) else first_second(text)


def _is_digits(text: str) -> bool:
    return text.isascii() and text.isdigit()


def _number(given: dict[str, str], name: str, default: int = 0) -> int:
    text = given.get(name, str(default))
    if not _is_digits(text) or len(text) > 19:
        raise InputError(f"{name} must be a whole number, 0 or more.")
    return min(int(text), 2**62)


def _one_of(given: dict[str, str], name: str, choices: Iterable[str], default: str) -> str:
    value = given.get(name, default)
    if value.lower() not in choices:
        raise InputError(f"{name} cannot be {value[:40]!r}. Use one of: {', '.join(choices)}.")
    return value.lower()


def _as_text(name: str) -> Callable[[Hit], str]:
    value_of = field_named(name)
    return lambda hit: "-" if (value := value_of(hit)) is None else str(value)


def _filter(text: str) -> Callable[[Hit], bool]:
    found = re.fullmatch(r"(~!|!~|~|!|)(\w+):(.*)", text, re.DOTALL)
    if not found:
        raise InputError("A filter is [~][!]FIELD:EXPRESSION, such as status:2.. or ~!mime:image")
    marks, name, expression = found.groups()
    value_of, wanted = _as_text(name), "!" not in marks
    if "~" in marks:
        return lambda hit: (expression in value_of(hit)) == wanted
    matches = _compiled(expression)
    return lambda hit: bool(matches(value_of(hit))) == wanted


def _compiled(expression: str) -> Callable[[str], object]:
    """Compiles a filter as a Python pattern, or with RE2 if it uses RE2-only syntax such as `[[:alpha:]]`."""
    try:
        own = None if _POSIX_CLASS.search(expression) else pattern(expression)
    except (re.error, RecursionError, OverflowError, ValueError):
        own = None

    def matches(value: str) -> bool:
        try:
            return bool(own and own.fullmatch(value))
        except SlowPattern as error:
            raise InputError(
                f"The filter stopped at {value[:200]!r}: {error}. Write it more simply."
            ) from None

    return matches if own else _by_re2(expression)


def _by_re2(expression: str) -> Callable[[str], object]:
    import re2

    options = re2.Options()
    options.log_errors = False
    options.max_mem = 2**20
    try:
        matches: Callable[[str], object] = re2.compile(expression, options).fullmatch
    except re2.error:
        raise InputError(
            f"The filter {expression[:80]!r} is not a pattern of Python's or of RE2's."
        ) from None
    return matches


def _collapse(text: str) -> Callable[[Hit], object]:
    name, _, digits = text.partition(":")
    value_of = _as_text(name)
    width = _number({"collapse's length": digits}, "collapse's length") if digits else None
    return lambda hit: value_of(hit)[:width]
