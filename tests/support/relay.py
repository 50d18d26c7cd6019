"""A loopback relay in front of a server, which a test can cut without disturbing other tests."""

import select
import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class Relay:
    """Use `relay.url` in place of the URL given. While cut, it drops every connection, old and new.

    While stalled, it keeps them open and passes nothing on, so that neither end is told.
    """

    def __init__(self, url):
        parts = urlsplit(url)
        self._target = (parts.hostname, parts.port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.url = url.replace(f"{parts.hostname}:{parts.port}", f"127.0.0.1:{self.port}")
        self._passing = True
        self._flowing = threading.Event()
        self._flowing.set()
        self._clients = set()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self._passing = False
        self._flowing.set()
        for client in list(self._clients):
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def stall(self):
        self._flowing.clear()

    def mend(self):
        self._passing = True
        self._flowing.set()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.cut()
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self._clients.add(client)
                threading.Thread(target=self._carry, args=(client,), daemon=True).start()

    def _carry(self, client):
        with suppress(OSError), client, socket.create_connection(self._target) as server:
            other = {client: server, server: client}
            for end in other:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while self._passing:
                source = select.select(list(other), [], [])[0][0]
                if not (data := source.recv(65536)):
                    break
                self._flowing.wait()
                other[source].sendall(data)
        self._clients.discard(client)
