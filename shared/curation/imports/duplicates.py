"""Finds the captures that a job has already, however they were packaged."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from hirsel.shared.curation.imports.entries import ARC_NOTE
from hirsel.shared.curation.imports.journal import CaptureIdentity
from hirsel.shared.frontier.imported.capture_rows import read_waiting
from hirsel.shared.runtime.db.database import Tx

_OF_JOB = "IN (SELECT id FROM launches WHERE job_id = :job)"
# An export of a job also holds other jobs' records that its revisits and its still fresh URLs stand for.
_STOOD_FOR = f"""
    EXISTS (SELECT 1 FROM captures r WHERE r.original_id = c.id AND r.original_id IS NOT NULL
            AND (r.launch_id + 0 {_OF_JOB} OR EXISTS (
                SELECT 1 FROM captures f WHERE f.fresh_id = r.id AND f.fresh_id IS NOT NULL
                AND f.launch_id + 0 {_OF_JOB})))
    OR EXISTS (SELECT 1 FROM captures f WHERE f.fresh_id = c.id AND f.fresh_id IS NOT NULL
               AND f.launch_id + 0 {_OF_JOB})"""


def same_among(
    capture: CaptureIdentity, concurrent_to: str | None, others: Iterable[CaptureIdentity]
) -> list[CaptureIdentity]:
    """`others` have its URL and second. Two crawls can share those and a digest too, so record ids decide.

    An ARC has no ids, and an export adds stand-ins for replay, which name their capture as concurrent.
    """
    return [
        other
        for other in others
        if other.record_id in (capture.record_id, concurrent_to)
        or ((capture.from_arc or other.from_arc) and capture.digest and capture.digest == other.digest)
    ]


def held_by_job(
    tx: Tx, job_id: str, captures: Sequence[CaptureIdentity], *, is_ours: bool
) -> defaultdict[tuple[int, str], list[CaptureIdentity]]:
    """The job's captures that may be the same as these, by URL key and second."""
    held = defaultdict(list)
    keys = {each.url_key for each in captures}
    for key, record_id, date, digest, notes, launch_id in tx.all(
        f"""SELECT url_key, record_id, date, digest, notes, launch_id FROM captures c
            WHERE url_key IN :keys AND warc_id IS NOT NULL AND substr(date, 1, 19) IN :seconds
              AND (launch_id + 0 {_OF_JOB} OR {_STOOD_FOR if is_ours else "FALSE"})""",
        job=job_id,
        keys=keys,
        seconds={each.second for each in captures},
    ):
        held[key, date[:19]].append(
            CaptureIdentity(key, record_id, date[:19], digest, ARC_NOTE in notes, launch_id)
        )
    sql = f"""SELECT url_key, capture, launch_id FROM waiting_revisits
              WHERE url_key IN :keys AND launch_id + 0 {_OF_JOB}"""
    for key, stored, launch_id in tx.all(sql, job=job_id, keys=keys):
        record = read_waiting(stored).record
        second = (record.date or "")[:19]
        held[key, second].append(CaptureIdentity(key, record.record_id, second, None, False, launch_id))
    return held
