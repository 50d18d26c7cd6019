"""Four nodes, a store and a repository, over a fresh virtual host and database."""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import pika
import pika.exceptions
import psycopg
from pika.adapters.blocking_connection import BlockingChannel

from bench.chaos.disks import small_disk
from bench.chaos.nodes import NODES, Node
from hirsel.shared.runtime.messages import QUEUES
from tests.support.services import PostgreSQL, RabbitMQ

BROKER_PATIENCE = 300.0

T = TypeVar("T")


@dataclass
class Cluster:
    rabbitmq: RabbitMQ
    postgresql: PostgreSQL
    amqp_url: str
    database_url: str
    store: Path
    repository: Path
    nodes: list[Node] = field(default_factory=list)

    def connect(self) -> psycopg.Connection[Any]:
        return psycopg.connect(self.database_url, connect_timeout=30, autocommit=True)

    def query(self, sql: str) -> list[Any]:
        with self.connect() as connection:
            return connection.execute(sql).fetchall()

    @contextmanager
    def channel(self) -> Iterator[BlockingChannel]:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            connection = pika.BlockingConnection(pika.URLParameters(self.amqp_url))
        with connection:
            yield connection.channel()

    def with_broker(self, action: Callable[[BlockingChannel], T]) -> T:
        """Tries until it works. A broker that has just been started refuses for a while."""
        deadline = time.monotonic() + BROKER_PATIENCE
        while True:
            try:
                with self.channel() as channel:
                    return action(channel)
            except (pika.exceptions.AMQPError, OSError):
                if time.monotonic() > deadline:
                    raise
                time.sleep(1)

    def queues(self) -> list[str]:
        """Those that exist, with their retry, delay and parked queues."""
        listed = self.rabbitmq.api("GET", f"queues/{self.amqp_url.rpartition('/')[2]}?columns=name")
        return sorted(each["name"] for each in listed if each["name"].partition(".")[0] in QUEUES)

    def parked(self) -> list[tuple[str, bytes]]:
        found = []
        with self.channel() as channel:
            for queue in self.queues():
                while queue.endswith(".parked") and (body := channel.basic_get(queue)[2]) is not None:
                    found.append((queue, body))
        return found

    def unfinished(self) -> list[str]:
        """What the agents have still to do."""
        questions = (
            "SELECT concat(job_id, ' is ', state) FROM launches WHERE ended_at IS NULL",
            "SELECT 'the last checkpoint is due' FROM launches WHERE ended_at > COALESCE(checkpointed_at, 0)",
            "SELECT 'the crawl log is behind' FROM launches WHERE NOT logged",
            """SELECT concat(name, ' is at ', stage, '. ', waiting, stopped) FROM packages
               WHERE stage <> 'done'""",
        )
        return [text for (text,) in self.query(" UNION ALL ".join(questions))]


@contextmanager
def cluster_in(
    folder: Path, rabbitmq: RabbitMQ, postgresql: PostgreSQL, *, delete: bool
) -> Iterator[Cluster]:
    with ExitStack() as stack:
        urls = stack.enter_context(rabbitmq.fresh()), stack.enter_context(postgresql.fresh())
        cluster = Cluster(rabbitmq, postgresql, *urls, folder / "store", folder / "repository")
        stack.enter_context(small_disk(cluster.store))
        stack.enter_context(small_disk(cluster.repository))
        settings = {
            "HIRSEL_STORE": str(cluster.store),
            "HIRSEL_REPOSITORY": str(cluster.repository),
            "HIRSEL_ACCESS_NODES": ",".join(NODES),
            "HIRSEL_CHECKPOINT_EVERY": "10s",
            "HIRSEL_DELETE_LOCAL": "yes" if delete else "no",
            "HIRSEL_WARC_SIZE": "200kB",
            "HIRSEL_MIN_FREE_DISK": "1MB",
            "HIRSEL_MAX_CONNECTIONS": "4",  # so that one fetcher cannot take all of the sites
        }
        cluster.nodes = [stack.enter_context(closing(Node(folder / name, *urls, settings))) for name in NODES]
        yield cluster
