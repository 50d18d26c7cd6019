"""Rate limits, judged by when requests reach the servers."""

import time
from collections import Counter
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, pairwise

from tests.support.quickly import PATIENCE, patiently, querying, team
from tests.support.web import links, response


def site_of(web, pages, latency=0.0):
    site = web.site()
    site.page("/", links(*site.pages(*(f"/page-{number}" for number in range(pages)))))
    site.latency = latency
    return site


def shortest_rest(*sites, since=0.0):
    hits = sorted((hit for site in sites for hit in site.hits), key=lambda hit: hit.started)
    return min(b.started - a.answered for a, b in pairwise(hits) if b.started >= since)


def most_at_once(hits):
    steps = sorted([(hit.started, 1) for hit in hits] + [(hit.answered, -1) for hit in hits])
    return max(accumulate(step for _, step in steps))


@contextmanager
def two_fetchers(hirsel):
    with hirsel.started("agent", "crawl-fetcher") as second, querying(hirsel) as query:
        patiently(lambda: "Started." in hirsel.output_of(second)[1])
        with team(hirsel):
            yield query


def answer_once_so_many_wait(count, site, paths):
    """So that requests overlap however slowly they are sent."""
    deadline = time.monotonic() + PATIENCE / 2
    waiting = []

    def held(hit, reply):
        waiting.append(hit)
        while len(waiting) < count and time.monotonic() < deadline:
            time.sleep(0.002)
            yield b""
        yield reply.replace(b"\r\n", b"\r\nConnection: close\r\n", 1)

    for path in paths:
        site.routes[path] = partial(held, reply=site.routes[path])


def test_grouped_hosts_share_one_delay_across_jobs_and_fetchers(hirsel, web):
    first, second, apart = (site_of(web, 4, latency=0.02) for _ in range(3))
    hirsel.run("limit", "set", "--group", "press", first.host, second.host, "--delay", "0.25")
    hirsel.run("launch", hirsel.job([first.url(), apart.url()], "one"), hirsel.job([second.url()], "two"))
    with two_fetchers(hirsel) as query:
        patiently(lambda: not query("SELECT id FROM launches WHERE ended_at IS NULL"))
    assert all(site.asked(path) == 1 for site in (first, second, apart) for path in site.routes)
    assert shortest_rest(first, second) >= 0.25
    assert shortest_rest(apart) < 0.25
    assert dict(hirsel.query("SELECT host, token FROM origins"))[apart.host] == apart.host


def test_limits_that_are_set_and_lifted_mid_crawl(laptop, web):
    first, second, alone = sites = [site_of(web, 300) for _ in range(3)]
    laptop.run("launch", *(laptop.job([site.url()], f"job-{n}", delay=0.1) for n, site in enumerate(sites)))
    with two_fetchers(laptop) as query:
        patiently(lambda: all(len(site.hits) > 4 for site in sites))
        laptop.run("limit", "set", "--group", "press", first.host, second.host, "--delay", "0.4")
        laptop.run("limit", "set", alone.host, "--delay", "1h")
        # Leases that were made before the change end at their next renewal.
        changed = query("SELECT max(slowed_at) AS at FROM tokens")[0].at
        patiently(lambda: not query("SELECT id FROM leases WHERE offered_at < :at", at=changed - 0.001))
        since, before = time.monotonic(), [len(site.hits) for site in sites]
        patiently(lambda: len(first.hits) + len(second.hits) >= before[0] + before[1] + 5)
        assert len(alone.hits) == before[2]
        laptop.run("limit", "remove", alone.host)
        patiently(lambda: len(alone.hits) > before[2] + 2)
    for site in sites:
        site.hits = [hit for hit in site.hits if hit.answered]
        assert shortest_rest(site) >= 0.1
        assert max(Counter(hit.target for hit in site.hits).values()) == 1
    assert shortest_rest(first, second, since=since) >= 0.4


def test_several_connections_and_the_cap_on_one_address(laptop, web):
    wide, narrow = site_of(web, 24, latency=0.15), site_of(web, 4, latency=0.05)
    shared = site_of(web, 2, latency=0.1)
    shared.routes["/robots.txt"] = response("", "text/plain")
    answer_once_so_many_wait(4, wide, [path for path in wide.routes if path != "/"])
    answer_once_so_many_wait(3, shared, ["/robots.txt"])
    names = [f"site-{number}.test" for number in range(12)]
    seeds = [wide.url(), narrow.url(), *(f"http://{name}:{shared.port}/" for name in names)]
    laptop.env["HIRSEL_LEASES_PER_ADDRESS"] = "3"
    laptop.run("limit", "set", wide.host, "--connections", "4")
    laptop.crawl(seeds, resolve=dict.fromkeys(names, shared.host), idle_timeout=PATIENCE)
    assert [most_at_once(site.hits) for site in (wide, narrow, shared)] == [4, 1, 3]
    asked = [(hit.headers["host"].partition(":")[0], hit.target) for hit in shared.hits]
    assert set(asked) >= {(name, path) for name in names for path in shared.routes}
    # Turn by turn: no site is on to its inner pages before every site has had its first request.
    first_inner = next(position for position, (_, path) in enumerate(asked) if path.startswith("/page"))
    assert {name for name, _ in asked[:first_inner]} == set(names)
