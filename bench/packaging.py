"""Packaging to a folder, against sha512sum, cp, sync and sha512sum again.

Ours is a process of its own, from its start to the CIPD message. Its read-back comes from the disk, while the
second sha512sum reads from the page cache.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from bench.support.goals import Figure, judge
from bench.support.meter import Cost, measure
from hirsel.agents.packager import agent as packager
from hirsel.shared.archive import warcs
from hirsel.shared.frontier.launch import new_launches
from hirsel.shared.preservation import requests
from hirsel.shared.preservation.orders import orders_for
from hirsel.shared.preservation.steps import advance
from hirsel.shared.rules.job_model import JobSpec
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import Settings

MOST_MEMORY = 200
BY_HAND = 'sha512sum "$1"/*.warc.gz && cp "$1"/*.warc.gz "$2" && sync && sha512sum "$2"/*'


def fill(settings: Settings, files: list[Path]) -> None:
    """A launch whose sealed WARCs are these. Packaging never looks inside them."""
    with open_services(settings) as services, services.db.write() as tx:
        launch, _ = new_launches.start_or_join(tx, JobSpec(id="bench", name="bench", seeds=()))
        (settings.dir / launch.folder).mkdir(parents=True)
        for file in files:
            (settings.dir / launch.folder / file.name).hardlink_to(file)
            warcs.close(
                tx, warcs.register(tx, settings, launch.id, launch.folder, file.name), file.stat().st_size
            )


def package(folder: Path, store: Path) -> None:
    with open_services(Settings(dir=folder)) as services:
        with services.db.write() as tx:
            (taken,) = requests.checkpoint_job(tx, "bench", str(store), delete_local=False)
        packed = advance(services, taken.id, packager.DUTY.steps)
        if not (packed and orders_for(services, packed)):
            raise SystemExit("Packaging failed.")


def timed(*command: object) -> Cost:
    os.sync()
    return measure(command)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=2000)
    parser.add_argument("--files", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--package", nargs=2, type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.package:
        package(*options.package)
        return
    ratios, peaks = [], []
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        files = [scratch / f"bench-{number:05}.warc.gz" for number in range(options.files)]
        for path in files:
            with path.open("wb") as file:
                file.writelines(os.urandom(10**6) for _ in range(options.megabytes // options.files))
        data, store = scratch / "data", scratch / "store"
        for _ in range(options.rounds):
            store.mkdir()
            theirs = timed("sh", "-c", BY_HAND, "sh", scratch, store)
            shutil.rmtree(store)
            fill(Settings(dir=data), files)
            ours = timed(sys.executable, "-m", "bench.packaging", "--package", data, store)
            for folder in (data, store):
                shutil.rmtree(folder)
            print(f"by hand  {theirs}\npackager {ours}", flush=True)
            ratios.append(ours.seconds / theirs.seconds)
            peaks.append(ours.megabytes)
    time_taken = Figure("the packager's time against that by hand", statistics.median(ratios), at_most=1)
    raise SystemExit(judge(time_taken, Figure("its memory in MB", max(peaks), at_most=MOST_MEMORY)))


if __name__ == "__main__":
    main()
