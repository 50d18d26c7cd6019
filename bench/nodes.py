"""One fetcher and then four, on machines that share no folder and no clock.

A fifth machine leases, extracts and indexes. It needs root.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from http.client import HTTPConnection
from pathlib import Path

from bench.support.crawls import HIRSEL
from bench.support.goals import Figure, judge
from bench.support.namespaces import NETWORK, Host, broker_and_database, isolate, make_hub
from bench.support.slow_sites import Hit, Sites, most_at_once, neighbours, slow_sites
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import load_settings
from tests.support.archive import Archive

SKEWS = (-420, 300, -180, 540)  # of the fetchers' clocks, in seconds
COORDINATORS_SKEW = 240
CONNECTIONS = 4
LATENCY, DELAY, CHAIN_DELAY = 1.0, 0.2, 1.0
WIDE = [f"{NETWORK}.2.{n}" for n in range(1, 33)]
CHAINS = [f"{NETWORK}.3.{n}" for n in range(1, 4)]
PATIENCE = 600


class Cluster:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self._env = {name: value for name, value in os.environ.items() if not name.startswith("HIRSEL_")}
        self._env |= stack.enter_context(broker_and_database())
        self._env |= {
            "HIRSEL_MAX_CONNECTIONS": str(CONNECTIONS),
            "PYTHONPATH": str(Path(__file__).parents[1]),
        }
        self._db = stack.enter_context(open_services(load_settings(self._scratch / "own", self._env))).db
        self.fetchers = [Host(n, self._scratch / "disks", skew) for n, skew in enumerate(SKEWS, 1)]
        self.coordinator = Host(9, self._scratch / "disks", COORDINATORS_SKEW)

    def start(self, host: Host, *words: str) -> None:
        host.plug_in()
        with (host.disk / "hirsel-supervisord.log").open("w") as log:
            command = host.command(*HIRSEL, "node", *words)
            process = subprocess.Popen(command, env=self._env, stdout=log, stderr=log)
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)

    def start_fetchers(self, hosts: list[Host]) -> None:
        for host in hosts:
            self.start(host, "crawl-fetcher=1", "server", "--host", host.address, "--no-replay")
        self.wait("the servers", lambda: all(clock_error(host) is not None for host in hosts))

    def run(self, host: Host, *words: object) -> str:
        command = host.command(*words)
        return subprocess.run(command, env=self._env, check=True, stdout=subprocess.PIPE, text=True).stdout

    def submit(self, name: str, sites: list[str], delay: float) -> None:
        seeds = [f"http://{site}/{name}/0" for site in sites]
        job = {"id": name, "seeds": seeds, "delay": delay, "render": "never", "detect_traps": False}
        job["scope"] = {"accepts": [{"substring": f"/{name}/"}]}
        (self.coordinator.disk / f"{name}.yaml").write_text(json.dumps(job))
        self.run(self.coordinator, *HIRSEL, "crawl", "--detach", f"{name}.yaml")

    def column(self, sql: str) -> list[object]:
        with self._db.read() as tx:
            return tx.column(sql)

    def finish(self, sites: Sites) -> None:
        sites.growing, sites.latency = False, 0
        self.wait(
            "the launches' end", lambda: not self.column("SELECT id FROM launches WHERE ended_at IS NULL")
        )

    def wait(self, what: str, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if time.monotonic() > deadline:
                raise SystemExit("\n".join([f"Gave up waiting for {what}.", *self.complaints()]))
            time.sleep(0.5)

    def complaints(self) -> list[str]:
        return [
            f"{log.parent.name}: {line}"
            for log in sorted(self._scratch.glob("disks/*/hirsel-*.log"))
            for line in log.read_text().splitlines()
            if any(word in line for word in ("WARNING", "ERROR", "Error", "exited:"))
        ]


def clock_error(host: Host) -> float | None:
    """By the Date of its server's answer, once it gives one."""
    with suppress(OSError), closing(HTTPConnection(host.address, 8480, timeout=30)) as connection:
        connection.request("GET", "/healthz")
        return parsedate_to_datetime(connection.getresponse().headers["Date"]).timestamp() - time.time()
    return None


def rate_with(cluster: Cluster, sites: Sites, fetchers: int, seconds: float) -> float:
    cluster.wait(
        "the fetchers", lambda: len({hit.client for hit in sites.hits if "/wide/" in hit.url}) == fetchers
    )
    time.sleep(seconds / 3)  # past the first pages, which each need a lease of their own
    began = time.time()
    time.sleep(seconds + 2 * LATENCY)
    return sites.rate(began, began + seconds)


