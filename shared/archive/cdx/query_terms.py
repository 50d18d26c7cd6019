"""Parses URL patterns and dates, for both index queries and access rules."""

import re
from calendar import monthrange
from datetime import datetime
from typing import NamedTuple

from hirsel.shared.base.errors import InputError
from hirsel.shared.web.urls import MAX_URL_LENGTH, cdx_key

MATCH_TYPES = ("exact", "prefix", "host", "domain")
EARLIEST, LATEST = "0" * 14, "9" * 14

_BARE_HOST = re.compile(r"[^:/?#]+(?::\d+)?(?:[/?#]|$)|\[")
_DATE = re.compile(
    r"(\d{4})(?:-?(\d\d)(?:-?(\d\d)(?:[T ]?(\d\d)(?::?(\d\d)(?::?(\d\d)(?:\.?\d{1,9})?)?)?)?)?)?Z?", re.ASCII
)


class Keys(NamedTuple):
    """A set of CDX keys: those in `exact`, and all that start with one of `prefixes`."""

    exact: tuple[str, ...] = ()
    prefixes: tuple[str, ...] = ()

    def hold(self, key: str) -> bool:
        return key in self.exact or key.startswith(self.prefixes)


def without_wildcard(pattern: str) -> tuple[str, str]:
    """The URL and the match type of `*.example.org`, `example.org/a/*` or a plain URL."""
    if domain := re.fullmatch(r"(?:https?://)?\*\.([^/]+)(?:/\*?)?", pattern):
        return domain[1], "domain"
    return (pattern[:-1], "prefix") if pattern.endswith("*") else (pattern, "exact")


def keys_of_url(url: str, match_type: str) -> Keys:
    if len(url) > 4 * MAX_URL_LENGTH:
        raise InputError(f"The URL is longer than {4 * MAX_URL_LENGTH} characters.")
    if not url and match_type == "prefix":
        return Keys(prefixes=("",))
    key = cdx_key(f"http://{url}" if _BARE_HOST.match(url) else url)
    if match_type == "prefix" and "?" not in key and url.endswith(("/", "?")):
        # A CDX key drops a trailing / or ?, but /a/* must not match /about.
        if url.endswith("?"):
            return Keys((key,), (f"{key}?",))
        if not key.endswith("/"):
            return Keys((key,), (f"{key}/", f"{key}?"))
    return keys_of_key(key, match_type)


def keys_of_key(key: str, match_type: str) -> Keys:
    if match_type == "exact":
        return Keys((key,))
    if match_type == "prefix":
        return Keys(prefixes=(key,))
    host = key.partition(")")[0]
    if re.search(r":\d+$", host):
        return Keys(prefixes=(f"{host})",))
    return Keys(prefixes=(f"{host})", f"{host}:") + ((f"{host},",) if match_type == "domain" else ()))


def first_second(date: str) -> str:
    """The first 14-digit timestamp within a partial date, such as a year or a day."""
    digits = _digits(date)
    return digits + "00000101000000"[len(digits) :]


def last_second(date: str) -> str:
    """The last 14-digit timestamp within a partial date, such as a year or a day."""
    digits = _digits(date)
    if len(digits) == len("YYYYMM"):
        digits += str(monthrange(int(digits[:4]), int(digits[4:]))[1])
    return digits + "99991231235959"[len(digits) :]


def moment(timestamp: str) -> datetime:
    return datetime.fromisoformat(f"{timestamp[:8]}T{timestamp[8:14]}Z")


def _digits(date: str) -> str:
    found = _DATE.fullmatch(date.strip())
    digits = "".join(filter(None, found.groups())) if found else ""
    try:
        moment(digits + "00000101000000"[len(digits) :])
    except ValueError:
        raise InputError(
            f"{date[:40]!r} is not a date. Write it in UTC, as 2026, 2026-01-31 or 20260131235959."
        ) from None
    return digits
