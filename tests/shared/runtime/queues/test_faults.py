"""What can go wrong with one back end or the other."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from hirsel.shared.base.errors import InputError, TransientError
from hirsel.shared.runtime.queues import open_broker
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.runtime.worker import Output, serve
from tests.shared.runtime.queues.support import body, decode, drain, take
from tests.support import services
from tests.support.relay import Relay
from tests.support.waiting import eventually


@pytest.fixture
def rabbit(tmp_path, amqp_url):
    return Settings(dir=tmp_path, amqp_url=amqp_url)


@pytest.fixture
def manage(rabbitmq, amqp_url):
    host = services.virtual_host(amqp_url)
    return lambda method, path, content=None: rabbitmq.api(method, path.format(host), content)


def test_an_outage_names_the_broker_and_costs_no_attempt(rabbit):
    with Relay(rabbit.amqp_url) as relay, open_broker(replace(rabbit, amqp_url=relay.url)) as broker:
        broker.publish("q", [b"1"])
        consumer = broker.consume("q", 1)
        for _ in range(3):
            (held,) = take(consumer, 1)
            assert held.attempts == 1
            relay.cut()
            for call in (broker.check, lambda: broker.publish("q", [b"2"]), lambda: consumer.take(1, 5)):
                with pytest.raises(TransientError, match=f"127.0.0.1:{relay.port}") as raised:
                    call()
                assert services.PASSWORD not in str(raised.value)
            consumer.ack([held])
            relay.mend()
        assert drain(consumer, 1) == [(b"1", 1)]


def test_a_worker_loses_nothing_when_the_broker_goes_between_work_and_ack(rabbit):
    stop, cut = threading.Event(), threading.Event()
    with (
        Relay(rabbit.amqp_url) as relay,
        open_broker(replace(rabbit, amqp_url=relay.url)) as far,
        open_broker(rabbit) as near,
        ThreadPoolExecutor() as pool,
    ):

        def agent(messages):
            if not cut.is_set():
                relay.cut()
                cut.set()
            return [Output("out", message) for message in messages]

        near.publish("in", [body("a"), body("b")])
        loop = pool.submit(serve, far, "in", agent, decode=decode, stop=stop)
        try:
            assert cut.wait(20)
            time.sleep(0.2)
            relay.mend()
            eventually(lambda: set(near.peek("out", 10)) == {body("a"), body("b")})
        finally:
            stop.set()
        loop.result(20)
        assert near.parked("in", 10) == []


@pytest.mark.parametrize("path", ["queues/{}/q", "queues/{}/q/contents", "exchanges/{}/heritrix"])
def test_work_goes_on_after_a_delete_or_purge(rabbit, manage, path, monkeypatch):
    monkeypatch.setattr("hirsel.shared.runtime.queues.rabbit_consumer.LONGEST_SILENCE", 1)
    with open_broker(rabbit) as broker:
        consumer = broker.consume("q", 1)
        manage("DELETE", path)
        broker.publish("q", [b"1"])
        assert drain(consumer, 1) == [(b"1", 1)]


@pytest.mark.parametrize("arguments", [{}, {"x-queue-type": "quorum", "x-delivery-limit": 3}])
def test_somebody_elses_queue_is_used_as_it_is_and_survives_peeks(rabbit, manage, arguments):
    manage("PUT", "queues/{}/q", {"durable": True, "arguments": arguments})
    with open_broker(rabbit) as broker:
        broker.publish("q", [b"1"])
        for _ in range(8):
            assert eventually(lambda: broker.peek("q", 5)) == [b"1"]
        assert drain(broker.consume("q", 1), 1) == [(b"1", 1)]


def test_agents_that_declare_a_queue_together_can_all_use_it_at_once(rabbit):
    queues, uses = [f"q{number}" for number in range(60)], ["read", "read", "read", "write", "write", "delay"]
    together = threading.Barrier(len(uses), timeout=120)

    def agent(use):
        faults = []
        with open_broker(rabbit) as broker:
            for queue in queues:
                together.wait()
                try:
                    if use == "read":
                        broker.consume(queue, 1).close()
                    else:
                        broker.publish(queue, [b"1", b"2"], delay=3600 if use == "delay" else 0)
                except TransientError as fault:
                    faults.append(str(fault))
        return faults

    with ThreadPoolExecutor(len(uses)) as pool:
        assert list(pool.map(agent, uses)) == [[]] * len(uses)
    with open_broker(rabbit) as broker:
        eventually(lambda: set(broker.overview(queues).values()) == {(4, 2, 0)})


@pytest.fixture
def room_for_two(manage):
    arguments = {"x-max-length": 2, "x-overflow": "reject-publish"}
    manage("PUT", "queues/{}/q", {"durable": True, "arguments": arguments})


def test_only_the_rejected_part_of_a_batch_is_sent_again(rabbit, room_for_two, monkeypatch):
    monkeypatch.setattr("hirsel.shared.runtime.queues.rabbit_publisher.START_TIME", 60)
    with open_broker(rabbit) as writer, open_broker(rabbit) as reader, ThreadPoolExecutor() as pool:
        sent = pool.submit(writer.publish, "q", [b"1", b"2", b"3"])
        eventually(lambda: reader.depth("q") == 2)
        consumer = reader.consume("q", 1)
        assert drain(consumer, 3) == [(b"1", 1), (b"2", 1), (b"3", 1)]
        sent.result(60)
        assert consumer.take(1, 0.1) == []


def test_a_queue_that_stays_full_is_named(rabbit, room_for_two, monkeypatch):
    monkeypatch.setattr("hirsel.shared.runtime.queues.rabbit_publisher.START_TIME", 0.2)
    with open_broker(rabbit) as broker, pytest.raises(TransientError, match="the queue q is full"):
        broker.publish("q", [b"1", b"2", b"3"])


def test_heartbeats_go_on_during_long_work(rabbit):
    with open_broker(replace(rabbit, amqp_url=f"{rabbit.amqp_url}?heartbeat=3")) as broker:
        broker.publish("q", [b"1"])
        consumer = broker.consume("q", 1)
        take(consumer, 1)
        time.sleep(12)  # RabbitMQ drops a silent connection after two or three periods
        assert (broker.depth("q"), consumer.take(1, 0.1)) == (0, [])


def test_a_refused_login_is_explained_without_the_password(rabbit):
    url = rabbit.amqp_url.replace(services.PASSWORD, "wrong-secret")
    with pytest.raises(TransientError, match="user name or password") as raised:
        open_broker(replace(rabbit, amqp_url=url)).check()
    assert "wrong-secret" not in str(raised.value)


def test_a_server_that_never_answers_times_out(tmp_path, monkeypatch):
    monkeypatch.setattr("hirsel.shared.runtime.queues.amqp.CONNECT_TIMEOUT", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        settings = Settings(dir=tmp_path, amqp_url=f"amqp://127.0.0.1:{mute.getsockname()[1]}")
        with pytest.raises(TransientError, match="does not answer"):
            open_broker(settings).check()


@pytest.mark.parametrize(
    "url", ["localhost", "http://localhost/", "amqp://u:se/cret@localhost", "amqp://u:12#cret@localhost"]
)
def test_a_malformed_url_is_a_mistake_in_the_input(tmp_path, url):
    with pytest.raises(InputError, match="amqp://USER") as raised:
        open_broker(Settings(dir=tmp_path, amqp_url=url))
    assert "cret" not in str(raised.value)


def test_work_goes_on_after_the_embedded_file_is_deleted(embedded_settings):
    with open_broker(embedded_settings) as old, open_broker(embedded_settings) as new:
        consumer = old.consume("q", 1)
        (embedded_settings.dir / "queues.sqlite").unlink()
        new.publish("q", [b"1"])
        assert drain(consumer, 1) == [(b"1", 1)]


def test_a_damaged_embedded_file_is_named(embedded_settings):
    (embedded_settings.dir / "queues.sqlite").write_bytes(b"not a database" * 100)
    with open_broker(embedded_settings) as broker, pytest.raises(TransientError, match=r"queues\.sqlite"):
        broker.check()
