"""How near a crawl of 1,000 slow hosts comes to the most that politeness allows."""

import argparse
import resource
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from bench.support.backends import on_cluster
from bench.support.crawls import crawl, haul_in, require_all
from bench.support.goals import Figure, judge
from tests.support.web import Site, Web, links

DELAY = 1.0
LATENCY = 0.1
LEEWAY = 0.005  # timers count whole milliseconds
BRANCHES = 3


def slow_site(web: Web, pages: int) -> Site:
    """Its pages form a tree, so that there is always one to fetch."""
    site, paths = web.site(), ["/", *(f"/{n}" for n in range(1, pages))]
    site.latency = LATENCY
    for n, path in enumerate(paths):
        site.page(path, links(*paths[BRANCHES * n + 1 : BRANCHES * (n + 1) + 1]))
    return site


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=1000)
    parser.add_argument("--pages", type=int, default=40, help="on each host")
    options = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # for the sites' sockets
    with tempfile.TemporaryDirectory() as name, closing(Web()) as web:
        sites = [slow_site(web, options.pages) for _ in range(options.hosts)]
        cost = crawl(Path(name), [site.url() for site in sites], delay=DELAY)
        haul = haul_in(Path(name))
    print(f"{cost}, {haul}")
    require_all((site.url(path) for site in sites for path in site.routes), haul)
    quickest = LATENCY + options.pages * (DELAY + LATENCY)  # robots.txt, and a rest before each page
    return judge(
        Figure("share of the polite limit", quickest / cost.seconds, at_least=0.8 if on_cluster() else 0.92),
        Figure(
            "shortest rest in seconds", min(site.shortest_rest() for site in sites), at_least=DELAY - LEEWAY
        ),
    )


if __name__ == "__main__":
    sys.exit(main())
