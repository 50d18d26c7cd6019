"""Each node's processor, memory, disk and network, with an hour of history."""

import shutil
import time
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.heartbeats.registry import SILENCE, moment

SAMPLE_EVERY = 5.0
MOST_SAMPLES = 720  # for each node


class Resources(Struct, frozen=True):
    cpu: float  # percent of all cores
    cores: int
    memory_used: int
    memory_total: int
    disk_used: int  # on the data folder's file system
    disk_free: int
    disk_total: int
    received_per_second: int
    sent_per_second: int


class NodeSample(Resources, frozen=True):
    node: str
    at: datetime
    agents: int
    leases: int


class Gauge:
    """Measures a node's resources. Rates are averages since the last reading."""

    def __init__(self, folder: Path) -> None:
        import psutil  # only one process on a node needs it

        self._psutil, self._folder = psutil, folder
        psutil.cpu_percent()
        self._traffic = self._count_traffic()
        time.sleep(0.1)  # so that the first reading has something to average

    def read(self) -> Resources:
        before, self._traffic = self._traffic, self._count_traffic()
        seconds, received, sent = (now - then for now, then in zip(self._traffic, before, strict=True))
        memory, disk = self._psutil.virtual_memory(), shutil.disk_usage(self._folder)
        return Resources(
            cpu=self._psutil.cpu_percent(),
            cores=self._psutil.cpu_count() or 1,
            memory_used=memory.total - memory.available,
            memory_total=memory.total,
            disk_used=disk.used,
            disk_free=disk.free,
            disk_total=disk.total,
            received_per_second=max(0, round(received / seconds)),
            sent_per_second=max(0, round(sent / seconds)),
        )

    def _count_traffic(self) -> tuple[float, int, int]:
        network = self._psutil.net_io_counters(nowrap=False)
        return time.monotonic(), *((network.bytes_recv, network.bytes_sent) if network else (0, 0))


def record(tx: Tx, node: str, resources: Resources) -> None:
    work = tx.one(
        """SELECT (SELECT count(*) FROM agents WHERE node = :node AND seen_at > :since) AS agents,
                  (SELECT count(*) FROM leases WHERE substr(worker, 1, length(:prefix)) = :prefix) AS leases""",
        node=node,
        prefix=f"{node}/",
        since=tx.now - SILENCE,
    )
    sample = NodeSample(**msgspec.structs.asdict(resources), node=node, at=moment(tx.now), **work._asdict())
    tx.insert(
        "node_samples", [{"node": node, "at": tx.now, "resources": msgspec.json.encode(sample).decode()}]
    )
    tx.run("DELETE FROM node_samples WHERE at < :since", since=tx.now - MOST_SAMPLES * SAMPLE_EVERY)


def last_id(tx: Tx) -> int:
    return int(tx.value("SELECT max(id) FROM node_samples") or 0)


def history(tx: Tx, most: int) -> list[NodeSample]:
    """The latest samples of each node, oldest first."""
    samples = [
        msgspec.json.decode(stored, type=NodeSample)
        for node in tx.column("SELECT DISTINCT node FROM node_samples")
        for stored in tx.column(
            "SELECT resources FROM node_samples WHERE node = :node ORDER BY at DESC LIMIT :most",
            node=node,
            most=most,
        )
    ]
    return sorted(samples, key=lambda sample: sample.at)


def recent(tx: Tx, seconds: float) -> dict[int, NodeSample]:
    """The samples of the last `seconds`, by id, oldest first."""
    rows = tx.all(
        "SELECT id, resources FROM node_samples WHERE at > :since ORDER BY at", since=tx.now - seconds
    )
    return {row.id: msgspec.json.decode(row.resources, type=NodeSample) for row in rows}
