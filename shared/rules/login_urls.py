"""Recognizes login and logout URLs, and decides which URLs may receive a site's credentials."""

import re
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import unquote

from hirsel.shared.rules.walls import site_of
from hirsel.shared.web.urls import split

_PART = re.compile(r"[/?&=;]")
_PAGE_ENDING = r"(\.(php\d?|[sx]?html?|aspx?|ashx|jspa?|do|action|cgi|pl|cfm|json))?"
_LOGOUT = re.compile(
    r"(\w+[:.])?(do|user|customer|account|member|session|sso|saml|wp)?[-_]?"
    r"((log|sign)[-_ ]?(out|off)|abmelden|ausloggen|d[eé]connexion|uitloggen|cerrar[-_]sesion|end[-_]?session)"
    rf"([-_]?(all|now|user|confirm))?{_PAGE_ENDING}"
)
_LOGIN = re.compile(
    r"(\w+[:.])?(do|user|customer|account|member|wp)?[-_]?"
    r"((log|sign)[-_ ]?[io]n|anmelden|connexion|inloggen|sso|auth|authenticate|authorize)"
    rf"([-_]?(form|page|required))?{_PAGE_ENDING}"
)
_NONCE = re.compile(r"(?<==)[^&]*\d[^&]*|(?<==)[^&]{16,}")


def site_key(url: str) -> str:
    """A key that is the same for a site's http and https URLs, with or without www."""
    parts = split(url)
    return site_of(parts.authority)


def may_receive(url: str, homes: Sequence[str]) -> bool:
    """Whether credentials for `homes` may be sent to `url`: same server only, and never from HTTPS to HTTP."""
    there = split(url)
    same_host = [home for home in map(split, homes) if site_of(home.host) == site_of(there.host)]
    if there.scheme == "http":
        secure = any(home.scheme == "https" for home in same_host)
        return not secure and any(home.port == there.port for home in same_host)
    return any(home.scheme == "http" or home.port == there.port for home in same_host)


@lru_cache(4096)
def is_logout(url: str) -> bool:
    return _has_part(url, _LOGOUT)


@lru_cache(4096)
def is_login(url: str) -> bool:
    return (_has_part(url, _LOGIN) or split(url).target.startswith(("/session/new", "/sessions/new"))) and (
        not is_logout(url)
    )


def without_nonces(url: str) -> str:
    """Blanks query values that look like CSRF tokens, which make the same link differ from page to page."""
    page, mark, query = url.partition("?")
    return page + mark + _NONCE.sub("", query[:2000])


def page_of(url: str) -> str:
    return url.partition("?")[0]


def _has_part(url: str, word: re.Pattern[str]) -> bool:
    parts = _PART.split(split(url).target[:2000])
    return any(word.fullmatch(unquote(part).lower()) for part in parts if 3 <= len(part) <= 60)
