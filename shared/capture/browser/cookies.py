"""Moving cookies between the launch's jar and the browser's."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from msgspec import structs
from playwright.async_api import BrowserContext, Error

from hirsel.shared.base import clock
from hirsel.shared.web.http import Cookie
from hirsel.shared.web.http.cookie_roles import role_of


async def give(context: BrowserContext, cookies: Iterable[Cookie]) -> None:
    live = [_for_browser(cookie) for cookie in cookies if cookie.is_live(clock.now())]
    try:
        if live:
            await context.add_cookies(live)
    except Error:  # one invalid cookie fails the whole call
        for cookie in live:
            with suppress(Error):
                await context.add_cookies([cookie])


async def held_by(context: BrowserContext) -> dict[tuple[str, str, str], Cookie]:
    cookies = (
        Cookie(
            each["domain"].removeprefix("."),
            each["path"],
            each["name"],
            each["value"],
            not each["domain"].startswith("."),
            each["secure"],
            each["expires"] if each["expires"] > 0 else None,
        )
        for each in await context.cookies()
    )
    return {(each.domain, each.path, each.name): each for each in cookies}


def changes(
    before: dict[tuple[str, str, str], Cookie], after: dict[tuple[str, str, str], Cookie]
) -> list[Cookie]:
    """The new and changed cookies. A deleted cookie is returned as expired."""
    gone = [structs.replace(before[key], value="", expires=0.0) for key in before.keys() - after.keys()]
    return gone + [cookie for key, cookie in after.items() if before.get(key) != cookie]


def merged(browsers: str | None, jars: str | None) -> str | None:
    """Merges two Cookie headers. The browser's values win, as they are newer."""
    if not (browsers and jars):
        return browsers or jars
    names = {pair.partition("=")[0] for pair in browsers.split("; ")}
    return "; ".join([browsers, *(pair for pair in jars.split("; ") if pair.partition("=")[0] not in names)])


def without_sessions(header: str | None) -> str | None:
    pairs = (header or "").split("; ")
    return "; ".join(pair for pair in pairs if role_of(*pair.partition("=")[::2]) != "session") or None


def _for_browser(cookie: Cookie) -> Any:
    return {
        "name": cookie.name,
        "value": cookie.value,
        "domain": cookie.domain if cookie.host_only else f".{cookie.domain}",
        "path": cookie.path,
        "secure": cookie.secure,
        "expires": cookie.expires or -1,
    }
