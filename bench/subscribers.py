"""How much twenty subscribers slow a crawl of the manuals.

Each has a socket of its own, with job status, job sync, the resource and task monitors, and the pipeline.
One more subscribes with bodies and never reads. They run on the same cores as the crawl.
"""

import argparse
import asyncio
import json
import statistics
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from websockets.asyncio.client import connect

from bench.support.crawls import LOOPBACK_ONLY, new_job_id
from bench.support.goals import Figure, judge
from bench.support.manuals import served_manuals
from bench.support.meter import family
from bench.support.serving import TOKEN, served
from hirsel import Client

GOAL = 1.10
_MONITORS = ("job_status", "resource_monitor", "task_monitor", "pipeline")


class Run(NamedTuple):
    seconds: float
    server_cpu: float  # of the process that holds the sockets
    agents_cpu: float
    items: int


def _socket(client: Client) -> connect:
    url = f"ws{client.url.removeprefix('http')}/api/ws"
    return connect(
        url,
        additional_headers={"Authorization": f"Bearer {TOKEN}"},
        proxy=None,
        max_size=None,
        close_timeout=0,
    )


async def subscriber(client: Client, job: str, bodies: bool) -> int:
    """The number of items that it was sent."""
    async with _socket(client) as socket:
        await socket.send(json.dumps({"id": 0, "type": "job_sync", "job": job, "bodies": bodies}))
        for number, kind in enumerate(_MONITORS, 1):
            await socket.send(json.dumps({"id": number, "type": kind}))
        items = 0
        while b'"type":"closed"' not in (message := await socket.recv(decode=False))[:40]:
            items += message.count(b'"body_cut":')  # parsing is the client's cost, and not the crawler's
        return items


async def watch(client: Client, job: str, subscribers: int, bodies: bool) -> list[int]:
    async with _socket(client) as deaf:
        await deaf.send(json.dumps({"id": 0, "type": "job_sync", "job": job, "bodies": True}))
        deaf.transport.pause_reading()
        return await asyncio.gather(*(subscriber(client, job, bodies) for _ in range(subscribers)))


def _cpu_of(server: int) -> tuple[float, float]:
    """Its own seconds, and its agents'."""
    own, *agents = (sum(process.cpu_times()[:2]) for process in family(server))
    return own, sum(agents)


def crawl(seeds: list[str], subscribers: int, bodies: bool) -> Run:
    with tempfile.TemporaryDirectory() as folder, served(Path(folder), "--no-replay") as (server, client):
        time.sleep(3)  # for the agents to finish starting
        before = _cpu_of(server.pid)
        job_id = new_job_id()
        client.start(seeds, id=job_id, delay=0, dedup=False, render="never", scope=LOOPBACK_ONLY)
        counts = asyncio.run(watch(client, job_id, subscribers, bodies)) if subscribers else []
        while not (job := client.job(job_id)).ended:
            time.sleep(2)
        own, agents = (now - then for now, then in zip(_cpu_of(server.pid), before, strict=True))
        items = sum(1 for _ in client.items(job_id))
    if any(count != items for count in counts):
        raise SystemExit(f"The job has {items} items, but subscribers were sent {sorted(set(counts))}.")
    return Run((job.ended - job.started).total_seconds(), own, agents, items)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subscribers", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--manuals", type=int, default=5, help="How many of the five to crawl.")
    parser.add_argument("--bodies", action="store_true", help="Send every body to every subscriber.")
    arguments = parser.parse_args()
    runs: dict[int, list[Run]] = {0: [], arguments.subscribers: []}
    print("subscribers  items  seconds  server's CPU s  agents' CPU s")
    with tempfile.TemporaryDirectory() as scratch, served_manuals(Path(scratch)) as seeds:
        for turn in range(arguments.rounds):
            for subscribers in sorted(runs, reverse=bool(turn % 2)):
                run = crawl(seeds[: arguments.manuals], subscribers, arguments.bodies)
                runs[subscribers].append(run)
                figures = f"{run.seconds:8.2f} {run.server_cpu:15.2f} {run.agents_cpu:14.2f}"
                print(f"{subscribers:11} {run.items:6} {figures}", flush=True)
    alone, watched = (Run(*map(statistics.median, zip(*each, strict=True))) for each in runs.values())
    # The agents do the same work either way, so their own spread is left out.
    cost = (watched.server_cpu + alone.agents_cpu) / (alone.server_cpu + alone.agents_cpu)
    raise SystemExit(
        judge(
            Figure("a crawl's CPU with subscribers against without", cost, at_most=GOAL),
            Figure(
                "its time, with the clients on the same cores", watched.seconds / alone.seconds, at_most=GOAL
            ),
        )
    )


if __name__ == "__main__":
    main()
