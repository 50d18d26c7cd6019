"""Search: indexing the five manuals, and queries among a million pages."""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from statistics import median, quantiles

import psutil

from bench.support import large_archive
from bench.support.crawls import HIRSEL, crawl
from bench.support.goals import Figure, judge
from bench.support.large_archive import COLLECTIONS, PAGES_OF_A_SITE, YEARS
from bench.support.manuals import served_manuals
from bench.support.meter import family, measure
from hirsel.shared.archive.access_rules import load_rules
from hirsel.shared.curation.public.captures import public_among
from hirsel.shared.curation.search.finder import search
from hirsel.shared.curation.search.index_status import index_status
from hirsel.shared.curation.search.model import SearchQuery
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services, open_services
from hirsel.shared.runtime.settings import load_settings
from hirsel.shared.web.text.folded_words import STOP, words_in

PARTS = ("manuals", "million")


def size_of(paths: Iterator[Path]) -> int:
    return sum(path.stat().st_size for path in paths if path.is_file())


def manuals(folder: Path) -> list[Figure]:
    """The CPU is that of the whole command, from its start to its end."""
    if not folder.exists():
        with tempfile.TemporaryDirectory() as scratch, served_manuals(Path(scratch)) as seeds:
            crawl(folder, seeds)
    cost = min(measure([*HIRSEL, "search", "--rebuild", "--dir", folder]) for _ in range(3))
    with open_services(load_settings(folder)) as services, services.db.read() as tx:
        pages = tx.value("SELECT count(*) FROM captures WHERE status = 200 AND mime = 'text/html'")
        status = index_status(services)
        if status.behind or status.unread or not search(services, SearchQuery('"dead tuples"')).hits:
            raise SystemExit(f"No figure: the manuals were not wholly indexed. {status}")
    print(f"{pages:,} pages: {cost}")
    share = size_of((folder / "search").rglob("*")) / size_of(folder.rglob("*.warc.gz"))
    return [
        Figure("pages for each second of CPU", round(pages / cost.cpu_seconds), at_least=1000),
        Figure("size of the index against the WARCs'", share, at_most=0.15),
    ]


def indexed(services: Services) -> list[Figure]:
    """Nothing if an earlier run built the index. Mapped files are the system's cache, and not counted as memory."""
    if not index_status(services).behind:
        return []
    memory = []
    command = [*HIRSEL, "search", "anything", "--dir", str(services.settings.dir)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                uses = [each.memory_info() for each in family(process.pid)]
                memory.append(sum(use.rss - use.shared for use in uses) / 1e6)
            time.sleep(0.5)
    if behind := index_status(services).behind:
        raise SystemExit(f"No figure: {behind:,} captures were not indexed.")
    half = (len(memory) + 1) // 2
    return [
        Figure("the indexer's memory in MB", max(memory)),
        Figure(
            "its peak in the second half against the first",
            max(memory[-half:]) / max(memory[:half]),
            at_most=1.25,
        ),
    ]


def query_from(chance: random.Random, sites: int, *, is_public: bool) -> SearchQuery:
    """Words are drawn from running text, so the commonest come up most often. Half of the queries have a filter."""
    words: list[str] = []
    while len(words) < 8:
        words = [word for word in words_in(chance.choice(large_archive.paragraphs())) if word != STOP]
    site, start = chance.randrange(0, sites, 2 if is_public else 1), chance.randrange(len(words) - 4)
    texts = {
        chance.choice(words): 30,
        " ".join(chance.sample(words, 2)): 25,
        " ".join(chance.sample(words, 3)): 10,
        f'"{" ".join(words[start : start + chance.randint(2, 4)])}"': 20,
        "{} -{}".format(*chance.sample(words, 2)): 5,
        large_archive.rare_word(site, chance.randrange(PAGES_OF_A_SITE)): 5,
        f"contact {chance.choice(words)}": 5,  # a word of every menu
    }
    (text,) = chance.choices(list(texts), list(texts.values()))
    year = str(chance.choice(YEARS))
    filtered = [
        SearchQuery(text, site=large_archive.site_name(site)),
        SearchQuery(text, collection=large_archive.collection_name(site)),
        SearchQuery(text, since=year, until=year),
        SearchQuery(text, type="html", since=year),
    ]
    return chance.choice(filtered) if chance.random() < 0.5 else SearchQuery(text)


def may_see(tx: Tx, capture_ids: Collection[int]) -> set[int]:
    return public_among(tx, load_rules(tx), capture_ids)


def timed(services: Services, sites: int, count: int, *, is_public: bool) -> list[Figure]:
    chance, who = random.Random(1), "the public" if is_public else "staff"
    times, cpu_times, answered = [], [], 0
    for query in [query_from(chance, sites, is_public=is_public) for _ in range(count)]:
        began, cpu = time.perf_counter(), time.process_time()
        answered += bool(search(services, query, public=may_see if is_public else None).hits)
        times.append((1000 * (time.perf_counter() - began), query))
        cpu_times.append(1000 * (time.process_time() - cpu))
    milliseconds = [each for each, _ in times]
    slowest = max(times, key=lambda each: each[0])
    print(
        f"{who}: {answered} of {count} queries had hits. The slowest took {slowest[0]:.0f} ms: {slowest[1]}"
    )
    return [
        Figure(f"ms for {who}, the median", median(milliseconds)),
        Figure(f"ms for {who}, the 95th percentile", quantiles(milliseconds, n=20)[-1], at_most=100),
        Figure(f"ms of CPU for {who}, the 95th percentile", quantiles(cpu_times, n=20)[-1]),
    ]


def million(folder: Path, pages: int, queries: int) -> list[Figure]:
    sites = max(COLLECTIONS, pages // PAGES_OF_A_SITE)
    with open_services(load_settings(folder)) as services:
        with services.db.read() as tx:
            made = tx.value("SELECT count(*) FROM collection_members")
        for site in range(made, sites):
            large_archive.add_site(services, site)
        memory = indexed(services)
        print(
            f"{sites * PAGES_OF_A_SITE:,} pages, in an index of {size_of((folder / 'search').rglob('*')) / 1e6:,.0f} MB"
        )
        return [
            *memory,
            *timed(services, sites, queries, is_public=False),
            *timed(services, sites, queries, is_public=True),
        ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--thousands", type=int, default=1000, help="of pages in the large archive")
    parser.add_argument("--queries", type=int, default=500)
    parser.add_argument(
        "--keep", type=Path, help="a folder that keeps both archives, for use by the next run"
    )
    options = parser.parse_args()
    if load_settings().database_url and not options.only:
        parser.error("The two parts cannot share a cluster's database. Choose one with --only.")
    figures = []
    with tempfile.TemporaryDirectory() as scratch:
        top = (options.keep or Path(scratch)).absolute()
        if options.only != "million":
            figures += manuals(top / "manuals")
        if options.only != "manuals":
            figures += million(top / "million", options.thousands * 1000, options.queries)
    return judge(*figures)


if __name__ == "__main__":
    sys.exit(main())
