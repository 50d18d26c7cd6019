"""One seed's run, from starting its servers to its verdict."""

import re
import shutil
import signal
import subprocess
import sys
import time
import traceback
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from bench.chaos.checks import judge
from bench.chaos.cluster import Cluster, cluster_in
from bench.chaos.evidence import Evidence
from bench.chaos.plans import Sort
from bench.chaos.running import broken_run
from bench.chaos.sites import Sites
from tests.support.services import PostgreSQL, RabbitMQ, new_folder, stop_all
from tests.support.web import Web

LEAST_URLS = 100  # on each plain site; otherwise it has one for each fault


class SeedResult(NamedTuple):
    passed: bool
    landed: list[Sort]
    database_errors: Counter[str]
    summary: str


def run_seed(parent: Path, faults: int, keep: bool, seed: int) -> SeedResult:
    """For a process of its own. The folder's disks and tables are kept if it fails."""

    def say(text: str) -> None:
        print(f"{time.strftime('%X')} seed {seed}: {text}", flush=True)

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    folder, began = parent / f"seed-{seed}", time.monotonic()
    with ExitStack() as stack:
        stack.callback(stop_all, services := new_folder())
        servers = RabbitMQ(services).start(), PostgreSQL(services).start()
        sites = Sites(stack.enter_context(closing(Web())), max(LEAST_URLS, faults))
        cluster = stack.enter_context(cluster_in(folder, *servers, delete=seed % 2 == 0))
        try:
            evidence = broken_run(sites, cluster, seed, faults, say)
            complaints = judge(evidence)
            passed, landed, summary = (
                not any(complaints.values()),
                evidence.landed,
                _summary(evidence, complaints),
            )
        except Exception:  # the other seeds go on
            passed, landed, summary = False, [], traceback.format_exc()
        summary = (
            f"Seed {seed} {'passed' if passed else 'FAILED'} in {time.monotonic() - began:.0f} s. {summary}"
        )
        say("passed" if passed else summary)
        for node in cluster.nodes:
            node.stop()
        if keep or not passed:
            _keep(cluster, folder / "kept")
        log = (cluster.postgresql.folder / "log").read_text(errors="replace")
    return SeedResult(passed, landed, Counter(re.findall("ERROR: +(.*)", log)), summary)


def _summary(evidence: Evidence, complaints: dict[str, list[str]]) -> str:
    lines = [
        f"{len(evidence.landed)} faults landed. {len(evidence.indexes['the table captures']):,} captures, "
        f"{len(evidence.warcs())} WARCs, {len(evidence.sips)} packages, shortest rest {min(evidence.rests)[0]:.3f} s.",
        f"  ok: {', '.join(check for check, found in complaints.items() if not found)}",
    ]
    for check, found in complaints.items():
        if found:
            lines += [f"  {check}: FAILED, {len(found)} times", *(f"    {each}" for each in found[:8])]
    return "\n".join(lines)


def _keep(cluster: Cluster, folder: Path) -> None:
    """The disks and the servers are about to go."""
    for disk in (cluster.store, *(node.data for node in cluster.nodes)):
        shutil.copytree(disk, folder / disk.relative_to(folder.parent), ignore=shutil.ignore_patterns("run"))
    for server in (cluster.rabbitmq, cluster.postgresql):
        shutil.copy(server.folder / "log", folder / f"{server.package}.log")
    pg_dump = Path(PostgreSQL.program()).with_name("pg_dump")
    subprocess.run([pg_dump, "--file", folder / "tables.sql", cluster.database_url], check=True)
