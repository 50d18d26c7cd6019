"""Prometheus's view of the whole installation. No query here grows with the frontier."""

import shutil
from collections.abc import Iterable, Iterator, Mapping

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from hirsel.server.live.pipeline import Pipeline, PipelineReader
from hirsel.shared.base.errors import TransientError
from hirsel.shared.base.version import VERSION
from hirsel.shared.curation.reports import fetch_counts
from hirsel.shared.curation.reports.progress import progress_of
from hirsel.shared.frontier.launch import launches
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.heartbeats import registry, resources
from hirsel.shared.runtime.services import Services

MOST_JOBS = 100


class Metrics(Collector):
    def __init__(self, services: Services, pipeline: PipelineReader) -> None:
        self._services, self._pipeline = services, pipeline

    def as_text(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterable[Metric]:
        """Yields the metrics. An outage is reported as a metric, and does not fail the scrape."""
        settings, db = self._services.settings, self._services.db
        found: list[Metric] = [_gauge("info", "The version that is running", "version", {VERSION: 1})]
        samples: dict[str, resources.NodeSample] = {}
        try:
            pipeline = self._pipeline.read()
            fetch_counts.catch_up(db)
            with db.read() as tx:
                samples = {each.node: each for each in resources.recent(tx, registry.SILENCE).values()}
                found += [*_of_pipeline(pipeline), *_of_fetches(tx), *_of_launches(tx)]
            up = {"database": 1, "broker": int(pipeline.trouble is None)}
        except TransientError:
            up = {"database": 0}
        found.append(_gauge("up", "Whether a service answers", "service", up))
        here = shutil.disk_usage(settings.dir)
        free = {node: each.disk_free for node, each in samples.items()} | {settings.node: here.free}
        total = {node: each.disk_total for node, each in samples.items()} | {settings.node: here.total}
        cpu = {node: each.cpu / 100 for node, each in samples.items()}
        memory = {node: each.memory_used / each.memory_total for node, each in samples.items()}
        return [
            *found,
            _gauge("disk_free_bytes", "Free space under the data folder", "node", free),
            _gauge("disk_size_bytes", "The size of the data folder's disk", "node", total),
            _gauge("node_cpu_ratio", "The share of all cores in use", "node", cpu),
            _gauge("node_memory_ratio", "The share of memory in use", "node", memory),
        ]


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"hirsel_{name}", f"{meaning}.", labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def _of_pipeline(pipeline: Pipeline) -> Iterator[Metric]:
    for name, field, meaning in (
        ("queue_depth", "ready", "Messages that are ready"),
        ("queue_delayed", "delayed", "Messages that wait for a retry"),
        ("queue_parked", "parked", "Messages that wait for an operator"),
        ("queue_age_seconds", "age", "How long the oldest work has waited"),
        ("queue_handled_per_second", "rate", "Messages handled a second"),
    ):
        yield _gauge(name, meaning, "queue", {queue.name: getattr(queue, field) for queue in pipeline.queues})
    leases = {"held": pipeline.leases.held, "offered": pipeline.leases.offered}
    yield _gauge("leases", "Leases of hosts", "state", leases)
    kinds = pipeline.agents
    yield _gauge("agents", "Agents that are running", "agent", {kind.name: kind.alive for kind in kinds})
    yield _gauge("agent_cpu_cores", "Cores in use", "agent", {kind.name: kind.cpu / 100 for kind in kinds})
    yield _gauge("agent_memory_bytes", "Resident memory", "agent", {kind.name: kind.memory for kind in kinds})


def _of_fetches(tx: Tx) -> Iterator[Metric]:
    totals = fetch_counts.totals(tx)
    fetches = CounterMetricFamily("hirsel_fetches", "Lines of the crawl log, by outcome.", labels=["outcome"])
    for outcome, (items, _) in totals.items():
        fetches.add_metric([outcome], items)
    yield fetches
    errors = sum(totals[outcome][0] for outcome in fetch_counts.ERRORS)
    yield CounterMetricFamily("hirsel_fetch_errors", "Fetches with a 4xx, a 5xx or no answer.", errors)
    yield CounterMetricFamily(
        "hirsel_fetched_bytes", "Bytes fetched.", sum(size for _, size in totals.values())
    )


def _of_launches(tx: Tx) -> Iterator[Metric]:
    unfinished = sorted(launches.not_ended(tx), key=lambda launch: (launch.state != "running", -launch.id))
    states = {state: sum(each.state == state for each in unfinished) for state in launches.UNFINISHED}
    yield _gauge("launches", "Unfinished launches", "state", states)
    shown = unfinished[:MOST_JOBS]
    # Not `job`, a label that Prometheus keeps for itself.
    yield _gauge("launch_items", "URLs done", "crawl", {each.job_id: each.items for each in shown})
    waiting = {each.job_id: progress_of(tx, each.id).waiting for each in shown}
    yield _gauge("launch_waiting", "URLs to go, counted up to 20,000", "crawl", waiting)
