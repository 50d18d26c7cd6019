"""Noticing a connection pooler, such as PgBouncer, that does not give each connection a session of its own."""

from collections.abc import Callable
from typing import Any

import psycopg

_ROUNDS = 4  # a busy pool may give a connection the same server process twice by chance


def shares_sessions(connection: psycopg.Connection[Any], dial: Callable[[], psycopg.Connection[Any]]) -> bool:
    """Whether a connection's transactions go to several server processes, or to one that is shared."""
    mine = {_server_process(connection)}
    if mine == {connection.info.backend_pid}:  # a pooler reports a made-up pid at login
        return False
    theirs: set[int] = set()
    with dial() as other:
        for _ in range(_ROUNDS):
            # Ask twice each, or a pool that alternates between two server processes would look like two sessions.
            theirs |= {_server_process(other), _server_process(other)}
            mine |= {_server_process(connection), _server_process(connection)}
    return len(mine) > 1 or len(theirs) > 1 or mine == theirs


def _server_process(connection: psycopg.Connection[Any]) -> int:
    return int(connection.execute("SELECT pg_backend_pid()", prepare=False).fetchall()[0][0])
