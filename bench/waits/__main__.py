"""Exports, imports, search, changes, reports, collections, takedowns and preserving, at two sizes.

Each is timed through the command, the API, the console's requests and the Python package.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx
import psutil

from bench.support.backends import empty_database, on_cluster
from bench.support.goals import Figure, judge
from bench.support.meter import family
from bench.support.serving import served
from bench.waits import archives
from bench.waits.archives import SHAPES, ArchiveShape
from bench.waits.features import FEATURES, ServedArchive, UserWait
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import Settings
from tests.support.ports import free_port

TIMES = 10
MOST_GROWTH, MOST_GROWTH_OF_A_LOOK_UP = 12, 3  # not 10, since the smaller archive fits in caches
UNNOTICED = 0.1  # seconds. A wait that is shorter at both sizes meets its goal, as its ratio is mostly noise
REPEATS, REPEATED_WITHIN = 5, 0.5

Clock = Callable[[], float]


@contextmanager
def served_archive(kept: Path, shape: ArchiveShape) -> Iterator[tuple[ServedArchive, int]]:
    """The archive, and its server's process id. What is in `kept` is made once, and never changed."""
    files = _made_once(kept / "files", lambda folder: archives.write_files(folder, shape))

    def take_in(settings: Settings) -> None:
        with open_services(settings) as services:
            archives.take_in(services, files, shape)

    with ExitStack() as stack:
        settings = stack.enter_context(empty_database())
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if on_cluster():
            take_in(settings)
            stack.callback(os.environ.update, HIRSEL_DATABASE_URL=os.environ["HIRSEL_DATABASE_URL"])
            os.environ["HIRSEL_DATABASE_URL"] = str(settings.database_url)
        else:
            data = _made_once(kept / "data", lambda folder: take_in(Settings(dir=folder)))
            shutil.copytree(data, settings.dir, dirs_exist_ok=True, ignore=shutil.ignore_patterns("run"))
        os.environ["HIRSEL_STORE"], port = str(scratch / "store"), free_port()
        # Without the search indexer, which would read each import while the next thing is timed.
        options = "--no-replay", "--no-search", "--room-port", str(port)
        server, client = stack.enter_context(served(settings.dir, *options))
        room = stack.enter_context(
            httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=600)
        )
        services = stack.enter_context(open_services(settings))
        yield ServedArchive(services, client, room, shape, files, scratch), server.pid


def _made_once(folder: Path, make: Callable[[Path], None]) -> Path:
    if not folder.exists():
        shutil.rmtree(draft := folder.with_suffix(".part"), ignore_errors=True)
        draft.mkdir(parents=True)
        make(draft)
        draft.rename(folder)
    return folder


def cpu_so_far(server: int) -> float:
    """Of this process, the commands that it has run, and the server with its agents."""
    own = os.times()
    seconds = time.process_time() + own.children_user + own.children_system
    for process in family(server):
        with suppress(psutil.Error):
            used = process.cpu_times()
            seconds += used.user + used.system + used.children_user + used.children_system
    return seconds


def timed(wait: UserWait, clock: Clock) -> float:
    """A short wait is the median of several."""
    times: list[float] = []
    if wait.prepare:
        wait.prepare()
    while not times or (not wait.prepare and len(times) < REPEATS and sum(times) < REPEATED_WITHIN):
        began = clock()
        wait.act()
        times.append(clock() - began)
    return statistics.median_low(times)


def survey(
    kept: Path, shape: ArchiveShape, names: Sequence[str], *, by_cpu: bool
) -> dict[tuple[str, str], float]:
    """Seconds, by feature and interface."""
    print(f"Timing {shape}", file=sys.stderr, flush=True)
    with served_archive(kept / "-".join(map(str, shape)), shape) as (archive, server):
        clock: Clock = partial(cpu_so_far, server) if by_cpu else time.perf_counter
        return {
            (name, wait.interface): timed(wait, clock)
            for name in names
            for wait in FEATURES[name].waits(archive)
        }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=f"Default: {' '.join(FEATURES)}")
    parser.add_argument(
        "--shape", choices=SHAPES, default="pages", help="What the larger archive has more of"
    )
    parser.add_argument("--usual", type=int, help="How many of those the smaller archive has")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="Keeps the archives there for the next run")
    parser.add_argument("--cpu", action="store_true", help="Gives CPU time, for a machine that is not quiet")
    options = parser.parse_args()
    if unknown := set(options.features) - set(FEATURES):
        parser.error(f"there is no feature {min(unknown)}")
    names = [name for name in FEATURES if name in (options.features or FEATURES)]
    usual = options.usual or getattr(SHAPES[options.shape], options.shape)
    shapes = [SHAPES[options.shape]._replace(**{options.shape: usual * times}) for times in (1, TIMES)]
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (
            survey(options.keep or Path(scratch), each, names, by_cpu=options.cpu) for each in shapes
        )
    print(
        f"{'Seconds of CPU' if options.cpu else 'Seconds':34}{'usual':>8}{f'x {TIMES}':>8}{'ratio':>7}{'goal':>6}"
    )
    missed = 0
    for (name, interface), seconds in large.items():
        grows_with, ratio = FEATURES[name].grows_with, seconds / small[name, interface]
        goal = MOST_GROWTH if grows_with is None or options.shape in grows_with else MOST_GROWTH_OF_A_LOOK_UP
        is_missed = ratio > goal and seconds >= UNNOTICED
        missed += is_missed
        figures = f"{small[name, interface]:8.3f}{seconds:8.3f}{ratio:7.1f}{goal:6}"
        print(f"{name:12}{interface:22}{figures}{'  missed' * is_missed}")
    return judge(Figure("Waits that grew more than their goal", missed, at_most=0))


if __name__ == "__main__":
    sys.exit(main())
