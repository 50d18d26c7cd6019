"""Faults that once cost pages or broke a delay, each by itself."""

from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from types import SimpleNamespace

import pytest

from hirsel.shared.base.errors import TransientError
from hirsel.shared.frontier.lease import render_offers
from hirsel.shared.frontier.lease.releases import MAX_EXPIRIES
from hirsel.shared.runtime.queues import open_broker
from hirsel.shared.runtime.services import open_services
from hirsel.shared.web.http.dialer import Dialer
from tests.shared.runtime.queues.support import take
from tests.shared.web.http.conftest import rig  # noqa: F401
from tests.shared.web.http.replies import HI, OK
from tests.support.quickly import patiently, querying, team
from tests.support.relay import Relay
from tests.support.web import response

SCRIPT = """<script>
fetch('/pa' + 'rt').then(r => r.text()).then(t => document.body.innerHTML += `<a href=${t}>`)</script>"""


def test_a_render_waits_for_a_warc_whose_node_is_away(chromium, laptop, web):
    site = web.site()
    site.page("/", SCRIPT)
    site.routes["/part"] = response(site.pages("/hidden")[0], "text/plain")
    laptop.run("crawl", "--detach", laptop.job([site.url()], render="seeds"))
    with querying(laptop) as query, open_services(laptop.settings) as services:
        with team(laptop, without=["render"]):
            patiently(lambda: query("SELECT id FROM renders WHERE state = 'queued'"))
        (name,) = [row.name for row in query("SELECT name FROM warcs")]

        def rename(old, new, node):
            with services.db.write() as tx:
                tx.run(
                    "UPDATE warcs SET name = :new, node = :node WHERE name = :old",
                    old=old,
                    new=new,
                    node=node,
                )

        rename(name, "far.warc.gz", "far")
        with team(laptop):
            (page,) = patiently(
                lambda: query("SELECT * FROM renders WHERE reason IS NOT NULL AND state <> 'leased'")
            )
            assert (page.state, page.tries) == ("queued", 0)
            rename("far.warc.gz", name, laptop.settings.node)
            patiently(lambda: site.asked("/hidden"))


def test_render_agents_are_not_given_up_for_the_time_that_the_database_was_away(
    embedded_settings, monkeypatch
):
    clock, skipped = [1000.0], []
    monkeypatch.setattr(render_offers, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    nobody_heard = SimpleNamespace(now=0, all=lambda *_, **__: [], run=lambda *_, why: skipped.append(why))
    nobody_heard.value = nobody_heard.require_exclusive = lambda *_: 1
    lender = render_offers.RenderLender(embedded_settings)
    for pause in (0, 60, *[1] * 19):
        clock[0] += pause
        lender._tabs(nobody_heard)
    assert not skipped
    clock[0] += 1
    lender._tabs(nobody_heard)
    assert skipped == [render_offers.NO_AGENT]


def test_nothing_is_sent_if_the_lease_ran_out_while_connecting(rig, monkeypatch):  # noqa: F811
    url, held, connect = f"http://127.0.0.1:{rig.site(OK + HI)}/", [True], Dialer.connect

    async def frozen_meanwhile(*arguments):
        held.clear()
        return await connect(*arguments)

    monkeypatch.setattr(Dialer, "connect", frozen_meanwhile)
    with pytest.raises(TransientError, match="nothing was sent"):
        rig.fetch(url, may_send=lambda: bool(held))
    assert rig.fetch(url).status == 200
    assert len(rig.heard) == 1


def test_a_retried_message_is_off_the_broker_before_the_next_can_kill_its_worker(cluster_settings):
    with (
        Relay(cluster_settings.amqp_url) as relay,
        open_broker(replace(cluster_settings, amqp_url=relay.url)) as broker,
        broker.consume("q", 1) as consumer,
        ThreadPoolExecutor() as threads,
    ):
        broker.publish("q", [b"1"])
        consumer.retry(take(consumer, 1)[0], 0)
        again = take(consumer, 1)
        relay.stall()
        acking = threads.submit(consumer.ack, again)
        assert not wait([acking], 0.3).done
        relay.mend()
        acking.result(60)


@pytest.mark.parametrize(("tries", "state"), [(3, "queued"), (MAX_EXPIRIES, "failed")])
def test_a_page_outlasts_as_many_deaths_of_its_agent_as_a_url_does(embedded_settings, tries, state):
    row = dict.fromkeys(("launch_id", "seed_id", "url_id", "origin_id", "capture_id", "lot", "priority"), 1)
    with open_services(embedded_settings) as services:
        with services.db.write() as tx:
            tx.insert("renders", [row | {"url": "u", "state": "leased", "lease_id": 1, "tries": tries}])
        render_offers.tidy(services.db)
        with services.db.read() as tx:
            assert tx.value("SELECT state FROM renders") == state
