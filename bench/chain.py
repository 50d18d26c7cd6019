"""Pages that each name only the next, so that every one waits for a whole trip through the queues."""

import argparse
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from bench.support.backends import on_cluster
from bench.support.crawls import crawl, haul_in, require_all
from bench.support.goals import Figure, judge
from tests.support.web import Web, links


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=500)
    paths = ["/", *(f"/{n}" for n in range(1, parser.parse_args().pages))]
    with tempfile.TemporaryDirectory() as name, closing(Web()) as web:
        site = web.site()
        for n, path in enumerate(paths):
            site.page(path, links(*paths[n + 1 : n + 2]))
        cost = crawl(Path(name), [site.url()])
        haul = haul_in(Path(name))
    print(f"{cost}, {haul}")
    require_all(map(site.url, paths), haul)
    rate = len(paths) / (site.hits[-1].answered - site.hits[0].started)
    return judge(Figure("pages a second, as the site saw it", rate, at_least=25 if on_cluster() else 98))


if __name__ == "__main__":
    sys.exit(main())
