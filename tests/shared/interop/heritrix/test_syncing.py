"""fc-sync, applied to Hirsel's own launches."""

import json
import threading

from hirsel.shared.frontier import seeds
from hirsel.shared.frontier.admit.admission import Candidate, admit
from hirsel.shared.frontier.admit.outside_urls import receive
from hirsel.shared.frontier.admit.w3act_targets import SeedRule
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.new_launches import start_or_join
from hirsel.shared.interop.heritrix.w3act_sync import sync
from hirsel.shared.jobs.load import job_from_data
from hirsel.shared.jobs.w3act.feed import QUOTAS
from hirsel.shared.rules.scope import LinkPath
from hirsel.shared.runtime.messages import Uri
from hirsel.shared.runtime.services import open_services
from hirsel.shared.web.links import Hop
from tests.support.w3act import StandIn
from tests.support.waiting import eventually
from tests.support.web import links

SEED = "http://fold.test/news/"


def test_scope_and_quota_take_urls_out_of_the_queue_and_put_them_back(settings):
    def states_after(covers, max_bytes):
        changed = sync(services.db, [SeedRule(7, SEED, covers, max_bytes, False)])
        with services.db.read() as tx:
            return changed, tx.column("SELECT state FROM urls ORDER BY id")

    with open_services(settings) as services:
        with services.db.write() as tx:
            launch, _ = start_or_join(tx, job_from_data({"id": "w3act-7", "seeds": [SEED]}, "job").job)
            (seed,) = seeds.load(tx, tx.column("SELECT id FROM seeds")).values()
            found = {f"{SEED}1": Hop.LINK, f"{SEED}i.png": Hop.EMBED}
            ways = {url: seed.scope(()).follow(url, hop, LinkPath()) for url, hop in found.items()}
            admit(tx, launch.id, [Candidate.of(seed, url, way, SEED) for url, way in ways.items()])
            tx.run("UPDATE seeds SET bytes = 500")
            start_or_join(tx, job_from_data({"id": "another", "seeds": [SEED]}, "job").job)

        assert states_after("prefix", None) == (0, ["queued"] * 4)
        assert states_after("page", None) == (1, ["queued", "skipped", "queued", "queued"])
        assert states_after("prefix", 400) == (1, ["left", "left", "left", "queued"])
        assert states_after("prefix", 600) == (1, ["queued"] * 4)
        with services.db.read() as tx:
            assert launches.get(tx, launch.id).state == "running"


def test_seeds_on_one_server_stop_and_go_on_with_their_shared_quota(settings):
    def after(max_bytes):
        sync(services.db, [SeedRule(7, url, "prefix", max_bytes, False) for url in urls])
        with services.db.read() as tx:
            return launches.get(tx, launch.id).stopped_by, tx.column("SELECT state FROM urls")

    urls = [SEED, "http://fold.test/sales/"]
    with open_services(settings) as services:
        with services.db.write() as tx:
            launch, _ = start_or_join(tx, job_from_data({"id": "w3act-7", "seeds": urls}, "job").job)
            tx.run("UPDATE seeds SET bytes = 250")
            tx.run("UPDATE launches SET bytes = 500")

        assert after(200) == after(400) == ("job_limits.max_bytes", ["left"] * 2)
        assert after(600) == (None, ["queued"] * 2)


def test_a_seed_that_is_injected_later_has_its_targets_settings(embedded_settings):
    with open_services(embedded_settings) as services:
        sync(services.db, [SeedRule(7, SEED, "subdomains", 600, True)])
        with services.db.write() as tx:
            receive(tx, Uri(SEED))
            receive(tx, Uri("http://hill.test/", is_seed=True))
            known, other = (each.settings for _, each in sorted(seeds.load(tx, [1, 2]).items()))
    assert (known.scope.covers, known.scope.max_hops, known.policy.limits.max_bytes) == (
        "subdomains",
        None,
        600,
    )
    assert known.ignore_robots and not other.ignore_robots


def test_a_running_crawl_follows_w3act(laptop, web):
    site, held, w3act, synced = web.site(), web.site(), StandIn(web), threading.Event()
    site.file("/robots.txt", "User-agent: *\nDisallow: /news/private", "text/plain")
    site.page("/news/", links(*site.pages("/news/private", "/sport")))

    def until_synced(hit):
        yield b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n\r\n"
        while not synced.wait(0.01):
            yield b"."

    held.routes["/"] = until_synced
    w3act.add(
        site.url("/news/"), field_scope="subdomains", field_depth="CAPPED_LARGE", field_ignore_robots_txt=True
    )
    w3act.add("not a URL")
    laptop.env |= {f"HIRSEL_{name.upper()}": value for name, value in w3act.account.items()}

    with laptop.started("crawl", laptop.job([site.url("/news/"), held.url()], "w3act-1")) as crawl:
        eventually(lambda: site.hits and laptop.query("SELECT 1 FROM urls WHERE state = 'forbidden'"), 60)
        done = laptop.run("h3cc", "fc-sync")
        synced.set()
        assert crawl.wait(90) == 0

    assert "1 seed " in done.stdout and "Target 2" in done.stderr
    assert laptop.archive().holds(site, "/news/private", "/sport")
    (row,) = laptop.query("SELECT settings FROM profiles ORDER BY id DESC LIMIT 1")
    assert json.loads(row.settings)["changed"]["policy"]["limits"]["max_bytes"] == QUOTAS["CAPPED_LARGE"]
