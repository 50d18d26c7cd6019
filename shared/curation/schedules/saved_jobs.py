"""The scheduled jobs that were made through the API, and when any scheduled job runs next."""

from msgspec.structs import replace

from hirsel.shared.curation.schedules import ledger
from hirsel.shared.curation.schedules.due_launches import follows_previous, judge
from hirsel.shared.curation.schedules.ledger import ScheduleState
from hirsel.shared.curation.schedules.sources import ScheduledJob, SourceContents
from hirsel.shared.jobs import saved
from hirsel.shared.jobs.private_ranges import RangeCheck
from hirsel.shared.jobs.submitted import load_submitted
from hirsel.shared.rules.job_model import Schedule
from hirsel.shared.rules.schedules import next_times
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services

PLACE = "the API"


def source_of(job_id: str) -> str:
    return f"the saved schedule {job_id}"


def read_saved(services: Services) -> SourceContents:
    """The saved jobs. Their limits on private addresses are applied afresh, as policies and ranges may change."""
    listing = SourceContents(PLACE, "folder")
    with services.db.read() as tx:
        stored, ranges = saved.listed(tx, "schedule"), saved.allowed_ranges(tx)
    with saved.policies_in(services.db):
        for each in stored:
            with listing.blaming(source_of(each.name)):
                with services.db.read() as tx:
                    document = each.document(tx)
                job = RangeCheck(ranges, strict=False).around_job(
                    load_submitted(document, services.settings).job
                )
                listing.entries.append(ScheduledJob(job, source_of(each.name)))
    return listing


def next_runs(tx: Tx, job_id: str | None, schedule: Schedule, count: int, patience: float) -> list[float]:
    """The next `count` launch times. A slot that is already due comes first, dated now."""
    known, schedule = ledger.find(tx, job_id) if job_id else None, ledger.as_kept(schedule)
    if known is None:
        known = ScheduleState(job_id or "", PLACE, "", schedule, tx.now, tx.now)
    elif known.retired or known.schedule != schedule:
        known = replace(known, schedule=schedule, changed_at=tx.now)
    verdict = judge(tx, known, tx.now, patience)
    runs = [tx.now] if verdict.slot is not None and not (verdict.skip or verdict.waits_for) else []
    if verdict.next_due is not None:
        runs += [verdict.next_due, *next_times(_anchored(known, verdict.next_due), verdict.next_due, count)]
    return runs[:count]


def _anchored(known: ScheduleState, next_due: float) -> Schedule:
    """The schedule, starting where the launcher will count its intervals from."""
    schedule = known.schedule
    if follows_previous(schedule):
        return replace(schedule, start=next_due)
    first_seen = known.known_since - known.known_since % 60
    return schedule if schedule.start is not None else replace(schedule, start=first_seen)
