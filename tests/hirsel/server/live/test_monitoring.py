import json
import logging
import threading
import time
from dataclasses import replace

from prometheus_client.parser import text_string_to_metric_families

from hirsel.shared.curation.reports import fetch_counts
from hirsel.shared.runtime.heartbeats import heartbeat, registry, resources
from hirsel.shared.runtime.heartbeats.logs import Lines
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import load_settings
from tests.hirsel.server.archive.support import serving
from tests.hirsel.server.live.support import PATIENCE, finish, launch, log, socket_to
from tests.support.relay import Relay
from tests.support.waiting import eventually


def metrics_of(served):
    families = text_string_to_metric_families(served.owner.get("/metrics").raise_for_status().text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def burn(stop):
    while not stop.is_set():
        sum(range(1000))


def test_an_agent_on_another_node_is_listed_measured_and_profiled(settings, monkeypatch):
    for name in ("IDLE_BEAT", "BUSY_BEAT"):
        monkeypatch.setattr(heartbeat, name, 0.2)
    monkeypatch.setattr(resources, "SAMPLE_EVERY", 0.2)
    with (
        open_services(settings) as services,
        open_services(replace(settings, node="far")) as far,
        serving(services) as served,
        socket_to(served.url) as socket,
    ):
        with heartbeat.heartbeat(far, "extractor", first=0):
            socket.ask(1, "task_monitor", interval=0.5)
            agent, server = socket.until(lambda event: len(event["agents"]) == 2)["agents"]
            assert (agent["name"], agent["node"], server["name"]) == ("extractor", "far", "server")
            assert agent["memory"] > 10**7 and {task["kind"] for task in server["tasks"]} == {
                "thread",
                "coroutine",
            }
            socket.ask(1, "unsubscribe")

            eventually(
                lambda: len(served.owner.get("/api/resources?history=3").json()["samples"]) == 6, PATIENCE
            )
            socket.ask(2, "resource_monitor", history=2)
            past, new = socket.next()["samples"], socket.next()["samples"]
            assert sorted(each["node"] for each in past) == sorted(2 * ["far", settings.node])
            assert all(each not in past and each["disk_free"] > 0 and each["agents"] == 1 for each in new)

            stop = threading.Event()
            threading.Thread(target=burn, args=(stop,), daemon=True).start()
            try:
                path = f"/api/agents/{agent['id']}/profile"
                profile = served.owner.post(path, json={"seconds": 0.7, "top": 3}).json()
            finally:
                stop.set()
            assert profile["functions"][0]["function"] == "burn" and profile["cpu_seconds"] > 0
            assert served.owner.post(path, json={"seconds": 61}).status_code == 422
            assert metrics_of(served)["hirsel_disk_free_bytes", "far"] > 0
        eventually(lambda: len(served.owner.get("/api/agents").json()["items"]) == 1, PATIENCE)
        assert served.owner.post(path).status_code == 404


def test_metrics_rates_and_the_pipeline_count_what_happened(settings):
    with open_services(settings) as services, serving(services) as served:
        job = launch(services, 'a "job"')
        (waiting, *_) = log(services, job, 200, 200, 301, 404, 503, -2, -9998)
        services.broker.publish("uris-to-crawl", [b"{}"] * 3)
        with services.db.write() as tx:
            tx.run(
                "UPDATE captures SET to_extract = TRUE, logged_at = logged_at - 30 WHERE id = :id", id=waiting
            )
            tx.run("UPDATE launches SET started_at = started_at - 60")
        figures = eventually(
            lambda: (m := metrics_of(served))["hirsel_queue_depth", "uris-to-crawl"] == 3 and m
        )
        assert [figures["hirsel_fetches_total", outcome] for outcome in fetch_counts.OUTCOMES] == [
            2,
            1,
            1,
            1,
            1,
            1,
        ]
        assert (
            figures[("hirsel_fetch_errors_total",)] == metrics_of(served)[("hirsel_fetch_errors_total",)] == 3
        )
        assert figures["hirsel_queue_age_seconds", "captures-to-extract"] >= 30
        assert figures["hirsel_launch_items", job.job_id] == 7
        assert figures["hirsel_leases", "held"] == figures["hirsel_agents", "extractor"] == 0
        assert served.stranger.get("/metrics").status_code == 401

        with socket_to(served.url) as socket:
            socket.ask(1, "pipeline")
            pipeline = socket.next()
        queues = {queue["name"]: queue["ready"] for queue in pipeline["queues"]}
        assert queues["uris-to-crawl"] == 3
        assert {queue for kind in pipeline["agents"] for queue in kind["reads"] + kind["writes"]} == set(
            queues
        )

        finish(services, job)
        points = served.owner.get(f"/api/jobs/{job.job_id}/rates").json()["points"]
        assert (
            len(points) >= 12
            and round(sum(each["items_per_second"] for each in points) * fetch_counts.STEP) == 6
        )


def test_history_is_bounded_and_the_silent_are_forgotten(services):
    job, reading = launch(services, "job"), resources.Gauge(services.settings.dir).read()
    old, _ = log(services, job, 200, 200)
    with services.db.write() as tx:
        tx.run("UPDATE captures SET logged_at = logged_at - 7200 WHERE id = :id", id=old)
        tx.now = time.time() - 7200
        resources.record(tx, "gone", reading)
        registry.check_in(
            tx, registry.AgentIdentity("x", "indexer", "gone", 1), 0, registry.AgentStatus(0, 0, {}, [])
        )
        tx.now = time.time()
        lease = {
            "launch_id": job.id,
            "origin_id": 1,
            "token": "t",
            "priority": 0,
            "delay": 0,
            "offered_at": 0,
        }
        tx.insert("leases", [lease | {"worker": each} for each in ("here/1/a", "hereford/1/a", None)])
        resources.record(tx, "here", reading)
    fetch_counts.catch_up(services.db)
    with services.db.read() as tx:
        assert [(sample.node, sample.leases) for sample in resources.history(tx, 10)] == [("here", 1)]
        assert registry.alive(tx) == []
        assert tx.column("SELECT items FROM launch_rates") == [1] and fetch_counts.totals(tx)["2xx"][0] == 2


def test_an_outage_shows_in_health_and_subscriptions_outlast_it(cluster_settings):
    with Relay(cluster_settings.database_url) as relay:
        settings = replace(cluster_settings, database_url=relay.url)
        with (
            open_services(settings) as services,
            serving(services) as served,
            socket_to(served.url) as socket,
        ):
            assert served.stranger.get("/healthz").json() == {
                "status": "ok",
                "database": "ok",
                "broker": "ok",
            }
            socket.ask(1, "job_status", interval=0.5)
            assert socket.next()["jobs"] == []
            relay.cut()
            down = eventually(
                lambda: (answer := served.stranger.get("/healthz")).status_code == 503 and answer
            )
            assert down.json()["database"] == "down"
            assert metrics_of(served)["hirsel_up", "database"] == 0
            relay.mend()
            with open_services(cluster_settings) as direct:
                launch(direct, "after")
            assert socket.next()["jobs"][0]["id"] == "after"


def test_log_lines_hold_no_secrets(tmp_path):
    environment = {
        "HIRSEL_TOKEN": "token-of-ours",
        "HIRSEL_DATABASE_URL": "postgresql://me:pass%20word@db.example/hirsel",
        "HIRSEL_WEBHOOK_URL": "https://chat.example/hooks/hook-secret",
        "HIRSEL_S3_SECRET_KEY": "bucket-secret",
        "HIRSEL_STORE": "/srv/store",
    }
    text = (
        "token-of-ours, pass word, https://chat.example/hooks/hook-secret, bucket-secret, /srv/store\n\x1b[2J"
    )
    error = ValueError(
        "http://ann:seed-secret@site.example/?api_key=key-secret Authorization: Bearer their-secret"
    )
    record = logging.LogRecord("shared.x", logging.ERROR, "", 0, "Saw %s", (text,), (ValueError, error, None))
    as_text = Lines("indexer", load_settings(tmp_path, environment)).format(record)
    as_json = Lines("indexer", load_settings(tmp_path, environment | {"HIRSEL_LOG_FORMAT": "json"})).format(
        record
    )
    for line in (as_text, as_json):
        assert not any(word in line for word in ("secret", "token-of-ours", "pass word", "\x1b"))
        assert "site.example" in line and "/srv/store" in line
    fields = json.loads(as_json)
    assert "\n" not in as_json and (fields["level"], fields["agent"]) == ("error", "indexer")
    assert fields["exception"].startswith("ValueError")
