"""Making new connections: direct or through a proxy, plain or TLS."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from functools import partial
from pathlib import Path

from cachetools import TTLCache
from msgspec import Struct

from hirsel.shared.web.http.connection import HttpConnection, ReplyReader
from hirsel.shared.web.http.dns import Resolver
from hirsel.shared.web.http.failure import CONNECT_FAILED, GUARDED, FetchError, in_words, raise_if_our_own
from hirsel.shared.web.http.guard import refusal
from hirsel.shared.web.http.proxy import Proxy, host_and_port, through_socks
from hirsel.shared.web.http.request import Request, compose
from hirsel.shared.web.http.tls import Tls, start_tls

MAX_ADDRESSES_TRIED = 4
FALL_BACK_AFTER = 4.0
REMEMBER_ADDRESS = 300.0


class Route(Struct):
    """Where a request goes. `destinations` have passed the guard: addresses, or a name left to the proxy."""

    host: str
    port: int
    secure: bool
    destinations: list[str]
    proxy: Proxy | None = None
    tunnel_headers: tuple[tuple[str, str], ...] = ()
    trusted: tuple[str, ...] = ()

    def __str__(self) -> str:
        site = host_and_port(self.host, self.port)
        return f"{site} through {self.proxy}" if self.proxy else site

    def key(self, destination: str) -> Hashable:
        """The pool key. It includes the destination, so that reuse cannot bypass the guard or `resolve`."""
        return (self.host, self.port, self.secure, destination, self.proxy, self.tunnel_headers, self.trusted)


class Dialer:
    def __init__(self, resolver: Resolver, spool_dir: Path) -> None:
        self._resolver = resolver
        self._spool_dir = spool_dir
        self._tls = Tls()
        self._last_good: TTLCache[str, str] = TTLCache(maxsize=20_000, ttl=REMEMBER_ADDRESS)

    async def connect(self, route: Route, timeout: float) -> HttpConnection:
        return await self._first_of(route.destinations, str(route), partial(self._to, route), timeout)

    async def to_http_proxy(self, proxy: Proxy, timeout: float) -> HttpConnection:
        async def dial(address: str, patience: float) -> HttpConnection:
            connection = await _open(address, proxy.port, patience)
            if proxy.scheme == "http":
                return connection
            # The proxy gets credentials and all our traffic, so unlike a site's, its certificate must verify.
            return await start_tls(connection, self._tls.strict, proxy.host, timeout)

        return await self._first_of(await self._addresses_of(proxy), str(proxy), dial, timeout)

    async def _first_of(
        self,
        addresses: list[str],
        peer: str,
        dial: Callable[[str, float], Awaitable[HttpConnection]],
        timeout: float,
    ) -> HttpConnection:
        last_good = self._last_good.get(peer)
        order = sorted(addresses, key=lambda address: address != last_good)[:MAX_ADDRESSES_TRIED]
        causes = []
        for address in order:
            try:
                connection = await dial(
                    address, timeout if address == order[-1] else min(timeout, FALL_BACK_AFTER)
                )
            except (OSError, ValueError) as error:  # ValueError: a name that TLS or SOCKS cannot carry
                raise_if_our_own(error)
                causes.append(in_words(error))
            else:
                if len(order) > 1:
                    self._last_good[peer] = address
                return connection
        reason = f"cannot connect to {peer}: {'; '.join(dict.fromkeys(causes))}"
        raise FetchError(CONNECT_FAILED, reason, retry=True)

    async def _to(self, route: Route, destination: str, timeout: float) -> HttpConnection:
        dial = partial(self._plain, route, destination, timeout)
        connection = await (
            self._tls.connect(dial, route.host, route.port, timeout, route.trusted)
            if route.secure
            else dial()
        )
        connection.key = route.key(destination)
        connection.address = None if route.proxy else destination
        return connection

    async def _plain(self, route: Route, destination: str, timeout: float) -> HttpConnection:
        proxy = route.proxy
        if proxy is None:
            return await _open(destination, route.port, timeout)
        if not proxy.speaks_http:
            return await self._socks(proxy, destination, route.port, timeout)
        connection = await self.to_http_proxy(proxy, timeout)
        if route.secure:
            await self._tunnel(connection, route, proxy, timeout)
        return connection

    async def _socks(self, proxy: Proxy, destination: str, port: int, timeout: float) -> HttpConnection:
        async def dial(address: str, patience: float) -> HttpConnection:
            sock = await through_socks(proxy, address, destination, port, patience)
            return (await asyncio.get_running_loop().create_connection(HttpConnection, sock=sock))[1]

        return await self._first_of(await self._addresses_of(proxy), str(proxy), dial, timeout)

    async def _tunnel(self, connection: HttpConnection, route: Route, proxy: Proxy, timeout: float) -> None:
        target = host_and_port(route.host, route.port)
        limits = Request(target, method="CONNECT", idle_timeout=timeout, total_timeout=timeout)
        reception = ReplyReader(connection, limits, str(proxy), self._spool_dir)
        try:
            message = compose(
                "CONNECT", target, [("Host", target), *proxy.credentials, *route.tunnel_headers]
            )
            await reception.run(message, asyncio.get_running_loop().time() + timeout)
        except FetchError as error:
            connection.close()
            raise FetchError(CONNECT_FAILED, error.reason, error.retry) from error
        reply = reception.parser
        if not (reply.head and 200 <= reply.status < 300):
            connection.close()
            raise proxy.refused(target, reply.status, reply.headers)

    async def _addresses_of(self, proxy: Proxy) -> list[str]:
        try:
            addresses = await self._resolver.addresses(proxy.host, {})
        except FetchError as error:
            raise FetchError(CONNECT_FAILED, f"cannot reach {proxy}: {error.reason}", retry=True) from error
        permitted = [each for each in addresses if proxy.ranges is None or not refusal(each, proxy.ranges)]
        if not permitted:
            reason = f"{proxy} is at {addresses[0]}, a private address that this server does not allow"
            raise FetchError(GUARDED, reason, retry=False)
        return permitted


async def _open(address: str, port: int, timeout: float) -> HttpConnection:
    async with asyncio.timeout(timeout):
        return (await asyncio.get_running_loop().create_connection(HttpConnection, address, port))[1]
