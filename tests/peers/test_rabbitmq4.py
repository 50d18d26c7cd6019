"""The tests of queues and of crawling on a cluster, once more, on RabbitMQ 4."""

import os
import subprocess
import sys

import pytest

from tests.peers.programs import installed
from tests.support.running import ROOT

pytestmark = pytest.mark.peers

TESTS = ("tests/shared/runtime/queues", "tests/crawl", "tests/shared/preservation/test_agents.py")


@pytest.mark.timeout(1800)
def test_the_cluster_tests_pass_on_rabbitmq_4(tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    environment["TEST_RABBITMQ_BIN"] = str(installed("rabbitmq4") / "bin")
    command = [sys.executable, "-m", "pytest", "-q", f"--basetemp={tmp_path}", "--on-rabbitmq=4", *TESTS]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-20_000:] + done.stderr
