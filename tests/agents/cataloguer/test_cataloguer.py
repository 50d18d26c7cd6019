"""The agent, fed as Heritrix feeds it."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from hirsel.agents.cataloguer import agent, w3act_posts
from hirsel.agents.cataloguer.steps import catalogue_now
from hirsel.shared.frontier import documents
from hirsel.shared.frontier.documents import Sighting
from hirsel.shared.runtime.messages import DOCUMENTS_TO_CATALOGUE
from hirsel.shared.runtime.services import open_services
from tests.agents.cataloguer.samples import pdf
from tests.support import w3act, wayback
from tests.support.agent import at_work, send
from tests.support.waiting import eventually
from tests.support.web import response

PAGE, FILE, WHEN = "https://www.example.org/sheep", "https://files.example.org/sheep.pdf", "20260102030405"


@pytest.fixture
def act(web):
    return w3act.StandIn(web)


@pytest.fixture
def replay(web):
    return wayback.StandIn(web)


def logged(url=FILE, **fields):
    return {
        "url": url,
        "via": PAGE,
        "status_code": 200,
        "mimetype": "application/pdf",
        "start_time_plus_duration": f"{WHEN}123+230",
        "timestamp": "2026-01-02T03:09:09.678Z",
        "content_length": 1234,
        "seed": None,
        "extra_info": {},
    } | fields


def states(services):
    return [entry.state for entry in documents.entries(services.db)]


def reasons(services):
    return " ".join(entry.reason or "" for entry in documents.entries(services.db))


def noted(services, replay, *urls):
    for url in urls:
        replay.hold(url, WHEN)
    with services.db.write() as tx:
        return [documents.add(tx, Sighting(url, WHEN, PAGE, 1))[0] for url in urls]


def test_a_document_is_awaited_described_and_posted_once(settings, act, replay):
    act.add("https://example.org/?of=goats", prefix="")
    sheep = act.add("https://example.org/?of=sheep", prefix="")
    replay.hold(PAGE, "20260102030000", response('<meta name="DC.title" content="Sheep">'))
    replay.hold(FILE, "20260102030406")  # not the capture that the message is about
    message = logged(seed="https://example.org/?of=sheep")
    settings = replace(settings, wayback_url=replay.url, **act.account)
    with open_services(settings) as services, at_work(agent, services):
        send(services, DOCUMENTS_TO_CATALOGUE, message, message, logged(PAGE, status_code=404))
        eventually(lambda: "no capture" in reasons(services))
        assert act.posted == []

        replay.hold(FILE, WHEN, response(pdf(Author="Ofsted; A Roe"), "application/pdf"))
        eventually(lambda: states(services) == ["posted"])
        send(
            services,
            DOCUMENTS_TO_CATALOGUE,
            logged(FILE.replace("https", "http")),
            {"version": 1, "documents": [1]},
        )
        send(services, DOCUMENTS_TO_CATALOGUE, logged(start_time_plus_duration=None))
        (parked,) = eventually(lambda: services.broker.parked(DOCUMENTS_TO_CATALOGUE, 9))
        assert states(services) == ["posted"]
    assert "start_time_plus_duration" in parked.reason
    assert act.posted == [
        {
            "target_id": sheep,
            "wayback_timestamp": WHEN,
            "landing_page_url": PAGE,
            "document_url": FILE,
            "filename": "sheep.pdf",
            "size": 1234,
            "title": "Sheep",
            "authors": ["A Roe"],
        }
    ]


def test_a_lost_message_is_issued_again_and_an_outage_only_delays(
    embedded_settings, act, replay, monkeypatch
):
    monkeypatch.setattr(documents, "OVERDUE", 0.2)
    act.add(PAGE, prefix="")
    act.down = True
    with open_services(replace(embedded_settings, wayback_url=replay.url, **act.account)) as services:
        noted(services, replay, FILE, FILE + "?2")
        with at_work(agent, services):
            eventually(lambda: states(services) == ["unposted"] * 2 and reasons(services).count("503") == 2)
            act.down = False
            eventually(lambda: states(services) == ["posted"] * 2)
    assert len(act.posted) == 2


def test_workers_that_race_post_each_document_once(settings, act, replay):
    act.add(PAGE, prefix="")
    with open_services(replace(settings, wayback_url=replay.url, **act.account)) as services:
        ids = noted(services, replay, *(f"{FILE}?{number}" for number in range(8)))
        with ThreadPoolExecutor(3) as threads:
            assert list(threads.map(lambda _: catalogue_now(services, ids), range(3))) == [[]] * 3
    assert len(act.posted) == len(act.documents) == 8


@pytest.mark.parametrize(
    ("seed", "status", "state", "said"),
    [
        ("https://example.net/", 200, "unmatched", "no watched target"),
        (PAGE, 400, "unposted", "400: No."),
        (PAGE, 500, "unposted", "500: No."),
    ],
)
def test_a_document_that_is_not_posted_keeps_its_reason(
    embedded_settings, act, replay, seed, status, state, said
):
    act.add(seed, prefix="")
    act.site.routes["/act/documents"] = response("No.", status=status)
    with open_services(replace(embedded_settings, wayback_url=replay.url, **act.account)) as services:
        catalogue_now(services, noted(services, replay, FILE))
        assert states(services) == [state]
        assert said in reasons(services)


def test_a_wrong_password_is_tried_once_for_many_documents(embedded_settings, act, replay, monkeypatch):
    monkeypatch.setattr(w3act_posts, "SHORTEST_REST", w3act_posts.LONGEST_REST)
    account = act.account | {"w3act_password": "wrong"}
    with open_services(replace(embedded_settings, wayback_url=replay.url, **account)) as services:
        (hindrance,) = catalogue_now(services, noted(services, replay, FILE, FILE + "?2"))
        assert states(services) == ["unposted"] * 2
    assert "refused the login" in hindrance
    assert act.site.asked("/act/login") == 1


def test_an_archived_redirect_is_not_followed_out_of_the_wayback(embedded_settings, web, replay):
    live = web.site()
    replay.hold(PAGE, WHEN, response("", status=302, headers=[f"Location: {live.url()}"]))
    with open_services(replace(embedded_settings, wayback_url=replay.url)) as services:
        catalogue_now(services, noted(services, replay, FILE))
        assert (states(services), live.hits) == (["catalogued"], [])
