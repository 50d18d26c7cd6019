"""The operator's script."""

import json
import socket
import subprocess
import sys

import pytest

from hirsel.agents.mq_peek import main
from hirsel.shared.runtime.messages import QUEUES
from tests.shared.runtime.queues.support import ROOT, take
from tests.support.waiting import eventually

QUEUE = "uris-to-crawl"


@pytest.fixture(autouse=True)
def no_broker_by_default(monkeypatch):
    monkeypatch.delenv("HIRSEL_AMQP_URL", raising=False)


@pytest.fixture
def peek(settings, capsys):
    def run(*arguments, status=0):
        assert main([*arguments, "--dir", str(settings.dir), "--amqp-url", settings.amqp_url or ""]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


def test_bodies_are_shown_as_text_and_stay_queued(broker, peek):
    broker.publish(QUEUE, [b'{"a":1}', b"\x1b[2J\n\xff\xc2\x9b", b"3"])
    assert peek("heritrix", QUEUE, "--num", "2") == '{"a":1}\n\\u001b[2J\\n\\xff\\u009b\n'
    assert json.loads(peek(QUEUE, "--json"))["messages"][2] == "3"
    assert [line.split()[0] for line in peek().splitlines()] == ["queue", *QUEUES]
    counts = {"queue": QUEUE, "ready": 3, "delayed": 0, "parked": 0}
    eventually(lambda: counts in json.loads(peek("--json"))["queues"])


def test_parked_messages_are_listed_and_requeued(broker, peek):
    broker.publish(QUEUE, [b"1"])
    with broker.consume(QUEUE, 1) as consumer:
        consumer.park(*take(consumer, 1), "no {good}")
    assert eventually(lambda: peek("--parked")).endswith(f"Z {QUEUE}: no {{good}}\n  1\n")
    assert peek(QUEUE, "--requeue") == "Requeued: 1\n"
    assert eventually(lambda: peek(QUEUE)) == "1\n"


def test_mistakes_exit_2_and_create_nothing(broker, peek):
    broker.overview(QUEUES)
    assert f"Did you mean {QUEUE!r}" in peek("uris-to-crawk", status=2)
    assert "no queue" in peek("x" * 300, status=2)
    assert "--num" in peek("--num", "0", status=2)
    assert "--num" in peek("--num", "many", status=2)
    assert not broker.exists("uris-to-crawk")


def test_nothing_is_created_in_a_wrong_folder(tmp_path):
    assert main(["--dir", str(tmp_path / "typo")]) == 2
    assert main(["--dir", str(tmp_path)]) == 2
    assert not list(tmp_path.iterdir())


def test_the_script_names_an_unreachable_broker_in_one_line(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        command = [sys.executable, ROOT / "agents/mq_peek.py", "--amqp-url", f"amqp://u:secret@{address}"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert (result.returncode, address in line, "secret" in line) == (1, True, False)
