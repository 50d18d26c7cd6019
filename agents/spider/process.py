"""A user's spider, kept in a process of its own so that a hang or a crash costs one page."""

import resource
import threading
import time
from contextlib import closing, suppress
from multiprocessing.connection import Connection

import msgspec

from hirsel.agents.spider.api import Response
from hirsel.agents.spider.inside import LOADING_SECONDS, ParseResult, serve
from hirsel.shared.base.errors import HirselError, InputError, TransientError
from hirsel.shared.base.problems import Mistake
from hirsel.shared.frontier.parses import Parsed
from hirsel.shared.runtime.sandbox import Sandbox
from hirsel.shared.runtime.spider_kinds import LINK, known
from hirsel.shared.runtime.worker import STOP_CHECK

MAX_MEMORY = 4 * 2**30


class SpiderFailed(HirselError):
    """On one page."""


class SpiderProcess:
    """It starts when it is first needed, and again after a page has ended it."""

    def __init__(self, name: str, seconds: int, stop: threading.Event) -> None:
        self._name = name
        self._seconds = seconds
        self._stop = stop
        self._sandbox = Sandbox(serve, name, str(seconds), memory=(resource.RLIMIT_DATA, MAX_MEMORY))

    def parse(self, response: Response) -> Parsed:
        pipe = self.start()
        with suppress(ConnectionError):  # waiting for the answer finds out why
            pipe.send_bytes(msgspec.msgpack.encode(response))
        answer = self._answer(pipe, self._seconds)
        if answer.failure is not None:
            raise SpiderFailed(answer.failure)
        return Parsed(answer.items, answer.links)

    def start(self) -> Connection:
        """A spider that cannot be loaded is no page's fault, so its pages wait for it to be mended."""
        if running := self._sandbox.pipe:
            return running
        try:
            pipe = self._sandbox.start()
            failure = self._answer(pipe, LOADING_SECONDS).failure
        except OSError as error:
            failure = str(error)
        if failure is not None:
            self.close()
            raise TransientError(f"The spider {self._name} cannot be loaded: {failure}. Mend its package.")
        return pipe

    def close(self) -> None:
        self._sandbox.close()

    def _answer(self, pipe: Connection, seconds: float) -> ParseResult:
        deadline = time.monotonic() + seconds
        while not pipe.poll(STOP_CHECK):
            if self._stop.is_set():
                self.close()
                raise TransientError(f"The spider {self._name} was told to stop.")
            if time.monotonic() > deadline:
                self.close()
                return ParseResult(failure=f"it took more than {seconds} s")
        try:
            return msgspec.msgpack.decode(pipe.recv_bytes(), type=ParseResult)
        except (EOFError, OSError, msgspec.DecodeError):
            return ParseResult(failure=f"its process ended with status {self._sandbox.close()}")


def check_spider(name: str) -> None:
    """Loads it once, so that a missing or broken package is reported before any fetch."""
    try:
        if known(name) == LINK:
            return
    except Mistake as mistake:
        raise InputError(f"spider: {mistake.cause}. {mistake.remedy}") from None
    with closing(SpiderProcess(name, LOADING_SECONDS, threading.Event())) as process:
        try:
            process.start()
        except TransientError as error:
            raise InputError(str(error)) from None
