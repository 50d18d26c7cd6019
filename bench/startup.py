"""How long `hirsel --help` takes, and a first crawl of one page with no delay and no browser."""

import argparse
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median

from bench.support.backends import on_cluster
from bench.support.crawls import HIRSEL, crawl, haul_in, require_all
from bench.support.goals import Figure, judge
from bench.support.meter import measure
from tests.support.web import Site, Web


def one_page(site: Site) -> float:
    with tempfile.TemporaryDirectory() as name:
        cost = crawl(Path(name), [site.url()])
        require_all([site.url()], haul_in(Path(name)))
    return cost.seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    count = max(1, parser.parse_args().rounds)
    with closing(Web()) as web:
        site = web.site()
        site.page("/")
        rounds = [
            (
                measure([sys.executable, "-c", ""]).seconds,
                measure([*HIRSEL, "--help"]).seconds,
                one_page(site),
            )
            for _ in range(count)
        ]
    bare, helping, crawling = map(median, zip(*rounds, strict=True))
    return judge(
        Figure("seconds for Python to do nothing", bare),
        Figure("seconds for --help", helping, at_most=0.3),
        Figure("seconds for one page", crawling, at_most=None if on_cluster() else 2),
    )


if __name__ == "__main__":
    sys.exit(main())
