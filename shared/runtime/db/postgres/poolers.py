"""Noticing a connection pooler, such as PgBouncer, that does not give each connection a session of its own."""

from collections.abc import Callable
from typing import Any

import psycopg

_ROUNDS = 4  # a busy pool may give a connection the same server process twice by chance


def shares_sessions(connection: psycopg.Connection[Any], dial: Callable[[], psycopg.Connection[Any]]) -> bool:
    """Whether a connection's transactions go to several server processes, or to one that another also uses."""
    mine = {_server_process(connection)}
    if mine == {connection.info.backend_pid}:  # a pooler makes up the number that it gives at login
        return False
    theirs: set[int] = set()
    with dial() as other:
        for _ in range(_ROUNDS):
            # Twice each, or a pool that takes its two server processes in turn would look like two sessions.
            theirs |= {_server_process(other), _server_process(other)}
            mine |= {_server_process(connection), _server_process(connection)}
    return len(mine) > 1 or len(theirs) > 1 or mine == theirs


def _server_process(connection: psycopg.Connection[Any]) -> int:
    return int(connection.execute("SELECT pg_backend_pid()", prepare=False).fetchall()[0][0])
