"""Seed URLs as people type and paste them."""

import re
from functools import lru_cache
from typing import NamedTuple

from hirsel.shared.base.problems import Mistake, nearest, shown
from hirsel.shared.base.text import tidy
from hirsel.shared.web.urls import MAX_URL_LENGTH, is_public_suffix, resolve

ASSUMED_SCHEME = "http://"

_WEB_SCHEME = re.compile(r"https?://[^/\\]", re.IGNORECASE)
_ANY_SCHEME = re.compile(r"([a-z][a-z0-9+-]*):(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_BARE = re.compile(r"(?://)?([\w-]+(?:[.。][\w-]+)*|\[[0-9a-fA-F:.]+\])\.?(:\d+)?(?:[/?#]|$)")
_IP_ADDRESS = re.compile(r"\d{1,3}(\.\d{1,3}){3}|\[.*")
_BROKEN_SCHEME = re.compile(r"https?://https?:?//", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_WRAPPERS = frozenset({'""', "''", "<>", "“”", "‘’", "„“", "«»", "()"})
_PRIVATE_ENDINGS = frozenset({"localhost", "test", "example", "invalid", "local", "internal", "lan"})
_PLAIN_URL = re.compile(r"https?://[a-z0-9.:-]+/[!#-+\--:<-{~]*")
_NEXT_URL = re.compile(r"[\s,;|]+(?=https?://)", re.IGNORECASE)


class Address(NamedTuple):
    url: str
    given: str
    scheme_assumed: bool


@lru_cache(maxsize=4096)
def _is_domain_ending(label: str) -> bool:
    # Some country codes are on the suffix list only with a second level, so accept any two letters.
    country = len(label) == 2 and label.isalpha()
    return country or label in _PRIVATE_ENDINGS or is_public_suffix(label)


def is_bare_host(word: str) -> bool:
    """Whether text with no scheme clearly starts with a host name or an IP address."""
    found = _BARE.match(word)
    if not found:
        return False
    host = found[1].lower().replace("。", ".")
    if host == "localhost" or _IP_ADDRESS.fullmatch(host):
        return True
    name, _, ending = host.rpartition(".")
    if found[2]:
        return not ending.isdigit()
    return bool(name) and _is_domain_ending(ending)


def _unwrapped(written: str) -> str:
    written = tidy(written).strip()
    while len(written) > 1 and written[0] + written[-1] in _WRAPPERS and len(written) <= 2 * MAX_URL_LENGTH:
        written = written[1:-1].strip()
    return written


def has_scheme(written: str) -> bool:
    return _WEB_SCHEME.match(_unwrapped(written)) is not None


def looks_like_url(written: str) -> bool:
    """Whether this was meant as a URL, even if it is a faulty one."""
    word = _unwrapped(written)
    return re.match(r"[A-Za-z]{2,10}(:/|//)", word) is not None or is_bare_host(word)


def split_urls(written: str) -> list[str]:
    """The URLs in a line or cell. Splits at a space, comma or semicolon only if another URL follows."""
    if _PLAIN_URL.fullmatch(written):
        return [written]
    urls: list[str] = []
    words = written.split()
    alone = len(words) == 1
    for word in words:
        if not alone or "/" not in word.partition("//")[2]:
            word = word.rstrip(",;|")
        if not urls or looks_like_url(word):
            # A query may hold a list of URLs as its value.
            urls += [word] if "?" in word or len(word) > MAX_URL_LENGTH else _NEXT_URL.split(word)
        elif word and len(urls[-1]) <= MAX_URL_LENGTH:
            urls[-1] += f" {word}"
    return [url for url in urls if url]


def read_address(value: object) -> Address:
    if not isinstance(value, str):
        raise Mistake(f"{shown(value)} is not a URL", "Write it like https://example.org/.")
    given = str(value) if _PLAIN_URL.fullmatch(value) else _unwrapped(str(value))
    assumed = not _WEB_SCHEME.match(given)
    if assumed:
        _require_bare_host(given)
        given = ASSUMED_SCHEME + given.removeprefix("//")
    if len(given) > MAX_URL_LENGTH:
        raise Mistake(f"{shown(given)} is longer than {MAX_URL_LENGTH:,} characters", "Shorten it.")
    url = resolve(given)
    if url is None or _CONTROL.search(given) or _BROKEN_SCHEME.match(given) or _odd_host(url):
        raise Mistake(
            f"{shown(value)} is not a valid URL", "Check its host and port, and look for stray characters."
        )
    if " " in given and (given.partition(" ")[0].endswith("/") or not re.search(r"\.\w{2,4}$|\?.* ", given)):
        remedy = "Write a space inside a URL as %20, and put # before a note."
        raise Mistake(f"{shown(given)} has text after the URL", remedy)
    return Address(url, given, assumed)


def _odd_host(url: str) -> bool:
    """Browsers parse hosts such as `*.example.org` and `example.org,`, but no name server knows them."""
    host = url.split("/", 3)[2].rpartition("@")[2]
    return re.search(r"[^\w.:\[\]-]|^\.|\.\.", host) is not None


def _require_bare_host(written: str) -> None:
    if is_bare_host(written):
        return
    scheme = _ANY_SCHEME.match(written)
    if scheme and (close := nearest(scheme[1], ("http", "https"), 0.74)) and scheme[1].lower() != "ftps":
        raise Mistake(f"{shown(written)} is not a valid URL", f"Start it with {close}:// and a host.")
    if scheme and scheme[1].lower() == "url":
        raise Mistake(f"{shown(written)} is not a URL", "Put a space after 'url:'.")
    if scheme and " " not in written:
        cause = f"{shown(written)} uses {scheme[1].lower()}, which cannot be crawled"
        raise Mistake(cause, "Give an http or https URL.")
    raise Mistake(f"{shown(written)} is not a URL", "Write it like https://example.org/.")
