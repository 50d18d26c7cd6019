"""Crawls and preserves on two nodes under seeded faults, and checks that nothing was lost."""

import argparse
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from bench.chaos.checks import judge
from bench.chaos.cluster import Cluster, cluster_in
from bench.chaos.faults import plan
from bench.chaos.running import broken_run, unbroken_run
from bench.chaos.sites import Sites
from tests.support.services import PostgreSQL, RabbitMQ, new_folder, stop_all
from tests.support.web import Web

URLS_PER_FAULT = 2  # on each site

say = partial(print, flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.chaos", description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, default=[1, 2, 3, 4, 5], metavar="SEED")
    parser.add_argument("--faults", type=int, default=47, help="for each seed; 47 holds every kind of victim")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    folder, failed, total = Path(tempfile.mkdtemp(prefix="hirsel-chaos-")), [], Counter[str]()
    with ExitStack() as stack:
        stack.callback(stop_all, services := new_folder())
        servers = RabbitMQ(services).start(), PostgreSQL(services).start()
        sites = Sites(stack.enter_context(closing(Web())), max(40, URLS_PER_FAULT * options.faults))
        unbroken = unbroken_run(sites, folder / "unbroken")
        for seed in options.seeds:
            began = time.monotonic()
            with cluster_in(folder / f"seed-{seed}", *servers, delete=seed % 2 == 0) as cluster:
                evidence, landed = broken_run(sites, cluster, plan(seed, options.faults), say)
                complaints = judge(evidence, unbroken)
                if any(complaints.values()):
                    failed.append(seed)
                    _keep(cluster, folder / f"seed-{seed}" / "kept")
            total.update(fault.kind for fault in landed)
            say(
                f"Seed {seed}: {len(landed)} faults hit in {time.monotonic() - began:.0f} s. {len(unbroken)} URLs, "
                f"{len(evidence.warcs())} WARCs, {len(evidence.sips)} packages, "
                f"shortest rest {min(evidence.rests)[0]:.3f} s."
            )
            for check, found in complaints.items():
                say(
                    f"  {check}: {f'FAILED, {len(found)} times' if found else 'ok'}", *found[:8], sep="\n    "
                )
    say(f"{total.total()} faults: {', '.join(f'{kind} {count}' for kind, count in total.most_common())}.")
    if failed:
        say(f"Failed seeds: {', '.join(map(str, failed))}. The logs, files and tables are in {folder}.")
    else:
        shutil.rmtree(folder)
    return bool(failed)


def _keep(cluster: Cluster, folder: Path) -> None:
    """The disks and the database are about to go."""
    for disk in (cluster.store, *(node.data for node in cluster.nodes)):
        shutil.copytree(disk, folder / disk.relative_to(folder.parent), ignore=shutil.ignore_patterns("run"))
    pg_dump = Path(PostgreSQL.program()).with_name("pg_dump")
    subprocess.run(
        [pg_dump, "--data-only", "--file", folder / "tables.sql", cluster.database_url], check=True
    )


if __name__ == "__main__":
    sys.exit(main())
