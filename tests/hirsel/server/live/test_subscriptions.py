import base64
import json
import random
import threading
import time
from dataclasses import replace

import pytest
from websockets import ConnectionClosed, InvalidStatus

from hirsel import Client, ServerError
from hirsel.library import capture_reader
from hirsel.server.live import status
from hirsel.server.live.session import MOST_SUBSCRIPTIONS
from hirsel.shared.curation.reports import fetch_counts
from hirsel.shared.frontier.launch.deletion import delete_job
from hirsel.shared.frontier.launch.new_launches import relabel
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import MonitoringSettings
from tests.hirsel.server.archive.support import TOKEN, serving
from tests.hirsel.server.live.support import PATIENCE, finish, launch, log, socket_to
from tests.support.relay import Relay
from tests.support.waiting import eventually


def test_a_client_cut_off_at_random_ends_with_exactly_the_items_of_its_job(settings, monkeypatch):
    monkeypatch.setattr(capture_reader, "PAGE_CAPTURES", 13)
    rng, received, written = random.Random(8), [], []
    with open_services(settings) as services, serving(services) as served, Relay(served.url) as relay:
        ours, other = launch(services, "ours"), launch(services, "other")

        def write(seed):
            chance = random.Random(seed)
            for _ in range(25):
                written.extend(log(services, ours, *[200] * chance.randint(1, 12)))
                log(services, other, 200)
                time.sleep(chance.random() / 10)

        def write_side_by_side():
            writers = [threading.Thread(target=write, args=(seed,)) for seed in range(4)]
            for step in (threading.Thread.start, threading.Thread.join):
                list(map(step, writers))
            finish(services, ours)

        writing = threading.Thread(target=write_side_by_side)
        writing.start()
        token, cuts, restarts, is_whole = None, 0, 0, False
        with Client(relay.url, TOKEN) as client:
            while not is_whole:
                for capture in client.sync("ours", token=token):
                    received.append(capture.id)
                    token = capture.token
                    if (dice := rng.random()) < 0.03:
                        relay.cut()
                        relay.mend()
                        cuts += 1
                    elif dice < 0.045:  # the client dies in the middle of an event, and has only its token
                        restarts += 1
                        break
                else:
                    is_whole = True
            writing.join()
            assert received == sorted(written)
            with Client(served.url, TOKEN) as direct:
                assert received == [item["id"] for item in direct.items("ours", limit=100)]
                assert list(direct.sync("ours", token=token)) == []
    assert cuts > 5 and restarts > 2


def test_a_token_stays_with_its_launch_and_bad_requests_name_their_field(services, served):
    first, other = launch(services, "job"), launch(services, "other")
    ids = log(services, first, 200, -2)
    finish(services, first)
    log(services, launch(services, "job"), 404)
    token = capture_reader.sync_token_for(first, ids[0])
    with services.db.write() as tx:
        relabel(tx, first, "Renamed", None)
    with socket_to(served.url) as socket:
        assert socket.ask(1, "job_sync", job="job", token=token)["launch"] == 1
        assert [(item["id"], item["status"]) for item in socket.next()["items"]] == [(ids[1], -2)]
        assert socket.next() == {"id": 1, "type": "closed", "reason": "complete", "detail": None}
        for field, kind, options in [
            ("token", "job_sync", {"job": "job", "token": "nonsense"}),
            ("token", "job_sync", {"job": "job", "token": token.replace(f"-{ids[0]}-", "-99-")}),
            ("token", "job_sync", {"job": "job", "token": capture_reader.sync_token_for(other, 0)}),
            ("token", "job_sync", {"job": "job", "token": token, "launch": 2}),
            ("launch", "job_sync", {"job": "job", "launch": 3}),
            ("job", "job_sync", {"job": "jbo"}),
            ("job", "job_sync", {}),
            ("job", "job_status", {"job": "a\0b"}),
            ("interval", "job_status", {"interval": 0}),
            ("history", "resource_monitor", {"history": 10**6}),
            ("colour", "task_monitor", {"colour": "red"}),
            ("type", "weather", {}),
            ("id", "unsubscribe", {}),
        ]:
            answer = socket.ask(1, kind, **options)
            assert (answer["id"], answer["type"], answer["field"]) == (1, "error", field), answer
        for junk in ("", "[", "[" * 5000, "null", b"\xff", '{"id": "x", "type": "pipeline"}'):
            socket.raw.send(junk)
            assert socket.next()["type"] == "error"
        assert socket.ask(1, "job_sync", job="job")["launch"] == 2
        assert socket.next()["items"][0]["status"] == 404
        assert socket.ask(1, "pipeline")["field"] == "id"


