"""The CPU that an idle `hirsel serve` uses, with all of its agents and pywb: python -m bench.idle"""

import argparse
import tempfile
import time
from pathlib import Path

import psutil

from bench.serving import served

GOAL = 1.0  # percent of a core


def cpu_seconds(process: psutil.Process) -> float:
    """From the scheduler's own count: the usual one is in ticks, which miss short wakings."""
    threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--settle", type=float, default=15, help="Seconds before measuring.")
    parser.add_argument("--seconds", type=float, default=60)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, served(Path(folder)) as (server, client):
        time.sleep(arguments.settle)
        names = {agent["pid"]: agent["name"] for agent in client.pages("/api/agents")}
        family = [psutil.Process(server.pid), *psutil.Process(server.pid).children(recursive=True)]
        began, before = time.monotonic(), list(map(cpu_seconds, family))
        time.sleep(arguments.seconds)
        after, seconds = list(map(cpu_seconds, family)), time.monotonic() - began
        shares = [100 * (end - start) / seconds for start, end in zip(before, after, strict=True)]
        for process, share in zip(family, shares, strict=True):
            print(f"{names.get(process.pid) or process.name():16} {share:6.3f}%")
    print(f"{'in all':16} {sum(shares):6.3f}% of a core (goal: under {GOAL:g}%)")


if __name__ == "__main__":
    main()
