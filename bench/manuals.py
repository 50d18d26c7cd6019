"""Debian's packaged manuals, served on loopback: real pages to crawl."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import which

FOLDERS = {
    "python3.11-doc": Path("/usr/share/doc/python3.11/html"),
    "postgresql-doc-15": Path("/usr/share/doc/postgresql-doc-15/html"),
    "git-doc": Path("/usr/share/doc/git-doc"),
    "sqlite3-doc": Path("/usr/share/doc/sqlite3"),
    "debian-handbook": Path("/usr/share/doc/debian-handbook/html"),
}
# The pages embed things from real hosts, which a benchmark must never contact.
LOOPBACK_ONLY = {"blocks": [{"regex": r"(?!https?://127\.\d+\.\d+\.\d+(:\d+)?/).*"}]}
_START_WITHIN = 20.0


@contextmanager
def served_manuals(scratch: Path) -> Iterator[list[str]]:
    """Their URLs. Each has an address of its own, so that they are crawled side by side."""
    with served(scratch, {f"127.0.2.{n}": folder for n, folder in enumerate(FOLDERS.values(), 1)}) as urls:
        yield urls


def require_manuals() -> None:
    if not (which("nginx") and all(folder.is_dir() for folder in FOLDERS.values())):
        raise SystemExit(f"First run: apt-get install nginx-light {' '.join(FOLDERS)}")


@contextmanager
def served(scratch: Path, roots: dict[str, Path]) -> Iterator[list[str]]:
    """Each folder at its address."""
    require_manuals()
    with socket.create_server((min(roots), 0)) as free:
        port = free.getsockname()[1]
    configuration = scratch / "nginx.conf"
    configuration.write_text(_configuration(scratch, roots, port))
    with subprocess.Popen(["nginx", "-e", "stderr", "-c", str(configuration)]) as nginx:
        try:
            _wait_for(max(roots), port)
            yield [f"http://{address}:{port}/" for address in roots]
        finally:
            nginx.terminate()


def _configuration(scratch: Path, roots: dict[str, Path], port: int) -> str:
    return "\n".join(
        [
            "daemon off;",
            f"pid {scratch / 'nginx.pid'};",
            "error_log stderr crit;",
            "events {}",
            "http {",
            "include /etc/nginx/mime.types;",
            "access_log off;",
            "autoindex on;",
            *(f"server {{ listen {address}:{port}; root {root}; }}" for address, root in roots.items()),
            "}",
        ]
    )


def _wait_for(address: str, port: int) -> None:
    deadline = time.monotonic() + _START_WITHIN
    while time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex((address, port)) == 0:
                return
        time.sleep(0.05)
    raise SystemExit("nginx did not start.")
