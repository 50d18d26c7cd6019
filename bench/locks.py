"""URLs of the manuals for each second that PostgreSQL's busiest exclusive lock is held.

That bounds the rate of one database, however many cores and machines write to it.
"""

import argparse
import random
import sys
import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

import psycopg

from bench.support.crawls import HIRSEL, crawl, haul_in
from bench.support.goals import Figure, judge
from bench.support.manuals import FOLDERS, served_manuals
from bench.support.meter import measure
from hirsel.shared.runtime.settings import load_settings

MEAN_PAUSE = 0.004  # seconds between samples; drawn at random, so as not to keep step with a timer
SHOWN = 4
HELD, ROWS, WAITED = "Exclusive locks held", "Rows locked", "Waiting, summed over connections"

# A transaction's locks on its own ids exclude nobody. Whoever waits for one of its rows is seen to wait for those.
# Vacuum's mode, ShareUpdateExclusiveLock, excludes no writer.
_LOCKS = f"""
    SELECT DISTINCT pid, CASE WHEN granted THEN '{HELD}' ELSE '{WAITED}' END,
        CASE WHEN locktype IN ('transactionid', 'tuple') AND NOT granted THEN 'a row'
             WHEN locktype = 'object' AND classid = 'pg_database'::regclass THEN 'the queue of NOTIFY'
             ELSE concat_ws(' ', locktype, relation::regclass, page, tuple, classid, objid) END
    FROM pg_locks
    WHERE NOT granted OR mode IN ('ShareRowExclusiveLock', 'ExclusiveLock', 'AccessExclusiveLock')
                         AND locktype NOT IN ('virtualxid', 'transactionid', 'spectoken')"""
# pg_locks does not list row locks. These are the rows that many writers need.
_ROW_LOCKS = (
    f"""SELECT 0, '{ROWS}', concat('{table} ', {key}) FROM pgrowlocks('{table}') AS locked
        JOIN {table} ON {table}.ctid = locked.locked_row WHERE array_to_string(modes, ' ') LIKE '%Update%'"""
    for table, key in {"launches": "id", "seeds": "id", "tokens": "name"}.items()
)
_SAMPLE = " UNION ALL ".join([_LOCKS, *_ROW_LOCKS])

Seconds = dict[str, dict[str, float]]  # by heading, then by lock


def sample(connection: psycopg.Connection[Any], over: threading.Event) -> Seconds:
    """Each sample stands for the time since the one before, so that a busy machine's late ones weigh more."""
    seconds: Seconds = {heading: defaultdict(float) for heading in (HELD, ROWS, WAITED)}
    last = time.monotonic()
    while not over.wait(random.expovariate(1 / MEAN_PAUSE)):
        rows, now = connection.execute(_SAMPLE, prepare=True).fetchall(), time.monotonic()
        for _, heading, lock in rows:
            seconds[heading][lock] += now - last
        last = now
    return seconds


def sampled_crawl(connection: psycopg.Connection[Any], folder: Path, seeds: list[str]) -> tuple[int, Seconds]:
    """The number of URLs, and the locks that they took."""
    over = threading.Event()
    with ThreadPoolExecutor(1) as thread:
        sampler = thread.submit(sample, connection, over)
        try:
            cost = crawl(folder, seeds)
        finally:
            over.set()
    haul, seconds = haul_in(folder), sampler.result()
    print(f"{cost}, {haul}")
    for heading, locks in seconds.items():
        busiest = sorted(locks, key=locks.__getitem__, reverse=True)[:SHOWN]
        print(f"  {heading}: {'; '.join(f'{lock}, {locks[lock]:.2f} s' for lock in busiest) or 'none seen'}")
    return len(haul.urls), seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--manuals", nargs="+", choices=FOLDERS, default=list(FOLDERS))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if not (url := load_settings().database_url):
        raise SystemExit("This needs a cluster. Run it with: python -m bench locks")
    with (
        tempfile.TemporaryDirectory() as name,
        served_manuals(Path(name), options.manuals) as seeds,
        psycopg.connect(url, autocommit=True) as connection,
    ):
        measure([*HIRSEL, "job", "list", "--dir", name])  # which makes the tables
        connection.execute("CREATE EXTENSION IF NOT EXISTS pgrowlocks")
        runs = [sampled_crawl(connection, Path(name, str(n)), seeds) for n in range(max(1, options.rounds))]

    def rate(heading: str) -> int:
        # A lock that no sample saw may have been held for one pause.
        return round(median(urls / max([MEAN_PAUSE, *locks[heading].values()]) for urls, locks in runs))

    return judge(
        Figure("URLs for each second of the busiest exclusive lock", rate(HELD), at_least=10_000),
        Figure("URLs for each second of the busiest row", rate(ROWS)),
        Figure(
            "seconds spent waiting for locks", median(sum(locks[WAITED].values(), 0.0) for _, locks in runs)
        ),
    )


if __name__ == "__main__":
    sys.exit(main())
