"""Posting to a W3ACT that lags, hangs or is down. W3ACT and its Wayback are stand-ins."""

import threading
from contextlib import closing
from dataclasses import replace

import pytest

from hirsel.agents.cataloguer import agent, w3act_posts
from hirsel.agents.cataloguer.steps import Cataloguer, catalogue_now
from hirsel.shared.frontier import documents
from hirsel.shared.jobs.w3act.client import W3act
from hirsel.shared.runtime.services import open_services
from tests.agents.cataloguer.test_cataloguer import FILE, PAGE, noted, reasons, states
from tests.support import w3act, wayback
from tests.support.agent import at_work
from tests.support.waiting import eventually
from tests.support.web import Close, response

DOCUMENTS = "/act/documents"


@pytest.fixture
def act(web):
    return w3act.StandIn(web)


@pytest.fixture
def replay(web):
    return wayback.StandIn(web)


@pytest.fixture
def services(settings, act, replay):
    act.add(PAGE, prefix="")
    with open_services(replace(settings, wayback_url=replay.url, **act.account)) as opened:
        yield opened


def change(services, sql):
    with services.db.write() as tx:
        tx.run(sql)


def test_a_document_is_posted_once_w3acts_wayback_has_it(services, act, replay, monkeypatch):
    monkeypatch.setattr(w3act_posts, "SHORTEST_REST", 0.05)
    act.not_in_wayback.add(FILE)
    ids = noted(services, replay, FILE, FILE + "?2")
    change(services, "UPDATE documents SET found_at = 0")  # the bound runs from the first refusal
    catalogue_now(services, ids)
    assert states(services) == ["unposted", "posted"]
    act.not_in_wayback.clear()
    with at_work(agent, services):
        eventually(lambda: states(services) == ["posted"] * 2)


def test_a_refusal_that_lasts_a_week_stands(services, act, replay):
    act.not_in_wayback.add(FILE)
    ids = noted(services, replay, FILE)
    for days, state in ((0, "unposted"), (6, "unposted"), (1, "refused")):
        change(services, f"UPDATE documents SET refused_at = refused_at - {days * 86_400}")
        catalogue_now(services, ids)
        assert states(services) == [state]
    assert "400" in reasons(services)
    with services.db.write() as tx:
        documents.reopen(tx, ids, ["refused"])
    catalogue_now(services, ids)
    assert states(services) == ["unposted"]


def test_a_worker_that_has_met_an_outage_does_not_free_anothers_post(services, act, replay, monkeypatch):
    ids, post = noted(services, replay, FILE), W3act.add_document

    def overtaken(*arguments, **options):
        monkeypatch.setattr(W3act, "add_document", post)
        for down in (True, False):
            act.down = down
            with closing(Cataloguer(services, threading.Event())) as another:
                another.work_on(ids)
        return post(*arguments, **options)

    monkeypatch.setattr(W3act, "add_document", overtaken)
    catalogue_now(services, ids)
    assert (len(act.posted), states(services)) == (1, ["posted"])


@pytest.mark.parametrize(
    ("reply", "posts"),
    [(Close(b""), 1), (response("", status=504), 1), (response("", status=503), 2)],
    ids=["no answer", "a proxy gave up", "turned away"],
)
def test_a_post_that_w3act_may_still_be_reading_is_not_repeated_at_once(services, act, replay, reply, posts):
    ids = noted(services, replay, FILE)
    act.site.routes[DOCUMENTS] = reply
    assert catalogue_now(services, ids) and catalogue_now(services, ids)
    assert act.site.asked(DOCUMENTS) == posts

    del act.site.routes[DOCUMENTS]
    change(services, "UPDATE documents SET claimed_until = claimed_until - 300")
    assert (catalogue_now(services, ids), states(services)) == ([], ["posted"])
