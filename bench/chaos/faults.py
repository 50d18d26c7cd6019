"""The faults. Each lasts until its function returns, which says whether it found something to hit."""

import os
import random
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import pika.exceptions
import psutil
import psycopg
from pika.adapters.blocking_connection import BlockingChannel

from bench.chaos import malformed
from bench.chaos.cluster import NODES, Cluster
from bench.chaos.disks import filled
from bench.chaos.nodes import PROGRAMS, Node
from hirsel.shared.frontier.lease.claims import LEASE_SECONDS
from hirsel.shared.runtime.agents import GROUPS
from tests.support.services import Server

LIE_IN_WAIT = 12.0  # seconds, for a victim to be in the middle of something
BROKER_PATIENCE = 180.0
_SETTLING = 6.0
_restarting = {"rabbitmq": threading.Lock(), "postgresql": threading.Lock()}


class Fault(NamedTuple):
    kind: str
    target: str
    node: int
    seconds: float

    def __str__(self) -> str:
        return f"{self.kind} {self.target} ({NODES[self.node]}, {self.seconds:.1f} s)"

    def strike(self, cluster: Cluster) -> bool:
        return _KINDS[self.kind](cluster, cluster.nodes[self.node], self)


def plan(seed: int, count: int) -> list[Fault]:
    """The first ten are one of each sort. The rest are dealt from a deck that holds every victim."""
    chance = random.Random(seed)
    essential = [
        ("kill", "crawl-fetcher"), ("kill", "render"), ("kill", "packager"), ("freeze", "crawl-fetcher"),
        ("restart", "rabbitmq"), ("restart", "postgresql"), ("purge", "queues"), ("cut", "loudly"),
        ("fill", "node"), ("malformed", "messages"),
    ]  # fmt: skip
    deck = [
        *(("kill", name) for name in (*PROGRAMS, "crawl-fetcher", "extractor", "chromium", "node")),
        *(("freeze", name) for name in ("crawl-fetcher", "rate-limiter", "extractor", "render", "packager")),
        ("restart", "rabbitmq"), ("restart", "postgresql"), ("purge", "queues"), ("delete", "queues"),
        ("cut", "loudly"), ("cut", "silently"), ("fill", "node"), ("fill", "store"), ("fill", "repository"),
        ("malformed", "messages"),
    ]  # fmt: skip
    chosen = essential
    while len(chosen) < count:
        chosen = chosen + chance.sample(deck, len(deck))
    return [
        Fault(kind, target, chance.randrange(len(NODES)), chance.uniform(*_SECONDS.get(kind, (0, 3))))
        for kind, target in chance.sample(chosen[:count], count)
    ]


def _kill(cluster: Cluster, node: Node, fault: Fault) -> bool:
    if fault.target == "chromium":
        return _kill_chromium(cluster)
    with _caught_at_work(cluster, node, fault).killed(
        *(PROGRAMS if fault.target == "node" else [fault.target])
    ) as alive:
        time.sleep(fault.seconds)
    return alive > 0


def _freeze(cluster: Cluster, node: Node, fault: Fault) -> bool:
    with _caught_at_work(cluster, node, fault).frozen(fault.target) as alive:
        time.sleep(fault.seconds)
    return alive


def _caught_at_work(cluster: Cluster, node: Node, fault: Fault) -> Node:
    """A node whose victim holds a package or a lease, if one soon does. Most of the time they are idle."""
    deadline = time.monotonic() + LIE_IN_WAIT
    while (
        fault.target in ("crawl-fetcher", "render", *GROUPS["preservation"]) and time.monotonic() < deadline
    ):
        pids = {each: each.pid_of(fault.target) for each in (node, *cluster.nodes)}
        busy = (
            filter(_holds_a_package, pids.values())
            if fault.target in GROUPS["preservation"]
            else _leaseholders(cluster)
        )
        for pid in busy:
            if holder := next((each for each in pids if pids[each] == pid), None):
                return holder
        time.sleep(0.04 if fault.target in GROUPS["preservation"] else 1)
    return next((each for each in (node, *cluster.nodes) if fault.target in each.programs), node)


def _holds_a_package(pid: int | None) -> bool:
    with suppress(OSError):
        return any(each.readlink().name.startswith("package-") for each in Path(f"/proc/{pid}/fd").iterdir())
    return False


