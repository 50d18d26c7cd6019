"""What trap detection costs on real manuals, where it must close nothing: python -m bench.traps"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from shutil import rmtree
from statistics import median
from typing import NamedTuple

from bench.manuals import LOOPBACK_ONLY, served_manuals
from shared.services import open_services
from shared.settings import load_settings
from shared.state import launches
from shared.state.branches import Branch, closed_branches

MOST_COST = 0.10


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    urls: int
    closed: list[Branch]


def crawl(seeds: list[str], scratch: Path, *, detect_traps: bool) -> Run:
    job_id, folder = f"traps-{time.time_ns()}", scratch / "data"
    settings = {"delay": 0, "render": "never", "dedup": False, "detect_traps": detect_traps}
    job = scratch / "job.yaml"
    job.write_text(json.dumps({"id": job_id, "seeds": seeds, "scope": LOOPBACK_ONLY, **settings}))
    started, cpu_before = time.monotonic(), _cpu_seconds()
    command = [sys.executable, "-m", "hirsel", "crawl", str(job), "--dir", str(folder)]
    subprocess.run(command, check=True, capture_output=True)
    seconds, cpu_seconds = time.monotonic() - started, _cpu_seconds() - cpu_before
    with open_services(load_settings(folder)) as services, services.db.read() as tx:
        launch = launches.latest(tx, job_id)
        closed = closed_branches(tx, launch.id)
    rmtree(folder)
    return Run(seconds, cpu_seconds, launch.items, closed)


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    runs: dict[bool, list[Run]] = {True: [], False: []}
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as scratch, served_manuals(Path(scratch)) as seeds:
        for number in range(rounds):
            # Each goes first in turn, so that neither always finds the files in the page cache.
            for detect in (False, True) if number % 2 else (True, False):
                runs[detect].append(run := crawl(seeds, Path(scratch), detect_traps=detect))
                figures = f"{run.seconds:6.2f} s, {run.cpu_seconds:6.2f} s of CPU, {run.urls:,} URLs"
                print(f"detection {'on ' if detect else 'off'} {figures}", flush=True)
    return _judge(runs[True], runs[False])


def _judge(on: list[Run], off: list[Run]) -> int:
    closed = {branch.family for run in on for branch in run.closed}
    same_urls = len({run.urls for run in on + off}) == 1
    cost = median(run.seconds for run in on) / median(run.seconds for run in off) - 1
    cpu_cost = median(run.cpu_seconds for run in on) / median(run.cpu_seconds for run in off) - 1
    print(f"cost: {cost:+.1%} of the time, {cpu_cost:+.1%} of the CPU")
    print(
        f"closed: {', '.join(sorted(closed)) or 'nothing'}; {'the same' if same_urls else 'a different'} number of URLs"
    )
    return int(bool(closed) or not same_urls or cost >= MOST_COST)


if __name__ == "__main__":
    sys.exit(main())
