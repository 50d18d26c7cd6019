"""Ways to drive an installation that start few interpreters."""

import io
import os
import subprocess
import sys
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from unittest.mock import patch

import pytest

from hirsel.cli import main
from shared.services import open_services
from tests.support.waiting import eventually

PATIENCE = 120  # seconds

_TEAM = """import signal, sys
from hirsel.team import Team
from shared.settings import load_settings
with Team(load_settings(None), without=sys.argv[1:]):
    signal.pause()"""


def run_here(hirsel, *words, status=0):
    """As `hirsel.run`, but in this process. Only for commands that start no agents."""
    streams = [io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2)]
    with (
        patch.dict(os.environ, hirsel.env, clear=True),
        patch.object(sys, "argv", ["hirsel", *map(str, words)]),
        chdir(hirsel.folder),
        redirect_stdout(streams[0]),
        redirect_stderr(streams[1]),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    done = subprocess.CompletedProcess(
        words, ended.value.code, *(stream.buffer.getvalue().decode() for stream in streams)
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def team(hirsel, without=()):
    """The agents, forked from one process as `hirsel serve` forks them."""
    return hirsel.program(sys.executable, "-c", _TEAM, *without)


def patiently(condition):
    return eventually(condition, PATIENCE)


@contextmanager
def querying(hirsel):
    """As `hirsel.query`, but over one connection, for a test that asks again and again."""
    with open_services(hirsel.settings) as services:

        def query(sql, **parameters):
            with services.db.read() as tx:
                return tx.all(sql, **parameters)

        yield query
