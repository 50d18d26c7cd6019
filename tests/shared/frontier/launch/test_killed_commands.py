"""Real commands that get SIGKILL between two batches."""

import signal
import subprocess
import sys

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


def test_an_agent_finishes_what_each_killed_command_began(hirsel, services, frontier):
    def kill(*words):
        done = subprocess.run([sys.executable, "-c", KILLED, *words], env=hirsel.env, capture_output=True)
        assert done.returncode == -signal.SIGKILL, done.stderr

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
