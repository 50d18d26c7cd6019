"""From a reference on a page to the URL that a browser would request, and that URL's parts."""

import codecs
import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote_from_bytes

from ada_url import join_url, normalize_url

from hirsel.shared.web.urls.charsets import web_codec

MAX_URL_LENGTH = 8192
# Whitespace and fragments vanish in parsing, so _MAX_REFERENCE_LENGTH allows more than a URL's length.
_MAX_HOST_LENGTH = 254  # the most that DNS can look up
_MAX_REFERENCE_LENGTH = 8 * MAX_URL_LENGTH

_SURROGATE = re.compile("[\ud800-\udfff]")
_NON_ASCII_RUN = re.compile(r"[^\x00-\x7f]+")
_LITERAL_IN_QUERY = "!$%&()*+,/:;=?@[\\]^`{|}"


class UrlParts(NamedTuple):
    scheme: str
    host: str  # an IPv6 address has no brackets
    port: int
    origin: str  # without a default port
    authority: str  # the Host header
    target: str  # path and query
    userinfo: str  # still percent-encoded


def resolve(reference: str, base: str | None = None, encoding: str = "utf-8") -> str | None:
    """The absolute HTTP(S) URL without its fragment, or None. `encoding` is the page's charset."""
    if len(reference) > _MAX_REFERENCE_LENGTH:
        return None
    if not reference.isascii():
        reference = _encode_query(_SURROGATE.sub("\ufffd", reference), encoding)
    try:
        url = normalize_url(reference) if base is None else join_url(base, reference)
    except ValueError:
        return None
    url = url.partition("#")[0]
    if not url.startswith(("http://", "https://")) or len(url) > MAX_URL_LENGTH:
        return None
    return None if len(url) > _MAX_HOST_LENGTH and len(split(url).host) > _MAX_HOST_LENGTH else url


def split(url: str) -> UrlParts:
    """The parts of a URL that `resolve` returned."""
    path_start = url.find("/", 8)
    if path_start < 0:
        url, path_start = url + "/", len(url)
    scheme, host, port, origin, authority, userinfo = _split_root(url[:path_start])
    return UrlParts(scheme, host, port, origin, authority, url[path_start:], userinfo)


@lru_cache(maxsize=8192)
def _split_root(root: str) -> tuple[str, str, int, str, str, str]:
    scheme, _, rest = root.partition("://")
    userinfo, _, authority = rest.rpartition("@")
    if ":" in authority and not authority.endswith("]"):
        host, _, digits = authority.rpartition(":")
        port = int(digits)
    else:
        host, port = authority, 443 if scheme == "https" else 80
    return scheme, host.strip("[]"), port, f"{scheme}://{authority}", authority, userinfo


def _encode_query(reference: str, encoding: str) -> str:
    """Browsers send the path in UTF-8 but the query in the page's own charset; ada knows only UTF-8."""
    path, _, query = reference.partition("#")[0].partition("?")
    codec = None if query.isascii() else _query_codec(encoding)
    if codec is None:
        return reference
    return f"{path}?{_NON_ASCII_RUN.sub(lambda run: _escape(run[0], codec), query)}"


def _query_codec(encoding: str) -> codecs.CodecInfo | None:
    codec = web_codec(encoding)
    return None if codec is None or codec.name.startswith(("utf", "replacement")) else codec


def _escape(text: str, codec: codecs.CodecInfo) -> str:
    try:
        return quote_from_bytes(codec.encode(text)[0], _LITERAL_IN_QUERY)
    except UnicodeError:
        if len(text) == 1:
            return f"%26%23{ord(text)}%3B"
        return "".join(_escape(character, codec) for character in text)
