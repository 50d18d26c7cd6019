"""Catching an agent at work. Most of the time each is idle, and a fault would then show nothing."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import psycopg

from bench.chaos.cluster import Cluster
from bench.chaos.nodes import SEARCH_INDEXER, SERVER, Node
from hirsel.shared.runtime.agents import GROUPS

LIE_IN_WAIT = 20.0  # seconds
_LOOK_EVERY = 0.02
# Each gives process ids. A process's connections are named after it. A heartbeat is not work.
_WRITING = r"""SELECT application_name FROM pg_stat_activity
               WHERE backend_xid IS NOT NULL AND query !~ '\m(agents|node_samples|cpu_profiles|renderers)\M'"""
# Only first tries, since Hirsel rightly gives up on a page that seems to keep killing its browser.
_RENDERING = """SELECT split_part(worker, '/', 2) FROM leases l JOIN renders r ON r.lease_id = l.id
                WHERE r.state = 'leased' AND r.tries = 1"""


def caught_at_work(cluster: Cluster, program: str, first: Node) -> Node | None:
    """A node where it is at work this instant, if there soon is one."""
    deadline = time.monotonic() + LIE_IN_WAIT
    while time.monotonic() < deadline:
        with suppress(psycopg.OperationalError), cluster.connect() as connection:
            while time.monotonic() < deadline:
                nodes = {pid: node for node in (first, *cluster.nodes) if (pid := node.pid_of(program))}
                if busy := _at_work(connection, program, nodes):
                    return nodes[busy[0]]
                time.sleep(_LOOK_EVERY)
        time.sleep(0.5)
    return None


def browsers_of(node: Node) -> list[psutil.Process]:
    with suppress(psutil.Error):
        if pid := node.pid_of("render"):
            return [each for each in psutil.Process(pid).children(True) if "chrom" in each.name()]
    return []


def _at_work(connection: psycopg.Connection[Any], program: str, nodes: dict[int, Node]) -> list[int]:
    if program == SERVER:  # it always has a subscriber
        return list(nodes)
    if program == SEARCH_INDEXER:
        return [pid for pid in nodes if _has_open(_children(pid), "search.lock")]
    if program in GROUPS["preservation"]:
        return [
            pid for pid in nodes if _has_open([pid], "/access/" if program == "cdx-merger" else "/package-")
        ]
    busy = {name for (name,) in connection.execute(_RENDERING if program == "render" else _WRITING)}
    return [
        pid for pid, node in nodes.items() if str(pid) in busy and (program != "render" or browsers_of(node))
    ]


def _children(pid: int) -> list[int]:
    with suppress(OSError):
        return [int(each) for each in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    return []


def _has_open(pids: list[int], part_of_path: str) -> bool:
    with suppress(OSError):
        files = (each for pid in pids for each in Path(f"/proc/{pid}/fd").iterdir())
        return any(part_of_path in str(each.readlink()) for each in files)
    return False
