"""A client, and loopback servers that share its event loop."""

import asyncio
from contextlib import suppress

import uvloop

from hirsel.shared.web.http import Request, range_of
from hirsel.shared.web.http.client import HttpClient


class Rig:
    def __init__(self, folder):
        self.runner = asyncio.Runner(loop_factory=uvloop.new_event_loop)
        self.client = HttpClient(folder)
        self.heard = []
        self.writers = []
        self.servers = []

    def fetch(self, url, **options):
        options = {"allowed": range_of("127.0.0.1"), "idle_timeout": 5, **options}
        return self.runner.run(self.client.fetch(Request(url, **options)))

    def serve(self, handle, host="127.0.0.1", tls=None):
        async def guarded(reader, writer):
            self.writers.append(writer)
            with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
                await handle(reader, writer)
            writer.close()

        self.servers.append(self.runner.run(asyncio.start_server(guarded, host, 0, ssl=tls)))
        return self.servers[-1].sockets[0].getsockname()[1]

    def site(self, *replies, **options):
        """Each connection gets these replies in turn, and is then closed. None is silence."""

        async def handle(reader, writer):
            for reply in replies:
                self.heard.append(await reader.readuntil(b"\r\n\r\n"))
                writer.write(await reader.read() if reply is None else reply)

        return self.serve(handle, **options)

    def proxy(self, port, role="other", tls=None):
        """Tunnels everything to one loopback port."""

        async def handle(reader, writer):
            self.heard.append(await reader.readuntil(b"\r\n\r\n"))
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            if self.heard[-1].startswith(b"CONNECT"):
                await relay(reader, writer, port)
            else:
                writer.write(b'{"role": "%s"}' % role.encode())

        return self.serve(handle, tls=tls)

    def socks(self, port, login=None):
        """`login` is the bytes of SOCKS 5's user and password that it insists on."""

        async def handle(reader, writer):
            hello = await reader.read(999)
            if hello[0] == 5:
                writer.write(b"\5\2" if login else b"\5\0")
                if login:
                    is_known = await reader.read(999) == login
                    writer.write(b"\1\0" if is_known else b"\1\1")
                    if not is_known:
                        return
                await reader.read(999)
            writer.write(b"\5\0\0\1" + bytes(6) if hello[0] == 5 else b"\0\x5a" + bytes(6))
            await relay(reader, writer, port)

        return self.serve(handle)

    def close(self):
        self.client.close()
        for server in self.servers:
            server.close()
        self.runner.close()


async def relay(reader, writer, port):
    async def pump(source, sink):
        try:
            while (data := await source.read(65536)) and not sink.is_closing():
                sink.write(data)
        finally:
            sink.close()

    far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
    await asyncio.gather(pump(reader, far_writer), pump(far_reader, writer), return_exceptions=True)