def test_job_status_sends_only_changes_until_it_is_unsubscribed(services, served, monkeypatch):
    monkeypatch.setattr(fetch_counts, "STEP", 3600)  # so that a rate lasts until it is looked at
    busy, _ = launch(services, "busy"), launch(services, "still")
    with socket_to(served.url) as socket, socket_to(served.url) as syncer:
        socket.ask(7, "job_status", interval=0.5)
        assert [(job["id"], job["waiting"] > 0) for job in socket.next()["jobs"]] == [
            ("still", True),
            ("busy", True),
        ]
        log(services, busy, 200, 200, 500)
        (changed,) = socket.until(lambda event: event["jobs"][0]["errors_per_second"])["jobs"]
        assert (changed["id"], changed["items"]) == ("busy", 3)
        assert changed["items_per_second"] > changed["errors_per_second"]

        syncer.ask(1, "job_sync", job="busy")
        with services.db.write() as tx:  # in one step, so that the sync never sees it finished
            tx.run("UPDATE launches SET state = 'cancelled' WHERE id = :id", id=busy.id)
        delete_job(services, "busy", with_warcs=False)
        assert socket.until(lambda event: event["removed"])["removed"] == ["busy"]
        assert syncer.until(lambda said: said["type"] == "closed")["reason"] == "deleted"

        assert socket.ask(7, "unsubscribe")["reason"] == "unsubscribed"
        launch(services, "new")
        socket.ask(8, "job_status", job="new", interval=0.5)
        assert socket.next()["id"] == 8
        with pytest.raises(TimeoutError):
            socket.raw.recv(0.8)


def test_subscribers_share_a_poll_and_one_that_does_not_read_is_not_read_for(services, served, monkeypatch):
    polls, pages = [], []
    read_statuses, read_page = status.read_statuses, capture_reader.read_page
    monkeypatch.setattr(
        status, "read_statuses", lambda *a: polls.append(time.monotonic()) or read_statuses(*a)
    )
    monkeypatch.setattr(capture_reader, "read_page", lambda *a: pages.append(a) or read_page(*a))
    big = launch(services, "big")
    log(services, big, *[200] * 40, url="http://127.0.0.1:9/" + "x" * 2**20)  # a page each
    with socket_to(served.url, max_queue=1) as deaf, socket_to(served.url) as socket:
        deaf.ask(1, "job_sync", job="big")
        began = time.monotonic()
        for number in range(MOST_SUBSCRIPTIONS):
            assert socket.ask(number, "job_status", interval=0.5)["type"] == "subscribed"
        assert "16 subscriptions" in socket.ask(99, "pipeline")["detail"]
        eventually(lambda: len(polls) >= 4, PATIENCE)
        assert len(polls) <= 1 + (time.monotonic() - began) / 0.39
        assert len(pages) < 25  # what the kernel's buffers hold
        assert sum(len(deaf.next()["items"]) for _ in range(40)) == 40


def test_who_may_connect_and_for_how_long(embedded_settings):
    settings = replace(embedded_settings, monitoring=MonitoringSettings(max_sockets=2))
    with open_services(settings) as services, serving(services) as served:
        token = served.owner.post("/api/tokens", json={"name": "ada", "access": "read"}).json()["token"]
        offered = ["hirsel", "bearer." + base64.urlsafe_b64encode(token.encode()).decode().rstrip("=")]
        for options in (
            {"token": None},
            {"token": "wrong"},
            {"token": served.read_key},
            {"token": None, "query": f"?token={TOKEN}"},
            {"token": None, "subprotocols": ["hirsel", "bearer.x"]},
            {"origin": "http://elsewhere.example"},
            {"origin": "http://127.0.0.1:1"},
            {"origin": "null"},
        ):
            with pytest.raises(InvalidStatus, match="403"), socket_to(served.url, **options):
                pass
        with pytest.raises(ServerError, match="token"), Client(served.url, "wrong") as client:
            next(client.subscribe("pipeline"))

        with (
            socket_to(served.url, None, subprotocols=offered, origin=served.url) as ada,
            socket_to(served.url) as owner,
        ):
            assert ada.raw.subprotocol == "hirsel"
            assert ada.ask(1, "task_monitor")["type"] == owner.ask(1, "job_status")["type"] == "subscribed"
            with socket_to(served.url) as third:
                assert closing_code(third) == 1013
            served.owner.delete("/api/tokens/ada").raise_for_status()
            assert closing_code(ada) == 1008
            assert owner.ask(2, "job_status")["type"] == "subscribed"
            owner.raw.send(json.dumps({"id": 3, "type": "job_status", "job": "x" * 20_000}))
            assert closing_code(owner) == 1009


def closing_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        socket.until(lambda said: False)
    return closed.value.rcvd.code
