"""Selects the launches and dates that an export covers."""

from collections.abc import Collection
from difflib import get_close_matches

import msgspec
from msgspec import Struct

from hirsel.shared.archive.cdx.query_terms import EARLIEST, LATEST, first_second, last_second
from hirsel.shared.archive.wayback import timestamp_at
from hirsel.shared.base.errors import InputError
from hirsel.shared.curation.collections import records
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.runtime.db.database import Tx

_CLOCK_SKEW = 86400  # captures are dated by their node's clock, and launches by the database's


class Selection(Struct, frozen=True):
    title: str
    launches: list[Launch]
    earliest: str = EARLIEST
    latest: str = LATEST
    collection: str | None = None  # the id of the one that the captures must belong to


def select(
    tx: Tx,
    job: str | None = None,
    *,
    launch: str | None = None,
    tags: Collection[str] = (),
    collection: str | None = None,
    earliest: str | None = None,
    latest: str | None = None,
) -> Selection:
    """`launch` is a number, `latest` or `all`. It is `latest` for a job with no dates, else `all`."""
    dated = earliest is not None or latest is not None
    if job is None and not (tags or dated or collection):
        raise InputError("Say what to export: a job, --collection, --tag, or dates with --from and --to.")
    first = EARLIEST if earliest is None else first_second(earliest)
    last = LATEST if latest is None else last_second(latest)
    if first > last:
        raise InputError(f"The dates run backwards, from {earliest} to {latest}. Swap them.")
    which = ("latest" if job is not None and not dated else "all") if launch is None else launch
    if which not in ("latest", "all") and job is None:
        raise InputError("A run's number belongs to one job. Name the job, or give latest or all.")
    names = _jobs(tx, job, tags)
    within = records.get(tx, collection) if collection else None
    if within:
        members = set(
            tx.column("SELECT job_id FROM collection_members WHERE collection_id = :id", id=within.id)
        )
        names = {job_id: name for job_id, name in names.items() if job_id in members}
    chosen = [each for job_id in names for each in _launches(tx, job_id, which)]
    chosen = [each for each in chosen if _may_overlap(each, first, last)]
    subject = within.title if within else names[job] if job is not None else ", ".join(tags) or "Captures"
    dates = f" from {earliest}" * bool(earliest) + f" to {latest}" * bool(latest)
    return Selection(subject + dates, chosen, first, last, within.id if within else None)


def _may_overlap(launch: Launch, first: str, last: str) -> bool:
    ended_before = launch.ended_at is not None and timestamp_at(launch.ended_at + _CLOCK_SKEW) < first
    return not ended_before and timestamp_at(launch.started_at - _CLOCK_SKEW) <= last


def _jobs(tx: Tx, job: str | None, tags: Collection[str]) -> dict[str, str]:
    """The matching jobs' names, by id. A job must have all of the tags."""
    if job is not None:
        launches.latest(tx, job)
        rows = tx.all("SELECT id, name, tags FROM jobs WHERE id = :id", id=job)
    else:
        rows = tx.all("SELECT id, name, tags FROM jobs ORDER BY id")
    tags_of = {row.id: set(msgspec.json.decode(row.tags)) for row in rows}
    known = sorted(set().union(*tags_of.values()))
    for tag in tags:
        if tag not in known:
            close = get_close_matches(tag, known, n=1)
            remedy = f"Did you mean {close[0]!r}?" if close else f"Known: {', '.join(known[:20]) or 'none'}."
            raise InputError(f"{'The job has no' if job else 'No job has the'} tag {tag!r}. {remedy}")
    return {row.id: row.name for row in rows if tags_of[row.id].issuperset(tags)}


def _launches(tx: Tx, job_id: str, which: str) -> list[Launch]:
    rows = tx.all("SELECT id, number FROM launches WHERE job_id = :job ORDER BY number", job=job_id)
    if which == "latest":
        return [launches.latest(tx, job_id)]
    if which != "all":
        newest, rows = rows[-1].number, [row for row in rows if str(row.number) == which.lstrip("0")]
        if not rows:
            raise InputError(f"{job_id!r} has no run {which!r}. Give a number up to {newest}, latest or all.")
    found = launches.load(tx, [row.id for row in rows])
    return [found[row.id] for row in rows]
