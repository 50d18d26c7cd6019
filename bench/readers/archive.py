"""Hirsel's part, by its command line: the crawl, its report, QA and replay."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.request import ProxyHandler, build_opener

from bench.support.crawls import HIRSEL, LOOPBACK_ONLY, job_in, new_job_id
from bench.support.serving import served
from tests.support.ports import free_port
from tests.support.waiting import eventually

MOST_URLS = 1000  # for one site; the largest has about 350
QA_COMPLAINS = 3  # the exit status of `hirsel qa --strict`


class SeedAccount(NamedTuple):
    """What Hirsel says of one site."""

    outcome: str
    fetched: int
    fails_qa: bool

    @property
    def complains(self) -> bool:
        return self.outcome != "complete" or self.fails_qa


def crawl_by_default(folder: Path, seeds: list[str], render: str | None) -> None:
    """Default settings, but for no delay, nothing off loopback, and a limit that ends a runaway crawl."""
    job = {
        "id": new_job_id(),
        "delay": 0,
        "scope": LOOPBACK_ONLY,
        "seeds": [{"url": url, "policy": {"limits": {"max_items": 2 * MOST_URLS}}} for url in seeds],
    }
    (path := folder / "job.yaml").write_text(json.dumps(job | ({"render": render} if render else {})))
    _run(folder, "crawl", str(path))


def accounts(folder: Path, seeds: list[str]) -> dict[str, SeedAccount]:
    job = job_in(folder)
    report = {seed["url"]: seed for seed in json.loads(_run(folder, "report", job, "--json").stdout)["seeds"]}
    qa = _run(folder, "qa", job, "--strict", "--json")
    checked: list[str] = [page["url"] for page in json.loads(qa.stdout)["pages"]]

    def fails_qa(seed: str) -> bool:
        own = [f"--url={url}" for url in checked if url.startswith(seed)]
        if not qa.returncode or not own:
            return False
        # The exit status is the whole job's, so QA is asked again about this site alone.
        return len(seeds) == 1 or bool(_run(folder, "qa", job, "--strict", *own).returncode)

    return {
        seed: SeedAccount(report[seed]["outcome"], report[seed]["urls"].get("fetched", 0), fails_qa(seed))
        for seed in seeds
    }


@contextmanager
def replay_prefix(folder: Path) -> Iterator[str]:
    """Runs `hirsel serve`, and gives what goes before an archived URL."""
    port = free_port()
    with served(folder, "--no-agents", f"--replay-port={port}"):
        eventually(lambda: _answers(f"http://127.0.0.1:{port}/"), seconds=90)
        yield f"http://127.0.0.1:{port}/archive/"


def _answers(url: str) -> bool:
    with suppress(OSError), build_opener(ProxyHandler({})).open(url, timeout=30):
        return True
    return False


def _run(folder: Path, verb: str, *arguments: str) -> "subprocess.CompletedProcess[str]":
    done = subprocess.run([*HIRSEL, verb, *arguments, "--dir", str(folder)], capture_output=True, text=True)
    if done.returncode and (verb, done.returncode) != ("qa", QA_COMPLAINS):
        raise SystemExit(f"No figure: hirsel {verb} exited with {done.returncode}.\n{done.stderr[-2000:]}")
    return done
