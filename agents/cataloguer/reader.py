"""Parses documents and pages in a process of its own, so that one can cost only so much time and memory."""

import logging
import resource
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import msgspec

from hirsel.agents.cataloguer.files import facts_of_file
from hirsel.agents.cataloguer.landing_pages import LandingPage, read_page
from hirsel.shared.base.errors import TransientError
from hirsel.shared.rules.document_facts import Facts

MAX_SECONDS = 10.0  # of CPU time, for one file or page
MAX_MEMORY = 2**30

_START = (
    "import sys; sys.path.insert(0, sys.argv[1]); from hirsel.agents.cataloguer.reader import serve; serve()"
)

log = logging.getLogger(__name__)


class Reader:
    """The process starts when it is first needed, and again after an input has killed it."""

    def __init__(self, seconds: float = MAX_SECONDS) -> None:
        self._seconds = seconds
        self._process: subprocess.Popen[bytes] | None = None

    def file(self, url: str, content: bytes) -> Facts:
        answer = self._ask(url, content)
        return msgspec.msgpack.decode(answer, type=Facts) if answer else Facts()

    def page(self, url: str, html: str) -> LandingPage:
        answer = self._ask(url, html)
        return msgspec.msgpack.decode(answer, type=LandingPage) if answer else LandingPage()

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            with suppress(BrokenPipeError), process:  # which closes its pipes and waits for it
                pass

    def _ask(self, url: str, content: bytes | str) -> bytes:
        process = self._running()
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            _send(process.stdin, (self._seconds, url, content))
            if answer := _receive(process.stdout):
                return answer
        log.warning("No metadata was taken from %r: reading it took too much time or memory.", url)
        self.close()
        return b""

    def _running(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self.close()
            try:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[3])],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,  # parsers complain of every flaw
                    start_new_session=True,  # a Ctrl-C would pass for an unreadable file
                )
            except OSError as error:
                raise TransientError(f"Cannot start a process to read documents: {error}.") from error
        return self._process


def serve() -> None:
    """The other process. It ends when its parent does, or by the timer's signal."""
    with suppress(ValueError, OSError):  # the limit is lower already, or this system has none
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    while request := _receive(sys.stdin.buffer):
        seconds, url, content = msgspec.msgpack.decode(request)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        answer = read_page(url, content) if isinstance(content, str) else facts_of_file(content)
        signal.setitimer(signal.ITIMER_PROF, 0)
        _send(sys.stdout.buffer, answer)


def _send(pipe: IO[bytes], value: Any) -> None:
    data = msgspec.msgpack.encode(value)
    pipe.write(len(data).to_bytes(8))
    pipe.write(data)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    """Empty if the other side has gone."""
    length = int.from_bytes(pipe.read(8))
    data = pipe.read(length)
    return data if len(data) == length else b""
