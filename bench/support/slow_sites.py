"""Sites that answer slowly, and note who asked for what and when, on one clock."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import groupby, pairwise
from socketserver import TCPServer
from typing import NamedTuple

LINKS_AHEAD = 12  # on /wide/ pages. /chain…/ pages link only to the next, so each needs a lease of its own
COOKIE_SECONDS = 120


class Hit(NamedTuple):
    site: str
    began: float
    ended: float
    url: str
    client: str
    cookie: str | None


class Sites(ThreadingHTTPServer):
    """Pages lead on without end while `growing`."""

    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("0.0.0.0", 80), _Page)  # an isolated network has only our own addresses
        self.latency = 0.0
        self.growing = True
        self.hits: list[Hit] = []
        self.linked: set[str] = set()

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # without looking up its own name

    def rate(self, began: float, ended: float) -> float:
        """Pages a second. One that straddles either end counts in part."""
        shares = (
            max(0.0, min(hit.ended, ended) - max(hit.began, began)) / (hit.ended - hit.began)
            for hit in list(self.hits)
            if "/wide/" in hit.url
        )
        return sum(shares) / (ended - began)


class _Page(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Sites

    def handle(self) -> None:
        with suppress(ConnectionError):  # as when a machine is switched off at the end
            super().handle()

    def do_GET(self) -> None:
        began, sites, site = time.time(), self.server, self.connection.getsockname()[0]
        folder, _, number = self.path.rpartition("/")
        links, cookie = [], ""
        if number.isdigit():
            time.sleep(sites.latency)
            ahead = (LINKS_AHEAD if folder == "/wide" else 1) if sites.growing else 0
            links = [f"http://{site}{folder}/{int(number) + step}" for step in range(1, ahead + 1)]
            cookie = f"Set-Cookie: session={number}; Path={folder}; Max-Age={COOKIE_SECONDS}\r\n"
        sites.linked.update(links)
        body = f"<title>{self.path}</title>" + "".join(f'<a href="{link}">on</a>' for link in links)
        head = f"HTTP/1.1 {200 if cookie else 404} -\r\nContent-Type: text/html\r\nContent-Length: {len(body)}\r\n"
        # Noted before the answer is sent, so that a stall here cannot make the next rest look short.
        url, client = f"http://{site}{self.path}", self.client_address[0]
        sites.hits.append(Hit(site, began, time.time(), url, client, self.headers["Cookie"]))
        self.wfile.write(f"{head}{cookie}\r\n{body}".encode())


@contextmanager
def slow_sites() -> Iterator[Sites]:
    with ExitStack() as stack:
        sites = stack.enter_context(Sites())
        threading.Thread(target=sites.serve_forever, daemon=True).start()
        stack.callback(sites.shutdown)
        yield sites


def neighbours(hits: Sequence[Hit]) -> list[tuple[Hit, Hit]]:
    """Each request with the next to the same site."""
    return [pair for _, own in groupby(sorted(hits), lambda hit: hit.site) for pair in pairwise(own)]


def most_at_once(hits: Sequence[Hit]) -> int:
    return max(sum(other.began <= hit.began < other.ended for other in hits) for hit in hits)
