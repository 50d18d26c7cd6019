import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from hirsel.agents import watchdog
from hirsel.shared.curation.alerts import webhook
from hirsel.shared.curation.reports.full_text import overview_lines
from hirsel.shared.curation.reports.overview import overview
from hirsel.shared.curation.reports.tables import overview_rows
from hirsel.shared.curation.schedules import ledger
from hirsel.shared.frontier.launch import launches, new_launches
from hirsel.shared.jobs.load import job_from_data
from hirsel.shared.runtime.messages import URIS_TO_CRAWL
from hirsel.shared.runtime.services import open_services
from tests.shared.curation.reports.test_verdicts import FORBIDDEN, numbered, site_with
from tests.support.waiting import eventually
from tests.support.web import response


@pytest.fixture
def hook(web, monkeypatch):
    """Keeps the events that it accepts, once it has failed `failures` times."""
    monkeypatch.setattr(webhook, "TIMEOUT", 120)  # on a busy machine, a slow call would be made twice
    site = web.site()
    site.events, site.failures = [], 0

    def take(hit):
        if len(site.hits) <= site.failures:
            return response("", status=500)
        site.events.append(json.loads(hit.body))
        return response("")

    site.fallback = take
    return site


def kinds(hook):
    return sorted(event["event"] for event in hook.events)


def idle_launch(services, job_id):
    with services.db.write() as tx:
        launch, _ = new_launches.start_or_join(
            tx, job_from_data({"id": job_id, "seeds": ["http://a.test/"]}, "job").job
        )
        tx.run("UPDATE launches SET started_at = started_at - 3600 WHERE id = :id", id=launch.id)
    return launch


def test_two_watchdogs_deliver_each_event_once_through_an_outage(settings, hook):
    settings = replace(settings, webhook_url=hook.url(), min_free_disk=2**60)
    hook.failures, stop = 3, threading.Event()
    with open_services(settings) as one, open_services(settings) as other, ThreadPoolExecutor() as pool:
        idle_launch(one, "stuck")
        paused = idle_launch(one, "paused")
        with one.db.write() as tx:
            launches.pause(tx, paused.id)
        one.broker.publish(URIS_TO_CRAWL, [b"{"])
        with one.broker.consume(URIS_TO_CRAWL, 1) as consumer:
            consumer.park(consumer.take(1, 120)[0], "it is not JSON")
        running = [pool.submit(watchdog.run, services, stop) for services in (one, other)]
        try:
            eventually(lambda: len(hook.events) >= 3, 120)
        finally:
            stop.set()
        for each in running:
            each.result()
        assert webhook.before_leaving(one, threading.Event()) is None
        with one.db.read() as tx:
            lines = overview(tx, settings, tx.now - 60).launches
    assert kinds(hook) == ["low_disk", "parked_messages", "stalled_launch"]
    assert [(line.job, bool(line.stalled)) for line in lines] == [("stuck", True), ("paused", False)]


def test_a_missed_launch_is_listed_and_calls_once(embedded_settings, hook):
    with open_services(replace(embedded_settings, webhook_url=hook.url())) as services:
        with services.db.write() as tx:
            ledger.close_slot(tx, "daily", tx.now - 600, "no launcher was running")
            recent = overview(tx, services.settings, tx.now - 60)
        for _ in range(2):
            webhook.before_leaving(services, threading.Event())
    assert [(event["event"], event["job"]) for event in hook.events] == [("missed_launch", "daily")]
    assert list(overview_lines(recent))[1].startswith("daily: missed the launch due at")
    assert list(overview_rows(recent))[1][:3] == ["daily", None, "missed"]


def test_trouble_that_returns_is_a_new_event(embedded_settings, hook):
    for room in (2**60, 2**60, 1, 2**60):
        with open_services(
            replace(embedded_settings, webhook_url=hook.url(), min_free_disk=room)
        ) as services:
            webhook.before_leaving(services, threading.Event())
    assert kinds(hook) == ["low_disk", "low_disk"]


def test_a_crawl_calls_at_its_end_and_keeps_what_it_cannot_send(laptop, web, hook):
    site = site_with(web, (numbered(12), None))
    job = laptop.job([site.url()])
    laptop.env["HIRSEL_WEBHOOK_URL"] = hook.url("/secret")
    laptop.run("crawl", job)
    assert not hook.hits

    site.routes["/"], hook.failures = FORBIDDEN, 1000
    warning = laptop.run("crawl", job).stderr
    assert "the webhook answered 500" in warning
    assert "secret" not in warning

    hook.failures = 0
    with open_services(replace(laptop.settings, webhook_url=hook.url())) as services:
        eventually(lambda: webhook.before_leaving(services, threading.Event()) is None, 120)
    assert kinds(hook) == ["bad_verdicts", "low_yield"]
    assert {event["seeds"][0]["url"] for event in hook.events} == {site.url()}
