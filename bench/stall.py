"""A small crawl's longest silence while a job of 200,000 seeds is launched, cancelled and deleted."""

import argparse
import sys
import tempfile
import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from bench.support.crawls import HIRSEL, crawl_command, crawling, job_in
from bench.support.goals import Figure, judge
from bench.support.meter import measure
from tests.support.waiting import eventually
from tests.support.web import Site, Web, links

DELAY = 0.1
SMALL_PAGES = 6000
LARGE_HOSTS = 20


def longest_silence(site: Site, since: float) -> float:
    times = [since, *(hit.started for hit in site.hits if hit.started > since), time.monotonic()]
    return max(later - earlier for earlier, later in pairwise(times))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200_000)
    parser.add_argument("--watch", type=float, default=10, help="seconds after each command; they count too")
    options = parser.parse_args()
    silences = []
    with tempfile.TemporaryDirectory() as name, closing(Web()) as web:
        folder, small, large = Path(name), web.site(), [web.site() for _ in range(LARGE_HOSTS)]
        small.page("/", links(*small.pages(*(f"/{n}" for n in range(SMALL_PAGES)))))
        urls = (large[n % LARGE_HOSTS].url(f"/{n}/") for n in range(options.seeds))
        (folder / "seeds.txt").write_text("\n".join(urls))
        with crawling(folder, [small.url()], delay=DELAY):
            eventually(lambda: len(small.hits) > 30, 60)
            steps = {"launch": [*crawl_command(folder, [], seeds_file="seeds.txt", delay=60), "--detach"]}
            steps |= {
                verb: [*HIRSEL, "job", verb, job_in(folder), "--dir", name] for verb in ("cancel", "delete")
            }
            for step, command in steps.items():
                began, cost = time.monotonic(), measure(command)
                time.sleep(options.watch)
                silences.append(longest_silence(small, began))
                print(f"{step:7} {cost}; longest silence {silences[-1]:.2f} s", flush=True)
    return judge(Figure(f"longest silence in seconds, with a delay of {DELAY}", max(silences), at_most=1.5))


if __name__ == "__main__":
    sys.exit(main())
