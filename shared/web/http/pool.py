"""Idle connections, kept for the next request to the same place."""

import asyncio
from collections import OrderedDict
from collections.abc import Hashable
from time import monotonic

from hirsel.shared.web.http.connection import HttpConnection

MAX_IDLE = 1024
MAX_IDLE_PER_KEY = 6
IDLE_SECONDS = 15.0


class Pool:
    def __init__(self) -> None:
        self._by_key: dict[Hashable, list[HttpConnection]] = {}
        self._expiries: OrderedDict[HttpConnection, float] = OrderedDict()
        self._sweeper: asyncio.TimerHandle | None = None
        self._closed = False

    def take(self, key: Hashable) -> HttpConnection | None:
        while idle := self._by_key.get(key):
            connection = idle[-1]
            self._remove(connection)
            if connection.is_open:
                return connection
        return None

    def give(self, connection: HttpConnection) -> None:
        if self._closed or len(self._by_key.get(connection.key, ())) >= MAX_IDLE_PER_KEY:
            connection.close()
            return
        connection.was_used = True
        self._by_key.setdefault(connection.key, []).append(connection)
        self._expiries[connection] = monotonic() + IDLE_SECONDS
        if len(self._expiries) > MAX_IDLE:
            self._close_oldest()
        if self._sweeper is None:
            self._sweep()

    def close(self) -> None:
        self._closed = True
        if self._sweeper is not None:
            self._sweeper.cancel()
        while self._expiries:
            self._close_oldest()

    def _sweep(self) -> None:
        while self._expiries and next(iter(self._expiries.values())) <= monotonic():
            self._close_oldest()
        loop = asyncio.get_running_loop()
        self._sweeper = loop.call_later(IDLE_SECONDS / 10, self._sweep) if self._expiries else None

    def _close_oldest(self) -> None:
        connection = next(iter(self._expiries))
        self._remove(connection)
        connection.close()

    def _remove(self, connection: HttpConnection) -> None:
        del self._expiries[connection]
        idle = self._by_key[connection.key]
        idle.remove(connection)
        if not idle:
            del self._by_key[connection.key]
