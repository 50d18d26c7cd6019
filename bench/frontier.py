"""Leasing and admitting with 10,000,000 URLs queued, against 100,000.

Rates are per CPU second, this process's and a local PostgreSQL's together, so that other load matters little.
"""

import argparse
import multiprocessing
import os
import random
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import psutil

from bench.support.backends import empty_database
from bench.support.filling import PER_HOST, begin, fill, key_at, size_of, url_at
from bench.support.goals import Figure, judge
from bench.support.meter import cpu_seconds
from hirsel.agents.rate_limiter import TICK, RateLimiter
from hirsel.shared.curation.reports.progress import progress_of
from hirsel.shared.frontier import seeds
from hirsel.shared.frontier.admit.admission import Candidate, admit
from hirsel.shared.frontier.lease import claims, releases
from hirsel.shared.frontier.lease.releases import Release
from hirsel.shared.frontier.record import outcomes
from hirsel.shared.frontier.record.outcomes import Outcome
from hirsel.shared.rules.scope import LinkPath
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services, open_services
from hirsel.shared.runtime.settings import Settings

FEW_HOSTS = 1000
URLS_TIMED = 20_000
PAGES_AT_ONCE = 50


def cpu_used(services: Services) -> dict[int, float]:
    """By process, since the server's may end between two readings."""
    pids = []
    if services.settings.database_url:
        with services.db.read() as tx:
            pids = tx.column("SELECT pid FROM pg_stat_activity WHERE datname = current_database()")
    return {os.getpid(): time.process_time()} | {pid: cpu_seconds(pid) for pid in pids}


def rate(services: Services, work: Callable[[], int]) -> float:
    before, done, after = cpu_used(services), work(), cpu_used(services)
    return done / sum(max(0.0, used - before.get(pid, 0.0)) for pid, used in after.items())


def lease(services: Services, launch_id: int) -> int:
    """All that the database does for a URL between its queue and its answer, with progress after each round."""
    limiter, done = RateLimiter(services), 0
    while done < URLS_TIMED:
        limiter.step()
        with services.db.write(durable=False) as tx:
            offered = tx.column("SELECT id FROM leases WHERE worker IS NULL")
            held = claims.claim(tx, offered, "bench", time.monotonic())
        if not held:
            raise SystemExit("Nothing was offered.")
        with services.db.write(durable=False) as tx:
            now = time.monotonic()
            claims.renew(tx, held, "bench", now)
            fetched = [
                Outcome(lease_id=each.id, task=task, state="fetched", status=200, tried=True)
                for each in held
                for task in each.tasks
            ]
            outcomes.commit(tx, fetched)
            releases.release(tx, [Release(each.id, now, now, healthy=True) for each in held], now, 8)
        with services.db.read() as tx:
            progress_of(tx, launch_id)
        done += len(fetched)
    return done


def admit_links(services: Services, launch_id: int, hosts: int) -> int:
    """Each page has five new links and five known ones, and is on any host."""
    chance, way = random.Random(hosts), LinkPath(2, 0, 3.0, "LL")
    for _ in range(URLS_TIMED // (10 * PAGES_AT_ONCE)):
        with services.db.write(durable=False) as tx:
            found = []
            for seed in seeds.load(tx, chance.sample(range(1, hosts + 1), PAGES_AT_ONCE)).values():
                for page in chance.sample(range(PER_HOST), 5):
                    known = Candidate(seed, url_at(seed.id, page), key_at(seed.id, page), way, seed.url)
                    new = Candidate.of(seed, url_at(seed.id, chance.getrandbits(40)), way, seed.url)
                    found += [known, new]
            admit(tx, launch_id, found)
    return URLS_TIMED


def wait(services: Services, launch_id: int) -> int:
    """Three seconds of the rate-limiter's rounds and chores, and of progress, with nothing to lend."""
    limiter = RateLimiter(services)
    for _ in range(3):
        for _ in range(round(1 / TICK)):
            limiter.step()
            time.sleep(TICK)
        with services.db.read() as tx:
            progress_of(tx, launch_id)
    return 3


def set_rests(tx: Tx, seconds: float) -> None:
    tx.run("UPDATE tokens SET next_at = :next", next=tx.now + seconds)


def measure(settings: Settings, launch_id: int, hosts: int) -> dict[str, float]:
    with open_services(settings) as services:
        figures = {
            "URLs leased a CPU second": rate(services, lambda: lease(services, launch_id)),
            "links admitted a CPU second": rate(services, lambda: admit_links(services, launch_id, hosts)),
        }
        with services.db.write() as tx:
            set_rests(tx, 3600)
        figures["CPU ms a second, all resting"] = 1000 / rate(services, lambda: wait(services, launch_id))
        with services.db.write() as tx:
            set_rests(tx, 0)
    return figures | {"MB of memory": psutil.Process().memory_info().rss / 1e6}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=100_000, help=f"Each has {PER_HOST} URLs.")
    many = parser.parse_args().hosts
    columns = []
    with empty_database() as settings, open_services(settings) as services:
        launch_id = begin(services)
        for first, last in ((1, FEW_HOSTS), (FEW_HOSTS + 1, many)):
            fill(services, launch_id, first, last)
            size = {"bytes a URL, with indexes": size_of(services) / (last * PER_HOST)}
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                columns.append(fresh.submit(measure, services.settings, launch_id, last).result() | size)
    print(f"{'URLs queued':30} {FEW_HOSTS * PER_HOST:12,} {many * PER_HOST:12,}")
    few, lots = columns
    for name in few:
        print(f"{name:30} {few[name]:12,.0f} {lots[name]:12,.0f}")
    leasing, admitting, _, memory, _ = (lots[name] / few[name] for name in few)
    return judge(
        Figure("rate of leasing, many against few", leasing, at_least=0.5),
        Figure("rate of admitting", admitting, at_least=0.5),
        Figure("memory", memory, at_most=1.1),
    )


if __name__ == "__main__":
    sys.exit(main())
