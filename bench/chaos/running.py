"""One unbroken crawl, and one under faults."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from bench.chaos.checks import Evidence, Line, captures_in, lines_of_cdx, warcs_under
from bench.chaos.cluster import Cluster
from bench.chaos.faults import Fault
from bench.chaos.sites import Sites

LONGEST_GAP = 10.0  # seconds between faults; those that stop the crawl therefore overlap
STUCK_AFTER = 150.0  # seconds in which nothing moves, once the faults are over
_TICK = 0.5


def unbroken_run(sites: Sites, folder: Path) -> set[tuple[str, str | None, str]]:
    """What `hirsel crawl` captures by itself."""
    folder.mkdir()
    (folder / "job.yaml").write_text(sites.job(delay=0))
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HIRSEL_")}
    command = [sys.executable, "-m", "hirsel", "crawl", "--dir", str(folder), str(folder / "job.yaml")]
    subprocess.run(command, env=environment, check=True, capture_output=True, timeout=900)
    captured = captures_in({path.name: data for path, data in warcs_under(folder).items()})
    if missed := sites.urls() - {url for url, _, _ in captured}:
        raise RuntimeError(f"Even the unbroken run missed {len(missed)} URLs, such as {min(missed)}")
    return captured


def broken_run(
    sites: Sites, cluster: Cluster, faults: list[Fault], say: Callable[[str], None]
) -> tuple[Evidence, list[Fault]]:
    """Also gives the faults that found something to hit."""
    sites.forget()
    _launch(sites, cluster)
    struck: dict[Future[bool], Fault] = {}
    with ThreadPoolExecutor(len(faults) + 1) as threads:
        for number, fault in enumerate(faults, 1):
            due, progress = time.monotonic() + LONGEST_GAP, sites.progress()
            while sites.progress() < number / len(faults) and time.monotonic() < due:
                _supervise(cluster)
            while _should_wait(struck, sites.progress() == progress < 1, time.monotonic() - due):
                _supervise(cluster)
            say(f"{time.strftime('%X')} at {sites.progress():4.0%}: {fault}")
            struck[threads.submit(fault.strike, cluster)] = fault
        while not all(future.done() for future in struck):
            _supervise(cluster)
    landed = [fault for future, fault in struck.items() if future.result()]
    unfinished = _let_it_finish(sites, cluster)
    for node in cluster.nodes:
        node.stop()
    return _gather(sites, cluster, unfinished), landed


def _should_wait(struck: dict[Future[bool], Fault], crawl_stands: bool, overdue: float) -> bool:
    """A fault may fall into the one before it. Otherwise it would only hit agents that are waiting."""
    going = [not future.done() for future in struck]
    if any(going[:-1]):
        return crawl_stands
    return crawl_stands and not any(going) and 0 < overdue < LONGEST_GAP


def _launch(sites: Sites, cluster: Cluster) -> None:
    first = cluster.nodes[0]
    (first.folder / "job.yaml").write_text(sites.job())
    launching = first.command("crawl", "--detach", "job.yaml")
    launching.join()
    if launching.exitcode:
        raise RuntimeError((first.folder / "crawl.log").read_text())
    deadline = time.monotonic() + STUCK_AFTER
    while not sites.progress():
        if time.monotonic() > deadline:
            raise RuntimeError(f"The crawl did not begin. See the logs in {first.folder}.")
        _supervise(cluster)


def _supervise(cluster: Cluster) -> None:
    for node in cluster.nodes:
        node.supervise()
    time.sleep(_TICK)


def _let_it_finish(sites: Sites, cluster: Cluster) -> list[str]:
    """Gives what was left when it stopped getting anywhere."""
    last, deadline = None, 0.0
    while unfinished := cluster.unfinished():
        if (state := (sites.progress(), unfinished)) != last:
            last, deadline = state, time.monotonic() + STUCK_AFTER
        if time.monotonic() > deadline:
            break
        for _ in range(2):
            _supervise(cluster)
    return unfinished


def _gather(sites: Sites, cluster: Cluster, unfinished: list[str]) -> Evidence:
    rows = cluster.query("SELECT filename, start, length, url, replace(digest, 'sha1:', '') FROM cdx")
    indexes = {"the database": [Line(*row) for row in rows]}
    indexes |= {node.name: lines_of_cdx(node.data / "access" / "index.cdx") for node in cluster.nodes}
    return Evidence(
        files=warcs_under(cluster.store, *(node.data for node in cluster.nodes)),
        store=cluster.store,
        sips={path.name: path.read_bytes() for path in cluster.store.glob("sips/*/*.tar.gz")},
        indexes=indexes,
        rests=sites.rests(),
        unfinished=unfinished,
        parked=cluster.parked(),
        deaths=[death for node in cluster.nodes for death in node.deaths],
    )
