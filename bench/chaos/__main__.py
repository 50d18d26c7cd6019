"""Crawls and preserves on four nodes under 1,000 seeded faults, and checks that nothing was lost or doubled."""

import argparse
import multiprocessing
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

from bench.chaos.plans import REQUIRED
from bench.chaos.seed_runs import SeedResult, run_seed


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.chaos", description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, default=[1, 2, 3, 4, 5], metavar="SEED")
    parser.add_argument("--faults", type=int, default=200, help="that must land, for each seed")
    parser.add_argument("--at-once", type=int, default=3, help="seeds, each with servers of its own")
    parser.add_argument("--keep", action="store_true", help="the logs, files and tables of seeds that pass")
    options = parser.parse_args()
    if options.faults < len(REQUIRED):
        parser.error(f"It takes {len(REQUIRED)} faults to have one of each sort.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    folder, began = Path(tempfile.mkdtemp(prefix="hirsel-chaos-")), time.monotonic()

    def run(seed: int) -> SeedResult:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            return process.submit(run_seed, folder, options.faults, options.keep, seed).result()

    threads = ThreadPoolExecutor(options.at_once)
    try:
        results = list(threads.map(run, options.seeds))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for child in multiprocessing.active_children():
            child.terminate()
    _report(results, time.monotonic() - began)
    failed = not all(result.passed for result in results)
    if failed or options.keep:
        print(f"The logs, files and tables are in {folder}.")
    else:
        shutil.rmtree(folder)
    return failed


def _report(results: list[SeedResult], seconds: float) -> None:
    print("", *(result.summary for result in results), sep="\n")
    landed = Counter(sort for result in results for sort in result.landed)
    print(f"{landed.total():,} faults landed in {seconds:.0f} s:")
    for kind in sorted({kind for kind, _ in landed}):
        counts = (
            f"{target} {count}" for (its_kind, target), count in landed.most_common() if its_kind == kind
        )
        print(f"  {kind}: {', '.join(counts)}")
    errors = sum((result.database_errors for result in results), Counter[str]())
    print(
        f"Deadlocks in PostgreSQL: {errors.pop('deadlock detected', 0)}. Other errors in its log: {errors.total()}."
    )
    for error, count in errors.most_common(8):
        print(f"  {count} times: {error}")


if __name__ == "__main__":
    sys.exit(main())
