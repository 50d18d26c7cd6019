"""The HTTP client: checks the address, connects, sends a request, and returns the raw exchange."""

import asyncio
import re
import time
from collections.abc import Mapping
from pathlib import Path

from msgspec import structs

from hirsel.shared.base import clock
from hirsel.shared.base.errors import TransientError
from hirsel.shared.web import urls
from hirsel.shared.web.http.connection import HttpConnection, ReplyReader, StaleConnection
from hirsel.shared.web.http.cookies import cookie_key
from hirsel.shared.web.http.dialer import Dialer, Route
from hirsel.shared.web.http.dns import Resolver, known_addresses
from hirsel.shared.web.http.exchange import Exchange, sha1_label
from hirsel.shared.web.http.failure import GUARDED, ILLEGAL_REQUEST, TIMED_OUT, FetchError, UnverifiedServer
from hirsel.shared.web.http.guard import refusal
from hirsel.shared.web.http.headers import Headers, first
from hirsel.shared.web.http.pool import Pool
from hirsel.shared.web.http.proxy import Proxy, is_proxys_own, may_be_warcproxs_error, parse_proxy
from hirsel.shared.web.http.request import Request, compose, mask, secret_names, site_headers
from hirsel.shared.web.http.room import SpoolSpace
from hirsel.shared.web.http.warcprox import WarcproxDetector

# Only these methods are safe to resend, so only they may use a pooled connection, which could be stale.
_REPEATABLE = ("GET", "HEAD", "OPTIONS")
_NOT_IN_A_URL = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


