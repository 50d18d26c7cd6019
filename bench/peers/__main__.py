"""The manuals beside Heritrix and Scrapy, and a sample of them beside brozzler with warcprox.

No crawler rests, each obeys robots.txt and writes gzipped WARCs, and each asks a host for one page at a time.
A crawler's cost runs from its start to its end, and includes every process that it starts.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from shutil import rmtree
from typing import NamedTuple

from bench.peers import crawlers
from bench.support.crawls import LOOPBACK_ONLY, Haul, crawl, haul_in, require_all
from bench.support.goals import Figure, judge
from bench.support.manuals import FOLDERS, served_manuals, served_sample
from bench.support.meter import Cost
from bench.support.offline import go_offline

BY_HTTP = {"heritrix": crawlers.heritrix, "scrapy": crawlers.scrapy}
PEERS = (*BY_HTTP, "brozzler")


class Run(NamedTuple):
    name: str
    cost: Cost
    haul: Haul

    @property
    def cpu_per_url(self) -> float:
        return self.cost.cpu_seconds / len(self.haul.urls)


def shown(folder: Path, cost: Cost) -> Run:
    run = Run(folder.name, cost, haul_in(folder))
    each = f"{run.cpu_per_url * 1000:.2f} ms of CPU a URL"
    print(
        f"{run.name:13} {cost}, {run.haul}, {each}, {run.haul.span:.1f} s from first URL to last", flush=True
    )
    rmtree(folder)
    return run


def compared(ours: Run, theirs: Run) -> list[Figure]:
    missed = sorted(theirs.haul.urls - ours.haul.urls)
    extra = len(ours.haul.urls - theirs.haul.urls)
    print(
        f"{ours.name} has {extra:,} URLs that {theirs.name} lacks, and lacks {len(missed):,}",
        *missed[:5],
        sep="\n  ",
    )
    whose, share = f"{theirs.name} against {ours.name}", 1 - len(missed) / len(theirs.haul.urls)
    return [
        Figure(f"{whose}, time", theirs.cost.seconds / ours.cost.seconds, at_least=1),
        Figure(f"{whose}, CPU a URL", theirs.cpu_per_url / ours.cpu_per_url, at_least=1),
        Figure(f"{whose}, share of its URLs that Hirsel has", share, at_least=0.99),
    ]


def by_http(scratch: Path, manuals: list[str], peers: list[str]) -> list[Figure]:
    with served_manuals(scratch, manuals) as seeds:
        # Ours goes first, so that a cold page cache is never a peer's loss.
        ours = shown(scratch / "Hirsel", crawl(scratch / "Hirsel", seeds))
        theirs = [shown(scratch / peer, BY_HTTP[peer](scratch / peer, seeds)) for peer in peers]
    return [figure for run in theirs for figure in compared(ours, run)]


def by_browser(scratch: Path, count: int) -> list[Figure]:
    scope, ours = LOOPBACK_ONLY | {"max_hops": 1}, []
    with served_sample(scratch, count) as (front, pages):
        for render in ("always", "auto"):
            folder = scratch / f"Hirsel {render}"
            ours.append(shown(folder, crawl(folder, [front], render=render, scope=scope)))
        theirs = shown(scratch / "brozzler", crawlers.brozzler(scratch / "brozzler", front, scope))
    for run in (*ours, theirs):
        require_all(pages, run.haul)
    return [figure for run in ours for figure in compared(run, theirs)]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench peers", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument("--manuals", nargs="+", choices=FOLDERS, default=list(FOLDERS))
    parser.add_argument("--pages", type=int, default=20, help="in the sample for browsers")
    options = parser.parse_args()
    go_offline()
    for peer in options.only:
        crawlers.installed(peer)
    figures = []
    with tempfile.TemporaryDirectory() as name:
        if peers := [peer for peer in BY_HTTP if peer in options.only]:
            figures += by_http(Path(name), options.manuals, peers)
        if "brozzler" in options.only:
            figures += by_browser(Path(name), options.pages)
    return judge(*figures)


if __name__ == "__main__":
    sys.exit(main())
