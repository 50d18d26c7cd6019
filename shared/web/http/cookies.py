"""Cookies by RFC 6265. No I/O: the caller supplies the time and stores the cookies."""

import re
from collections.abc import Iterable, Sequence
from hashlib import blake2b

from msgspec import Struct, structs

from hirsel.shared.web import urls
from hirsel.shared.web.http.guard import literal_address
from hirsel.shared.web.http.headers import parse_date

MAX_COOKIE_SIZE = 4096
MAX_PATH_SIZE = 1024
MAX_COOKIES_PER_DOMAIN = 180
MAX_HEADER_SIZE = 8000  # common servers refuse a longer line, which would shut us out of the site
MAX_LIFETIME = 400 * 86400.0

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_INTEGER = re.compile(r"-?[0-9]+")
_BLANK = " \t"


class Cookie(Struct, frozen=True, omit_defaults=True):
    domain: str
    path: str
    name: str
    value: str
    host_only: bool
    secure: bool
    expires: float | None
    private: bool = False  # may hold a login, so it is stored encrypted
    jar: str = ""  # which of a launch's cookie jars holds it

    def is_live(self, now: float) -> bool:
        return self.expires is None or self.expires > now


def domains_of(host: str) -> list[str]:
    """The domains whose cookies might apply to a host: itself, then its parents short of a public suffix."""
    domains = [host]
    if literal_address(host) is None or host.endswith(".localhost"):
        parent = host.partition(".")[2]
        # A top-level label counts as a public suffix even when the list lacks it.
        while "." in parent.rstrip(".") and not urls.is_public_suffix(parent):
            domains.append(parent)
            parent = parent.partition(".")[2]
    return domains


def cookie_key(header: str | None) -> int | None:
    """A 64-bit hash of a Cookie header that ignores the order of the cookies."""
    if not header:
        return None
    pairs = "\n".join(sorted(pair.strip() for pair in header.split(";")))
    return int.from_bytes(blake2b(pairs.encode(errors="replace"), digest_size=8).digest(), "big", signed=True)


class Jar:
    def __init__(self, cookies: Iterable[Cookie] = ()) -> None:
        self._domains: dict[str, dict[tuple[str, str], Cookie]] = {}
        self.add(cookies)

    def __bool__(self) -> bool:
        return bool(self._domains)

    def add(self, cookies: Iterable[Cookie]) -> None:
        for cookie in cookies:
            self._domains.setdefault(cookie.domain, {})[cookie.path, cookie.name] = cookie

    def remove(self, cookies: Sequence[Cookie]) -> list[Cookie]:
        """Removes the cookies and returns expired copies, so that the caller can store the change."""
        for cookie in cookies:
            self._domains.get(cookie.domain, {}).pop((cookie.path, cookie.name), None)
        return [structs.replace(cookie, value="", expires=0.0) for cookie in cookies]

    def all(self) -> list[Cookie]:
        return [cookie for held in self._domains.values() for cookie in held.values()]

    def header(self, url: str, now: float, *, private: bool = True) -> str | None:
        """The value of the Cookie header for a request, with the private cookies or without."""
        if not self._domains:
            return None
        parts = urls.split(url)
        path = parts.target.partition("?")[0]
        matching = [
            cookie
            for domain in domains_of(parts.host)
            for cookie in self._domains.get(domain, {}).values()
            if cookie.is_live(now)
            and (private or not cookie.private)
            and (domain == parts.host or not cookie.host_only)
            and (parts.scheme == "https" or not cookie.secure)
            and _path_matches(path, cookie.path)
        ]
        pairs, size = [], 0
        for cookie in sorted(matching, key=lambda cookie: -len(cookie.path)):
            pair = f"{cookie.name}={cookie.value}" if cookie.name else cookie.value
            if size + len(pair) <= MAX_HEADER_SIZE:
                pairs.append(pair)
                size += len(pair) + 2
        return "; ".join(pairs) or None

    def store(
        self,
        url: str,
        headers: Sequence[tuple[str, str]],
        now: float,
        *,
        private: bool = False,
        secure: bool = False,
    ) -> list[Cookie]:
        """Stores a reply's cookies and returns those that changed. A removed cookie is returned as expired."""
        lines = [value for name, value in headers if name == "set-cookie"]
        changed: dict[tuple[str, str, str], Cookie] = {}
        for line in lines[:MAX_COOKIES_PER_DOMAIN]:
            if cookie := _parse(line, url, now):
                if private:
                    cookie = structs.replace(cookie, private=True, secure=cookie.secure or secure)
                changed |= {(c.domain, c.path, c.name): c for c in self.put(cookie, now)}
        return list(changed.values())

    def put(self, cookie: Cookie, now: float) -> list[Cookie]:
        """Stores one cookie, and returns the cookies that changed, including any evicted."""
        held = self._domains.setdefault(cookie.domain, {})
        key = (cookie.path, cookie.name)
        if key in held and held[key].private and not cookie.private:
            return []  # an anonymous session must not replace the logged-in session
        if not cookie.is_live(now):
            held.pop(key, None)
            return [cookie]
        if held.get(key) == cookie:
            return []
        held[key] = cookie
        if len(held) <= MAX_COOKIES_PER_DOMAIN:
            return [cookie]
        evicted = min(held, key=lambda key: held[key].is_live(now))  # an expired one, else the oldest
        return [cookie, structs.replace(held.pop(evicted), value="", expires=0.0)]


def _path_matches(path: str, scope: str) -> bool:
    return path == scope or path.startswith(scope if scope.endswith("/") else scope + "/")


def _parse(line: str, url: str, now: float) -> Cookie | None:
    pair, *rest = line.split(";")
    name, equals, value = (part.strip(_BLANK) for part in pair.partition("="))
    if not equals:
        name, value = "", name
    if not (name or value) or len(name) + len(value) > MAX_COOKIE_SIZE or _CONTROL.search(line):
        return None
    attributes = {
        key.strip(_BLANK).lower(): text.strip(_BLANK)
        for key, _, text in (item.partition("=") for item in rest)
    }
    parts = urls.split(url)
    domain = attributes.get("domain", "").removeprefix(".").lower()
    if domain and domain not in domains_of(parts.host):
        return None
    host_only = not domain or (domain == parts.host and urls.is_public_suffix(domain))
    path = attributes.get("path", "")
    if not path.startswith("/"):
        path = parts.target.partition("?")[0].rpartition("/")[0] or "/"
    if len(path) > MAX_PATH_SIZE:
        return None
    return Cookie(
        domain or parts.host, path, name, value, host_only, "secure" in attributes, _expiry(attributes, now)
    )


def _expiry(attributes: dict[str, str], now: float) -> float | None:
    if _INTEGER.fullmatch(max_age := attributes.get("max-age", "")):
        expires: float | None = now + float(max_age)
    else:
        expires = parse_date(attributes.get("expires", ""))
    if expires is None:
        return None
    return min(expires, now + MAX_LIFETIME) if expires > now else 0.0
