"""Replay of pages with their parts, for one reader and for many at once, against bare pywb on the same WARCs.

The archive is then grown, and read again: many captures of each URL, many other URLs, and many access rules.
"""

import argparse
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser

from bench import lookup
from bench.support.crawls import LOOPBACK_ONLY, crawl, job_in
from bench.support.goals import Figure, judge
from bench.support.manuals import served_sample
from bench.support.meter import cpu_seconds, family
from bench.support.serving import served
from hirsel.replay.executable import NOT_INSTALLED, find_pywb
from hirsel.shared.archive.cdx.query_terms import EARLIEST, LATEST
from hirsel.shared.curation.collections import publication
from hirsel.shared.frontier.launch import memberships
from hirsel.shared.runtime.services import Services, open_services
from hirsel.shared.runtime.settings import load_settings
from tests.support.ports import free_port
from tests.support.waiting import eventually

PAGES = 20
CONNECTIONS = 6  # of one reader, as a browser has
_PARTS = (("link[rel=stylesheet]", "href", "cs_"), ("script[src]", "src", "js_"), ("img[src]", "src", "im_"))
_BROWSER = (
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
)


class Wayback(NamedTuple):
    port: int
    pid: int


class Reading(NamedTuple):
    alone: float  # seconds for a page, on average
    together: float  # the same, with all readers at once
    cpu: float  # the server's seconds for a page, with all readers at once


def get(connection: HTTPConnection, path: str, reader: int) -> tuple[int, bytes]:
    address = f"192.0.2.{reader % 250 + 1}"  # the room shares its time out by address
    connection.request("GET", path, headers={"User-Agent": _BROWSER, "X-Forwarded-For": address})
    answer = connection.getresponse()
    return answer.status, answer.read()


def paths_of(port: int, url: str) -> list[str]:
    """A page's path in replay, and then its parts'. pywb's own files are left out, as browsers keep those."""
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        tree = LexborHTMLParser(get(connection, f"/archive/id_/{url}", 0)[1])
        parts = {
            f"/archive/{modifier}/{urljoin(url, each.attributes[name])}"
            for selector, name, modifier in _PARTS
            for each in tree.css(selector)
        }
        return [
            f"/archive/mp_/{url}",
            *(path for path in sorted(parts) if get(connection, path, 0)[0] == 200),
        ]


def read(port: int, pages: list[list[str]], reader: int) -> float:
    """The seconds that a page takes one reader, on average."""
    idle: SimpleQueue[HTTPConnection] = SimpleQueue()

    def load(path: str) -> None:
        status, _ = get(connection := idle.get(), path, reader)
        idle.put(connection)
        if status != 200:
            raise SystemExit(f"No figure: {path} answered {status}.")

    with ExitStack() as stack:
        for _ in range(CONNECTIONS):
            idle.put(stack.enter_context(closing(HTTPConnection("127.0.0.1", port))))
        threads, began = stack.enter_context(ThreadPoolExecutor(CONNECTIONS)), time.monotonic()
        for page, *parts in pages:
            load(page)
            list(threads.map(load, parts))
        return (time.monotonic() - began) / len(pages)


def timed(name: str, wayback: Wayback, pages: list[list[str]], readers: int) -> Reading:
    def cpu() -> float:
        return sum(cpu_seconds(each.pid) for each in family(wayback.pid))

    read(wayback.port, pages, 0)  # so that every server has started, and has its caches filled
    alone, before = read(wayback.port, pages, 0), cpu()
    with ThreadPoolExecutor(readers) as threads:
        times = list(threads.map(lambda n: read(wayback.port, [pages[n % len(pages)]], n), range(readers)))
    found = Reading(alone, statistics.mean(times), (cpu() - before) / readers)
    print(
        f"{name:20} {found.alone * 1000:5.0f} ms alone, {found.together * 1000:6.0f} ms among {readers} readers,"
        f" {found.cpu * 1000:4.0f} ms of CPU",
        flush=True,
    )
    return found


