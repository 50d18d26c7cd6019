"""How an exact lookup slows as the index grows."""

import argparse
import random
import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

import httpx

from bench.support.backends import empty_database
from hirsel.server.auth import ServerKeys
from hirsel.server.sockets import listen
from hirsel.server.thread import running_server
from hirsel.shared.archive.access_rules import Rules
from hirsel.shared.archive.cdx import store
from hirsel.shared.archive.cdx.query import Index
from hirsel.shared.archive.cdx.query_parameters import read_listing
from hirsel.shared.runtime.services import Services, open_services
from hirsel.shared.web.urls import cdx_key

CAPTURES_OF_A_URL = 4
BATCH = 50_000


def url_of(number: int) -> str:
    return f"https://site{number % 997}.example/section{number % 31}/page{number}.html"


def line_of(number: int, urls: int) -> store.Line:
    """A URL's captures lie far apart in the table, as those of separate crawls do."""
    crawl, url = number // urls, url_of(number % urls)
    when, digest = f"{2020 + crawl}0601000000", f"sha1:{number:032d}"
    return store.Line(
        cdx_key(url), when, url, "text/html", 200, digest, None, 900, number, f"{crawl}.warc.gz"
    )


def fill(services: Services, captures: int) -> None:
    for first in range(0, captures, BATCH):
        numbers = range(first, min(first + BATCH, captures))
        lines = [line_of(number, captures // CAPTURES_OF_A_URL) for number in numbers]
        with services.db.write(durable=False) as tx:
            store.add(tx, lines)


def in_process(services: Services, url: str) -> int:
    return len(list(Index(services.db, Rules(())).search(read_listing([("url", url)]).query)))


def over_http(client: httpx.Client, url: str) -> int:
    return client.get("/cdx", params={"url": url}).text.count("\n")


def medians(lookups: dict[int, Callable[[str], int]], rounds: int) -> list[float]:
    """Milliseconds for each size. The sizes take turns, so other work on the machine slows them alike."""
    times: dict[int, list[float]] = {size: [] for size in lookups}
    for _ in range(rounds):
        for size, look_up in lookups.items():
            url = url_of(random.randrange(size // CAPTURES_OF_A_URL))
            started = time.perf_counter()
            found = look_up(url)
            times[size].append(time.perf_counter() - started)
            if found != CAPTURES_OF_A_URL:
                raise SystemExit(f"{url} has {found} captures, not {CAPTURES_OF_A_URL}.")
    return [statistics.median(each) * 1000 for each in times.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--thousands", type=int, default=1000, help="captures in the larger index")
    parser.add_argument("--rounds", type=int, default=2000)
    options = parser.parse_args()
    sizes = 10_000, options.thousands * 1000
    ways: dict[str, dict[int, Callable[[str], int]]] = {"in process": {}, "over HTTP": {}}
    with ExitStack() as stack:
        for size in sizes:
            services = stack.enter_context(open_services(stack.enter_context(empty_database())))
            fill(services, size)
            listener = stack.enter_context(listen("127.0.0.1", 0, "--port"))
            server = stack.enter_context(running_server(services, ServerKeys("bench"), listener))
            client = httpx.Client(base_url=server.url, auth=("any", "bench"), trust_env=False)
            ways["in process"][size] = partial(in_process, services)
            ways["over HTTP"][size] = partial(over_http, stack.enter_context(client))
        for way, lookups in ways.items():
            small, large = medians(lookups, options.rounds)
            figures = f"{small:.3f} ms at {sizes[0]:,} captures, {large:.3f} ms at {sizes[1]:,}"
            print(f"{way}: {figures}: {large / small:.2f} times as long")


if __name__ == "__main__":
    main()
