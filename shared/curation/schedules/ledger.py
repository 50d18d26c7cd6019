"""The launcher's state: each schedule, the slots (scheduled times) that it has handled, and its errors."""

from collections.abc import Collection, Mapping
from typing import Literal

import msgspec
from msgspec import Struct

from hirsel.shared.frontier.seeds import to_json
from hirsel.shared.rules.job_model import Schedule
from hirsel.shared.runtime.db.database import Tx

SLOTS_KEPT = 400 * 86_400.0  # seconds

Fate = Literal["missed", "put_off", "replaced"]  # of a slot that did not go as planned


class ScheduleState(Struct, frozen=True):
    """One scheduled job, as the launcher last saw it."""

    job_id: str
    place: str
    source: str
    schedule: Schedule
    known_since: float
    changed_at: float
    next_due: float | None = None
    checked_at: float = 0.0
    retired: bool = False


class SourceFault(Struct, frozen=True):
    place: str
    source: str
    error: str
    since: float
    seen_at: float


_COLUMNS = ScheduleState.__struct_fields__


def _states(tx: Tx, where: str, **parameters: object) -> list[ScheduleState]:
    rows = tx.all(f"SELECT {', '.join(_COLUMNS)} FROM schedules WHERE {where} ORDER BY job_id", **parameters)
    return [
        ScheduleState(
            **row._asdict()
            | {"schedule": msgspec.json.decode(row.schedule, type=Schedule), "retired": bool(row.retired)}
        )
        for row in rows
    ]


def as_kept(schedule: Schedule) -> Schedule:
    """Without whom to tell, which may hold a secret, and which each launch keeps for itself."""
    return msgspec.structs.replace(schedule, notify=None)


def find(tx: Tx, job_id: str) -> ScheduleState | None:
    return next(iter(_states(tx, "job_id = :job", job=job_id)), None)


def current(tx: Tx) -> list[ScheduleState]:
    return _states(tx, "NOT retired")


def save(tx: Tx, state: ScheduleState) -> None:
    tx.run(
        f"""INSERT INTO schedules ({", ".join(_COLUMNS)}) VALUES (:{", :".join(_COLUMNS)})
            ON CONFLICT (job_id) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in _COLUMNS[1:])}""",
        **msgspec.structs.asdict(state) | {"schedule": to_json(state.schedule)},
    )


def mark_checked(tx: Tx, job_ids: Collection[str], now: float) -> None:
    tx.run(
        "UPDATE schedules SET checked_at = GREATEST(checked_at, :now) WHERE job_id IN :ids",
        ids=job_ids,
        now=now,
    )


def retire_the_rest(tx: Tx, place: str, job_ids: Collection[str], faulty: Collection[str]) -> None:
    """Retires the schedules whose files have gone. A schedule whose file is broken is still expected to run."""
    known = tx.all("SELECT job_id, source FROM schedules WHERE place = :place AND NOT retired", place=place)
    gone = [row.job_id for row in known if row.job_id not in job_ids and row.source not in faulty]
    tx.run("UPDATE schedules SET retired = TRUE, next_due = NULL WHERE job_id IN :ids", ids=gone)


def last_slot(tx: Tx, job_id: str, now: float) -> float | None:
    """Slots that were launched ahead of time, under --timestamp, do not hold back those before them."""
    slot: float | None = tx.value(
        "SELECT max(at) FROM slots WHERE job_id = :job AND at <= :now AND NOT waiting", job=job_id, now=now
    )
    return slot


def put_off_slot(tx: Tx, job_id: str, at: float, trouble: str) -> bool:
    """Records that a slot is postponed but still due. Returns whether it was not already recorded."""
    sql = """INSERT INTO slots (job_id, at, trouble, fate, waiting, noticed_at)
             VALUES (:job, :at, :trouble, 'put_off', TRUE, :now) ON CONFLICT DO NOTHING"""
    return bool(tx.run(sql, job=job_id, at=at, trouble=trouble, now=tx.now))


def close_slot(tx: Tx, job_id: str, at: float, trouble: str | None = None, fate: Fate = "missed") -> None:
    if trouble:  # this replaces any record that the slot was put off
        tx.run("DELETE FROM slots WHERE job_id = :job AND at = :at AND waiting", job=job_id, at=at)
    tx.run(
        """INSERT INTO slots (job_id, at, trouble, fate, noticed_at) VALUES (:job, :at, :trouble, :fate, :now)
           ON CONFLICT (job_id, at) DO UPDATE SET waiting = FALSE""",
        job=job_id,
        at=at,
        trouble=trouble,
        fate=fate,
        now=tx.now,
    )
    tx.run(
        "DELETE FROM slots WHERE job_id = :job AND at < :at AND noticed_at < :old",
        job=job_id,
        at=min(at, tx.now),
        old=tx.now - SLOTS_KEPT,
    )


def faults(tx: Tx) -> list[SourceFault]:
    return [
        SourceFault(*row)
        for row in tx.all("SELECT place, source, error, since, seen_at FROM launcher_errors")
    ]


def fault_of(tx: Tx, place: str, source: str) -> str | None:
    sql = "SELECT error FROM launcher_errors WHERE place = :place AND source = :source"
    error: str | None = tx.value(sql, place=place, source=source)
    return error


def replace_faults(tx: Tx, place: str, errors: Mapping[str, str]) -> set[str]:
    """Stores a place's errors, which are keyed by source. Returns the sources whose error is new."""
    known = dict(tx.all("SELECT source, error FROM launcher_errors WHERE place = :place", place=place))
    news = {source for source, error in errors.items() if known.get(source) != error}
    tx.run(
        "DELETE FROM launcher_errors WHERE place = :place AND source IN :sources",
        place=place,
        sources=news | (known.keys() - errors.keys()),
    )
    tx.each(
        """INSERT INTO launcher_errors (place, source, error, since, seen_at)
           VALUES (:place, :source, :error, :now, :now) ON CONFLICT (place, source) DO UPDATE SET seen_at = :now""",
        [{"place": place, "source": source, "error": errors[source], "now": tx.now} for source in errors],
    )
    return news


def forget(tx: Tx, place: str) -> bool:
    """Retires a place's schedules and drops its errors. Returns whether there were any."""
    retired = tx.run(
        "UPDATE schedules SET retired = TRUE, next_due = NULL WHERE place = :place AND NOT retired",
        place=place,
    )
    return bool(retired + tx.run("DELETE FROM launcher_errors WHERE place = :place", place=place))
