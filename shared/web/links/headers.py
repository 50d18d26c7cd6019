"""What the headers of a response say about its type and its links."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from hirsel.shared.web.links.found import Hop, References
from hirsel.shared.web.links.relations import hop_for_relation, parse_refresh, split_srcset

Headers = Sequence[tuple[str, str]]

_TOKEN = r"[a-z0-9!#$%&'*+.^_`|~-]{1,100}"
_MEDIA_TYPE = re.compile(rf"(?:^|,)\s*+({_TOKEN}/{_TOKEN})(?=$|[\s;,])")
_QUOTED = re.compile(r'"[^"]*"')
_CHARSET = re.compile(r"""[;,\s]charset\s*+=\s*+["']?\s*+([\w.:-]+)""", re.IGNORECASE)
_LINK = re.compile(r'<([^<>]*+)>((?:[^",<]++|"(?:[^"\\]++|\\.)*+")*+)')
_LINK_PARAMETER = re.compile(r';\s*+([\w*-]++)\s*+=\s*+(?:"((?:[^"\\]++|\\.)*+)"|([^;]*+))')
_HIGH_BYTE = re.compile("[\x80-\xff]")


def header_values(headers: Headers, name: str) -> list[str]:
    return [value for key, value in headers if key == name]


def media_type(headers: Headers) -> str:
    """The last valid Content-Type, in lower case and without parameters, or ""."""
    return _last_type(",".join(header_values(headers, "content-type")))


@lru_cache(maxsize=64)
def _last_type(declared: str) -> str:
    types = [found for found in _MEDIA_TYPE.findall(_QUOTED.sub("", declared.lower())) if found != "*/*"]
    return types[-1] if types else ""


def declared_charset(headers: Headers) -> str | None:
    labels = _CHARSET.findall(",".join(header_values(headers, "content-type")))
    return labels[-1] if labels else None


def redirect_target(status: int, headers: Headers) -> str | None:
    if not 300 <= status < 400 or status == 304:
        return None
    locations = (value.strip(" \t") for value in header_values(headers, "location"))
    return next((_escape_bytes(location) for location in locations if location), None)


def add_header_links(references: References, headers: Headers) -> None:
    for value in header_values(headers, "refresh")[:1]:
        if refresh := parse_refresh(_escape_bytes(value)):
            references.add(*refresh)
    for value in header_values(headers, "link"):
        for reference, hop in _link_header(_escape_bytes(value)):
            references.add(reference, hop)


def _link_header(value: str) -> Iterator[tuple[str, Hop]]:
    for reference, rest in _LINK.findall(value):
        pairs = reversed(_LINK_PARAMETER.findall(rest))
        parameters = {name.lower(): quoted or bare.strip() for name, quoted, bare in pairs}
        if hop := hop_for_relation(parameters.get("rel", ""), parameters.get("as", "")):
            yield reference, hop
        for candidate in split_srcset(parameters.get("imagesrcset", "")):
            yield candidate, Hop.EMBED


def _escape_bytes(value: str) -> str:
    """Percent-encodes non-ASCII bytes unchanged, so that the server gets them back whatever its charset."""
    return _HIGH_BYTE.sub(lambda byte: f"%{ord(byte[0]):02X}", value)
