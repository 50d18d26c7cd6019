"""A real clamd whose only signature is of harmless bytes that are made up here."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from hirsel.shared.web.viruses.clamd import Clamd, ScannerDown
from tests.support.ports import free_port
from tests.support.running import kill_all
from tests.support.waiting import eventually

MARKER = b"harmless-" + os.urandom(8).hex().encode() + b"-marker"
VIRUS = "Hirsel.Test.Marker.UNOFFICIAL"


class ClamAV:
    """It listens at `socket` and at `tcp`, from `start()` until `stop()`."""

    def __init__(self, *more_settings):
        self._program = shutil.which("clamd", path=f"{os.environ['PATH']}:/usr/sbin")
        if not self._program:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("clamav-daemon is not installed")
        self._folder = Path(tempfile.mkdtemp(prefix="clamd-"))  # a socket's path must be short
        self._process, port = None, free_port()
        self.socket, self.tcp = str(self._folder / "socket"), f"127.0.0.1:{port}"
        (self._folder / "test.ndb").write_text(f"Hirsel.Test.Marker:0:*:{MARKER.hex()}\n")
        settings = [f"DatabaseDirectory {self._folder}", f"LocalSocket {self.socket}", "Foreground yes"]
        settings += ["TCPAddr 127.0.0.1", f"TCPSocket {port}", *more_settings]
        (self._folder / "clamd.conf").write_text("\n".join(settings) + "\n")

    def start(self):
        with (self._folder / "log").open("w") as log:
            command = [self._program, "--config-file", self._folder / "clamd.conf"]
            self._process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
        eventually(self._answers, 120)
        return self

    def _answers(self):
        assert self._process.poll() is None, (self._folder / "log").read_text()
        with suppress(ScannerDown):
            return Clamd(self.socket).version()

    def stop(self):
        if self._process:
            kill_all(self._process)
            self._process = None

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)
