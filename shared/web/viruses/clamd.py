"""A client for clamd, ClamAV's daemon, over a Unix socket or TCP."""

import gzip
import re
import socket
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from hirsel.shared.base.errors import TransientError

CONNECT_SECONDS = 5
ANSWER_SECONDS = 180  # clamd gives up on a file after 120 by default
_LONGEST_ANSWER = 4096
_TOO_DEEP = 101  # layers of packing: more than the highest MaxRecursion that clamd takes


class ScannerDown(TransientError):
    """clamd gave no verdict. This must never be treated as clean."""


class ScanFailed(ScannerDown):
    """clamd accepted the data but gave no verdict. Either clamd or the data may be at fault."""


class ScanResult(NamedTuple):
    virus: str | None = None
    whole: bool = True  # False if clamd stopped at one of its limits


class Clamd:
    """Thread-safe: each command opens its own connection."""

    def __init__(self, address: str) -> None:
        self._address = address

    def version(self) -> str:
        """The version of clamd's engine and signatures."""
        with self._connection() as connection:
            connection.sendall(b"zVERSION\0")
            answer = _answer(connection)
        if answer == "COMMAND UNAVAILABLE":  # its operator has turned that command off
            return "ClamAV"
        if not answer.startswith("ClamAV"):
            raise self._down(f"it answered {answer[:100]!r}")
        return answer[:200]

    def scan(self, pieces: Iterable[bytes]) -> ScanResult:
        with self._connection() as connection:
            # At its size limit clamd answers and closes the connection, perhaps while we are still sending.
            with suppress(BrokenPipeError, ConnectionResetError):
                connection.sendall(b"zINSTREAM\0")
                for piece in filter(None, pieces):
                    connection.sendall(len(piece).to_bytes(4) + piece)
                connection.sendall(bytes(4))
            try:
                answer = _answer(connection)
            except OSError as error:
                raise self._down(error.strerror or str(error), ScanFailed) from error
        if answer == "stream: OK":
            return ScanResult()
        if answer.startswith(("INSTREAM size limit exceeded", "stream: Heuristics.Limits.Exceeded")):
            return ScanResult(whole=False)
        if found := re.fullmatch(r"stream: (.+) FOUND", answer):
            return ScanResult(re.sub(r"[^\w.:/{}()+-]", "_", found[1], flags=re.ASCII)[:200])
        raise self._down(f"it answered {answer[:100]!r}", ScanFailed)

    def tells_of_limits(self) -> bool:
        """Probes for AlertExceedsMax, which no command shows. Without it, clamd answers OK for data it skipped."""
        packed = b"Plain text, packed more times than any clamd unpacks."
        for _ in range(_TOO_DEEP):
            packed = gzip.compress(packed, mtime=0)
        return not self.scan([packed]).whole

    @contextmanager
    def _connection(self) -> Iterator[socket.socket]:
        try:
            if self._address.startswith("/"):
                connection = socket.socket(socket.AF_UNIX)
            else:
                host, _, port = self._address.rpartition(":")
                connection = socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS)
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with connection:
                connection.settimeout(ANSWER_SECONDS)
                if connection.family == socket.AF_UNIX:
                    connection.connect(self._address)
                yield connection
        except OSError as error:
            raise self._down(error.strerror or str(error)) from error

    def _down(self, cause: str, kind: type[ScannerDown] = ScannerDown) -> ScannerDown:
        return kind(
            f"The virus scanner (clamd) at {self._address} cannot be used: {cause}. Nothing is written unscanned."
        )


def _answer(connection: socket.socket) -> str:
    received = b""
    while b"\0" not in received and len(received) < _LONGEST_ANSWER:
        if not (more := connection.recv(_LONGEST_ANSWER)):
            raise ConnectionError("it hung up without an answer")
        received += more
    text = received.partition(b"\0")[0].decode("ascii", "replace")
    return "".join(filter(str.isprintable, text)).strip()
