"""Tells whether a seed or a request carries credentials, so that its site may answer with more than anyone can see."""

import re
from collections.abc import Iterable
from urllib.parse import parse_qsl

from hirsel.shared.base.masks import is_secret, masked
from hirsel.shared.rules.job_model import SeedSettings
from hirsel.shared.web.urls import split

# Any other header may name a user, as X-Session and Remote-User do.
_ORDINARY_HEADER = re.compile(
    r"accept(-.*)?|user-agent|referer|origin|from|range|dnt|pragma|priority|cache-control|content-type"
    r"|x-requested-with|if-.*|sec-(fetch|ch|gpc).*",
    re.IGNORECASE,
)
_SCRIPT_LOGS_IN = re.compile(r"passw|authorization|document\.cookie\s*=[^=]", re.IGNORECASE)


def url_has_credentials(url: str) -> bool:
    """For a URL that a user gave. In a page's own links, a token or an API key is public."""
    parts = split(url)
    return bool(parts.userinfo) or any(
        is_secret(name) for name, _ in parse_qsl(parts.target.partition("?")[2])
    )


def settings_have_credentials(settings: SeedSettings) -> bool:
    """A proxy's password is not among them, since no site sees it."""
    return bool(
        settings.password
        or settings.cookies
        or masked(settings.behavior_parameters) != settings.behavior_parameters
        or _SCRIPT_LOGS_IN.search(settings.behavior or "")
    )


def headers_have_credentials(names: Iterable[str]) -> bool:
    return not all(map(_ORDINARY_HEADER.fullmatch, names))
