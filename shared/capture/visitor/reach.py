"""Decides whether a cookie applies to the launch, one variant of the site, or only the page's links. No I/O."""

import re
from typing import Literal
from urllib.parse import unquote

from msgspec import Struct

from hirsel.shared.rules.login_urls import is_login
from hirsel.shared.web.http import Cookie
from hirsel.shared.web.http.cookie_roles import looks_random, names_consent, role_of
from hirsel.shared.web.urls import registered_domain, split

CookieReach = Literal["launch", "variant", "trail"]

_WAY_IN = re.compile(r"(^|[^a-z])(enter|gate|continue|proceed|confirm|verify|cookies?|challenge)([^a-z]|$)")
_RELOAD = re.compile(
    rb"location\.reload|location(\.href)?\s*=\s*(window\.)?location|refresh[^>]*content=\W?\d+\W?\s*/?>"
)
_TEMPORARY = (302, 303, 307)


class CookieContext(Struct, kw_only=True):
    """The circumstances in which cookies were set."""

    is_front: bool = False  # the seed's own page, its embeds, or robots.txt
    is_member: bool = False  # there is a login, and so only one session
    is_choice: bool = False  # the URL is in a variant of the site other than the seed's
    is_way_in: bool = False  # a cookie gate, a refusal, or consent that was given
    may_switch: bool = False  # it may have changed a setting, though its URL does not say so


def reach_of(cookie: Cookie, occasion: CookieContext, variant: str) -> CookieReach:
    role = role_of(cookie.name, cookie.value)
    if role == "consent":
        return "launch"
    if occasion.is_member:
        if role == "session" or looks_random(cookie.value):  # a trail is not encrypted
            return "launch"
        is_chosen = (occasion.is_choice or occasion.may_switch) and not occasion.is_way_in
        return "trail" if role == "preference" or is_chosen else "launch"
    if occasion.is_choice and variant:
        return "variant"
    if role == "preference":
        return "variant" if occasion.is_front and variant else "trail"
    if occasion.may_switch or occasion.is_choice:
        return "trail"
    return "variant" if role == "session" or occasion.is_front or occasion.is_way_in else "trail"


def is_way_in(url: str) -> bool:
    """Whether the URL looks like a consent or entry page."""
    target = split(url).target[:2000].lower()
    return names_consent(target) or _WAY_IN.search(target) is not None


def asks_for_reload(body: bytes) -> bool:
    return _RELOAD.search(body.lower()) is not None


def leads_away(url: str, target: str | None) -> bool:
    """Whether a redirect goes to another page, and not to the same one under a fuller address."""
    if target is None:
        return False
    here, there = (split(each).target.partition("?")[0].strip("/") for each in (url, target))
    return not (here and there.startswith(here)) and not (here and there.endswith(here)) and here != there


def may_switch(url: str, status: int, target: str | None) -> bool:
    """Links that change a setting answer with a temporary redirect, often to the same page less its query."""
    if status not in _TEMPORARY or target is None or is_login(target) or is_way_in(url):
        return False
    if registered_domain(split(url).host) != registered_domain(split(target).host):
        return False
    return leads_away(url, target) or ("?" in url and "?" not in target)


def sends_to_the_door(url: str, target: str) -> bool:
    """Whether a redirect goes to the front page, or to one that will send the visitor back."""
    there = split(target).target
    return there == "/" or split(url).target in unquote(there.partition("?")[2])
