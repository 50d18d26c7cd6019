"""Loads and checks a job from command-line arguments, files or data. All mistakes are reported together."""

import gc
import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from hirsel.shared.base.problems import Findings, JobError, Mistake, Problem, SourcePosition, nearest, shown
from hirsel.shared.base.text import decode, read_file
from hirsel.shared.jobs.addresses import is_bare_host, looks_like_url
from hirsel.shared.jobs.documents import parse_document
from hirsel.shared.jobs.inheritance import Inheritance, merge_settings, values_of
from hirsel.shared.jobs.inputs import DOCUMENT_SUFFIXES, Inputs, file_name, is_document
from hirsel.shared.jobs.job_shape import JOB, MAX_ID_LENGTH, Named
from hirsel.shared.jobs.policy_files import PolicyLibrary, is_policy, read_policy
from hirsel.shared.jobs.policy_shape import POLICY, build_policy
from hirsel.shared.jobs.references import ReferenceLoader
from hirsel.shared.jobs.seed_lists import add_text, add_workbook
from hirsel.shared.jobs.seeds import Seeds
from hirsel.shared.jobs.shapes import BAD, Values, given
from hirsel.shared.jobs.workbook import is_workbook
from hirsel.shared.rules.job_model import (
    Budget,
    DomainCrawl,
    JobSettings,
    JobSpec,
    Policy,
    Schedule,
    SeedSettings,
)
from hirsel.shared.web.urls import split

COMMAND_LINE = "command line"

_NOTHING: Mapping[str, Any] = MappingProxyType({})
_FILE_ENDING = re.compile(
    r"[^/]*\.(ya?ml|ym|ya|yl|ml|js|json|tx|txt|cs|csv|sv|tsv|xl|xlsx?|md|py|sh|gz|zip|lst|list|jobs?)"
)


class Loaded(NamedTuple):
    job: JobSpec
    warnings: list[Problem]
    skipped: list[Problem]


class LoadedPolicy(NamedTuple):
    policy: Policy
    warnings: list[Problem]


def load_job(
    sources: Sequence[str],
    *,
    overrides: Mapping[str, Any] = _NOTHING,
    skip_bad: bool = False,
    beneath: SeedSettings | None = None,  # a launch's defaults, for seeds that join it
) -> Loaded:
    """Loads a job from URLs, or from one job file or seed list. `overrides` are merged over its top level."""
    command_line = SourcePosition(Findings(), COMMAND_LINE)
    path = _file_among(sources, command_line)
    folder = path.parent if path else Path()
    folders = (folder, folder / "policies")
    draft = _Draft(command_line.findings, folder, folders, overrides, skip_bad, beneath)
    if path is None:
        seeds = draft.begin({})
        for word in sources:
            seeds.add(
                word, seeds.settings(command_line), None, command_line, len(command_line.findings.errors)
            )
        return draft.finish(seeds, None, command_line)
    at = SourcePosition(command_line.findings, str(path))
    with _reporting(at), _collector_paused():
        # A pipe's name says nothing about its content, so the job's id then comes from its seeds.
        stem = Path(file_name(path)).stem if path.is_file() and path.name != "stdin" else None
        return draft.finish(draft.read_content(path, read_file(path), at), stem, at)
    raise JobError(at.findings.errors)


def job_from_data(
    data: Mapping[str, Any] | bytes,
    name: str,
    *,
    overrides: Mapping[str, Any] = _NOTHING,
    skip_bad: bool = False,
    policy_dirs: Sequence[Path] = (),
    beneath: SeedSettings | None = None,
) -> Loaded:
    """Loads parsed data or an uploaded file, called `name` in messages. Reads no files but `policy_dirs`' policies."""
    at = SourcePosition(Findings(), name)
    draft = _Draft(at.findings, None, policy_dirs, overrides, skip_bad, beneath)
    with _reporting(at):
        seeds = (
            draft.read_content(Path(name), data, at) if isinstance(data, bytes) else draft.read_job(data, at)
        )
        return draft.finish(seeds, None, at)
    raise JobError(at.findings.errors)


