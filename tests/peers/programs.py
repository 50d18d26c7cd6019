"""Finding and running what scripts/install-peers.sh has fetched."""

import os
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.running import kill_all
from tests.support.waiting import eventually

TOOLS = Path(__file__).resolve().parents[2] / ".tools"
JAVA = ("java", "-Xmx192m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")


def installed(name):
    if not (TOOLS / name).exists():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"{name} is not in .tools. Run: sh scripts/install-peers.sh")
    return TOOLS / name


@contextmanager
def serving(command, folder, port):
    """Runs a server in `folder`, where its output goes too, from when it listens on loopback."""
    log = folder / "output.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )

    def listens():
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        eventually(listens, 120)
        yield process
    finally:
        kill_all(process)
