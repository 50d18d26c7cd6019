"""The memory in which one huge response is fetched, written, extracted and indexed."""

import argparse
import os
import sys
import tempfile
from contextlib import closing
from itertools import chain, repeat
from pathlib import Path

from bench.support.crawls import crawl
from bench.support.goals import Figure, judge
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import load_settings
from tests.support.web import Web

BLOCK = 10**6


def block_of(kind: str) -> bytes:
    if kind == "text/html":
        return (b'<p>Some words, and <a href="/">a link</a>.</p>\n' * BLOCK)[:BLOCK]
    return os.urandom(BLOCK)


def peak_for(kind: str, size: int) -> float:
    head = f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {size}\r\n\r\n".encode()
    with tempfile.TemporaryDirectory() as name, closing(Web()) as web:
        folder, site = Path(name), web.site()
        site.routes["/"] = lambda _: chain([head], repeat(block_of(kind), size // BLOCK))
        url = site.url()
        peak = crawl(folder, [url], max_size=2 * size).megabytes  # by default it would be cut at 4 GiB
        with open_services(load_settings(folder)) as services, services.db.read() as tx:
            whole = tx.value(
                """SELECT 1 FROM captures c JOIN cdx ON cdx.url = c.url
                   WHERE c.url = :url AND payload_size = :size AND truncated IS NULL AND NOT to_extract""",
                url=url,
                size=size,
            )
    if not whole:
        raise SystemExit(f"No figure: the {size:,} bytes were not captured whole and indexed.")
    return peak


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=5000)
    parser.add_argument("--type", action="append", help="Default: application/octet-stream and text/html.")
    arguments = parser.parse_args()
    figures = []
    for kind in arguments.type or ("application/octet-stream", "text/html"):
        small, large = peak_for(kind, BLOCK), peak_for(kind, arguments.megabytes * BLOCK)
        figures += [
            Figure(f"{kind}: MB at the peak", large, at_most=200),
            Figure("  against 1 MB", large / small),
        ]
    return judge(*figures)


if __name__ == "__main__":
    sys.exit(main())
