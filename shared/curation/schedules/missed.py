"""Launches that did not happen when they should have, or that cut another short."""

import math
from typing import NamedTuple

from hirsel.shared.curation.schedules import ledger
from hirsel.shared.curation.schedules.due_launches import judge, shown_time
from hirsel.shared.curation.schedules.ledger import Fate, ScheduleState
from hirsel.shared.runtime.db.database import Tx

OVERDUE_AFTER = 600.0  # seconds that the launcher may take to get to a slot


class Missed(NamedTuple):
    job_id: str  # or the file, if it has never been readable
    at: float
    reason: str
    fate: Fate = "missed"


def missed_launches(tx: Tx, since: float) -> list[Missed]:
    """Troubled slots and errors that were met since then, and whatever is still overdue, oldest first."""
    found = [
        Missed(*row)
        for row in tx.all(
            "SELECT job_id, at, trouble, fate FROM slots WHERE trouble IS NOT NULL AND noticed_at >= :since",
            since=since,
        )
    ]
    faults = {(fault.place, fault.source): fault for fault in ledger.faults(tx)}
    accounted_for = set()
    for state in ledger.current(tx):
        fault = faults.get((state.place, state.source)) or faults.get((state.place, state.place))
        slot = _overdue_slot(tx, state)
        if slot is not None:
            cause = fault.error if fault else _silence(state)
            found.append(Missed(state.job_id, slot, f"not launched: {cause}"))
        elif fault and fault.source == state.source:
            found.append(Missed(state.job_id, fault.since, f"error: {fault.error}"))
        else:
            continue
        accounted_for.add(fault)
    found += [
        Missed(fault.source, fault.since, f"error: {fault.error}")
        for fault in faults.values()
        if fault not in accounted_for and fault.seen_at >= since
    ]
    return sorted(found, key=lambda missed: (missed.at, missed.job_id))


def _overdue_slot(tx: Tx, state: ScheduleState) -> float | None:
    """Worked out from the stored schedule, so it needs no launcher to be running."""
    then = tx.now - OVERDUE_AFTER
    if then < max(state.checked_at, state.known_since, state.next_due or 0.0):
        return None
    return judge(tx, state, then, patience=math.inf).slot or state.next_due


def _silence(state: ScheduleState) -> str:
    return f"the launcher has not read {state.source} since {shown_time(state.checked_at)}"
