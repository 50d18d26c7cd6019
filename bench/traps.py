"""What trap detection costs on real manuals, where it must close nothing."""

import argparse
import sys
import tempfile
from pathlib import Path
from shutil import rmtree
from statistics import median
from typing import NamedTuple

from bench.support.crawls import crawl, job_in
from bench.support.goals import Figure, judge
from bench.support.manuals import served_manuals
from bench.support.meter import Cost
from hirsel.shared.frontier.admit.branches import Branch, closed_branches
from hirsel.shared.frontier.launch import launches
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import load_settings

MOST_TIMES = 1.10


class Run(NamedTuple):
    cost: Cost
    urls: int
    closed: list[Branch]


def run_once(folder: Path, seeds: list[str], *, detect_traps: bool) -> Run:
    cost = crawl(folder, seeds, detect_traps=detect_traps)
    with open_services(load_settings(folder)) as services, services.db.read() as tx:
        launch = launches.latest(tx, job_in(folder))
        closed = closed_branches(tx, launch.id)
    rmtree(folder)
    return Run(cost, launch.items, closed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    runs: dict[bool, list[Run]] = {True: [], False: []}
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as scratch, served_manuals(Path(scratch)) as seeds:
        for number in range(rounds):
            # Each goes first in turn, so that neither always finds the files in the page cache.
            for detect in (False, True) if number % 2 else (True, False):
                runs[detect].append(run := run_once(Path(scratch, "data"), seeds, detect_traps=detect))
                print(f"detection {'on ' if detect else 'off'} {run.cost}, {run.urls:,} URLs", flush=True)
    return _judge(runs[True], runs[False])


def _judge(on: list[Run], off: list[Run]) -> int:
    closed = {branch.family for run in on for branch in run.closed}
    counts = [run.urls for run in on + off]
    seconds = median(run.cost.seconds for run in on) / median(run.cost.seconds for run in off)
    cpu = median(run.cost.cpu_seconds for run in on) / median(run.cost.cpu_seconds for run in off)
    for family in sorted(closed):
        print(f"closed: {family}")
    return judge(
        Figure("time with detection against without", seconds, at_most=MOST_TIMES),
        Figure("CPU with detection against without", cpu),
        Figure("branches closed", len(closed), at_most=0),
        Figure("difference in URLs between runs", max(counts) - min(counts), at_most=0),
    )


if __name__ == "__main__":
    sys.exit(main())
