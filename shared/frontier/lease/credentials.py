"""Where a seed's secrets may travel: never over unverified TLS, and never from an HTTPS seed to HTTP."""

from collections.abc import Sequence

from hirsel.shared.base import clock
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.rules.walls import site_of
from hirsel.shared.web.http import Cookie, Exchange, Headers, Jar, Request
from hirsel.shared.web.http.request import is_secret_header
from hirsel.shared.web.urls import split

NOT_HTTPS = (
    "the password would have gone to an http:// address, though the seed is HTTPS."
    " If the site has no HTTPS login, give the seed as http://"
)


def is_https(seed: SeedRow) -> bool:
    """Also true of an http seed that has moved to the https side of its own site."""
    if seed.url.startswith("https:"):
        return True
    site = site_of(split(seed.url).host)
    landings = map(split, (seed.landings or "").split())
    return any(each.scheme == "https" and site_of(each.host) == site for each in landings)


def is_downgrade(seed: SeedRow, url: str) -> bool:
    return url.startswith("http:") and is_https(seed)


def is_exposed(seed: SeedRow, exchange: Exchange) -> bool:
    """Whether the exchange could have been read or forged: it used unverified TLS, or HTTP for an HTTPS seed."""
    return exchange.cert_problem is not None or is_downgrade(seed, exchange.url)


def protect(request: Request, seed: SeedRow, jar: Jar) -> None:
    """Arranges for the request's secret headers to be left out if the connection is not safe for them."""
    is_plain = request.url.startswith("http:")
    if is_plain and not is_https(seed):
        return
    public = _public(request.headers, jar.header(request.url, clock.now(), private=False))
    if is_plain:
        request.headers = public
    elif set(public) != set(request.headers):
        request.is_secret, request.public_headers = True, public


def take_cookies(jar: Jar, seed: SeedRow, exchange: Exchange) -> list[Cookie]:
    """Stores a login's cookies. A cookie from an exposed exchange is not private, and cannot replace one that is."""
    private = not is_exposed(seed, exchange)
    secure = private and is_https(seed)
    return jar.store(exchange.url, exchange.headers, clock.now(), private=private, secure=secure)


def _public(headers: Sequence[tuple[str, str]], cookie: str | None) -> Headers:
    kept = [
        (name, value) for name, value in headers if name.lower() != "cookie" and not is_secret_header(name)
    ]
    had_cookie = any(name.lower() == "cookie" for name, _ in headers)
    return [*kept, ("Cookie", cookie)] if cookie and had_cookie else kept
