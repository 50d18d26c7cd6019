"""Tells from a capture's records whether the crawler may have been logged in to its site."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from hirsel.shared.archive.cdx.file_lines import FileRecord
from hirsel.shared.base.masks import is_secret
from hirsel.shared.web.http.cookie_roles import role_of
from hirsel.shared.web.links.headers import header_values
from hirsel.shared.web.urls import registered_domain, split

_MOST_COOKIES = 100
_PASSWORD_FIELD = re.compile(
    r"(?:^|&)[^&=]{0,100}(?:passw(?:or)?d|pwd|\bpass)[^&=]{0,100}=[^&]", re.IGNORECASE
)


class LoginSigns(NamedTuple):
    """A session cookie that was sent, and that no reply ever gave, was brought from a login made elsewhere."""

    site: str = ""
    is_certain: bool = False
    cookies_sent: frozenset[str] = frozenset()
    cookies_given: frozenset[str] = frozenset()  # to a request that did not have them


def signs_in(
    address: str | None, reply: FileRecord, request: FileRecord | None, *, is_ours: bool
) -> LoginSigns:
    if address is None:
        return LoginSigns()
    asked = request.request if request else None
    headers = asked.headers if asked else []
    masked = ",".join(each.fields.get("hirsel-masked", "") for each in (reply, request) if each)
    is_certain = bool(
        {name.strip().lower() for name in masked.split(",")} - {"", "proxy-authorization"}
        or header_values(headers, "authorization")
        or _crawler_sent_a_key(headers)
        or (asked and _PASSWORD_FIELD.search(asked.query))
    )
    sent = given = frozenset[str]()
    if not is_ours:  # Hirsel masks the cookies of a login, so those that it shows are any visitor's
        sent = _sessions([pair for value in header_values(headers, "cookie") for pair in value.split(";")])
        given = _sessions(header_values(reply.headers, "set-cookie")) - sent
    if not (is_certain or sent or given):
        return LoginSigns()
    return LoginSigns(registered_domain(split(address).host), is_certain, sent, given)


def _crawler_sent_a_key(headers: Sequence[tuple[str, str]]) -> bool:
    """As with X-Api-Key. A page's script sends such headers for any visitor, but the browser then names the page."""
    names = {name.lower() for name, _ in headers}
    if names & {"referer", "origin", "x-requested-with"} or "empty" in header_values(
        headers, "sec-fetch-dest"
    ):
        return False
    return any(is_secret(name) or role_of(name, "") == "session" for name in names)


def _sessions(cookies: list[str]) -> frozenset[str]:
    """Judged by name alone: the scripts of most sites set cookies with random values, for their statistics."""
    names = (cookie.partition("=")[0].strip()[:200] for cookie in cookies[:_MOST_COOKIES])
    return frozenset(name for name in names if role_of(name, "") == "session")
