"""Running `hirsel crawl` as a user would, and reading what any crawler wrote."""

import json
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from bench.support.meter import Cost, measure
from tests.support.archive import read_warc

HIRSEL = (sys.executable, "-m", "hirsel")
# Real pages embed things from real hosts, which a benchmark must never contact.
NOT_LOOPBACK = r"^(?!https?://127\.\d+\.\d+\.\d+(:\d+)?/).*"
LOOPBACK_ONLY: dict[str, object] = {"blocks": [{"regex": NOT_LOOPBACK}]}
_UNLESS_TOLD = {"delay": 0, "render": "never", "dedup": False, "scope": LOOPBACK_ONLY}


class Haul(NamedTuple):
    urls: set[str]  # those that answered 200
    megabytes: float
    span: float  # seconds from the first of them to the last, by the WARCs' dates

    def __str__(self) -> str:
        return f"{len(self.urls):6,} URLs, {self.megabytes:5.1f} MB of WARC"


def new_job_id() -> str:
    """Each crawl needs its own, since those on a cluster share one database."""
    return f"bench-{time.time_ns()}"


def crawl_command(folder: Path, seeds: Iterable[str], **settings: object) -> list[str]:
    folder.mkdir(parents=True, exist_ok=True)
    job = {"id": new_job_id(), "seeds": list(seeds), **_UNLESS_TOLD, **settings}
    (path := folder / "job.yaml").write_text(json.dumps(job))
    return [*HIRSEL, "crawl", str(path), "--dir", str(folder)]


def job_in(folder: Path) -> str:
    """The id of the job that was last crawled there."""
    return str(json.loads((folder / "job.yaml").read_text())["id"])


def crawl(folder: Path, seeds: Iterable[str], **settings: object) -> Cost:
    """To its end, under the limit on open files that users' shells have."""
    return measure(["prlimit", "--nofile=1024:", *crawl_command(folder, seeds, **settings)])


@contextmanager
def crawling(folder: Path, seeds: Iterable[str], **settings: object) -> Iterator["subprocess.Popen[bytes]"]:
    """A crawl to watch while it runs."""
    command = crawl_command(folder, seeds, **settings)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


def haul_in(folder: Path) -> Haul:
    """What the WARCs under it hold, as warcio reads them."""
    paths = list(folder.rglob("*.warc.gz"))
    dates = {
        record.url: datetime.fromisoformat(record.fields["warc-date"]).timestamp()
        for path in paths
        for record in read_warc(path)
        if record.type in ("response", "revisit") and record.status == 200
    }
    if not dates:
        raise SystemExit(f"No figure: {folder.name} captured nothing.")
    size = sum(path.stat().st_size for path in paths)
    return Haul(set(dates), size / 1e6, max(dates.values()) - min(dates.values()))


def require_all(wanted: Iterable[str], haul: Haul) -> None:
    if missing := sorted(set(wanted) - haul.urls):
        raise SystemExit(f"No figure: {len(missing):,} URLs were missed, such as {', '.join(missing[:3])}")
