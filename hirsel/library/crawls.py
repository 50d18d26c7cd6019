"""Running a crawl from a program, with no server."""

import os
import pickle
import subprocess
import sys
import time
import warnings
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from hirsel.agents.spider.process import check_spider
from hirsel.library import capture_reader
from hirsel.library.capture import Capture
from hirsel.shared.archive.access_rules import RuleCache
from hirsel.shared.base.errors import HirselError, InputError, TransientError
from hirsel.shared.curation.reports.launch_report import Report, report_on
from hirsel.shared.frontier.launch import launches
from hirsel.shared.jobs.load import load_job
from hirsel.shared.jobs.policy_files import saved_policies
from hirsel.shared.jobs.saved import policies_of
from hirsel.shared.rules.job_model import JobSpec
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import Settings, load_settings

MAX_BODY = 256 * 2**20
_LOOK_EVERY = 0.05
_STOPPING_TIME = 30.0
_PATIENCE = 300.0  # seconds to keep retrying while a body or the database is unreachable

Source = str | os.PathLike[str]


def crawl(
    *sources: Source | Sequence[Source],
    dir: Source | None = None,
    bodies: bool = True,
    max_body: int = MAX_BODY,
    after: str | None = None,
    **job_settings: Any,
) -> "Crawl":
    """Starts or resumes a crawl of URLs, a job file or a seed list, as `hirsel crawl` does.

    Other keywords are a job's top-level keys, such as `delay=1` or `scope="host"`.
    """
    words = [
        os.fspath(each)
        for source in sources
        for each in ([source] if isinstance(source, str | os.PathLike) else source)
    ]
    if not words:
        raise InputError("Name some URLs, a job file or a seed list to crawl.")
    if max_body < 0:
        raise InputError("max_body must be a number of bytes, 0 or more.")
    if after is not None:
        capture_reader.read_sync_token(after)
    settings = load_settings(None if dir is None else Path(dir))
    with saved_policies(lambda: policies_of(settings)):
        loaded = load_job(words, overrides=job_settings)
    for problem in loaded.warnings:
        warnings.warn(str(problem), stacklevel=2)
    if loaded.job.settings.spider != "link":
        check_spider(loaded.job.settings.spider)
    return Crawl(settings, loaded.job, max_body if bodies else None, after)


class Crawl:
    """A launch that is running. Iterate over it for its captures; closing or dropping it stops its agents."""

    def __init__(self, settings: Settings, job: JobSpec, max_body: int | None, after: str | None) -> None:
        self._settings, self._max_body = settings, max_body
        self._resources = ExitStack()
        self._finalizer = weakref.finalize(self, _release, self._resources, os.getpid())
        self._rules = RuleCache()
        self._page: list[Capture] = []  # in reverse order, for pop()
        try:
            self._services = self._resources.enter_context(open_services(settings))
            self._process, launch_id = self._start(job)
            with self._services.db.read() as tx:
                self._launch = launches.get(tx, launch_id)
        except BaseException:
            self.close()
            raise
        self._after = capture_reader.read_sync_token(after)[1] if after else 0
        if after != capture_reader.sync_token_for(self._launch, self._after):  # it is from an earlier launch
            self._after = 0

    @property
    def job(self) -> str:
        return self._launch.job_id

    @property
    def launch(self) -> int:
        return self._launch.number

    def __iter__(self) -> Iterator[Capture]:
        return self

    def __next__(self) -> Capture:
        failing_since = None
        while self._finalizer.alive and not self._page:
            try:
                self._look()
                failing_since = None
            except TransientError:
                failing_since = failing_since or time.monotonic()
                if time.monotonic() - failing_since > _PATIENCE:
                    raise
                time.sleep(1)
            except BaseException:  # such as Ctrl-C in a notebook, which keeps the traceback and this object
                self.close()
                raise
        if not self._finalizer.alive:
            raise StopIteration
        return self._page.pop()

    def wait(self) -> Report:
        """Waits for the crawl to end, skips the remaining captures, and returns the report."""
        if self._finalizer.alive:
            self._process.wait()
            self._after, self._page = 2**62, []
            next(self, None)
        return self.report()

    def report(self) -> Report:
        """What `hirsel report` shows, at any time."""
        with open_services(self._settings) as services, services.db.read() as tx:
            return report_on(tx, self._settings, launches.get(tx, self._launch.id))

    def close(self) -> None:
        """Stops the agents and seals the WARCs. The same call to `crawl` carries on from there."""
        self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self, job: JobSpec) -> tuple["subprocess.Popen[bytes]", int]:
        """Starts a new interpreter. A fork is unsafe with threads, and multiprocessing would rerun the script."""
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "hirsel.library.crawl_process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,  # Ctrl-C is the caller's to handle
        )
        self._resources.callback(_stop, process)
        assert process.stdin
        with suppress(BrokenPipeError):
            pickle.dump((self._settings, job), process.stdin)
            process.stdin.flush()
        message = _message_from(process)
        if isinstance(message, HirselError):
            raise message
        return process, message

    def _look(self) -> None:
        has_left = self._process.poll() is not None  # checked before the read, so that no capture is missed
        with self._services.db.read() as tx:
            head = capture_reader.head_of(tx, self._launch.id)
        if head and self._after < head.last_id:
            page = capture_reader.read_page(
                self._services, self._rules, self._launch, self._after, head.last_id, self._max_body
            )
            self._page, self._after = page[::-1], page[-1].id if page else head.last_id
        elif not has_left:
            time.sleep(_LOOK_EVERY)
        else:
            message = None if head and head.ended else _message_from(self._process)
            self.close()
            if isinstance(message, HirselError):
                raise message


def _message_from(process: "subprocess.Popen[bytes]") -> int | HirselError:
    """Reads the child's next message: first the launch id, and an error whenever the crawl fails."""
    assert process.stdout
    try:
        message: int | HirselError = pickle.load(process.stdout)
    except EOFError:
        return HirselError("The crawl's agents were stopped before its end. Crawl again to carry on.")
    return message


def _release(resources: ExitStack, owner: int) -> None:
    if os.getpid() == owner:  # and not a fork of the caller, as it exits
        resources.close()


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with suppress(BrokenPipeError), process:
        process.terminate()
        try:
            process.wait(_STOPPING_TIME)
        except subprocess.TimeoutExpired:
            process.kill()  # its agents exit when it dies
