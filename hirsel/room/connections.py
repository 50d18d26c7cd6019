"""Bounds on the connections of anonymous readers. Uvicorn has none for one that never finishes its request."""

import asyncio
from collections.abc import Sequence
from ipaddress import ip_address, ip_network
from typing import ClassVar

from uvicorn.protocols.http.h11_impl import H11Protocol

from hirsel.server.accounts.attempts import address_of
from hirsel.server.live.uvicorn_server import drop_when_deaf

MOST_CONNECTIONS = 1000
MOST_FROM_ONE_ADDRESS = 100  # a proxy, which speaks for many, has no such bound
SECONDS_FOR_A_REQUEST = 20.0

_THIS_MACHINE = ("127.0.0.1/32", "::1/128")


def proxies_among(trusted: Sequence[str]) -> tuple[str, ...]:
    """Whose X-Forwarded-For is believed. In the room it only shares out time, so this machine always is."""
    return (*_THIS_MACHINE, *trusted)


class BoundedProtocol(H11Protocol):
    proxies: ClassVar[Sequence[str]] = ()
    _reader: str | None = None
    _deadline: asyncio.TimerHandle | None = None

    @classmethod
    def trusting(cls, trusted: Sequence[str]) -> type["BoundedProtocol"]:
        return type(cls.__name__, (cls,), {"proxies": proxies_among(trusted)})

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        peer = (self.client[0] if self.client else "::").removeprefix("::ffff:")
        if not any(ip_address(peer) in ip_network(each) for each in self.proxies):
            self._reader = address_of(peer, "", ())
        own = sum(getattr(each, "_reader", None) == self._reader for each in self.connections if self._reader)
        if len(self.connections) > MOST_CONNECTIONS or own > MOST_FROM_ONE_ADDRESS:
            transport.abort()
        else:
            drop_when_deaf(transport)
            self._await_request()

    def on_response_complete(self) -> None:
        self._await_request()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._deadline:
            self._deadline.cancel()
        super().connection_lost(exc)

    def _await_request(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._deadline = self.loop.call_later(SECONDS_FOR_A_REQUEST, self._close_unless_answering)

    def _close_unless_answering(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self.transport.close()  # after what is still to be sent
