"""The short form of bench/nodes.py, with no goal for the rate."""

import os
import sys

import pytest

from bench.support.namespaces import lacking

pytestmark = pytest.mark.peers


@pytest.mark.timeout(1200)
def test_machines_that_share_no_folder_and_no_clock_lose_nothing_and_keep_delays(laptop):
    if reason := lacking():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)

    with laptop.program(sys.executable, "-m", "bench.nodes", "--seconds", 3, "--goal", 0) as run:
        assert run.wait(1100) == 0, laptop.output_of(run)
