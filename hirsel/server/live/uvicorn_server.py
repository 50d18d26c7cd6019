"""Uvicorn, set up for subscriptions and for costing nothing while idle."""

import asyncio
import socket
import time
from contextlib import AbstractContextManager, suppress
from typing import Any

import uvicorn
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from hirsel.server.live.requests import MAX_REQUEST
from hirsel.shared.curation.reports import fetch_counts
from hirsel.shared.runtime.heartbeats import activity
from hirsel.shared.runtime.heartbeats.heartbeat import heartbeat
from hirsel.shared.runtime.services import Services

DEAF_SECONDS = 60  # a client that reads nothing for this long is dropped
_TALLYING_TIME = 1.0  # seconds in each heartbeat, when there is much to catch up with


def drop_when_deaf(transport: asyncio.BaseTransport) -> None:
    """Drops a client that has stopped reading. A normal close would wait for ever to flush its data."""
    if option := getattr(socket, "TCP_USER_TIMEOUT", None):
        with suppress(OSError):
            transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, option, DEAF_SECONDS * 1000)


class _ImpatientProtocol(WebSocketsSansIOProtocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        drop_when_deaf(transport)


WEBSOCKETS: dict[str, Any] = {
    "ws": _ImpatientProtocol,
    "ws_max_size": MAX_REQUEST,
    "ws_ping_timeout": DEAF_SECONDS,
    "ws_per_message_deflate": False,  # compression would be repeated for each subscriber
}


class QuietServer(uvicorn.Server):
    """A server that wakes once a second when idle. Uvicorn's own polls ten times a second for a stop."""

    _loop: asyncio.AbstractEventLoop | None = None

    async def main_loop(self) -> None:
        self._stopping = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        activity.loops.add(self._loop)
        while not await self.on_tick(0):  # which also renews the Date header
            with suppress(TimeoutError):
                async with asyncio.timeout(1):
                    await self._stopping.wait()

    def stop(self) -> None:
        """Asks the server to stop. Safe to call from any thread."""
        self.should_exit = True
        if self._loop:
            with suppress(RuntimeError):  # it has stopped already
                self._loop.call_soon_threadsafe(self._stopping.set)


def registered(services: Services) -> AbstractContextManager[None]:
    """Lists the server among the agents, and keeps the counts of fetches up to date."""

    def tally() -> None:
        deadline = time.monotonic() + _TALLYING_TIME
        while fetch_counts.catch_up(services.db) and time.monotonic() < deadline:
            pass

    return heartbeat(services, "server", first=0.2, chore=tally)
