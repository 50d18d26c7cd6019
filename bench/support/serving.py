"""A `hirsel serve` to measure. It is on a cluster if the environment names one."""

import os
import secrets
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.support.crawls import HIRSEL
from hirsel import Client

TOKEN = secrets.token_hex(16)


@contextmanager
def served(folder: Path, *options: str) -> Iterator[tuple["subprocess.Popen[str]", Client]]:
    command = [*HIRSEL, "serve", "--port", "0", "--dir", str(folder), *options]
    environment = os.environ | {"HIRSEL_TOKEN": TOKEN, "HIRSEL_API_ALLOW_PRIVATE": "127.0.0.0/8"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            with Client(_url_once_ready(server), TOKEN) as client:
                yield server, client
        finally:
            server.terminate()


def _url_once_ready(server: "subprocess.Popen[str]") -> str:
    url = ""
    for line in server.stdout or ():
        if line.startswith("Index:"):
            url = line.split()[1].removesuffix("/cdx")
        if line.startswith("Ready"):
            return url
    raise SystemExit("hirsel serve did not start.")
