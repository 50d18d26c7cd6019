"""Reads W3ACT's crawl feed, live or saved, and turns its targets into jobs."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.problems import Findings, JobError, Mistake, Problem, SourcePosition, shown, suggest
from hirsel.shared.base.text import read_file
from hirsel.shared.jobs.load import job_from_data
from hirsel.shared.rules.job_model import JobSpec
from hirsel.shared.web.urls import split

FEED = "W3ACT's feed"
REGULAR = ("DAILY", "WEEKLY", "MONTHLY", "QUARTERLY", "SIXMONTHLY", "ANNUAL")
FREQUENCIES = (*REGULAR, "DOMAINCRAWL", "NEVERCRAWL")
SCOPES = {"resource": "page", "plus1": "plus1", "root": "prefix", "subdomains": "subdomains"}
# W3ACT's "depth" is really a quota of bytes for each server.
QUOTAS = {"CAPPED": 512 * 2**20, "CAPPED_LARGE": 2 * 2**30, "DEEP": None}

_GROUPS = {"FREQUENT": REGULAR, "ALL": (*REGULAR, "DOMAINCRAWL")}


class Timing(msgspec.Struct, frozen=True, rename="camel"):
    """Dates are epoch milliseconds, or in later feeds text in UTC."""

    frequency: str | None = None
    start_date: int | float | str | None = None
    end_date: int | float | str | None = None


class Target(msgspec.Struct, frozen=True, rename="camel"):
    id: int
    seeds: tuple[str, ...]
    title: str = ""
    depth: str = "CAPPED"
    scope: str = "root"
    ignore_robots_txt: bool = False
    watched: bool = False
    document_url_scheme: str = ""
    schedules: tuple[Timing, ...] = ()


class FeedJobs(NamedTuple):
    jobs: list[JobSpec]
    problems: list[Problem]


def job_id(target_id: int) -> str:
    return f"w3act-{target_id}"


def frequencies_named(word: str) -> tuple[str, ...]:
    """The frequencies that a feed's name covers. The name is a frequency, `frequent` or `all`."""
    name = word.strip().upper()
    if name in FREQUENCIES:
        return (name,)
    if name in _GROUPS:
        return _GROUPS[name]
    known = tuple(each.lower() for each in (*FREQUENCIES, *_GROUPS))
    raise InputError(f"{shown(word)} is not a frequency. {suggest(word, known)}")


def read_feed(path: Path) -> list[Any]:
    """The entries of a saved feed: a JSON list, or one JSON object on each line."""
    try:
        return _entries(read_file(path))
    except Mistake as mistake:
        raise JobError([Problem(str(path), mistake.line, mistake.cause, mistake.remedy)]) from None


def targets_from_feed(entries: Iterable[Any], name: str = FEED) -> tuple[list[Target], list[Problem]]:
    """The valid targets, with W3ACT's defaults in place of nulls, and the problems of the invalid entries."""
    targets: dict[int, Target] = {}
    findings = Findings()
    for number, entry in enumerate(entries, 1):
        known = isinstance(entry, Mapping) and isinstance(entry.get("id"), int)
        at = SourcePosition(findings, name).inside(f"target {entry['id']}" if known else f"entry {number}")
        try:
            target = _target(entry)
        except Mistake as mistake:
            at.report(mistake)
            continue
        if targets.setdefault(target.id, target) != target:
            at.error("it is listed twice, with different settings", "The first is used.")
    return list(targets.values()), findings.errors


def jobs_from_feed(targets: Iterable[Any], name: str = FEED, frequency: str = "all") -> FeedJobs:
    """A job for each target schedule with that frequency. A bad target is reported, and the others still load."""
    wanted = frequencies_named(frequency)
    readable, problems = targets_from_feed(targets, name)
    jobs = []
    for target in readable:
        for number, timing in enumerate(target.schedules or (Timing(),), 1):
            if not _is_wanted(timing, wanted):
                continue
            try:
                job, skipped = _job(target, timing, number, f"{name}: target {target.id}")
            except JobError as error:
                problems += error.problems
            else:
                jobs.append(job)
                problems += skipped
    return FeedJobs(jobs, problems)


