"""Running the application in a thread, and telling the other nodes where it is."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from hirsel.server.auth import ServerKeys
from hirsel.server.live.uvicorn_server import WEBSOCKETS, QuietServer, registered
from hirsel.server.sockets import url_of
from hirsel.shared.archive.remote_records import announce, withdraw
from hirsel.shared.base.errors import HirselError, TransientError
from hirsel.shared.jobs import saved
from hirsel.shared.runtime.services import Services

MAX_REQUEST_HEAD = 256 * 1024
GRACE_SECONDS = 3


class ServerThread:
    """Uvicorn in a thread. `options` are its own."""

    def __init__(self, app: ASGIApp, listener: socket.socket, **options: Any) -> None:
        self.url = url_of(listener)
        config = uvicorn.Config(
            app,
            interface="asgi3",
            lifespan="off",
            log_config=None,
            log_level="warning",
            access_log=False,  # a path may hold a key, or tell what someone reads
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=GRACE_SECONDS,
            **options,
        )
        self._uvicorn = QuietServer(config)
        self._thread = threading.Thread(target=self._uvicorn.run, args=([listener],), daemon=True)
        self._thread.start()

    def tend(self) -> None:
        if not self._thread.is_alive():
            raise HirselError("The HTTP server has stopped. The lines above say why.")

    def stop(self) -> None:
        self._uvicorn.stop()
        self._thread.join(GRACE_SECONDS + 2)


class Server(ServerThread):
    def __init__(self, app: ASGIApp, listener: socket.socket) -> None:
        super().__init__(
            app,
            listener,
            http="h11",
            timeout_keep_alive=30,  # longer than clients' own, so none reuses a closing connection
            h11_max_incomplete_event_size=MAX_REQUEST_HEAD,
            **WEBSOCKETS,
        )


@contextmanager
def running_server(
    services: Services,
    keyring: ServerKeys,
    listener: socket.socket,
    replay_url: str | None = None,
    room_url: str | None = None,
) -> Iterator[Server]:
    from hirsel.server.app import create_app  # slow to import, and QA's server does without it

    settings = services.settings
    outside_url = settings.records_url or url_of(listener, if_everywhere=socket.gethostname())
    server = Server(create_app(services, keyring, replay_url, room_url), listener)
    try:
        with services.db.write() as tx:
            announce(tx, settings.node, outside_url, keyring.node_key)
            saved.allow_ranges(tx, settings.server.api_allow_private)
        with registered(services):
            yield server
    finally:
        with suppress(TransientError), services.db.write() as tx:
            withdraw(tx, settings.node, keyring.node_key)
        server.stop()
