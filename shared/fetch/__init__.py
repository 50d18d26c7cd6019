"""An HTTP/1.1 client that keeps the bytes on the wire, and the pure rules around it."""

from typing import TYPE_CHECKING

from shared.fetch.cookies import Cookie, Jar, domains_of
from shared.fetch.exchange import Exchange
from shared.fetch.failure import FetchError
from shared.fetch.guard import fixed_address, range_of, refusal
from shared.fetch.headers import Headers, retry_after
from shared.fetch.request import Request

if TYPE_CHECKING:
    from shared.fetch.client import Client
else:

    def __getattr__(name: str) -> object:
        # Those who only read WARCs need the parser, and should not pay for asyncio and ssl.
        if name != "Client":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from shared.fetch.client import Client

        return Client


__all__ = [
    "Client",
    "Cookie",
    "Exchange",
    "FetchError",
    "Headers",
    "Jar",
    "Request",
    "domains_of",
    "fixed_address",
    "range_of",
    "refusal",
    "retry_after",
]
