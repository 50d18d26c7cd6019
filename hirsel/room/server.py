"""Running the reading room beside the console. It loads its pages, and starts its pywb, when a reader first asks."""

import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from starlette.types import ASGIApp, Receive, Scope, Send

from hirsel.replay.process import Replay
from hirsel.room.connections import BoundedProtocol
from hirsel.server.sockets import listen
from hirsel.server.thread import ServerThread
from hirsel.shared.base.open_files import raise_file_limit
from hirsel.shared.runtime.services import Services

_MAX_REQUEST_HEAD = 64 * 1024
_KEEP_ALIVE = 10


class PublicReplay:
    """A pywb whose only index is the public one, so that none of its routes or guesses can find anything else."""

    def __init__(self, python: Path, folder: Path, *, server_url: str, key: str) -> None:
        self._python, self._folder, self._server_url, self._key = python, folder, server_url, key
        self._lock = threading.Lock()
        self._running = ExitStack()
        self._replay: Replay | None = None

    def url(self) -> str:
        """Starts it, if this is the first time."""
        with self._lock:
            if self._replay is None:
                replay = Replay(
                    self._python,
                    self._running.enter_context(listen("127.0.0.1", 0, "")),
                    self._folder,
                    server_url=self._server_url,
                    key=self._key,
                    allowed=["127.0.0.1"],  # under any name, since the room passes on the reader's Host
                    index="/cdx/public",
                    scripts=["room/frame.js"],
                )
                self._replay = self._running.enter_context(replay)
            return self._replay.url

    def tend(self) -> None:
        if self._replay:
            self._replay.tend()

    def close(self) -> None:
        with self._lock:
            self._running.close()


class _LazyRoom:
    def __init__(self, services: Services, replay: PublicReplay | None) -> None:
        self._services, self._replay = services, replay

    @cached_property
    def _app(self) -> ASGIApp:
        from hirsel.room.app import create_room

        raise_file_limit()  # or readers could take the files that the console needs
        return create_room(self._services, self._replay.url if self._replay else None)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)


@contextmanager
def running_room(
    services: Services, listener: socket.socket, replay: PublicReplay | None
) -> Iterator[ServerThread]:
    server = ServerThread(
        _LazyRoom(services, replay),
        listener,
        http=BoundedProtocol.trusting(services.settings.accounts.trusted_proxies),
        ws="none",
        timeout_keep_alive=_KEEP_ALIVE,
        h11_max_incomplete_event_size=_MAX_REQUEST_HEAD,
    )
    try:
        yield server
    finally:
        server.stop()
        if replay:
            replay.close()
