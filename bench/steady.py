"""Whether memory, open files and queue tables stay flat over a long crawl."""

import argparse
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

from bench.support.crawls import crawling
from bench.support.goals import Figure, judge
from bench.support.meter import use_of
from hirsel.shared.runtime.messages import CAPTURES_TO_EXTRACT, LEASES_TO_FETCH, URIS_TO_INDEX
from hirsel.shared.runtime.services import Services, open_services
from hirsel.shared.runtime.settings import load_settings
from tests.support.web import Hit, Web, links, prose, response

LINKS = 20  # new ones on each page, so the frontier keeps growing
EVERY = 10.0
COLUMNS = ("URLs done", "MB", "open files", "messages", "leases", "queue file kB", "WAL kB")


def page(hit: Hit) -> bytes:
    if not (number := hit.target.strip("/") or "0").isdigit():
        return response("", status=404)
    onward = links(*(f"/{int(number) * LINKS + n}" for n in range(1, LINKS + 1)))
    return response(f"<title>{number}</title><p>{prose(number, 500)}</p>{onward}")


def sample(services: Services, pid: int) -> tuple[float, ...]:
    with services.db.read() as tx:
        done = tx.value("SELECT COALESCE(max(items), 0) FROM launches")
        leases = tx.value("SELECT count(*) FROM leases")
    messages = sum(map(services.broker.depth, (LEASES_TO_FETCH, CAPTURES_TO_EXTRACT, URIS_TO_INDEX)))
    sizes = (
        sum(path.stat().st_size for path in services.settings.dir.glob(names)) / 1e3
        for names in ("queues.sqlite", "*.sqlite-wal")
    )
    return (done, *use_of(pid), messages, leases, *sizes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--hosts", type=int, default=10)
    parser.add_argument("--delay", type=float, default=0.25)
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        services = stack.enter_context(open_services(load_settings(folder)))
        web = stack.enter_context(closing(Web()))
        sites = [web.site() for _ in range(arguments.hosts)]
        for site in sites:
            site.fallback = page
        seeds = [site.url() for site in sites]
        crawl = stack.enter_context(crawling(folder, seeds, delay=arguments.delay))
        samples, end = [], time.monotonic() + arguments.minutes * 60
        while time.monotonic() < end:
            time.sleep(EVERY)
            if crawl.poll() is not None:
                raise SystemExit("The crawl ended early.")
            samples.append(sample(services, crawl.pid))
    size = max(1, len(samples) // 5)
    fifths = [samples[start : start + size] for start in range(0, len(samples) - size + 1, size)]
    medians = {
        name: [median(each[at] for each in fifth) for fifth in fifths] for at, name in enumerate(COLUMNS)
    }
    print("The median in each fifth of the crawl:")
    for name, row in medians.items():
        print(f"{name:14}", *(f"{value:9,.0f}" for value in row))
    # The first fifth is left out, since caches fill in it.
    return judge(
        *(
            Figure(f"{name}, last fifth against second", medians[name][-1] / medians[name][1], at_most=1.1)
            for name in ("MB", "open files")
        )
    )


if __name__ == "__main__":
    sys.exit(main())
