"""What both back ends promise."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from hirsel.shared.base.errors import InputError
from hirsel.shared.runtime.queues import MAX_BODY, QueueDepth, open_broker
from tests.shared.runtime.queues.support import drain, spawn, take
from tests.support.waiting import eventually

BODIES = [b"%d" % number for number in range(5)]


def test_messages_arrive_in_order_and_are_gone_once_acked(broker):
    broker.publish("q", [*BODIES, b""], durable=True)
    eventually(lambda: broker.depth("q") == 6)
    with broker.consume("q", 10) as consumer:
        assert drain(consumer, 6) == [(body, 1) for body in [*BODIES, b""]]
    with broker.consume("q", 10) as consumer:
        assert consumer.take(10, 0.1) == []


def test_a_waiting_consumer_gets_a_lone_message_without_filling_its_batch(broker):
    with broker.consume("q", 10) as consumer, ThreadPoolExecutor() as pool:
        waiting = pool.submit(consumer.take, 10, 60)
        broker.publish("q", [b"1"])
        assert [delivery.body for delivery in waiting.result(20)] == [b"1"]


def test_a_consumer_holds_no_more_than_its_prefetch(broker):
    broker.publish("q", BODIES)
    with broker.consume("q", 2) as consumer:
        held = take(consumer, 2)
        assert consumer.take(5, 0.1) == []
        consumer.ack(held)
        assert [delivery.body for delivery in take(consumer, 2)] == BODIES[2:4]


def test_threads_share_a_broker(broker):
    bodies = [b"%d" % number for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda body: broker.publish("q", [body]), bodies))
    assert sorted(broker.peek("q", 100)) == sorted(bodies)


def test_a_delayed_message_is_never_early_nor_stuck_behind_a_long_delay(broker):
    with broker.consume("q", 10) as consumer:
        broker.publish("q", [b"late"], delay=600)
        started = time.monotonic()
        broker.publish("q", [b"soon"], delay=0.3)
        assert drain(consumer, 1) == [(b"soon", 1)]
        assert time.monotonic() - started >= 0.3
    eventually(
        lambda: broker.overview(["q", "unused"]) == {"q": QueueDepth(0, 1, 0), "unused": QueueDepth(0, 0, 0)}
    )


def test_retries_count_but_clean_stops_and_peeks_do_not(broker):
    broker.publish("q", [b"1"])
    with broker.consume("q", 10) as consumer:
        consumer.retry(*take(consumer, 1), 0.05)
    for _ in range(3):
        assert eventually(lambda: broker.peek("q", 10)) == [b"1"]
        with broker.consume("q", 10) as consumer:
            assert take(consumer, 1)[0].attempts == 2


def test_many_peeks_change_nothing(broker):
    broker.publish("q", BODIES)
    for _ in range(30):
        assert broker.peek("q", 3) == BODIES[:3]
    with broker.consume("q", 10) as consumer:
        assert sorted(drain(consumer, 5)) == [(body, 1) for body in BODIES]


def test_looking_creates_nothing(broker):
    assert (broker.peek("typo", 5), broker.parked("typo", 5)) == ([], [])
    assert (broker.depth("typo"), broker.requeue_parked("typo")) == (0, 0)
    assert not broker.exists("typo")


def test_a_parked_message_keeps_its_reason_until_requeued(broker):
    broker.publish("q", [b"1"])
    with broker.consume("q", 10) as consumer:
        consumer.park(*take(consumer, 1), "caf\xe9 \ud800" + "!" * 10**6)
        for _ in range(2):
            (parked,) = eventually(lambda: broker.parked("q", 10))
            assert parked.body == b"1"
            assert parked.reason.startswith("caf\xe9 \\ud800!")
            assert abs((datetime.now(UTC) - parked.at).total_seconds()) < 60
        eventually(lambda: broker.overview(["q"])["q"] == QueueDepth(0, 0, 1))
        assert broker.requeue_parked("q") == 1
        assert drain(consumer, 1) == [(b"1", 1)]
    assert broker.parked("q", 10) == []


def test_a_live_consumer_keeps_its_message_and_a_killed_one_loses_it(settings, broker):
    broker.publish("q", [b"1"])
    hold = "c = broker.consume('q', 1)\nprint(c.take(1, 30)[0].attempts, flush=True)\nc.take(1, 60)"
    attempts = []
    for turn in range(3):
        with spawn(settings, hold) as holder:
            try:
                attempts.append(int(holder.stdout.readline()))
                if turn == 0:
                    with broker.consume("q", 1) as rival:
                        assert rival.take(1, 1.2) == []
            finally:
                holder.kill()
    # RabbitMQ cannot tell a message's first return from a peek.
    assert attempts == ([1, 1, 2] if settings.amqp_url else [1, 2, 3])


def test_queue_names_are_settings(settings, broker):
    with open_broker(replace(settings, queue_names={"q": "FC-3/q"})) as renamed:
        renamed.publish("q", [b"1"])
    assert broker.peek("FC-3/q", 5) == [b"1"]
    assert not broker.exists("q")


def test_an_oversized_message_is_refused(broker):
    with pytest.raises(InputError, match="limit"):
        broker.publish("q", [b"1", bytes(MAX_BODY + 1)])
    assert broker.depth("q") == 0