def hand_overs(hits: list[Hit]) -> list[tuple[Hit, Hit]]:
    return [(one, other) for one, other in neighbours(hits) if one.client != other.client]


def faults(cluster: Cluster, sites: Sites) -> list[str]:
    """Prints what was seen, and gives what was wrong."""
    found = []

    def note(seen: str, is_right: object) -> None:
        print(seen, flush=True)
        found.extend([] if is_right else [seen])

    for host in cluster.fetchers:
        error = clock_error(host) or 0
        own = [hit for hit in sites.hits if hit.client == host.address]
        visible = {
            Path(path).name for path in cluster.run(host, "find", host.disks, "-name", "*.warc.gz").split()
        }
        written = set(cluster.column(f"SELECT name FROM warcs WHERE node = '{host.name}'"))
        note(f"{host.name}: its clock is {error:+.0f} s out", abs(error - host.skew) < 60)
        note(
            f"{host.name}: {len(own)} requests, {most_at_once(own)} at once", most_at_once(own) <= CONNECTIONS
        )
        note(f"{host.name}: sees {len(visible)} WARCs, and wrote {len(written)}", visible == written)
    seen = cluster.run(cluster.coordinator, "find", cluster.coordinator.disks, "-name", "*.warc.gz").split()
    note(f"The extractor's machine sees {len(seen)} WARCs", not seen)
    for addresses, delay in ((WIDE, DELAY), (CHAINS, CHAIN_DELAY)):
        hits = [hit for hit in sites.hits if hit.site in addresses]
        rest, moves = min(later.began - hit.ended for hit, later in neighbours(hits)), hand_overs(hits)
        across = min(later.began - hit.ended for hit, later in moves)
        note(
            f"Delay {delay} s: shortest rest {rest:.3f} s; {across:.3f} s in {len(moves)} moves between machines",
            rest >= delay,
        )
    records = [
        each for each in Archive(cluster.coordinator.disks).records if each.type in ("response", "revisit")
    ]
    asked = {hit.url: hit.began for hit in sites.hits}
    lost = sites.linked - ({each.url for each in records} & set(cluster.column("SELECT url FROM cdx")))
    note(f"{len(sites.linked)} links, {len(lost)} not archived and indexed", not lost)
    pages = [hit for hit in sites.hits if hit.url in sites.linked]
    note(f"{len(pages) - len(sites.linked)} pages fetched twice", len(pages) == len(sites.linked))
    dated = [(each.url, datetime.fromisoformat(each.fields["warc-date"]).timestamp()) for each in records]
    worst = max(abs(date - asked[url]) for url, date in dated if url in sites.linked)
    note(f"WARC dates are within {worst:.2f} s of the sites' clock", worst < 60)
    chained = [hit for hit in pages if hit.site in CHAINS]
    bare = sum(hit.cookie != f"session={int(hit.url.rpartition('/')[2]) - 1}" for hit in chained)
    note(f"{bare} of {len(chained)} requests lacked the session cookie that the last page set", not bare)
    return found + cluster.complaints()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="For which each rate is measured.")
    parser.add_argument("--goal", type=float, default=3.5, help="The least ratio of the rates.")
    arguments = parser.parse_args()
    seconds = arguments.seconds
    isolate()
    make_hub([*WIDE, *CHAINS])
    with ExitStack() as stack:
        sites, cluster = stack.enter_context(slow_sites()), Cluster(stack)
        sites.latency = LATENCY
        cluster.start(cluster.coordinator, "rate-limiter", "extractor=1", "indexer")
        cluster.start_fetchers(cluster.fetchers[:1])
        cluster.submit("wide", WIDE, DELAY)
        one = rate_with(cluster, sites, 1, seconds)
        cluster.start_fetchers(cluster.fetchers[1:])
        four = rate_with(cluster, sites, 4, seconds)
        status = judge(
            Figure("Pages a second with one fetcher", one),
            Figure("Pages a second with four", four),
            Figure("Four against one", four / one, at_least=arguments.goal),
        )
        cluster.finish(sites)
        # With more sites than connections, a site waits its turn for longer than any delay. These do not.
        sites.growing = True
        cluster.submit("chain-a", CHAINS, CHAIN_DELAY)
        cluster.submit("chain-b", CHAINS, CHAIN_DELAY)
        cluster.wait(
            "moves", lambda: len(hand_overs([hit for hit in sites.hits if hit.site in CHAINS])) > 20 + seconds
        )
        cluster.finish(sites)
        if found := faults(cluster, sites):
            raise SystemExit("\n".join(["Wrong:", *found]))
    return status


if __name__ == "__main__":
    sys.exit(main())
