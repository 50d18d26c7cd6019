"""Debian's packaged manuals, served on loopback: real pages to crawl."""

import socket
import subprocess
import time
from collections.abc import Iterable, Iterator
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
SAMPLE_ADDRESS = "127.0.2.1"
_START_WITHIN = 20.0


@contextmanager
def served_manuals(scratch: Path, names: Iterable[str] = FOLDERS) -> Iterator[list[str]]:
    """Their URLs. Each has an address of its own, so that they are crawled side by side."""
    _require_manuals()
    with _served(scratch, {f"127.0.2.{n}": FOLDERS[name] for n, name in enumerate(names, 1)}) as urls:
        yield urls


@contextmanager
def served_sample(scratch: Path, count: int, *more: str) -> Iterator[tuple[str, list[str]]]:
    """A front page, and the pages that it links: an equal share of each manual's, and `more` from scratch/site."""
    _require_manuals()
    root, paths, share = scratch / "site", list(more), max(1, count // len(FOLDERS))
    root.mkdir(exist_ok=True)
    for name, folder in FOLDERS.items():
        (root / name).symlink_to(folder)
        pages = sorted(path.relative_to(folder) for path in folder.rglob("*.html"))
        paths += [f"{name}/{pages[n * len(pages) // share]}" for n in range(share)]
    (root / "index.html").write_text("".join(f'<a href="{path}">{path}</a>\n' for path in paths))
    scratch.chmod(0o755)  # nginx's workers are not root
    with _served(scratch, {SAMPLE_ADDRESS: root}) as (front,):
        yield front, [front + path for path in paths]


def _require_manuals() -> None:
    if not (which("nginx") and all(folder.is_dir() for folder in FOLDERS.values())):
        raise SystemExit("nginx or a manual is missing. Run this with `make bench`, which installs them.")


@contextmanager
def _served(scratch: Path, roots: dict[str, Path]) -> Iterator[list[str]]:
    """Each folder at its address."""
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
