"""Canaille, a real OpenID Connect provider, with the people and the client in canaille_server.py."""

import os
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.hirsel.replay.conftest import missing
from tests.support.waiting import eventually

PYTHON = Path(__file__).parents[2] / ".tools/canaille/bin/python"


def settings_for(port):
    return {
        "oidc_issuer": f"http://127.0.0.2:{port}",
        "oidc_client_id": "hirsel",
        "oidc_client_secret": "the client's secret",
        "oidc_name": "the Library",
    }


@contextmanager
def canaille(port, redirect_uri, folder):
    def listens():
        assert process.poll() is None, (folder / "canaille.log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.2", port)) == 0

    if not PYTHON.exists():
        missing("Canaille")
    # -I keeps this folder, where this file would hide the real package, off the path.
    command = [
        PYTHON,
        "-I",
        "-Wignore",
        Path(__file__).with_name("canaille_server.py"),
        str(port),
        redirect_uri,
    ]
    environment = os.environ | {"AUTHLIB_INSECURE_TRANSPORT": "1"}
    with (
        (folder / "canaille.log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            eventually(listens, 120)
            yield
        finally:
            process.kill()
