"""Parses documents and pages in a process of its own, so that one can cost only so much time and memory."""

import logging
import resource
from contextlib import suppress
from multiprocessing.connection import Connection

import msgspec

from hirsel.agents.cataloguer.files import facts_of_file
from hirsel.agents.cataloguer.landing_pages import LandingPage, read_page
from hirsel.shared.rules.document_facts import Facts
from hirsel.shared.runtime.sandbox import Sandbox, cpu_limit

MAX_SECONDS = 10.0  # of CPU time, for one file or page
MAX_MEMORY = 2**30

log = logging.getLogger(__name__)


class Reader:
    """The process starts when it is first needed, and again after an input has killed it."""

    def __init__(self, seconds: float = MAX_SECONDS) -> None:
        self._seconds = seconds
        # Quiet, since parsers complain of every flaw.
        self._sandbox = Sandbox(serve, memory=(resource.RLIMIT_AS, MAX_MEMORY), quiet=True)

    def file(self, url: str, content: bytes) -> Facts:
        answer = self._ask(url, content)
        return msgspec.msgpack.decode(answer, type=Facts) if answer else Facts()

    def page(self, url: str, html: str) -> LandingPage:
        answer = self._ask(url, html)
        return msgspec.msgpack.decode(answer, type=LandingPage) if answer else LandingPage()

    def close(self) -> None:
        self._sandbox.close()

    def _ask(self, url: str, content: bytes | str) -> bytes:
        pipe = self._sandbox.started("read documents")
        with suppress(EOFError, OSError):
            pipe.send_bytes(msgspec.msgpack.encode((self._seconds, url, content)))
            return pipe.recv_bytes()
        log.warning("No metadata was taken from %r: reading it took too much time or memory.", url)
        self.close()
        return b""


def serve(parent: Connection) -> None:
    """Runs in the sandbox."""
    while True:
        seconds, url, content = msgspec.msgpack.decode(parent.recv_bytes())
        with cpu_limit(seconds):
            answer = read_page(url, content) if isinstance(content, str) else facts_of_file(content)
        parent.send_bytes(msgspec.msgpack.encode(answer))
