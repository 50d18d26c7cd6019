"""Starting pywb against this node's server, and keeping it running."""

import json
import logging
import os
import socket
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import ip_network
from pathlib import Path
from typing import Self

from hirsel.server.sockets import url_of
from hirsel.shared.base.errors import InputError

COLLECTION = "archive"
MAX_LOG_SIZE = 10 * 2**20
MAX_FALSE_STARTS = 3
FALSE_START_SECONDS = 15

log = logging.getLogger(__name__)


def read_ranges(texts: Sequence[str]) -> list[str]:
    """Parses address ranges. Each text holds one, or several separated by commas."""
    ranges = []
    for text in (part.strip() for each in texts for part in each.split(",")):
        try:
            ranges.append(str(ip_network(text, strict=False)))
        except ValueError:
            raise InputError(f"{text!r} is not an address range. Write one such as 192.0.2.0/24.") from None
    return ranges


def replay_url(listener: socket.socket) -> str:
    """The URL of replay. Its host is 0.0.0.0 if it listens on every address."""
    return f"{url_of(listener, if_everywhere='0.0.0.0')}/{COLLECTION}/"


class Replay:
    """The pywb process. We hold its listening socket, so during a restart readers wait and are not refused."""

    def __init__(
        self,
        python: Path,
        listener: socket.socket,
        folder: Path,
        *,
        server_url: str,
        key: str,
        allowed: Sequence[str] = (),
        framed: bool = True,
        index: str = "/cdx",
        scripts: Sequence[str] = (),
    ) -> None:
        """`index` is a path on the server. `scripts`, which are below /static/, are added to every page."""
        self.url = f"{url_of(listener)}/{COLLECTION}/"
        self._python, self._listener, self._folder = python, listener, folder
        self._log = folder / "pywb.log"
        self._pywb_settings = {
            "parent": os.getpid(),
            "listener": listener.fileno(),
            "collection": COLLECTION,
            "server": server_url,
            "key": key,
            "allowed": list(allowed),
            "framed": framed,
            "index": index,
            "scripts": list(scripts),
        }
        self._process: subprocess.Popen[bytes] | None = None
        self._started = 0.0
        self._false_starts = 0

    def __enter__(self) -> Self:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._start()
        return self

    def __exit__(self, *failure: object) -> None:
        if self._process:
            self._process.kill()  # it writes nothing that could be left half done
            self._process.wait()
        self._listener.close()

    def tend(self) -> None:
        """Restarts pywb if it has stopped. Call it every second or so."""
        with suppress(OSError):
            if self._log.stat().st_size > MAX_LOG_SIZE:
                os.truncate(self._log, 0)
        if self._process is None or self._process.poll() is None:
            return
        at_once = time.monotonic() - self._started < FALSE_START_SECONDS
        self._false_starts = self._false_starts + 1 if at_once else 0
        if self._false_starts < MAX_FALSE_STARTS:
            log.warning("pywb stopped, and is being started again.")
            self._start()
        else:
            log.error("Replay is off, as pywb keeps stopping. %s says why.", self._log)
            self._process = None
            self._listener.close()

    def _start(self) -> None:
        self._started = time.monotonic()
        with self._log.open("ab") as output:
            self._process = subprocess.Popen(
                [self._python.absolute(), "-I", Path(__file__).with_name("inside_pywb.py")],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                cwd=self._folder,
                env={"LANG": "C.UTF-8"},  # pass on neither our secrets nor proxy settings
                pass_fds=[self._listener.fileno()],
                start_new_session=True,  # Ctrl-C must reach only the parent
            )
        assert self._process.stdin
        with suppress(BrokenPipeError), self._process.stdin as pipe:
            pipe.write(json.dumps(self._pywb_settings).encode())