@contextmanager
def bare_pywb(python: Path, folder: Path, warcs: list[Path]) -> Iterator[Wayback]:
    folder.mkdir()
    for arguments in (["init", "archive"], ["add", "archive", *warcs]):
        subprocess.run(
            [python.with_name("wb-manager"), *arguments], cwd=folder, check=True, capture_output=True
        )
    port = free_port()
    command = [str(python.with_name("wayback")), "--bind", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        try:
            eventually(lambda: _listens(port))
            yield Wayback(port, process.pid)
        finally:
            process.terminate()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def publish(services: Services, job_id: str) -> None:
    with services.db.write() as tx:
        memberships.add(tx, collection_id := memberships.ensure(tx, "Manuals"), job_id)
        publication.publish(tx, collection_id)


def repeat_crawl(services: Services, times: int) -> None:
    """Lists the crawl's WARCs again under other names, each time a year earlier."""
    with services.db.write() as tx:
        for warc in tx.all("SELECT * FROM warcs"):
            captures = tx.all("SELECT * FROM captures WHERE warc_id = :id", id=warc.id)
            lines = tx.all("SELECT * FROM cdx WHERE filename = :name", name=warc.name)
            for back in range(1, times):
                name, path = f"{back}-{warc.name}", services.settings.dir / warc.folder / warc.name
                os.link(path, path.with_name(name))
                (warc_id,) = tx.insert("warcs", [_copy(warc, name=name)])
                year = str(int(lines[0].timestamp[:4]) - back)
                tx.insert("captures", [_copy(c, warc_id=warc_id, date=year + c.date[4:]) for c in captures])
                tx.insert_new(
                    "cdx", [_copy(x, filename=name, timestamp=year + x.timestamp[4:]) for x in lines]
                )


def _copy(row: NamedTuple, **changes: object) -> dict[str, object]:
    return {name: value for name, value in row._asdict().items() if name != "id"} | changes


def grow(services: Services, thousands: int) -> None:
    repeat_crawl(services, thousands)
    lookup.fill(services, thousands * 1000)
    with services.db.write() as tx:
        rule = {
            "match_type": "exact",
            "earliest": EARLIEST,
            "latest": LATEST,
            "reason": "",
            "added_at": tx.now,
        }
        tx.insert("access_rules", [rule | {"url": lookup.url_of(n)} for n in range(thousands * 100)])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--readers", type=int, default=50)
    parser.add_argument(
        "--growth",
        type=int,
        default=100,
        help="captures of each URL, thousands of others, and hundreds of rules",
    )
    options = parser.parse_args()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder, ports = scratch / "archive", (free_port(), free_port())
        if not (python := find_pywb(load_settings(folder))):
            raise SystemExit(NOT_INSTALLED)
        with served_sample(scratch, PAGES) as (front, urls):
            crawl(folder, [front], scope=LOOPBACK_ONLY | {"max_hops": 1})
        services = stack.enter_context(open_services(load_settings(folder)))
        publish(services, job_in(folder))
        peer = stack.enter_context(bare_pywb(python, scratch / "pywb", list(folder.rglob("*.warc.gz"))))
        flags = "--no-agents", "--no-search", f"--replay-port={ports[0]}", f"--room-port={ports[1]}"
        server, _ = stack.enter_context(served(folder, *flags))
        ours = {"replay": Wayback(ports[0], server.pid), "reading room": Wayback(ports[1], server.pid)}
        pages = [paths_of(peer.port, url) for url in urls]
        print(f"{len(pages)} pages, with {sum(map(len, pages)) / len(pages) - 1:.1f} parts each")
        bare = timed("bare pywb", peer, pages, options.readers)
        small = {name: timed(name, each, pages, options.readers) for name, each in ours.items()}
        grow(services, options.growth)
        large = {name: timed(f"{name}, grown", each, pages, options.readers) for name, each in ours.items()}
    return judge(
        *(
            figure
            for name in ours
            for figure in (
                Figure(f"{name}: time against bare pywb, alone", small[name].alone / bare.alone),
                Figure(f"{name}: the same, all at once", small[name].together / bare.together),
                Figure(
                    f"{name}: CPU when grown, against before", large[name].cpu / small[name].cpu, at_most=1.5
                ),
            )
        )
    )


if __name__ == "__main__":
    sys.exit(main())
