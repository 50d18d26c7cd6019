"""Proxy addresses, SOCKS, and telling a proxy's refusal from a site's reply."""

import asyncio
import socket
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from hirsel.shared.web.http.failure import CONNECT_FAILED, FetchError
from hirsel.shared.web.http.headers import Headers, first
from hirsel.shared.web.http.request import basic_credentials

_DEFAULT_PORTS = {"http": 80, "https": 443, "socks4": 1080, "socks4a": 1080, "socks5": 1080, "socks5h": 1080}
_WARCPROX_REFUSALS = (403, 420, 430)


class Proxy(Struct, frozen=True):
    scheme: str
    host: str
    port: int
    userinfo: str
    ranges: tuple[str, ...] | None = None  # private ranges allowed for the proxy; None allows all

    def __str__(self) -> str:
        return f"the proxy {host_and_port(self.host, self.port)}"

    @property
    def speaks_http(self) -> bool:
        return self.scheme in ("http", "https")

    @property
    def looks_up_names(self) -> bool:
        return self.scheme not in ("socks4", "socks5")

    @property
    def credentials(self) -> Headers:
        return [("Proxy-Authorization", basic_credentials(self.userinfo))] if self.userinfo else []

    def refused(self, host: str, status: int, headers: Headers) -> FetchError:
        verb = "could not carry out" if status >= 500 else "refused"
        reason = f"{self} {verb} the request for {host} with status {status}"
        return FetchError(CONNECT_FAILED, reason, status >= 500 or status in (408, 429), status, headers)


def host_and_port(host: str, port: int) -> str:
    return f"[{host.strip('[]')}]:{port}" if ":" in host else f"{host}:{port}"


@lru_cache(256)
def parse_proxy(url: str, ranges: tuple[str, ...] | None = None) -> Proxy:
    """A bare host:port is an HTTP proxy."""
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.hostname and parts.scheme in _DEFAULT_PORTS:
            port = parts.port or _DEFAULT_PORTS[parts.scheme]
            return Proxy(parts.scheme, parts.hostname, port, parts.netloc.rpartition("@")[0], ranges)
    except ValueError:
        pass
    # The message leaves out the URL, which may hold a password.
    reason = f"the proxy is not SCHEME://HOST:PORT with one of the schemes {', '.join(_DEFAULT_PORTS)}"
    raise FetchError(CONNECT_FAILED, reason, retry=False)


def is_proxys_own(status: int, headers: Headers) -> bool:
    """Whether the proxy itself refused. Warcprox-Meta is no proof: `capture-metadata` adds it to relayed replies."""
    if status not in _WARCPROX_REFUSALS:
        return status == 407
    return first(headers, "warcprox-meta") is not None and not _is_relayed_by_warcprox(headers)


def may_be_warcproxs_error(status: int, headers: Headers) -> bool:
    """Whether this looks like an error page of warcprox, which uses Python's HTTP server."""
    is_pythons = status >= 400 and (first(headers, "server") or "").startswith("BaseHTTP/")
    return is_pythons and not _is_relayed_by_warcprox(headers)


def _is_relayed_by_warcprox(headers: Headers) -> bool:
    return any(name == "via" and "warcprox" in value for name, value in headers)


async def through_socks(proxy: Proxy, address: str, host: str, port: int, timeout: float) -> socket.socket:
    """A socket to `host`, by way of the SOCKS proxy at `address`."""
    from python_socks import ProxyError, ProxyType
    from python_socks.async_.asyncio import Proxy as Socks

    user, _, password = proxy.userinfo.partition(":")
    kind = ProxyType.SOCKS5 if proxy.scheme.startswith("socks5") else ProxyType.SOCKS4
    socks = Socks(kind, address, proxy.port, unquote(user), unquote(password), rdns=proxy.looks_up_names)
    try:
        async with asyncio.timeout(timeout):
            return await socks.connect(host.strip("[]"), port, timeout=timeout + 1)
    except ProxyError as error:
        reason = f"{proxy} could not reach {host_and_port(host, port)}: {error}"
        raise FetchError(CONNECT_FAILED, reason, retry=True) from error
