"""Reads jobs from files, folders and W3ACT's feed. An error in one job does not affect the others."""

import logging
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from hirsel.shared.base.errors import HirselError, InputError
from hirsel.shared.base.problems import JobError
from hirsel.shared.base.terminal import printable_line
from hirsel.shared.jobs.inputs import DOCUMENT_SUFFIXES
from hirsel.shared.jobs.load import check_policy, classify, load_job
from hirsel.shared.jobs.policy_files import folders_searched_once
from hirsel.shared.jobs.w3act.feed import jobs_from_feed, targets_from_feed
from hirsel.shared.rules.job_model import JobSpec

log = logging.getLogger(__name__)


class ScheduledJob(NamedTuple):
    job: JobSpec
    source: str


@dataclass
class SourceContents:
    """What one file, folder or feed holds."""

    place: str
    kind: Literal["file", "folder", "feed"]
    entries: list[ScheduledJob] = field(default_factory=list)
    errors: dict[str, Exception] = field(default_factory=dict)  # by source
    partial: bool = False  # whether jobs were left out on purpose

    @contextmanager
    def blaming(self, source: str) -> Iterator[None]:
        try:
            yield
        except HirselError as error:
            self.errors[source] = error
        except OSError as error:
            self.errors[source] = InputError(f"{source}: cannot be read ({error.strerror}).")
        except Exception as error:  # a bug must not keep the other jobs from launching
            log.exception("Cannot deal with %s", source)
            self.errors[source] = HirselError(f"{source}: {error!r}")


def name_of(path: Path) -> str:
    """The absolute path, in a form that is safe to store and print."""
    return printable_line(os.path.abspath(path))  # noqa: PTH100 (resolving would follow a link that moves)


def documents_in(folder: Path) -> list[Path]:
    """The job files in a folder. Hidden files (drafts) are skipped; broken links are kept, to be reported."""
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in DOCUMENT_SUFFIXES
        and not path.name.startswith((".", "#"))
        and (path.is_file() or not path.exists())
    )


def read_path(path: Path) -> SourceContents:
    path = path.absolute()
    is_folder = os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
    listing = SourceContents(name_of(path), "folder" if is_folder else "file")
    with listing.blaming(listing.place), folders_searched_once():
        for file in documents_in(path) if is_folder else [path]:
            with listing.blaming(name_of(file)):
                _read_file(file, listing)
        if (path / "policies").is_dir():
            for file in documents_in(path / "policies"):
                with listing.blaming(name_of(file)):
                    check_policy(file)
    return listing


def _read_file(path: Path, listing: SourceContents) -> None:
    if not os.path.lexists(path):
        raise InputError(f"There is no file or folder {name_of(path)}. Check the name.")
    if path.is_file() and classify(path) == "policy":  # a pipe can be read only once
        check_policy(path)
    else:
        listing.entries.append(ScheduledJob(load_job([str(path)]).job, name_of(path)))


def read_targets(
    name: str, fetch: Callable[[], Iterable[Any]], frequency: str, only: Collection[int] = ()
) -> SourceContents:
    listing = SourceContents(f"{name} ({frequency})", "feed", partial=bool(only))
    with listing.blaming(listing.place):
        targets, problems = targets_from_feed(fetch(), name)
        for problem in problems:
            source = f"{name}: {problem.cause.partition(':')[0]}"  # "target 5", or "entry 3" if it has no id
            if not only or source in {f"{name}: target {number}" for number in only}:
                listing.errors[source] = JobError([problem])
        for target in targets:
            if not only or target.id in only:
                source = f"{name}: target {target.id}"
                jobs, problems = jobs_from_feed([target], name, frequency)
                listing.entries += [ScheduledJob(job, source) for job in jobs]
                if problems:
                    listing.errors[source] = JobError(problems)
        if not listing.errors and (absent := set(only) - {target.id for target in targets}):
            raise InputError(f"{name} has no target {min(absent)} under {frequency!r}. Try --frequency all.")
    return listing


def write_seed_list(path: Path, listings: Sequence[SourceContents], *, watched_only: bool) -> None:
    """Atomically writes what Shepherd calls a SURT file, though it holds plain URLs."""
    urls = dict.fromkeys(
        seed.url
        for listing in listings
        for entry in listing.entries
        for seed in entry.job.seeds
        if seed.settings.watched or not watched_only
    )
    text = "".join(f"{url}\n" for url in urls)
    try:
        if path.exists() and not path.is_file():  # such as /dev/stdout
            path.write_text(text)
            return
        final = path.resolve()
        draft = final.with_name(f".{final.name}.{os.getpid()}")
        draft.write_text(text)
        draft.replace(final)
    except OSError as error:
        raise InputError(f"Cannot write {name_of(path)}: {error.strerror}. Name another file.") from error
