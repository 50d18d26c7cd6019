"""Reading WARC bytes from the node that has them. Each node's server announces itself in the database."""

import io
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from hirsel.shared.base.errors import TransientError
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.runtime.db.database import Database, Tx
from hirsel.shared.web.warc.ranges import BadRange, ByteRange, OpenRange

if TYPE_CHECKING:
    import httpx

CONNECT_SECONDS = 3
SILENT_SECONDS = 15
SHUNNED_SECONDS = 10

_CONTENT_RANGE = re.compile(r"bytes (\d{1,18})-(\d{1,18})/(\d{1,18}|\*)")
# Nodes that timed out are skipped for a while. Otherwise each of their captures would cost another timeout.
_silent_until: dict[str, float] = {}


class NodeFault(TransientError):
    """A node could not supply a WARC. `gone` means that it answered, and no longer has the file."""

    def __init__(
        self, name: str, node: str, cause: str, remedy: Remedy | None = None, *, gone: bool = False
    ) -> None:
        super().__init__(f"{name} is on {node}, which {cause}.", remedy)
        self.gone = gone


def announce(tx: Tx, node: str, url: str, key: str) -> None:
    """Publishes a node's URL and access key in the database, for other nodes. The key only allows reading WARCs."""
    tx.run("DELETE FROM nodes WHERE name = :name", name=node)
    tx.run(
        "INSERT INTO nodes (name, url, key, started_at) VALUES (:name, :url, :key, :now)",
        name=node,
        url=url.rstrip("/"),
        key=key,
        now=tx.now,
    )


def withdraw(tx: Tx, node: str, key: str) -> None:
    tx.run("DELETE FROM nodes WHERE name = :name AND key = :key", name=node, key=key)


@contextmanager
def open_remote_range(db: Database, node: str, name: str, wanted: ByteRange) -> Iterator[OpenRange]:
    """Opens a byte range of a WARC on another node. Raises NodeFault, as may reading the stream."""
    import httpx

    with db.read() as tx:
        server = tx.one("SELECT url, key FROM nodes WHERE name = :name", name=node)
    if server is None:
        raise NodeFault(name, node, "serves no records", Remedy(Action.SERVE_RECORDS))
    if time.monotonic() < _silent_until.get(server.url, 0):
        raise NodeFault(name, node, f"did not answer at {server.url} a moment ago")
    headers = {"Range": wanted.header(), "Authorization": f"Bearer {server.key}"}
    url = f"{server.url}/warcs/{quote(name, safe='')}"
    try:
        with _client(os.getpid()).stream("GET", url, headers=headers) as response:
            yield _range_in(response, wanted, name, node)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        if isinstance(error, httpx.TimeoutException):
            _silent_until[server.url] = time.monotonic() + SHUNNED_SECONDS
        raise NodeFault(name, node, f"does not answer at {server.url} ({error})") from error


@cache
def _client(process: int) -> "httpx.Client":
    """One client per process id, as a forked child must not share its parent's connections."""
    import httpx

    return httpx.Client(
        timeout=httpx.Timeout(SILENT_SECONDS, connect=CONNECT_SECONDS),
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=32),
        headers={"Accept-Encoding": "identity"},
        trust_env=False,  # a proxy meant for crawling must not see the key
    )


def _range_in(response: "httpx.Response", wanted: ByteRange, name: str, node: str) -> OpenRange:
    status = response.status_code
    if status == 410:
        raise NodeFault(name, node, "no longer has it", gone=True)
    if status == 416:
        raise BadRange(f"The range is outside {name}.")
    if status not in (200, 206):
        raise NodeFault(
            name, node, f"answered {status}", Remedy(Action.CHECK_SETTING, "HIRSEL_RECORDS_URL there")
        )
    found = _CONTENT_RANGE.fullmatch(response.headers.get("content-range", ""))
    if status == 200 or not found or wanted.first not in (None, int(found[1])):
        raise NodeFault(name, node, "sent other bytes than were asked for. A proxy may be dropping Range")
    first, last = int(found[1]), int(found[2])
    if wanted.first is not None and wanted.last is not None:
        last = min(last, wanted.last)
    body = io.BufferedReader(_Body(response.iter_raw(), last + 1 - first, name, node))
    return OpenRange(body, first, last + 1 - first, None if found[3] == "*" else int(found[3]))


class _Body(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes], length: int, name: str, node: str) -> None:
        self._pieces, self._left, self._name, self._node = pieces, length, name, node
        self._unread = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._left and not self._unread:
            self._unread = memoryview(self._next_piece())
            if not self._unread:  # else it would look like a damaged record
                raise NodeFault(self._name, self._node, "broke off its answer")
        size = min(len(buffer), len(self._unread), self._left)
        buffer[:size], self._unread = self._unread[:size], self._unread[size:]
        self._left -= size
        if size and not self._left:
            self._next_piece()  # read to the end, so that the connection can be reused
        return size

    def _next_piece(self) -> bytes:
        import httpx

        try:
            return next(self._pieces, b"")
        except httpx.HTTPError as error:
            raise NodeFault(self._name, self._node, f"broke off its answer ({error})") from error
