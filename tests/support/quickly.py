"""Running all the agents at the cost of one start-up, and waiting for what they do."""

import sys
from contextlib import contextmanager

from hirsel.shared.runtime.services import open_services
from tests.support.waiting import eventually

PATIENCE = 120  # seconds

_TEAM = """import signal, sys
from hirsel.processes.team import Team
from hirsel.shared.runtime.settings import load_settings
with Team(load_settings(None), without=sys.argv[1:]):
    signal.pause()"""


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