def policy_from_data(data: Mapping[str, Any], name: str) -> LoadedPolicy:
    at = SourcePosition(Findings(), name)
    values = POLICY.read(data, at)
    at.findings.raise_errors()
    return LoadedPolicy(build_policy(values), at.findings.warnings())


def classify(path: Path) -> Literal["job", "policy"]:
    """Whether a file is a job or a policy. An unreadable file counts as a job, so that loading it reports why."""
    at = SourcePosition(Findings(), str(path))
    with _reporting(at):
        text = decode(read_file(path), at)
        if not re.search("^seeds:", text, re.MULTILINE) and is_document(path, text):
            return "policy" if is_policy(parse_document(text, at).data) else "job"
    return "job"


def check_policy(path: Path) -> LoadedPolicy:
    findings = Findings()
    values = read_policy(path, findings, Inputs())
    findings.raise_errors()
    return LoadedPolicy(build_policy(values or {}), findings.warnings())


@contextmanager
def _reporting(at: SourcePosition) -> Iterator[None]:
    try:
        yield
    except Mistake as mistake:
        at.report(mistake)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Pauses garbage collection, which would repeatedly scan a large job's millions of acyclic objects."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _file_among(sources: Sequence[str], at: SourcePosition) -> Path | None:
    files = [word for word in sources if _names_a_file(word)]
    for word in files:
        if not os.path.exists(word):  # noqa: PTH110 (Path.exists raises on a name that is too long)
            at.error(f"{shown(word)} is neither a file nor a URL", _remedy_for_missing(Path(word)))
    if not sources:
        at.error("there is nothing to crawl", "Give URLs, a job file or a seed list.")
    elif files and len(sources) > 1 and not at.findings.errors:
        at.error(
            f"the file {shown(files[0])} is not alone", "Give one job file, or one seed list, or only URLs."
        )
    at.findings.raise_errors()
    return Path(files[0]) if files else None


def _names_a_file(word: str) -> bool:
    if re.match(r"\s*[A-Za-z]{2,10}:/", word):
        return False
    if is_bare_host(word) and not _FILE_ENDING.fullmatch(word.lower()):
        # Only a regular file counts: wget leaves folders named after sites, and the user means the site.
        return os.path.isfile(word) or word.lower().endswith(DOCUMENT_SUFFIXES)  # noqa: PTH113
    return is_bare_host(word) or not looks_like_url(word)


def _remedy_for_missing(path: Path) -> str:
    try:
        close = nearest(path.name, tuple(each.name for each in path.parent.iterdir()))
    except (OSError, ValueError):
        close = None
    return (
        f"Did you mean {shown(path.with_name(close))}?"
        if close
        else "Check the name, or start a URL with https://."
    )


