"""Builds the HTTP request for a leased URL."""

import json
import random
from collections.abc import Sequence

from hirsel.shared.base import clock
from hirsel.shared.frontier.lease.claims import Task
from hirsel.shared.frontier.lease.credentials import protect
from hirsel.shared.frontier.lease.history import EarlierCapture
from hirsel.shared.rules.guesses import is_guessed
from hirsel.shared.rules.job_model import SeedSettings
from hirsel.shared.rules.order import last_hop
from hirsel.shared.rules.policy import proxy_for
from hirsel.shared.rules.video import keeps_reply, looks_at_types
from hirsel.shared.web.http import Headers, Jar, Request
from hirsel.shared.web.http.headers import first
from hirsel.shared.web.http.request import basic_credentials, is_secret_header
from hirsel.shared.web.links import Hop
from hirsel.shared.web.links.extraction import MAX_SITEMAP_BYTES
from hirsel.shared.web.robots import MAX_ROBOTS_BYTES
from hirsel.shared.web.urls import split

_OVERTIME = 1.0  # seconds that a download may run on past its seed's time limit
_LARGEST_ROBOTS = 16 * MAX_ROBOTS_BYTES
_LARGEST_GUESS = 2 * MAX_SITEMAP_BYTES


def request_for(
    task: Task,
    *,
    agents: Sequence[str],
    jar: Jar,
    opened: Sequence[str],
    seconds_left: float,
    unless_changed: EarlierCapture | None,
    for_browser: bool = False,
) -> Request:
    """With `for_browser` no cookies are added, and without a login its headers are not treated as secret."""
    settings, is_robots = task.seed.settings, task.extra.robots_for is not None
    headers = {"User-Agent": agents[0] if is_robots or len(agents) == 1 else random.choice(agents)}
    if referrer := _referrer(task):
        headers["Referer"] = referrer
    if not for_browser and (cookie := jar.header(task.url, clock.now())):
        headers["Cookie"] = cookie
    if task.seed.userinfo and split(task.url).origin == split(task.seed.url).origin:
        headers["Authorization"] = basic_credentials(task.seed.userinfo)
    if task.login and (authorization := task.login.authorization(task.url)):
        headers["Authorization"] = authorization
    if unless_changed and unless_changed.etag:
        headers["If-None-Match"] = unless_changed.etag
    if unless_changed and unless_changed.last_modified:
        headers["If-Modified-Since"] = unless_changed.last_modified
    if own := task.extra.headers:
        overridden = {name.lower() for name in own}
        headers = {name: value for name, value in headers.items() if name.lower() not in overridden} | own

    def wants(status: int, reply: Headers) -> bool:
        # The content type of a redirect or an error page says nothing about the resource.
        return not 200 <= status < 300 or keeps_reply(settings, task.url, first(reply, "content-type"))

    proxy = proxy_for(settings, task.url, task.seed.url)
    meta = settings.warcprox_meta if proxy else None
    request = Request(
        task.url,
        list(headers.items()),
        proxy=proxy,
        proxy_ranges=_ranges_for(proxy, settings) if proxy else None,
        proxy_headers=[("Warcprox-Meta", json.dumps(meta, separators=(",", ":")))] if meta else (),
        resolve=settings.resolve,
        allowed=(*settings.allow_private, *opened),
        max_size=_LARGEST_ROBOTS if is_robots else _largest(task.path, settings.max_size),
        idle_timeout=settings.idle_timeout,
        total_timeout=min(settings.fetch_timeout, seconds_left + _OVERTIME),
        last_try=None if for_browser else is_robots or task.tries > 0,
        trusted=settings.trusted_certificates + (task.login.trusted if task.login else ()),
        wants=wants if looks_at_types(settings) and last_hop(task.path) not in ("P", "M") else None,
    )
    if task.login or (own and not for_browser and any(map(is_secret_header, own))):
        protect(request, task.seed, jar)
    return request


def _largest(path: str, allowed: int) -> int:
    """The size limit. It is lower for the guess at /sitemap.xml, whose response is dropped unless it is a sitemap."""
    return min(allowed, _LARGEST_GUESS) if is_guessed(path, Hop.GUESS) else allowed


def _ranges_for(proxy: str, settings: SeedSettings) -> tuple[str, ...] | None:
    """The private address ranges that the proxy may be in."""
    if settings.proxy_ranges is not None or proxy == settings.proxy:
        return settings.proxy_ranges
    return next(rule.ranges for rule in settings.policy.proxy_rules if rule.proxy_url == proxy)


def _referrer(task: Task) -> str | None:
    """A browser's default Referer: the full URL within an origin, else the origin, and none from HTTPS to HTTP."""
    if not task.via or not task.path.rstrip("R").endswith(("L", "E")):
        return None
    # After a redirect the linking page is unknown. The URL that it linked to is usually on the same site.
    source, target = split(task.extra.chain[0] if task.extra.chain else task.via), split(task.url)
    if source.scheme == "https" and target.scheme == "http":
        return None
    return source.origin + (source.target if source.origin == target.origin else "/")
