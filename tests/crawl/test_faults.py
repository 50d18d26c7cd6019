"""Whatever is killed, frozen or lost, the crawl ends with every page, and the index matches the WARCs."""

import gzip
import os
import signal
from dataclasses import replace

import pytest

from hirsel.shared.runtime.messages import QUEUES
from hirsel.shared.runtime.queues import open_broker
from tests.support.relay import Relay
from tests.support.running import Hirsel
from tests.support.waiting import eventually
from tests.support.web import links


@pytest.fixture
def forest(web):
    sites = [web.site() for _ in range(3)]
    for site in sites:
        for n in range(60):
            site.page(f"/{n or ''}", links(*(f"/{child}" for child in range(3 * n + 1, min(3 * n + 4, 60)))))
    return sites


def reach(count, sites):
    eventually(lambda: sum(len(site.hits) for site in sites) >= count, 90)


def assert_whole(hirsel, sites, delay):
    archive = hirsel.archive()
    assert all(archive.holds(site, *site.routes) and site.shortest_rest() >= delay for site in sites)
    records = [each for each in archive.records if each.type in ("response", "revisit")]
    indexed = hirsel.query("SELECT filename, start, length, url FROM cdx")
    assert sorted(map(tuple, indexed)) == sorted((r.path.name, r.offset, r.length, r.url) for r in records)
    (log,) = hirsel.settings.dir.rglob("crawl.log")
    assert sorted(line.split()[3] for line in log.read_text().splitlines()) == sorted(r.url for r in records)


def test_killed_with_a_torn_warc(hirsel, forest):
    job = hirsel.job([site.url() for site in forest], delay=0.03)
    with hirsel.started("crawl", job):
        reach(70, forest)
    for path in hirsel.settings.dir.rglob("*.warc.gz.open"):
        with path.open("ab") as warc:
            warc.write(gzip.compress(b"WARC/1.1\r\nWARC-Type: response\r\n")[:-12])
    assert "Resuming launch 1" in hirsel.run("crawl", job).stdout
    assert_whole(hirsel, forest, 0.03)


def test_ctrl_c_seals_and_another_job_does_not_restart_it(laptop, forest, web):
    # Slow enough that a command which is late to hear the signal still has a crawl to stop.
    job = laptop.job([site.url() for site in forest], delay=0.15)
    with laptop.started("crawl", job) as crawl:
        reach(30, forest)
        os.killpg(crawl.pid, signal.SIGINT)
        assert crawl.wait(30) == 1
    assert "Run the same command" in laptop.output_of(crawl)[0]
    asked, other = sum(len(site.hits) for site in forest), web.site()
    laptop.crawl([other.url(*other.pages("/"))], "other")
    assert sum(len(site.hits) for site in forest) == asked < 180
    laptop.run("crawl", job)
    assert all(laptop.archive().holds(site, *site.routes) for site in forest)
    assert sum(len(site.hits) for site in forest) == 189


def test_a_broker_that_loses_everything_costs_only_time(hirsel, forest):
    hirsel.run("crawl", "--detach", hirsel.job([site.url() for site in forest], delay=0.01))
    with open_broker(hirsel.settings) as broker:
        with hirsel.started("agent", "rate-limiter"), hirsel.started("agent", "crawl-fetcher") as fetcher:
            eventually(lambda: len(hirsel.query("SELECT id FROM captures WHERE to_extract")) == 3, 60)
            fetcher.terminate()
            fetcher.wait(30)
        lost = []

        def steal():
            for queue in QUEUES:
                with broker.consume(queue, 100) as thief:
                    while taken := thief.take(100, 0.3):
                        thief.ack(taken)
                        lost.extend(taken)
            return len(lost)

        eventually(lambda: steal() >= 2, 60)
    hirsel.run("crawl", hirsel.folder / "job.yaml")
    assert_whole(hirsel, forest, 0.01)


def test_outages_of_broker_and_database_are_waited_out(cluster_settings, tmp_path, forest):
    with Relay(cluster_settings.amqp_url) as broker, Relay(cluster_settings.database_url) as database:
        hirsel = Hirsel(replace(cluster_settings, amqp_url=broker.url, database_url=database.url), tmp_path)
        with hirsel.started("crawl", hirsel.job([site.url() for site in forest], delay=0.03)) as crawl:
            for count, relay, name in ((30, broker, "RabbitMQ"), (100, database, "PostgreSQL")):
                reach(count, forest)
                relay.cut()
                eventually(lambda name=name: name in hirsel.output_of(crawl)[1], 60)
                relay.mend()
            assert crawl.wait(120) == 0
        assert "Traceback" not in hirsel.output_of(crawl)[1]
        assert_whole(hirsel, forest, 0.03)


def test_a_fetcher_frozen_past_its_lease_sends_nothing(cluster_settings, tmp_path, web):
    hirsel, site = Hirsel(cluster_settings, tmp_path), web.site()
    site.page("/", links(*site.pages(*(f"/{n}" for n in range(30)))))
    job = hirsel.job([site.url()], delay=0.15)
    hirsel.run("crawl", "--detach", job)
    with (
        hirsel.started("agent", "rate-limiter"),
        hirsel.started("agent", "extractor"),
        hirsel.started("agent", "crawl-fetcher") as frozen,
    ):
        reach(5, [site])
        frozen.send_signal(signal.SIGSTOP)
        with hirsel.started("crawl", job) as crawl:
            reach(len(site.hits) + 5, [site])
            frozen.send_signal(signal.SIGCONT)
            assert crawl.wait(90) == 0
    assert_whole(hirsel, [site], 0.15)


def test_fetching_waits_for_room_on_the_disk(laptop, web):
    site = web.site()
    job = laptop.job([site.url(*site.pages("/"))])
    laptop.env["HIRSEL_MIN_FREE_DISK"] = "900 TB"
    with laptop.started("crawl", job) as crawl:
        eventually(lambda: "Fetching waits for room" in laptop.output_of(crawl)[1], 60)
        eventually(lambda: laptop.query("SELECT id FROM leases"), 60)
    assert not site.hits
    del laptop.env["HIRSEL_MIN_FREE_DISK"]
    laptop.run("crawl", job)
    assert laptop.archive().holds(site, "/")