def _leaseholders(cluster: Cluster) -> list[int]:
    with suppress(psycopg.OperationalError):
        rows = cluster.query("SELECT worker FROM leases WHERE worker IS NOT NULL")
        return [int(worker.split("/")[1]) for (worker,) in rows]
    return []


def _kill_chromium(cluster: Cluster) -> bool:
    browsers = []
    for pid in filter(None, (node.pid_of("render") for node in cluster.nodes)):
        with suppress(psutil.Error):
            browsers += [each for each in psutil.Process(pid).children(True) if "chrom" in each.name()]
    for browser in browsers:
        with suppress(psutil.Error):
            browser.kill()
    return bool(browsers)


def _restart(cluster: Cluster, node: Node, fault: Fault) -> bool:
    """With no chance to shut down."""
    server: Server = getattr(cluster, fault.target)
    with _restarting[fault.target]:
        if server is cluster.rabbitmq:
            _let_new_queues_settle(cluster)
        server.stop()
        time.sleep(fault.seconds)
        server.start()
    return True


def _let_new_queues_settle(cluster: Cluster) -> None:
    """RabbitMQ 3.10, killed just after a quorum queue is declared, can bring it back dead for good."""
    known = None
    while known != (known := cluster.queues()):
        _on_each_queue(cluster, lambda channel, queue: bool(channel.queue_declare(queue, passive=True)))
        time.sleep(_SETTLING)


def _empty_queues(cluster: Cluster, node: Node, fault: Fault) -> bool:
    """Their consumers are killed first, or there would seldom be a message to lose."""
    with _restarting["rabbitmq"], ExitStack() as stack:
        for each in cluster.nodes if fault.kind == "purge" else ():
            stack.enter_context(each.killed("extractor", "indexer", "sip-generator", "verifier"))
        time.sleep(fault.seconds)
        return _on_each_queue(cluster, _purge if fault.kind == "purge" else _delete) > 0


def _purge(channel: BlockingChannel, queue: str) -> int:
    return channel.queue_purge(queue).method.message_count or 0


def _delete(channel: BlockingChannel, queue: str) -> int:
    channel.queue_delete(queue)
    return 1


def _send_malformed(cluster: Cluster, node: Node, fault: Fault) -> bool:
    def send(channel: BlockingChannel, queue: str) -> int:
        bodies = [] if "." in queue else random.Random(f"{queue}{fault.seconds}").sample(malformed.BODIES, 4)
        for body in bodies:
            channel.basic_publish("", queue, body)
        return len(bodies)

    with _restarting["rabbitmq"]:
        return _on_each_queue(cluster, send) > 0


def _on_each_queue(cluster: Cluster, action: Callable[..., int]) -> int:
    """A broker that has just been started refuses for a while."""
    deadline = time.monotonic() + BROKER_PATIENCE
    while True:
        try:
            with cluster.channel() as channel:
                return sum(action(channel, queue) for queue in cluster.queues())
        except (pika.exceptions.AMQPError, OSError):
            if time.monotonic() > deadline:
                raise
            time.sleep(1)


def _cut(cluster: Cluster, node: Node, fault: Fault) -> bool:
    """From the broker, the database and those who read its WARCs. It still reaches the sites and the store."""
    for link in node.links:
        link.cut() if fault.target == "loudly" else link.stall()
    time.sleep(fault.seconds)
    for link in node.links:
        link.mend()
    return True


def _fill(cluster: Cluster, node: Node, fault: Fault) -> bool:
    disk = node.data if fault.target == "node" else getattr(cluster, fault.target)
    if not os.path.ismount(disk):
        return False
    with filled(disk):
        time.sleep(fault.seconds)
    return True


_KINDS: dict[str, Callable[[Cluster, Node, Fault], bool]] = {
    "kill": _kill,
    "freeze": _freeze,
    "restart": _restart,
    "purge": _empty_queues,
    "delete": _empty_queues,
    "malformed": _send_malformed,
    "cut": _cut,
    "fill": _fill,
}
_SECONDS = {
    "freeze": (LEASE_SECONDS + 3, LEASE_SECONDS + 8),
    "cut": (4, 2 * LEASE_SECONDS),
    "fill": (4, 14),
    "purge": (2, 4),
}
