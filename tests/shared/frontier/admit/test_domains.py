"""Domain crawls. Every name is given a loopback address by `resolve`, or is never requested."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from hirsel.shared.frontier import seeds
from hirsel.shared.frontier.admit.admission import Candidate, admit
from hirsel.shared.frontier.admit.domains import Router, hosts_found
from hirsel.shared.frontier.launch import new_launches
from hirsel.shared.jobs.load import job_from_data
from hirsel.shared.rules.scope import LinkPath
from hirsel.shared.runtime.services import open_services
from tests.support.web import links, prose, response


class Country:
    """One server that answers to many names."""

    def __init__(self, web):
        self.site, self.pages, self.names = web.site(), {}, {}
        self.site.fallback = self._answer

    def url(self, place):
        host, _, path = place.partition("/")
        self.names[host] = self.site.host
        return f"http://{host}:{self.site.port}/{path}"

    def page(self, place, *targets, markup=""):
        self.pages[self.url(place)] = prose(place) + markup + links(*map(self.url, targets))

    def asked(self):
        return {f"{hit.headers['host'].partition(':')[0]}{hit.target}" for hit in self.site.hits}

    def _answer(self, hit):
        page = self.pages.get(f"http://{hit.headers['host']}{hit.target}")
        return response(page) if page else response("", "text/plain", 404)


def test_each_domain_found_gets_its_own_budget_and_verdict(hirsel, web):
    land = Country(web)
    image = f'<img src="{land.url("cdn.test/i.png")}">'
    land.page("portal.example/", "big.test/deep", "www.small.test/", "abroad.example/x", markup=image)
    land.page("big.test/", *(f"big.test/{number}" for number in range(20)))
    land.page("big.test/deep")
    land.page("www.small.test/", "a.small.test/", "b.small.test/", "small.test/", "gone.test/", "late.test/")
    land.page("a.small.test/")
    land.page("small.test/", "big.test/deep")
    caps = {"suffixes": ["test"], "max_subdomains": 1, "max_new_hosts": 4}
    start = land.url("portal.example/")
    hirsel.crawl([start], domains=caps, resolve=land.names, policy={"limits": {"max_items": 5}})

    report = {seed["url"]: seed for seed in hirsel.report()["seeds"]}
    assert {url: (seed["outcome"], seed["urls"]["fetched"]) for url, seed in report.items()} == {
        start: ("complete", 2),
        land.url("big.test/"): ("limit", 5),
        land.url("www.small.test/"): ("complete", 3),
        land.url("gone.test/"): ("failed", 1),
    }
    assert report[land.url("www.small.test/")]["refused_links"] == {"max_subdomains": 1, "max_new_hosts": 1}
    assert not {"b.small.test/", "late.test/", "abroad.example/x"} & land.asked()
    assert "max_subdomains" in hirsel.run("why", "job", land.url("b.small.test/")).stdout

    cut_short = json.loads(hirsel.run("report", "job", "--seeds", "limit", "--json").stdout)["seeds"]
    assert [(seed["url"], seed["scope"].get("accepts")) for seed in cut_short] == [
        (land.url("big.test/"), None)
    ]

    listed = hirsel.run("job", "hosts", "job", "--only", "capped", "--only", "outside").stdout
    assert listed.split() == [land.url(host) for host in ("abroad.example", "b.small.test", "late.test")]
    (hirsel.folder / "next.txt").write_text(hirsel.run("job", "hosts", "job").stdout)
    assert len(json.loads(hirsel.run("check", "next.txt", "--json").stdout)["seeds"]) == 8


def begin(services, urls, **settings):
    with services.db.write() as tx:
        launch, _ = new_launches.start_or_join(tx, job_from_data({"seeds": urls, **settings}, "job").job)
        return launch, list(seeds.load(tx, tx.column("SELECT id FROM seeds")).values())


def find(services, launch, finder, urls, path="L"):
    """Does what an extractor does with these links of the finder's."""
    refusals = Counter()
    with services.db.write() as tx:
        found = [Candidate.of(finder, url, LinkPath(1, 0, 2, path), finder.url) for url in urls]
        admit(tx, launch.id, Router(tx, launch, launch.settings.domains, refusals).route(found, {}))
    return Counter({rule: count for (_, rule), count in refusals.items()})


def test_caps_are_exact_with_several_extractors(settings):
    caps = {"suffixes": ["test"], "max_subdomains": 3, "max_new_hosts": 20}
    with open_services(settings) as services, ThreadPoolExecutor(4) as pool:
        launch, (finder,) = begin(services, ["http://portal.example/"], domains=caps)
        batches = [[f"http://h{host}.d{domain}.test/" for domain in range(5)] for host in range(8)]
        assert sum(pool.map(lambda urls: find(services, launch, finder, urls), batches), Counter()) == {
            "max_subdomains": 25
        }
        batches = [[f"http://e{batch}-{domain}.test/" for domain in range(3)] for batch in range(8)]
        assert sum(pool.map(lambda urls: find(services, launch, finder, urls), batches), Counter()) == {
            "max_new_hosts": 19
        }
        with services.db.read() as tx:
            assert tx.value("SELECT count(*) FROM seeds") == 1 + 5 + 5
            assert sum(not host.refused_by for host in hosts_found(tx, launch)) == 1 + 20


def test_a_found_domain_opens_only_the_ranges_of_its_finder(embedded_settings):
    addresses = {"public.example": "203.0.113.9"} | dict.fromkeys(
        ["local.example", "a.test", "b.test"], "127.0.0.1"
    )
    with open_services(embedded_settings) as services:
        launch, (public, local) = begin(
            services, ["http://public.example/", "http://local.example/"], domains=["test"], resolve=addresses
        )
        find(services, launch, public, ["http://a.test/"])
        find(services, launch, local, ["http://b.test/"])
        assert find(services, launch, public, ["http://b.test/admin"]) == {"private range": 1}
        with services.db.read() as tx:
            opened = dict(tx.all("SELECT url, opened FROM seeds WHERE id > 2"))
        assert opened == {"http://a.test/": "", "http://b.test/": "127.0.0.0/8 ::1/128"}


def test_a_link_to_a_given_seeds_domain_is_charged_to_that_seed(embedded_settings):
    with open_services(embedded_settings) as services:
        launch, (first, second) = begin(
            services, ["http://a.test/", "http://www.b.test/news/"], domains=["test"]
        )
        find(services, launch, first, ["http://shop.b.test/x"], path="LLRR")
        with services.db.read() as tx:
            assert tx.value("SELECT count(*) FROM seeds") == 2
            assert tuple(tx.one("SELECT seed_id, path FROM urls WHERE url LIKE '%/x'")) == (second.id, "LRR")
