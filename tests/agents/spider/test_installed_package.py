"""Crawls with spiders from a package that is installed apart from Hirsel."""

import json
import re
from pathlib import Path
from unittest.mock import patch

from hirsel.agents.spider.worker import OVERDUE_AFTER
from hirsel.shared.runtime.services import open_services
from tests.support.quickly import PATIENCE, patiently, querying, team
from tests.support.running import ROOT
from tests.support.web import links


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def waiting_in(hirsel, queue):
    with open_services(hirsel.settings) as services:
        return [json.loads(body) for body in services.broker.peek(queue, 100)]


def pens(site, elsewhere):
    site.page(
        "/",
        '<li class=sheep data-breed=Soay>Mòrag<li class=sheep>Ada</li><img src="/pen.png">'
        f'<a href="/moved">Next</a> <a href="/shop">Shop</a> <a href="{elsewhere.url()}">Next</a>',
    )
    site.routes["/"] = site.routes["/"].replace(b"text/html", b"text/html; charset=utf-8", 1)
    site.redirect("/moved", "/2")
    site.page("/2", "<li class=sheep data-breed=Herdwick>Bess</li>")
    site.images("/pen.png")


def test_a_job_gets_its_spiders_items_on_a_queue_and_in_its_export(hirsel, web, equip):
    equip(hirsel)
    site, elsewhere = web.site(), web.site()
    pens(site, elsewhere)

    hirsel.crawl([site.url()], spider="sheep", results_queue="flock", attrs={"farm": 7})

    queued = lines(hirsel.run("drain", "flock", "-n", "3", "--wait", PATIENCE).stdout)
    assert [(each["url"], each["number"], each["item"]) for each in queued] == [
        (site.url(), 1, {"name": "Mòrag", "breed": "Soay"}),
        (site.url(), 2, {"name": "Ada", "breed": None}),
        (site.url("/2"), 1, {"name": "Bess", "breed": "Herdwick"}),
    ]
    assert {(each["spiderid"], each["crawlid"], each["attrs"]["farm"]) for each in queued} == {
        ("sheep", "job", 7)
    }
    assert waiting_in(hirsel, "flock") == []
    hirsel.run("export", "job", "-o", "items.jsonl")
    assert lines((hirsel.folder / "items.jsonl").read_text()) == queued
    assert (site.asked("/pen.png"), site.asked("/shop"), elsewhere.hits) == (1, 0, [])


def test_a_fault_parks_its_own_page_which_can_be_requeued(laptop, web, equip):
    equip(laptop)
    site, mended = web.site(), laptop.folder / "mended"
    site.page("/", links(*site.pages("/before", "/raise", "/die", "/junk", "/after")))
    site.page("/raise", links(*site.pages("/beyond")) + f'<img src="{site.images("/a.png")[0]}">')
    site.page("/hang")
    settings = {"spider": "unruly", "results_queue": "out", "attrs": {"mended": str(mended)}}

    done = laptop.run("crawl", laptop.job([site.url()], **settings))
    # In a crawl of its own, so that on a slow machine the short limit cannot catch a sound page.
    with patch.dict(laptop.env, HIRSEL_SPIDER_TIMEOUT="1"):
        hung = laptop.run("crawl", laptop.job([site.url("/hang")], "hung", **settings))

    assert "the spider failed on 3 pages" in done.stderr
    assert "the spider failed on 1 page" in hung.stderr
    assert done.stderr.count("parsing die") == hung.stderr.count("parsing hang") == 1
    assert "parsing" not in done.stdout + hung.stdout
    assert sorted(each["item"]["page"] for each in waiting_in(laptop, "out")) == ["", "after", "before"]
    assert (site.asked("/a.png"), site.asked("/beyond")) == (1, 0)
    parked = json.loads(laptop.run("peek", "--parked", "--json").stdout)["parked"]
    assert {each["queue"] for each in parked} == {"spider-unruly"}
    reasons = {each["reason"].rpartition("/")[2]: each["reason"] for each in parked}
    assert len(parked) == 4
    assert "KeyError: 'fleece' (flock_spiders.py, line" in reasons["raise"]
    assert "more than 1 s" in reasons["hang"]
    assert "status 7" in reasons["die"]
    assert "type int" in reasons["junk"]
    assert "its spider failed: KeyError" in laptop.run("why", "job", site.url("/raise")).stdout

    assert "the spider unruly chooses" in laptop.run("why", "job", site.url("/beyond")).stdout

    mended.touch()
    laptop.run("peek", "spider-unruly", "--requeue")
    with team(laptop), querying(laptop) as query:
        patiently(lambda: len(query("SELECT 1 FROM parses WHERE state = 'done'")) == 8)
    assert len(waiting_in(laptop, "out")) == 8
    assert not laptop.query("SELECT 1 FROM parses WHERE state <> 'done'")
    assert site.asked("/beyond") == 1
    assert not laptop.query("SELECT 1 FROM urls WHERE reason LIKE 'its spider%'")


def test_a_launch_waits_for_its_spider_whose_lost_messages_are_issued_again(laptop, web, equip):
    equip(laptop)
    site = web.site()
    site.page("/", "<li class=sheep>Ada</li>")
    laptop.run("feed", json.dumps({"url": site.url(), "appid": "farm", "crawlid": "c", "spiderid": "sheep"}))
    with (
        team(laptop, without=["spider"]),
        querying(laptop) as query,
        open_services(laptop.settings) as services,
    ):
        with services.broker.consume("spider-sheep", 1) as thief:
            thief.ack(patiently(lambda: thief.take(1, 1)))
        patiently(lambda: not query("SELECT 1 FROM captures WHERE to_index"))
        assert json.loads(laptop.run("report", "c", "--json").stdout)["state"] == "running"
        with services.db.write() as tx:
            tx.run("UPDATE parses SET issued_at = issued_at - :seconds", seconds=OVERDUE_AFTER)
        with laptop.started("agent", "spider", "sheep"):
            patiently(lambda: query("SELECT 1 FROM launches WHERE state = 'finished'"))
    (item,) = waiting_in(laptop, "crawled-items")
    assert (item["appid"], item["item"]["name"]) == ("farm", "Ada")


def test_an_unknown_or_broken_spider_is_refused_before_any_fetch(laptop, web, equip):
    equip(laptop)
    site = web.site()
    for command in ("check", "crawl"):
        refusal = laptop.run(command, laptop.job([site.url()], spider="goat"), status=2).stderr
        assert re.search(r"job.yaml:\d+: .*'goat'.*link, misplaced, sheep, unruly", refusal)
    refusal = laptop.run("crawl", laptop.job([site.url()], spider="misplaced"), status=2).stderr
    assert "cannot be loaded" in refusal
    assert "NoSuchSpider" in refusal
    assert "link, misplaced" in laptop.run("agent", "spider", "goat", status=2).stderr
    assert site.hits == []


def test_the_manual_shows_the_spider_that_is_tested():
    source = (Path(__file__).parent / "flock_spiders" / "flock_spiders.py").read_text()
    example = re.search(r"```python\n(.*?)```", (ROOT / "doc" / "spiders.md").read_text(), re.DOTALL)[1]
    assert example in source
