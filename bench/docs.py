"""Five real manuals with no delay, against wget: time, CPU, memory, size, and nothing missed."""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from shutil import rmtree
from statistics import median

from bench.support.backends import on_cluster
from bench.support.crawls import Haul, crawl, haul_in, require_all
from bench.support.goals import Figure, judge
from bench.support.manuals import FOLDERS, TRUSTED, served_manuals
from bench.support.meter import Cost, measure

WGET = ("wget", "--no-config", "--quiet", "--no-proxy", "--delete-after", "--compression=auto")
WHOLE_SITE = ("--recursive", "--level=inf", "--page-requisites")  # on the seed's host alone
SOME_LINKS_ARE_BROKEN = 8  # wget's exit status after a 404


def wget(folder: Path, *groups: list[str]) -> Cost:
    """A wget for each group of seeds, all at once."""
    folder.mkdir()
    trust = [f"--ca-certificate={path}"] if (path := os.environ.get(TRUSTED)) else []
    commands = (
        [*WGET, *WHOLE_SITE, *trust, f"--directory-prefix={folder}", f"--warc-file={folder / str(n)}", *seeds]
        for n, seeds in enumerate(groups)
    )
    return measure(*commands, statuses=(0, SOME_LINKS_ARE_BROKEN))


def shown(folder: Path, cost: Cost) -> tuple[Cost, Haul]:
    haul = haul_in(folder)
    print(f"{folder.name:12} {cost}, {haul}", flush=True)
    rmtree(folder)
    return cost, haul


def compare(description: str, goal: float | None, *, secure: bool) -> int:
    """The whole benchmark, with `goal` for the speed against one wget's. Gives the exit status."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--manuals", nargs="+", choices=FOLDERS, default=list(FOLDERS))
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    speeds, speeds_against_many, cpus, peaks, sizes = [], [], [], [], []
    with (
        tempfile.TemporaryDirectory() as name,
        served_manuals(Path(name), options.manuals, secure=secure) as seeds,
    ):
        many, one, own = (Path(name, each) for each in ("a wget each", "wget", "Hirsel"))
        for _ in range(max(1, options.rounds)):
            at_once, _ = shown(
                many, wget(many, *([seed] for seed in seeds))
            )  # which also fills the page cache
            theirs, their_haul = shown(one, wget(one, seeds))
            ours, our_haul = shown(own, crawl(own, seeds))
            require_all(their_haul.urls, our_haul)
            speeds.append(theirs.seconds / ours.seconds)
            speeds_against_many.append(at_once.seconds / ours.seconds)
            cpus.append(ours.cpu_seconds / theirs.cpu_seconds)
            peaks.append(ours.megabytes)
            sizes.append(our_haul.megabytes / their_haul.megabytes)
    print("Hirsel captured everything that wget did.")
    return judge(
        Figure("speed against wget's", median(speeds), at_least=goal),
        Figure("speed against a wget for each manual", median(speeds_against_many)),
        Figure("CPU against wget's", median(cpus)),
        Figure("memory in MB", max(peaks), at_most=400),
        Figure("size of the WARCs against wget's", median(sizes), at_most=1.1),
    )


if __name__ == "__main__":
    sys.exit(compare(__doc__, goal=2.75 if on_cluster() else 3.75, secure=False))
