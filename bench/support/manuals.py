"""Debian's packaged manuals, served on loopback: real pages to crawl."""

import gzip
import os
import socket
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copytree, which
from unittest.mock import patch

import trustme

FOLDERS = {
    "python3.11-doc": Path("/usr/share/doc/python3.11/html"),
    "postgresql-doc-15": Path("/usr/share/doc/postgresql-doc-15/html"),
    "git-doc": Path("/usr/share/doc/git-doc"),
    "sqlite3-doc": Path("/usr/share/doc/sqlite3"),
    "debian-handbook": Path("/usr/share/doc/debian-handbook/html"),
}
SAMPLE_ADDRESS = "127.0.2.1"
TRUSTED = "SSL_CERT_FILE"  # the variable that names the certificates to trust
_COMPRESSED = (".html", ".css", ".js", ".txt", ".svg")
_START_WITHIN = 20.0


@contextmanager
def served_manuals(
    scratch: Path, names: Iterable[str] = FOLDERS, *, secure: bool = False
) -> Iterator[list[str]]:
    """Their URLs. Each has an address of its own, so that they are crawled side by side.

    `secure` serves them with gzip and TLS, under a certificate that commands started meanwhile will trust.
    """
    _require_manuals()
    roots = {f"127.0.2.{n}": FOLDERS[name] for n, name in enumerate(names, 1)}
    trust = {}
    if secure:
        scratch.chmod(0o755)  # nginx's workers are not root
        roots = {address: _compressed_copy(root, scratch / address) for address, root in roots.items()}
        authority, trust = trustme.CA(), {TRUSTED: str(scratch / "authority.pem")}
        authority.cert_pem.write_to_path(trust[TRUSTED])
        authority.issue_cert(*roots).private_key_and_cert_chain_pem.write_to_path(scratch / "server.pem")
    with patch.dict(os.environ, trust), _served(scratch, roots, secure=secure) as urls:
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


def _compressed_copy(root: Path, copy: Path) -> Path:
    """Text is compressed beforehand, so that nginx leaves the cores to the crawler."""
    copytree(root, copy, ignore_dangling_symlinks=True)
    for path in [path for path in copy.rglob("*") if path.suffix in _COMPRESSED]:
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes(), 6))
    return copy


@contextmanager
def _served(scratch: Path, roots: dict[str, Path], *, secure: bool = False) -> Iterator[list[str]]:
    """Each folder at its address."""
    with socket.create_server((min(roots), 0)) as free:
        port = free.getsockname()[1]
    configuration = scratch / "nginx.conf"
    configuration.write_text(_configuration(scratch, roots, port, secure))
    with subprocess.Popen(["nginx", "-e", "stderr", "-c", str(configuration)]) as nginx:
        try:
            _wait_for(max(roots), port)
            yield [f"{'https' if secure else 'http'}://{address}:{port}/" for address in roots]
        finally:
            nginx.terminate()


def _configuration(scratch: Path, roots: dict[str, Path], port: int, secure: bool) -> str:
    pem, ssl = scratch / "server.pem", " ssl" if secure else ""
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
            f"ssl_certificate {pem}; ssl_certificate_key {pem}; gzip_static on;" if secure else "",
            *(f"server {{ listen {address}:{port}{ssl}; root {root}; }}" for address, root in roots.items()),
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
