"""The built-in spider's items."""

import json
import threading

import pytest

from hirsel.agents.spider.worker import SpiderWorker
from hirsel.shared.base.errors import TransientError
from hirsel.shared.curation.exports.spider_items import MAX_QUEUED_BODY
from hirsel.shared.runtime.services import open_services
from tests.support.quickly import patiently, querying, team
from tests.support.web import links


def test_pages_reach_the_queue_even_if_the_broker_fails_first(laptop, web, monkeypatch):
    site = web.site()
    site.page("/", links("/big.txt", "/gone") + f'<img src="{site.images("/a.png")[0]}">')
    site.file("/big.txt", "\x01" * (MAX_QUEUED_BODY + 1), "text/plain")
    jobs = (
        laptop.job([site.url()], results_queue="pages", attrs={"k": 1}),
        laptop.job([site.url("/a.png")], "plain"),
    )
    laptop.run("launch", *jobs)
    with team(laptop), querying(laptop) as query:
        patiently(lambda: not query("SELECT 1 FROM launches WHERE ended_at IS NULL"))

    with open_services(laptop.settings) as services:
        items = {item["url"]: item for item in map(json.loads, services.broker.peek("pages", 10))}
        assert {url: item["status_code"] for url, item in items.items()} == {
            site.url(): 200,
            site.url("/big.txt"): 200,
            site.url("/gone"): 404,
        }
        big = items[site.url("/big.txt")]
        assert (len(big["body"]), big["truncated"], big["attrs"]) == (MAX_QUEUED_BODY, True, {"k": 1})

        with services.db.write() as tx:
            ids = tx.column("UPDATE parses SET state = 'pending' RETURNING capture_id")
        assert len(ids) == 3
        worker = SpiderWorker(services, "link", threading.Event())
        with monkeypatch.context() as outage, pytest.raises(TransientError):
            outage.setattr(services.broker, "publish", refuse)
            worker.work_on(ids)
        worker.work_on(ids)
        worker.work_on(ids)
        assert services.broker.depth("pages") == 6


def test_a_killed_crawl_loses_no_item_and_resumes_though_its_job_has_changed(laptop, web):
    site = web.site()
    site.latency = 0.01
    paths = site.pages(*(f"/{number}" for number in range(150)))
    site.page("/", links(*paths))
    with open_services(laptop.settings) as services:
        with laptop.started("crawl", laptop.job([site.url()], results_queue="pages")):
            patiently(lambda: services.broker.depth("pages") > 5)
        if not laptop.query("SELECT 1 FROM launches WHERE ended_at IS NOT NULL"):
            laptop.crawl([site.url()])
        urls = {json.loads(body)["url"] for body in services.broker.peek("pages", 1000)}
    assert urls == {site.url(path) for path in ("/", *paths)}
    laptop.run("job", "delete", "job")
    assert laptop.query("SELECT 1 FROM parses") == []


def refuse(*_, **__):
    raise TransientError("The broker is down.")