class HttpClient:
    """Fetches over pooled connections. Use each client from a single event loop."""

    def __init__(self, spool_dir: Path, keep_free: int = 0) -> None:
        """A large reply is given up if it would leave the disk with less than `keep_free` bytes."""
        self._spool_dir = spool_dir
        self._room = SpoolSpace(spool_dir, keep_free)
        self._resolver = Resolver()
        self._dialer = Dialer(self._resolver, spool_dir)
        self._warcprox = WarcproxDetector(self._dialer, spool_dir)
        self._pool = Pool()

    async def addresses(self, host: str, resolve: Mapping[str, str]) -> list[str]:
        return list(await self._resolver.addresses(host, resolve))

    async def fetch(self, request: Request) -> Exchange:
        """Raises FetchError when there is no reply to archive, and TransientError when the fault is ours."""
        try:
            return await self._fetch(request)
        except UnverifiedServer:
            if request.public_headers is None:
                raise
        exchange = await self._fetch(
            structs.replace(request, headers=request.public_headers, is_secret=False)
        )
        exchange.withheld = True
        return exchange

    async def _fetch(self, request: Request) -> Exchange:
        started, began = clock.now(), time.monotonic()
        deadline = asyncio.get_running_loop().time() + request.total_timeout
        parts = _split(request.url)
        route = await self._route(request, parts, deadline)
        headers = site_headers(request, parts.authority, parts.userinfo)
        http_proxy = route.proxy if route.proxy and route.proxy.speaks_http else None
        target = parts.target
        if http_proxy and not route.secure:
            target = f"http://{parts.authority}{target}"
        archived = message = compose(request.method, target, headers, request.body)
        if http_proxy and (extra := await self._for_proxy(request, route, http_proxy)):
            message = compose(request.method, target, headers + extra, request.body)
        if masked := secret_names(headers):
            archived = compose(request.method, target, mask(headers), request.body)

        connection, reception = await self._ask(request, route, message, deadline)
        reply = reception.parser
        if http_proxy and (
            is_proxys_own(reply.status, reply.headers)
            or (
                may_be_warcproxs_error(reply.status, reply.headers)
                and await self._warcprox.recognises(http_proxy, request.idle_timeout)
            )
        ):
            reception.body.close()
            raise http_proxy.refused(route.host, reply.status, reply.headers)
        fault = reply.body.fault if reply.head else "no-status-line"
        return Exchange(
            url=request.url,
            started=started,
            seconds=time.monotonic() - began,
            address=connection.address,
            request=archived,
            masked=masked,
            cookie_key=cookie_key(first(request.headers, "Cookie")),
            status=reply.status,
            headers=reply.headers,
            head=reply.head,
            body=reception.body,
            payload_size=reception.payload_size,
            payload_digest=sha1_label(reception.digest.digest()),
            truncated=reception.truncated,
            stalled=reception.stalled,
            too_slow=reception.too_slow,
            unwanted=reception.unwanted,
            cert_problem=connection.cert_problem,
            notes=connection.notes + ([f"http:{fault}"] if fault else []),
        )

    def close(self) -> None:
        self._pool.close()
        self._resolver.close()

    async def _route(self, request: Request, parts: urls.UrlParts, deadline: float) -> Route:
        proxy = parse_proxy(request.proxy, request.proxy_ranges) if request.proxy else None
        route = Route(
            parts.host, parts.port, parts.scheme == "https", [parts.host], proxy, trusted=request.trusted
        )
        addresses = known_addresses(parts.host, request.resolve)
        if addresses is None and not (proxy and proxy.looks_up_names):
            addresses = self._resolver.cached(parts.host) or await self._look_up(parts.host, deadline)
        permitted = _permitted(parts.host, addresses, request) if addresses else None
        if proxy and proxy.speaks_http:
            # An HTTP proxy is always given the host name, not the address: a recording proxy archives that name.
            route.tunnel_headers = tuple(request.proxy_headers) if route.secure else ()
        elif permitted:
            route.destinations = permitted
        return route

    async def _look_up(self, host: str, deadline: float) -> list[str]:
        try:
            async with asyncio.timeout_at(deadline):
                return await self._resolver.addresses(host, {})
        except TimeoutError:
            raise FetchError(TIMED_OUT, f"ran out of time looking up {host}", retry=True) from None

    async def _for_proxy(self, request: Request, route: Route, proxy: Proxy) -> Headers:
        if not route.secure:
            return [*proxy.credentials, *request.proxy_headers]
        # Headers sent inside a tunnel reach the site. Only warcprox opens the tunnel and removes its own.
        if request.proxy_headers and await self._warcprox.recognises(proxy, request.idle_timeout):
            return list(request.proxy_headers)
        return []

    async def _ask(
        self, request: Request, route: Route, message: bytes, deadline: float
    ) -> tuple[HttpConnection, ReplyReader]:
        if request.method in _REPEATABLE and (kept := self._kept_connection(route)):
            try:
                return kept, await self._converse(kept, request, route, message, deadline)
            except StaleConnection:
                pass
        try:
            async with asyncio.timeout_at(deadline):
                connection = await self._dialer.connect(route, request.idle_timeout)
        except TimeoutError:
            raise FetchError(TIMED_OUT, f"ran out of time connecting to {route}", retry=True) from None
        return connection, await self._converse(connection, request, route, message, deadline)

    def _kept_connection(self, route: Route) -> HttpConnection | None:
        for destination in route.destinations:
            if connection := self._pool.take(route.key(destination)):
                return connection
        return None

    async def _converse(
        self, connection: HttpConnection, request: Request, route: Route, message: bytes, deadline: float
    ) -> ReplyReader:
        if request.is_secret and connection.cert_problem:
            self._pool.give(connection)
            raise UnverifiedServer(route.host, connection.cert_problem)
        if request.may_send and not request.may_send():
            connection.close()
            raise TransientError(f"The turn at {route} ran out while connecting, so nothing was sent.")
        reception = ReplyReader(connection, request, route, self._spool_dir, self._room)
        await reception.run(message, deadline)
        # A server may reply before reading a request's body, and would then parse the rest as the next request.
        if connection.is_open and reception.parser.reusable and not request.body:
            self._pool.give(connection)
        else:
            connection.close()
        return reception


def _split(url: str) -> urls.UrlParts:
    try:
        if not _NOT_IN_A_URL.search(url):
            parts = urls.split(url)
            reachable = parts.scheme in ("http", "https") and parts.host and 0 < parts.port < 65536
            if reachable and " " not in parts.authority + parts.target:
                return parts
    except ValueError:
        pass
    raise FetchError(ILLEGAL_REQUEST, "not an http or https URL that can be requested", retry=False)


def _permitted(host: str, addresses: list[str], request: Request) -> list[str]:
    if permitted := [address for address in addresses if refusal(address, request.allowed) is None]:
        return permitted
    raise FetchError(GUARDED, f"{host} is not fetched: {refusal(addresses[0], request.allowed)}", retry=False)
