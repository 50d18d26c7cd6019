"""The faults. Each lasts until its function returns, which says whether it found something to hit."""

import os
import random
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, suppress

import psutil
from pika.adapters.blocking_connection import BlockingChannel

from bench.chaos import malformed
from bench.chaos.cluster import Cluster
from bench.chaos.disks import filled
from bench.chaos.nodes import PROGRAMS, Node
from bench.chaos.plans import Fault
from bench.chaos.victims import browsers_of, caught_at_work
from hirsel.shared.runtime.messages import URIS_TO_CRAWL
from tests.support.services import Server

_SETTLING = 6.0
# One fault at a time has a server, a disk or a node's links. Otherwise the first to end would end the other.
_turns: defaultdict[object, threading.Lock] = defaultdict(threading.Lock)


def strike(cluster: Cluster, fault: Fault) -> bool:
    return _KINDS[fault.kind](cluster, cluster.nodes[fault.node], fault)


def _kill(cluster: Cluster, node: Node, fault: Fault) -> bool:
    if not (caught := _victim(cluster, node, fault)):
        return False
    if fault.target == "chromium":
        return _kill_chromium(caught)
    with caught.killed(*(PROGRAMS if fault.target == "node" else [fault.target])) as alive:
        time.sleep(fault.seconds)
    return alive > 0


def _freeze(cluster: Cluster, node: Node, fault: Fault) -> bool:
    if not (caught := _victim(cluster, node, fault)):
        return False
    with caught.frozen(fault.target) as alive:
        time.sleep(fault.seconds)
    return alive


def _victim(cluster: Cluster, node: Node, fault: Fault) -> Node | None:
    program = {"chromium": "render", "node": "crawl-fetcher"}.get(fault.target, fault.target)
    caught = caught_at_work(cluster, program, node)
    time.sleep(fault.lag)
    return caught


def _kill_chromium(node: Node) -> bool:
    for browser in (browsers := browsers_of(node)):
        with suppress(psutil.Error):
            browser.kill()
    return bool(browsers)


def _restart(cluster: Cluster, node: Node, fault: Fault) -> bool:
    """With no chance to shut down."""
    server: Server = getattr(cluster, fault.target)
    with _turns[fault.target]:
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
    with _turns["rabbitmq"], ExitStack() as stack:
        for each in cluster.nodes if fault.kind == "purge" else ():
            stack.enter_context(each.killed("extractor", "indexer", "sip-generator", "verifier"))
        time.sleep(fault.seconds)
        lose = _purge if fault.kind == "purge" else _delete
        return (
            _on_each_queue(cluster, lambda channel, queue: _is_reissued(queue) and lose(channel, queue)) > 0
        )


def _is_reissued(queue: str) -> bool:
    """A URL that was sent from outside has no other copy."""
    return not queue.startswith(URIS_TO_CRAWL)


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

    with _turns["rabbitmq"]:
        return _on_each_queue(cluster, send) > 0


def _on_each_queue(cluster: Cluster, action: Callable[..., int]) -> int:
    return cluster.with_broker(lambda channel: sum(action(channel, queue) for queue in cluster.queues()))


def _cut(cluster: Cluster, node: Node, fault: Fault) -> bool:
    """From the broker, the database and those who read its WARCs. It still reaches the sites and the store."""
    with _turns[node]:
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
    with _turns[disk], filled(disk):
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
