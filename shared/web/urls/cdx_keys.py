"""The key of a URL in a CDX index, as the surt package (and so pywb and cdxj-indexer) gives it."""

import re
import socket
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import quote

_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_PLAIN = re.compile(
    rf"(https?)://((?:[a-z0-9-]+\.)*[a-z][a-z0-9-]*|{_OCTET}(?:\.{_OCTET}){{3}})"
    r"(?::([1-9]\d{0,3}|[1-5]\d{4}|6[0-4]\d{3}))?"
    r"(/(?:[\w~+,:;=@!$&*-][\w.~+,:;=@!$&*-]*+/*+)*+)"
    r"(?:\?([\w.~+,:;/=@!$&*-]+))?",
    re.ASCII,
)
_SESSION_ID = re.compile(r"sid=|sessionid|cfid=")
_SLASHES = re.compile("//+")
_WWW = re.compile(r"^www\d*\.")
_DEFAULT_PORTS = {"http": "80", "https": "443"}
_UNPRINTABLE = re.compile(r"[\x00-\x20\x7f\ud800-\udfff]")


def cdx_key(url: str) -> str:
    plain = _PLAIN.fullmatch(url)
    if plain is None:
        return _by_surt(url)
    scheme, host, port, path, query = plain.groups()
    key = _host_key(scheme, host, port) + (_SLASHES.sub("/", path.lower()).removesuffix("/") or "/")
    if query is None:
        return key
    query = query.lower()
    if _SESSION_ID.search(query):
        return _by_surt(url)
    return f"{key}?{'&'.join(sorted(query.split('&'), key=lambda pair: pair.split('=', 1)))}"


@lru_cache(maxsize=8192)
def _host_key(scheme: str, host: str, port: str | None) -> str:
    labels = ",".join(reversed(_WWW.sub("", host).split(".")))
    return f"{labels})" if port in (None, _DEFAULT_PORTS[scheme]) else f"{labels}:{port})"


def _by_surt(url: str) -> str:
    import surt

    try:
        key: str = surt.surt(url, canonicalizer=_canonicalise_offline)
    except Exception:  # surt fails in many ways; cdxj-indexer then uses the URL itself
        key = url
    # Escape whitespace, since the key is one field of a CDX line.
    return _UNPRINTABLE.sub(lambda found: quote(found[0], errors="replace"), key)


def _canonicalise_offline(url: Any, **options: Any) -> Any:
    """surt's default canonicalization, without the DNS look-up that surt makes for numeric hosts."""
    from surt import GoogleURLCanonicalizer, IAURLCanonicalizer

    address = _numeric_host(url.host) if url.host else None
    if address:
        url.host = b"placeholder"
    url = GoogleURLCanonicalizer.canonicalize(url, **options)
    if address:
        url.host = address
    return IAURLCanonicalizer.canonicalize(url, **options)


def _numeric_host(written: bytes) -> bytes | None:
    from surt.GoogleURLCanonicalizer import DECIMAL_IP, OCTAL_IP, unescapeRepeatedly

    host: bytes = unescapeRepeatedly(written)
    if not host.isascii():
        with suppress(ValueError):
            host = host.decode("utf-8", "ignore").encode("idna")
    host = host.replace(b"..", b".").strip(b".")
    if host.isdigit() or not (DECIMAL_IP.match(host) or OCTAL_IP.match(host)):
        return None
    try:
        return socket.inet_ntoa(socket.inet_aton(host.decode())).encode()
    except OSError:
        return host
