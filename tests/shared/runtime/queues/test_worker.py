"""The worker loop, on both back ends."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from hirsel.shared.base.errors import InputError, TransientError
from hirsel.shared.runtime.worker import MAX_ATTEMPTS, Output, patiently, serve
from tests.shared.runtime.queues.support import Items, body, decode, drain, spawn
from tests.support.waiting import eventually


@contextmanager
def serving(broker, agent, **options):
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        loop = pool.submit(serve, broker, "in", agent, decode=decode, stop=stop, retry_delay=0.01, **options)
        try:
            yield
        finally:
            stop.set()
        loop.result(20)


def forward(messages):
    return [Output("out", Items([item])) for message in messages for item in message.items]


def forwarded(broker, count):
    with broker.consume("out", 10) as consumer:
        return sorted(item for sent, _ in drain(consumer, count) for item in decode(sent).items)


def test_outputs_are_published_and_unreadable_messages_parked_alone(broker):
    broker.publish("in", [body("a"), b"{", b'{"items": 1}', b'{"items": ["\xff"]}', body("b")])
    with serving(broker, forward):
        assert forwarded(broker, 2) == ["a", "b"]
        eventually(lambda: len(broker.parked("in", 10)) == 3)
    assert "Expected `array`" in broker.parked("in", 10)[1].reason
    assert broker.depth("in") == 0


@pytest.mark.parametrize(("error", "tries"), [(KeyError, MAX_ATTEMPTS), (InputError, 1)])
def test_only_the_item_at_fault_is_parked(broker, error, tries):
    batches, closed = [], []

    def agent(messages):
        batches.append(messages)
        if any("bad" in message.items for message in messages):
            raise error("no good")
        return forward(messages)

    broker.publish("in", [body("a"), body("b", "bad", "c")])
    with serving(broker, agent, on_park=lambda message, reason: closed.append((message, reason))):
        (parked,) = eventually(lambda: broker.parked("in", 10))
        assert forwarded(broker, 3) == ["a", "b", "c"]
    assert parked.body == body("bad")
    assert "no good" in parked.reason
    assert closed == [(Items(["bad"]), parked.summary)]
    assert ("no good" in parked.summary) == (error is InputError)
    assert batches.count([Items(["bad"])]) == tries


def test_an_item_that_kills_its_worker_is_parked_and_its_companions_are_not(settings, broker):
    code = """
import os, threading
from hirsel.shared.runtime.worker import Output, serve
from tests.shared.runtime.queues.support import decode
stop = threading.Event()
def agent(messages):
    if any("bad" in message.items for message in messages):
        os.kill(os.getpid(), 9)
    return [Output("out", message) for message in messages]
serve(broker, "in", agent, decode=decode, stop=stop, on_park=lambda *_: stop.set())
broker.close()
"""
    broker.publish("in", [body("a"), body("b", "bad"), body("c")])
    for _ in range(MAX_ATTEMPTS + 4):
        with spawn(settings, code) as worker:
            if worker.wait(30) == 0:
                break
    with serving(broker, forward), broker.consume("out", 10) as consumer:
        seen = set()
        while len(seen) < 3:
            seen.update(decode(drain(consumer, 1)[0][0]).items)
    assert seen == {"a", "b", "c"}
    assert [(each.body, "died" in each.reason) for each in broker.parked("in", 10)] == [(body("bad"), True)]


def test_an_outage_is_waited_out_logged_once_and_never_counted(broker, caplog, monkeypatch):
    monkeypatch.setattr("hirsel.shared.runtime.worker.LONGEST_PAUSE", 0.01)
    calls = []

    def agent(messages):
        calls.append(messages)
        if len(calls) <= 2 * MAX_ATTEMPTS:
            raise TransientError("The disk is full.")
        return forward(messages)

    broker.publish("in", [body("a")])
    with caplog.at_level(logging.WARNING), serving(broker, agent):
        assert forwarded(broker, 1) == ["a"]
    assert caplog.text.count("The disk is full.") == 1


def test_stopping_during_an_outage_hands_the_message_back(broker):
    called = threading.Event()

    def agent(_):
        called.set()
        raise TransientError("The database is down.")

    broker.publish("in", [body("a")])
    with serving(broker, agent):
        assert called.wait(20)
    with broker.consume("in", 1) as consumer:
        assert drain(consumer, 1) == [(body("a"), 1)]


def test_tend_may_fail_and_may_publish(broker, monkeypatch):
    monkeypatch.setattr("hirsel.shared.runtime.worker.TEND_EVERY", 0.01)
    faults = [TransientError("down"), ValueError("bug")]

    def tend():
        if faults:
            raise faults.pop()
        return [Output("out", Items(["tick"]))]

    with serving(broker, forward, tend=tend):
        assert forwarded(broker, 1) == ["tick"]


def test_nothing_is_taken_until_the_agent_is_ready(broker):
    ready = threading.Event()
    broker.publish("in", [body("a")])
    with serving(broker, forward, ready=ready.is_set):
        time.sleep(0.2)
        assert (broker.peek("in", 1), broker.depth("out")) == ([body("a")], 0)
        ready.set()
        assert forwarded(broker, 1) == ["a"]


def test_patiently_gives_up_only_when_stopped():
    def down():
        raise TransientError("down")

    stop = threading.Event()
    stop.set()
    assert patiently(lambda: 7, stop) == 7
    with pytest.raises(TransientError):
        patiently(down, stop)
