"""Sites on loopback addresses that answer with exact bytes and log what they were asked."""

import asyncio
import random
import ssl
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from http import HTTPStatus
from itertools import pairwise


@dataclass
class Hit:
    method: str
    target: str
    headers: dict[str, str]
    head: bytes
    body: bytes
    started: float
    answered: float = 0.0


class Close(bytes):
    """A reply after which the server closes the connection."""


Reply = bytes | Iterable[bytes]  # an iterable is streamed, and then the connection closes
Handler = Callable[[Hit], Reply]


def response(
    body: str | bytes, type: str = "text/html", status: int = 200, headers: Iterable[str] = ()
) -> bytes:
    payload = body.encode() if isinstance(body, str) else body
    lines = [f"HTTP/1.1 {status} {HTTPStatus(status).phrase}", f"Content-Type: {type}", *headers]
    return "\r\n".join([*lines, f"Content-Length: {len(payload)}", "", ""]).encode() + payload


def prose(key: str, words: int = 60) -> str:
    """Text that differs for every key, so that no two ordinary pages look like a trap."""
    rng = random.Random(key)
    return " ".join("".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(3, 9))) for _ in range(words))


def links(*targets: str) -> str:
    return "".join(f'<a href="{target}">link</a> ' for target in targets)


class Site:
    def __init__(self, host: str) -> None:
        self.host = host
        self.port = 0
        self.scheme = "http"
        self.latency = 0.0
        self.hits: list[Hit] = []
        self.routes: dict[str, Reply | Handler] = {}
        self.fallback: Handler = lambda hit: response("not here", "text/plain", 404)

    def url(self, path: str = "/") -> str:
        return f"{self.scheme}://{self.host}:{self.port}{path}"

    def html(self, path: str, markup: str = "") -> str:
        return f"<!doctype html><title>{path}</title><body><p>{prose(self.host + path)}</p>{markup}"

    def page(self, path: str, markup: str = "") -> None:
        self.routes[path] = response(self.html(path, markup))

    def pages(self, *paths: str) -> tuple[str, ...]:
        for path in paths:
            self.page(path)
        return paths

    def file(self, path: str, body: str | bytes, type: str, headers: Iterable[str] = ()) -> None:
        self.routes[path] = response(body, type, headers=headers)

    def images(self, *paths: str) -> tuple[str, ...]:
        for path in paths:
            self.file(path, b"\x89PNG\r\n\x1a\n" + (self.host + path).encode(), "image/png")
        return paths

    def redirect(self, path: str, location: str, status: int = 302) -> None:
        self.routes[path] = response("", status=status, headers=[f"Location: {location}"])

    def asked(self, target: str) -> int:
        return sum(hit.target == target for hit in self.hits)

    def strays(self) -> list[str]:
        """Requests for things that the site never mentioned."""
        customary = {"/robots.txt", "/favicon.ico", "/sitemap.xml"}
        return [h.target for h in self.hits if h.target not in self.routes and h.target not in customary]

    def shortest_rest(self, after: int = 0) -> float:
        """The least time between the end of one answer and the start of the next request."""
        hits = sorted(self.hits, key=lambda hit: hit.started)[after:]
        return min(b.started - a.answered for a, b in pairwise(hits))

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while await self._answer(await _read_request(reader), writer):
                pass
        except (OSError, asyncio.IncompleteReadError, asyncio.LimitOverrunError, ValueError):
            pass
        except asyncio.CancelledError:  # the web is closing
            writer.transport.abort()
        finally:
            writer.close()

    async def _answer(self, hit: Hit, writer: asyncio.StreamWriter) -> bool:
        self.hits.append(hit)
        if self.latency:
            await asyncio.sleep(self.latency)
        route = self.routes.get(hit.target, self.fallback)
        reply = route(hit) if callable(route) else route
        if hit.method == "HEAD" and isinstance(reply, bytes):
            reply = reply.partition(b"\r\n\r\n")[0] + b"\r\n\r\n"
        for piece in [reply] if isinstance(reply, bytes) else reply:
            hit.answered = time.monotonic()  # before the write: a late clock must not shorten a rest
            writer.write(piece)
            await writer.drain()
            await asyncio.sleep(0)
        return type(reply) is bytes and hit.headers.get("connection", "").lower() != "close"


async def _read_request(reader: asyncio.StreamReader) -> Hit:
    head = await reader.readuntil(b"\r\n\r\n")
    started = time.monotonic()
    first, *rest = head.decode("latin-1").split("\r\n")
    method, target, _ = first.split(" ")
    headers = {k.lower(): v.strip() for k, _, v in (line.partition(":") for line in rest if line)}
    body = await reader.readexactly(int(headers.get("content-length", 0)))
    return Hit(method, target, headers, head, body, started)


class Web:
    """Hands out sites, each on a loopback address of its own."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._network = f"127.{random.randint(20, 250)}"
        self._count = 0
        self._servers: list[asyncio.Server] = []
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def site(self, tls: ssl.SSLContext | None = None, host: str | None = None) -> Site:
        block, number = divmod(self._count, 250)
        self._count += 1
        site = Site(host or f"{self._network}.{block}.{number + 1}")
        start = asyncio.start_server(site.serve, site.host, 0, ssl=tls)
        self._servers.append(asyncio.run_coroutine_threadsafe(start, self._loop).result())
        site.port = self._servers[-1].sockets[0].getsockname()[1]
        site.scheme = "https" if tls else "http"
        return site

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._shut)
        self._thread.join(5)  # a handler that blocks holds the loop, and must not hold the test run
        if not self._thread.is_alive():
            self._loop.close()

    def _shut(self) -> None:
        for server in self._servers:
            server.close()
        for task in asyncio.all_tasks(self._loop):
            task.cancel()
        self._loop.call_later(0.005, self._loop.stop)
