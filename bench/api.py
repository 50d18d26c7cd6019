"""How the API's lists and the console's pages slow as a job grows.

The launch is still running, with half of its URLs captured. No agent runs, so nothing is fetched.
Each is also timed as the first request to a new server, both then and once the launch has ended.
"""

import argparse
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import httpx

from bench.support.backends import empty_database
from bench.support.goals import Figure, judge
from hirsel.server.auth import ServerKeys
from hirsel.server.sockets import listen
from hirsel.server.thread import running_server
from hirsel.shared.archive import warcs
from hirsel.shared.frontier import origins
from hirsel.shared.frontier.launch import backlog, launches, new_launches
from hirsel.shared.frontier.urls import hash64, key_of
from hirsel.shared.jobs.load import job_from_data
from hirsel.shared.runtime.services import Services, open_services

SMALL = 10_000
MOST_TIMES = 3
SEEDS = 50
BATCH = 20_000

JOB = "/api/jobs/big"
LISTS = [
    "/api/jobs",
    "/api/overview",
    "/api/changes",
    "/api/queues",
    "/api/packages",
    JOB,
    *(
        f"{JOB}/{rest}"
        for rest in (
            "launches",
            "report",
            "seeds",
            "seeds?outcome=running",
            "hosts",
            "found-hosts",
            "traps",
            "blocks",
            "changes",
            "renders",
            "qa",
            "frontier",
            "frontier?host=site7.test",
            "frontier?q=nowhere",
            "urls",
            "urls?state=failed",
            "items",
            "items?order=newest",
            "items?q=nowhere",
            "items?status=4xx",
            "items?url=https://site0.test/page/100",
            "why?url=https://site0.test/page/100",
            "why?url=https://site0.test/never",
        )
    ),
]
# What each of the console's pages asks for as it opens.
PAGES = {
    "jobs": ["/api/me", "/api/jobs"],
    "pipeline": ["/api/pipeline"],
    "job": [JOB, f"{JOB}/launches", f"{JOB}/rates", f"{JOB}/report", f"{JOB}/seeds"],
    "hosts": [JOB, f"{JOB}/hosts"],
    "traps": [JOB, f"{JOB}/traps"],
    "history": [JOB, f"{JOB}/changes"],
    "queue": [JOB, f"{JOB}/frontier", f"{JOB}/blocks"],
    "captures": [JOB, f"{JOB}/items?order=newest"],
    "QA": [JOB, f"{JOB}/qa"],
}


def fill(services: Services, urls: int) -> None:
    job = job_from_data({"id": "big", "seeds": [f"https://site{n}.test/" for n in range(SEEDS)]}, "bench").job
    with services.db.write() as tx:
        launch, _ = new_launches.start_or_join(tx, job)
        fronts = tx.all("SELECT seed_id, origin_id, url FROM urls ORDER BY id")
        warc = warcs.register(tx, services.settings, launch.id, "warcs", "bench.warc.gz")
    for first in range(SEEDS, urls, BATCH):
        rows = []
        for number in range(first, min(first + BATCH, urls)):
            front, fetched = fronts[number % SEEDS], number < urls // 2
            url = f"{front.url}page/{number}"
            place = {"tier": 1, "priority": 50, "rank": 1, "cost": 2.0 + number % 5, "hops": 1, "hops_off": 0}
            rows.append(
                {"launch_id": launch.id, "seed_id": front.seed_id, "origin_id": front.origin_id, **place}
                | {"key": key_of(url, job.defaults), "url": url, "path": "L", "via": front.url}
                | {"state": "fetched" if fetched else "queued", "status": 200 if fetched else None}
            )
        with services.db.write(durable=False) as tx:
            captures = [
                {key: row[key] for key in ("launch_id", "seed_id", "url", "path", "via", "status")}
                | {"url_id": url_id, "url_key": hash64(str(row["url"])), "logged_at": tx.now, "notes": ""}
                | {"warc_id": warc, "start": url_id, "length": 1, "size": 9000, "mime": "text/html"}
                | {"date": "2027-01-01T00:00:00Z", "title": f"Page {url_id}", "digest": f"sha1:{url_id:032}"}
                for row, url_id in zip(rows, tx.insert("urls", rows), strict=True)
                if row["status"]
            ]
            ids = tx.insert("captures", captures)
            pairs = [{"capture": id_, "id": row["url_id"]} for row, id_ in zip(captures, ids, strict=True)]
            tx.each("UPDATE urls SET capture_id = :capture WHERE id = :id", pairs)
    with services.db.write() as tx:
        origins.wake(tx, tx.column("SELECT id FROM origins WHERE state <> 'idle'"))


def timed(client: httpx.Client, paths: list[str]) -> float:
    started = time.perf_counter()
    for path in paths:
        client.get(path).raise_for_status()
    return (time.perf_counter() - started) * 1000


@contextmanager
def new_server(services: Services) -> Iterator[httpx.Client]:
    with (
        listen("127.0.0.1", 0, "--port") as listener,
        running_server(services, ServerKeys("bench"), listener) as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=600) as client,
    ):
        client.headers["Authorization"] = "Bearer bench"
        client.get("/api/me").raise_for_status()
        yield client


def ratios(sizes: list[Services], servers: int, rounds: int) -> dict[str, tuple[float, float]]:
    """For each list and page: the median in ms for the larger job, and how many times the smaller's that is."""
    times: dict[str, list[list[float]]] = defaultdict(list)
    # Pages get servers of their own, or the lists would have warmed them.
    for wanted in [{path: [path] for path in LISTS}, {f"page: {k}": v for k, v in PAGES.items()}] * servers:
        with ExitStack() as stack:
            clients = [stack.enter_context(new_server(services)) for services in sizes]
            for name, paths in wanted.items():
                # The sizes take turns, so other work on the machine slows them alike.
                times[name] += [[timed(client, paths) for client in clients] for _ in range(rounds)]
    medians = {name: list(map(statistics.median, zip(*each, strict=True))) for name, each in times.items()}
    return {name: (large, large / small) for name, (small, large) in medians.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--thousands", type=int, default=1000, help="URLs in the larger job")
    parser.add_argument("--rounds", type=int, default=31)
    parser.add_argument("--restarts", type=int, default=5, help="For the first requests")
    options = parser.parse_args()
    with ExitStack() as stack:
        sizes = [stack.enter_context(open_services(stack.enter_context(empty_database()))) for _ in range(2)]
        for services, urls in zip(sizes, (SMALL, options.thousands * 1000), strict=True):
            fill(services, urls)
        columns = {"first": ratios(sizes, options.restarts, 1), "again": ratios(sizes, 1, options.rounds)}
        for services in sizes:
            with services.db.write() as tx:
                warcs.close(tx, tx.value("SELECT id FROM warcs"), 1)
            backlog.cancel_job(services.db, "big")
            assert services.db.query(launches.latest, "big").ended_at
        columns["first once ended"] = ratios(sizes, options.restarts, 1)
    print(f"{'The larger job: ms, and times the smaller':52}", *(f"{title:>16}" for title in columns))
    for name in columns["first"]:
        print(f"{name:52}", *("{:9.1f}{:7.2f}".format(*column[name]) for column in columns.values()))
    worst = {title: max(ratio for _, ratio in column.values()) for title, column in columns.items()}
    raise SystemExit(
        judge(*(Figure(f"{title}, at worst", worst[title], at_most=MOST_TIMES) for title in worst))
    )


if __name__ == "__main__":
    main()
