"""The form in which scope rules see a URL: urlcanon's "semantic" one, as in brozzler."""

import re
from functools import lru_cache
from typing import NamedTuple

# Nothing in such a path or query is escaped, unescaped or collapsed by urlcanon.
_PARAMETER = r"[\w.~+,:;/@!$*()-]*(?:=[\w.~+,:;/@!$*()-]*)?"
_PLAIN = re.compile(
    r"(https?://[a-z0-9][a-z0-9.-]*(?::\d+)?)"
    r"(/(?:[\w~+,:;=@!$&*()-][\w.~+,:;=@!$&*()-]*+/?)*+)"
    rf"(?:\?({_PARAMETER}(?:&{_PARAMETER})*+))?",
    re.ASCII,
)
_NAMED_ORIGIN = re.compile(r"(https?)://((?:[a-z0-9-]{1,63}\.)+[a-z]{2,63})")


class Canonical(NamedTuple):
    url: str
    host: str
    ssurt: str
    surt: str


@lru_cache(maxsize=16)  # a link meets blocks, the automatic rule and accepts in turn
def canonical(url: str) -> Canonical:
    plain = _PLAIN.fullmatch(url)
    if plain is None:
        return _by_urlcanon(url)
    origin, target, query = plain.groups()
    if query is not None:
        target += "?" + "&".join(sorted(query.split("&")))
    root = _root(origin)
    return Canonical(root.url + target, root.host, root.ssurt + target, root.surt + target)


@lru_cache(maxsize=8192)
def _root(origin: str) -> Canonical:
    """The canonical forms of an origin, ready for a path to be appended."""
    if named := _NAMED_ORIGIN.fullmatch(origin):  # a fast path, as a long seed list always misses the cache
        scheme, host = named.groups()
        backwards = ",".join(reversed(host.split(".")))
        return Canonical(origin, host, f"{backwards},//{scheme}:", f"{scheme}://({backwards},)")
    url, host, ssurt, surt = _by_urlcanon(origin + "/")
    return Canonical(url[:-1], host, ssurt[:-1], surt[:-1])


def _by_urlcanon(url: str) -> Canonical:
    import urlcanon

    parsed = urlcanon.semantic(url.encode("utf-8", "replace"))
    forms = bytes(parsed), parsed.host, parsed.ssurt(), parsed.surt()
    return Canonical(*(form.decode("utf-8", "replace") for form in forms))
