import threading
import time
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from hirsel.agents import checker
from hirsel.shared.archive.cdx import store
from hirsel.shared.archive.wayback import timestamp_at
from hirsel.shared.base.errors import TransientError
from hirsel.shared.frontier import seed_checks
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.new_launches import start_or_join
from hirsel.shared.frontier.seed_checks import Checker, is_late, never_arrived, pause_after
from hirsel.shared.jobs.load import job_from_data
from hirsel.shared.runtime.messages import URIS_TO_CHECK
from hirsel.shared.runtime.services import open_services
from hirsel.shared.web.urls import cdx_key
from tests.support.agent import at_work, send
from tests.support.waiting import eventually
from tests.support.wayback import StandIn

FRESH, STALE, ABSENT = (f"http://127.0.0.1/{name}?a=1&b=%20" for name in ("fresh", "stale", "absent"))


def launch(services, *urls, ended=True, **settings):
    """A launch that nothing fetches for."""
    with services.db.write() as tx:
        started, _ = start_or_join(tx, job_from_data({"seeds": list(urls), **settings}, "job").job)
        if ended:
            launches.cancel(tx, started.id)
            launches.finish_those_done(tx)
    return started.id


def index(services, url, age=0):
    when = timestamp_at(time.time() - age)
    line = store.Line(cdx_key(url), when, url, "text/html", 200, None, None, 1, 0, f"{url}{when}")
    with services.db.write() as tx:
        store.add(tx, [line])


def flagged(services, launch_id):
    with services.db.read() as tx:
        return set(tx.column("SELECT url FROM seeds WHERE id IN :ids", ids=never_arrived(tx, launch_id)))


def look(services, launch_id):
    with closing(Checker(services, threading.Event())) as looking:
        looking.check_launch(launch_id)
    return flagged(services, launch_id)


def shepherds(url, age):
    when = datetime.fromtimestamp(time.time() - age, UTC).replace(tzinfo=None)
    return {"launch_timestamp": when.isoformat(), "launch_message": {"url": url}, "launch_queue": "FC-3"}


@pytest.mark.parametrize(("waited", "pause"), [(-5, 1), (0, 1), (60, 15), (10**9, 300)])
def test_pauses_grow_within_bounds(waited, pause):
    assert pause_after(waited) == pause


@pytest.mark.parametrize(
    ("ended", "fetched", "late"),
    [(None, None, False), (None, 950, False), (None, 100, True), (950, None, False), (100, None, True)],
)
def test_patience_runs_from_the_fetch_or_the_end(ended, fetched, late):
    assert is_late(1000, 600, ended, fetched) is late


def test_seeds_with_no_capture_since_the_launch_are_flagged_though_the_message_is_lost(settings, monkeypatch):
    monkeypatch.setattr(seed_checks, "SEEDS_AT_ONCE", 2)
    monkeypatch.setattr(seed_checks, "OVERDUE", 0.2)
    with open_services(settings) as services:
        launch_id = launch(services, FRESH, STALE, ABSENT)
        with services.db.write() as tx:
            seed_checks.mark_issued(tx, [launch_id])
        index(services, FRESH)
        index(services, STALE, age=60)
        with at_work(checker, services):
            eventually(lambda: flagged(services, launch_id) == {STALE, ABSENT})
        assert look(services, launch_id) == {STALE, ABSENT}
        with services.db.read() as tx:
            assert seed_checks.due(tx, lost_too=True) == []


def test_a_seed_that_waits_its_turn_is_not_late(embedded_settings):
    with open_services(replace(embedded_settings, check_patience=0)) as services:
        assert look(services, launch(services, ABSENT, ended=False)) == set()


def test_a_recent_capture_will_do_where_the_job_says_so(embedded_settings):
    with open_services(embedded_settings) as services:
        index(services, STALE, age=60)
        assert look(services, launch(services, STALE, recrawl_after="1h")) == set()


def test_an_outside_wayback_is_given_time_and_its_outage_flags_nothing(embedded_settings, web):
    wayback = StandIn(web)
    with open_services(replace(embedded_settings, wayback_url=wayback.url)) as services:
        launch_id = launch(services, FRESH, STALE)
        index(services, STALE)  # which is not the index that counts
        wayback.hold(STALE, "20200101000000")
        assert look(services, launch_id) == set()

        impatient = replace(services, settings=replace(services.settings, check_patience=0))
        wayback.down = True
        with pytest.raises(TransientError):
            look(impatient, launch_id)
        assert flagged(services, launch_id) == set()

        wayback.down = False
        wayback.hold(FRESH, timestamp_at(time.time()))
        assert look(impatient, launch_id) == {STALE}


def test_shepherds_messages_wait_for_a_capture_and_are_parked_without_one(embedded_settings, web):
    wayback = StandIn(web)
    settings = replace(embedded_settings, wayback_url=wayback.url)
    with open_services(settings) as services, at_work(checker, services):
        wayback.hold(STALE, "20200101000000")
        send(services, URIS_TO_CHECK, shepherds(FRESH, 0), shepherds(STALE, 3600), {"url": ABSENT})
        eventually(lambda: services.broker.overview([URIS_TO_CHECK])[URIS_TO_CHECK][1:] == (1, 2))
        wayback.hold(FRESH, timestamp_at(time.time()))
        eventually(lambda: services.broker.overview([URIS_TO_CHECK])[URIS_TO_CHECK] == (0, 0, 2))
        reasons = sorted(parked.reason for parked in services.broker.parked(URIS_TO_CHECK, 9))
    assert reasons[0].startswith("Cannot be read")
    assert reasons[1].startswith(f"{STALE} never arrived")
