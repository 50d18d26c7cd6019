"""Other programs that use the cluster during a run: one sends it URLs, and some subscribe to its captures."""

import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import pika
from pika.adapters.blocking_connection import BlockingChannel

from bench.chaos.cluster import Cluster
from bench.chaos.nodes import TOKEN, Node
from bench.chaos.sites import INBOX_JOB
from hirsel import Client, ServerError
from hirsel.shared.base.errors import TransientError
from hirsel.shared.runtime.messages import URIS_TO_CRAWL

_COPIES = 2  # of each message, so that two receivers race to admit it


def send_urls(
    cluster: Cluster, urls: list[str], progress: Callable[[], float], over: threading.Event
) -> None:
    """In step with the crawl. None is sent again once the broker has confirmed it."""
    for number, url in enumerate(urls):
        while progress() < 0.9 * number / len(urls):
            if over.wait(0.2):
                return
        cluster.with_broker(partial(_send, url))


def _send(url: str, channel: BlockingChannel) -> None:
    body, properties = json.dumps({"url": url, "job": INBOX_JOB}), pika.BasicProperties(delivery_mode=2)
    channel.confirm_delivery()
    for _ in range(_COPIES):
        channel.basic_publish("", URIS_TO_CRAWL, body, properties, mandatory=True)


class JobFollower(threading.Thread):
    """Follows a job through one node's server, as doc/subscriptions.md describes, until told to `finish`."""

    def __init__(self, node: Node, job: str) -> None:
        super().__init__(name=f"{node.name}'s subscriber to {job}", daemon=True)
        self.job = job
        self.seen: list[tuple[int, str]] = []  # each capture's id and URL
        self.errors: list[str] = []
        self.finish = threading.Event()
        self._url = node.server_url

    def run(self) -> None:
        token = None
        with Client(self._url, TOKEN) as client:
            while True:
                is_last = self.finish.is_set()
                # The client resumes by itself after an outage, but gives up soon on a server that it never reached.
                with suppress(TransientError):
                    try:
                        for capture in client.sync(self.job, token=token):
                            self.seen.append((capture.id, capture.url))
                            token = capture.token
                    except ServerError as error:
                        self.errors.append(f"{self.name} was told: {error}")
                    if is_last:
                        return
                time.sleep(1)  # a launch that has ended may be reopened