def _entries(content: bytes) -> list[Any]:
    remedy = "Save W3ACT's /api/crawl/feed/ld/all as it is, or write one target on each line."
    wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = content.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    try:
        whole = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        if not text.lstrip().startswith("{"):
            raise Mistake(f"is not a crawl feed ({error})", remedy) from None
    else:
        return whole if isinstance(whole, list) else [whole]
    entries = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            entries += [msgspec.json.decode(line)] if line.strip() else []
        except (msgspec.DecodeError, RecursionError) as error:
            raise Mistake(f"is not a crawl feed ({error})", remedy, number) from None
    return entries


def _target(entry: Any) -> Target:
    if isinstance(entry, Target):
        return entry
    if not isinstance(entry, Mapping):
        raise Mistake(f"{shown(entry)} is not a target", "Give the crawl feed as W3ACT writes it.")
    if "fieldUrls" in entry and "seeds" not in entry:
        raise Mistake("this is a record from /api/targets", "Give the crawl feed, from /api/crawl/feed.")
    try:
        filled = {key: value for key, value in entry.items() if value not in (None, "")}
        target = msgspec.convert(filled, Target, strict=False)
    except msgspec.ValidationError as error:
        raise Mistake(str(error), "Correct it in W3ACT.") from None
    depth, scope = target.depth.strip().upper(), target.scope.strip().lower()
    if depth not in QUOTAS:
        raise Mistake(f"{shown(target.depth)} is not a depth", suggest(depth, tuple(QUOTAS)))
    if scope not in SCOPES:
        raise Mistake(f"{shown(target.scope)} is not a scope", suggest(scope, tuple(SCOPES)))
    title = " ".join("".join(c if c.isprintable() else " " for c in target.title[:1000]).split())
    return msgspec.structs.replace(target, depth=depth, scope=scope, title=title)


def _frequency(timing: Timing) -> str:
    # A target with no frequency is treated like a domain crawl target: it has no schedule of its own.
    return (timing.frequency or "DOMAINCRAWL").strip().upper()


def _is_wanted(timing: Timing, wanted: Sequence[str]) -> bool:
    frequency = _frequency(timing)
    # An unknown frequency is let through, so that loading its job reports it.
    return frequency != "NEVERCRAWL" and (frequency in wanted or frequency not in FREQUENCIES)


def _job(target: Target, timing: Timing, number: int, name: str) -> tuple[JobSpec, list[Problem]]:
    quota = QUOTAS[target.depth]
    data: dict[str, Any] = {
        "id": job_id(target.id) + (f"-{number}" if number > 1 else ""),
        "name": target.title or None,
        "tags": ["w3act"],
        "seeds": list(target.seeds),
        "scope": SCOPES[target.scope],
        "ignore_robots": target.ignore_robots_txt,
        "watched": target.watched,
        "metadata": {"w3act_target": target.id},
    }
    if quota:
        data["policy"] = {"limits": {"max_bytes": quota}}
    if target.watched and target.document_url_scheme.strip():
        data["document_prefix"] = target.document_url_scheme
    if _frequency(timing) != "DOMAINCRAWL":
        dates = {"start": _date(timing.start_date), "end": _date(timing.end_date or None)}
        # As in Shepherd, each scheduled crawl replaces any that is still running.
        data["schedule"] = {"frequency": _frequency(timing), **dates, "overlap": "replace"}
    job, _, skipped = job_from_data(data, name, skip_bad=True)
    servers = len({split(seed.url).host for seed in job.seeds})
    if quota and servers < len(job.seeds):
        # Limits apply per seed, so cap the job too, or seeds on one server would each get its whole quota.
        job = job_from_data(data | {"job_limits": {"max_bytes": quota * servers}}, name, skip_bad=True).job
    return msgspec.structs.replace(job, inputs={f"{job.id}.json": msgspec.json.encode(data)}), skipped


def _date(value: float | str | None) -> str | None:
    """Converts epoch milliseconds to ISO text, so that the job loader need not guess a number's unit."""
    if value is None or (isinstance(value, str) and not value.isdecimal()):
        return value or None
    try:
        return datetime.fromtimestamp(float(value) / 1000, UTC).isoformat()
    except (OverflowError, OSError, ValueError):
        return str(value)