class _Draft:
    """One job while it is being read."""

    def __init__(
        self,
        findings: Findings,
        folder: Path | None,
        policy_dirs: Sequence[Path],
        overrides: Mapping[str, Any],
        skip_bad: bool,
        beneath: SeedSettings | None,
    ) -> None:
        self._inputs = Inputs()
        self._folder = folder
        self._references = ReferenceLoader(folder, PolicyLibrary(policy_dirs, self._inputs), self._inputs)
        self._skip_bad = skip_bad
        self._beneath = values_of(beneath) if beneath else {}
        self._overrides = self._references.look_up_in(
            JOB.read(overrides, SourcePosition(findings, COMMAND_LINE))
        )

    def begin(self, values: Values) -> Seeds:
        own = merge_settings(self._beneath, self._references.look_up_in(values))
        self._values = merge_settings(own, self._overrides)
        self._inheritance = Inheritance(self._values)
        return Seeds(self._inheritance, self._references, skip_bad=self._skip_bad)

    def read_content(self, path: Path, content: bytes, at: SourcePosition) -> Seeds:
        text = None if is_workbook(content) else decode(content, at)
        if text is not None and is_document(path, text):
            data = self._inputs.read_document(path, content, text, at)
            if is_policy(data):
                raise Mistake("is a policy, which has no seeds", "Name it in a job, under 'policy'.")
            return self.read_job(data, at)
        seeds = self.begin({})
        self._add_list(path, content, text, seeds, at)
        return seeds

    def read_job(self, data: Any, at: SourcePosition) -> Seeds:
        values = JOB.read({"seeds": data} if isinstance(data, list) else data or {}, at)
        values = {} if values is BAD else values
        seeds = self.begin(values)
        if written := values.get("seeds"):
            seeds.add_written(written[0], at.on(written[1].line))
        for named in given(values).get("seeds_file", ()):
            with _reporting(named.at):
                self._add_named_list(named, seeds)
        return seeds

    def _add_named_list(self, named: Named, seeds: Seeds) -> None:
        if self._folder is None:
            raise Mistake("works only in a job file", "List the seeds under 'seeds'.")
        path = self._folder / named.name.replace("\\", "/")
        if not os.path.isfile(path):  # noqa: PTH113
            raise Mistake(f"there is no file {shown(path)}", _remedy_for_missing(path))
        at = SourcePosition(named.at.findings, str(path))
        with _reporting(at):
            content = read_file(path)
            self._add_list(path, content, None if is_workbook(content) else decode(content, at), seeds, at)

    def _add_list(
        self, path: Path, content: bytes, text: str | None, seeds: Seeds, at: SourcePosition
    ) -> None:
        if text is None:
            add_workbook(path, content, seeds, self._inputs, at)
        else:
            add_text(path, content, text, seeds, self._inputs, at)

    def finish(self, seeds: Seeds, stem: str | None, at: SourcePosition) -> Loaded:
        findings, values = at.findings, given(self._values)
        if not seeds.found and not findings.errors:
            findings.errors += findings.skipped
            at.error("there are no seeds", "Give at least one URL; in a job file, under 'seeds'.")
        findings.raise_errors()
        seeds.warn_of_assumed_schemes()
        identifier = values.get("id") or _id_from_stem(stem) or id_from_seeds(sorted(seeds.found))
        job = JobSpec(
            id=identifier,
            name=values.get("name") or identifier,
            seeds=tuple(seeds.found.values()),
            tags=tuple(dict.fromkeys(values.get("tags", ()))),
            collections=tuple(dict.fromkeys(values.get("collections", ()))),
            settings=_job_settings(values, at),
            defaults=self._inheritance.defaults,
            metadata=self._inheritance.metadata,
            inputs=self._inputs.copies,
        )
        return Loaded(job, findings.warnings(), findings.skipped)


def _job_settings(values: Values, at: SourcePosition) -> JobSettings:
    fields = {key: values[key] for key in JobSettings.__struct_fields__ if key in values}
    if "job_limits" in fields:
        fields["job_limits"] = Budget(**fields["job_limits"])
    if "domains" in fields:
        fields["domains"] = DomainCrawl(**fields["domains"])
    if "schedule" in fields:
        fields["schedule"] = Schedule(
            **{"overlap": values.get("overlap", Schedule().overlap)} | fields["schedule"]
        )
    elif "overlap" in values:
        at.warn("overlap has no effect without a schedule", "Add one, or remove the key.")
    return JobSettings(**fields)


def _id_from_stem(stem: str | None) -> str:
    return "".join(filter(str.isprintable, stem or "")).strip()[:MAX_ID_LENGTH]


def id_from_seeds(urls: list[str]) -> str:
    digest = hashlib.sha256("\n".join(urls).encode()).hexdigest()[:8]
    host = re.sub(r"[^a-z0-9.]+", "-", split(urls[0]).host.removeprefix("www.")).strip("-")
    return f"{host[:60]}-{digest}"
