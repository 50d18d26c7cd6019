"""Cookie files: Netscape's format, and the JSON that browsers, their extensions and Playwright export.

No message quotes the file, since any part of it may be a secret.
"""

import csv
import json
import math
import re
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import msgspec

from hirsel.shared.base.problems import Mistake, SourcePosition
from hirsel.shared.base.text import decode
from hirsel.shared.jobs.network_shapes import host_name
from hirsel.shared.jobs.shapes import fold

MAX_COOKIE_FILE_BYTES = 4 * 2**20

MAX_LINE = 65_536

_REMEDY = "Export the cookies again, as cookies.txt or JSON."
_HTTP_ONLY = "#httponly_"
_CONTROL = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_COMMENT = re.compile(r"^[ \t]*(//|#(?!httponly_)).*", re.IGNORECASE | re.MULTILINE)
_FLAGS = ("TRUE", "FALSE")
_WINDOWS_EPOCH = 11_644_473_600  # seconds from 1601, Chromium's epoch, to 1970


class GivenCookie(msgspec.Struct, frozen=True, array_like=True):
    host: str
    subdomains: bool
    path: str
    secure: bool
    expires: float | None
    name: str
    value: str


def read_cookies(content: bytes, at: SourcePosition) -> str:
    """The cookies that have not expired, in the form that `unpack` reads."""
    if len(content) > MAX_COOKIE_FILE_BYTES:
        raise Mistake(
            f"is larger than {MAX_COOKIE_FILE_BYTES // 2**20} MiB", "Export only the site's cookies."
        )
    if content.startswith(b"SQLite format"):
        raise Mistake("is a browser's own database", _REMEDY)
    text = _COMMENT.sub("", decode(content, at))
    found = list(_from_json(text) if text.lstrip().startswith(("[", "{")) else _from_lines(text))
    if not found:
        raise Mistake("holds no cookies", _REMEDY)
    now = time.time()
    fresh = [each for each in found if each.expires is None or each.expires > now]
    if not fresh:
        raise Mistake("holds only cookies that have expired", "Log in again, and export them again.")
    return msgspec.json.encode(fresh).decode()


def unpack(packed: str) -> list[GivenCookie]:
    return msgspec.json.decode(packed, type=list[GivenCookie])


def _from_lines(text: str) -> Iterator[GivenCookie]:
    for number, written in enumerate(text.split("\n"), 1):
        line = written.lstrip()
        if line.lower().startswith(_HTTP_ONLY):
            line = line[len(_HTTP_ONLY) :]
        elif not line:
            continue
        # Pasting turns tabs into spaces.
        cells = [cell.strip() for cell in line.split("\t")]
        if line.startswith('"'):  # saved by a spreadsheet
            cells = next(csv.reader([line[:MAX_LINE]], delimiter="\t"))
            if cells[0].startswith("#") and not cells[0].lower().startswith(_HTTP_ONLY):
                continue
            cells[0] = re.sub(f"(?i)^{_HTTP_ONLY}", "", cells[0])
        if len(cells) < 6:
            cells = line.rstrip().split(None, 6)
        try:
            if len(cells) < 6 or any(cells[7:]) or not {cells[1].upper(), cells[3].upper()} <= set(_FLAGS):
                raise ValueError("does not have the seven fields of a cookies.txt")
            host, subdomains, path, secure, expires, name, value = [*cells, ""][:7]
            yield _cookie(host, _yes(subdomains), path, _yes(secure), expires, name, value)
        except ValueError as error:
            raise Mistake(str(error), _REMEDY, number) from None


def _from_json(text: str) -> Iterator[GivenCookie]:
    for number, item in enumerate(_listed(text), 1):
        try:
            if not isinstance(item, dict):
                raise ValueError("is not an object")
            yield _from_object({fold(key).removesuffix("raw"): value for key, value in item.items()})
        except ValueError as error:
            raise Mistake(f"has a cookie, number {number}, that {error}", _REMEDY) from None


def _listed(text: str) -> list[Any]:
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise Mistake("is not valid JSON", _REMEDY, error.lineno) from None
        try:
            data = [json.loads(line) for line in text.split("\n") if line.strip()]
        except (ValueError, RecursionError):
            raise Mistake("is not valid JSON", _REMEDY, error.lineno) from None
    except (ValueError, RecursionError):
        raise Mistake("is not valid JSON", _REMEDY) from None
    if isinstance(data, dict):
        data = next((value for key, value in data.items() if fold(key) == "cookies"), [data])
    return data if isinstance(data, list) else []


def _from_object(item: dict[str, Any]) -> GivenCookie:
    def first(*keys: str) -> Any:
        return next((item[key] for key in keys if item.get(key) is not None), None)

    host, name, value = first("domain", "host", "hostkey", "url"), first("name"), first("value", "content")
    if not isinstance(host, str) or not isinstance(name, str) or not isinstance(value, str | int):
        raise ValueError("lacks its domain, name or value")
    host = re.sub(r"^https?://|/.*", "", host.strip())
    only = first("hostonly", "thisdomainonly")
    subdomains = host.startswith(".") if only is None else not _yes(only)
    expires = None if _yes(first("session")) else first("expirationdate", "expires", "expiry", "expiresutc")
    secure = _yes(first("secure", "issecure", "sendfor"))
    return _cookie(
        host, subdomains, str(first("path") or "/"), secure, expires, name.strip(), str(value).strip()
    )


def _yes(flag: object) -> bool:
    return str(flag).lower() in ("true", "1")


def _cookie(
    host: str, subdomains: bool, path: str, secure: bool, expires: Any, name: str, value: str
) -> GivenCookie:
    if _CONTROL.search(path + name + value) or ";" in name + value or "=" in name:
        raise ValueError("holds a character that no cookie may")
    try:
        bare = f"[{host}]" if host.count(":") > 1 and "[" not in host else re.sub(r":\d+$", "", host)
        host = host_name(bare).strip("[]")
    except Mistake:
        raise ValueError("has no valid domain") from None
    return GivenCookie(
        host, subdomains, path if path.startswith("/") else "/", secure, _moment(expires), name, value
    )


def _moment(written: Any) -> float | None:
    """Parses an expiry in seconds, milliseconds, microseconds or ISO form. None for a session cookie (0 or -1)."""
    if written is None or str(written).strip().lower() in ("", "session"):
        return None
    try:
        seconds = float(written)
    except (ValueError, TypeError, OverflowError):
        try:
            date = datetime.fromisoformat(str(written))
        except ValueError:
            raise ValueError("has an expiry that is no time") from None
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    if math.isnan(seconds):
        raise ValueError("has an expiry that is no time")
    if not 0 < seconds < math.inf:
        return None
    if seconds > 1e16:
        return seconds / 1e6 - _WINDOWS_EPOCH
    return seconds / 1000 if 1e12 < seconds < 1e14 else seconds
