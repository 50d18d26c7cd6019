"""Real commands that get SIGKILL between two batches."""

import json
import signal
import subprocess
import sys

import pytest
from more_itertools import consume

from hirsel.shared.frontier.launch import launches
from tests.shared.frontier.launch.kills import turns
from tests.shared.frontier.launch.test_deleted_launches import rows_of
from tests.shared.frontier.launch.test_stops import SITES, STATES, launched, outcomes

# The command itself, with small batches. The rest after its second batch is where the signal comes.
KILLED = """
import os, runpy, signal, types
from hirsel.shared.runtime.db import batches
rests = iter([lambda: None, lambda: os.kill(os.getpid(), signal.SIGKILL)])
batches.AT_ONCE, batches.HOLD = 3, 0.0
batches.time = types.SimpleNamespace(monotonic=batches.time.monotonic, sleep=lambda seconds: next(rests)())
runpy.run_module("hirsel", run_name="__main__")
"""


@pytest.fixture
def kill(hirsel):
    def run(*words):
        done = subprocess.run([sys.executable, "-c", KILLED, *words], env=hirsel.env, capture_output=True)
        assert done.returncode == -signal.SIGKILL, done.stderr

    return run


def test_an_agent_queues_the_rest_of_a_killed_launch(kill, services, frontier, tmp_path):
    urls = [f"https://site{number}.test/" for number in range(20)]
    (tmp_path / "job.yaml").write_text(json.dumps({"id": "job", "seeds": urls}))
    kill("crawl", "--detach", str(tmp_path / "job.yaml"))
    assert frontier.rows(STATES) == [("queued", 9)]
    assert frontier.offers() == []
    consume(turns(services))
    assert frontier.rows("SELECT url FROM seeds ORDER BY id") == [(url,) for url in urls]
    queued = frontier.rows("SELECT url FROM urls WHERE tier > 0 AND state = 'queued'")
    assert sorted(queued) == [(url,) for url in sorted(urls)]
    assert len(frontier.offers()) == 20


def test_an_agent_finishes_what_each_killed_command_began(kill, services, frontier):
    launch, _ = launched(frontier, "https://first.test/")
    kill("job", "add", "job", *SITES)
    assert frontier.rows(STATES) == [("queued", 7)]
    kill("job", "cancel", "job")
    assert frontier.offers() == []
    assert frontier.do(launches.get, launch.id).ended_at is None
    consume(turns(services))
    assert frontier.do(launches.get, launch.id).ended_at
    assert frontier.do(outcomes, launch.id) == ["cancelled"] * 11
    kill("job", "delete", "job")
    assert frontier.do(launches.find_latest, "job") is None
    assert rows_of(frontier, launch) > 0
    consume(turns(services))
    assert rows_of(frontier, launch) == 0
