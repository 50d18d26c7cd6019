"""The CPU that an idle `hirsel serve` uses, with all of its agents and pywb."""

import argparse
import tempfile
import time
from pathlib import Path

from bench.support.goals import Figure, judge
from bench.support.meter import cpu_seconds, family
from bench.support.serving import served

GOAL = 1.0  # percent of a core


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--settle", type=float, default=15, help="Seconds before measuring.")
    parser.add_argument("--seconds", type=float, default=60)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, served(Path(folder)) as (server, client):
        time.sleep(arguments.settle)
        names = {agent["pid"]: agent["name"] for agent in client.pages("/api/agents")}
        processes = family(server.pid)
        began, before = time.monotonic(), [cpu_seconds(each.pid) for each in processes]
        time.sleep(arguments.seconds)
        after, seconds = [cpu_seconds(each.pid) for each in processes], time.monotonic() - began
        shares = [100 * (end - start) / seconds for start, end in zip(before, after, strict=True)]
        for process, share in zip(processes, shares, strict=True):
            print(f"{names.get(process.pid) or process.name():16} {share:6.3f}%")
    raise SystemExit(judge(Figure("percent of a core, in all", sum(shares), at_most=GOAL)))


if __name__ == "__main__":
    main()
