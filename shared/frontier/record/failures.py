"""Counting failures against an origin, and in the end failing its URLs together."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec import Struct

from hirsel.shared.base.stored_text import storable
from hirsel.shared.frontier import captures, origins, sweeps
from hirsel.shared.frontier.record import robots_files
from hirsel.shared.frontier.sweeps import Stage, Sweep
from hirsel.shared.frontier.urls import BEST_FIRST, IS_GUESS, RETRIES_USED_UP, VOID_IF_GUESS, read_extra
from hirsel.shared.rules.causes import Cause
from hirsel.shared.rules.order import ROBOTS_TIER
from hirsel.shared.rules.politeness import is_hopeless
from hirsel.shared.runtime.db.database import Tx

_LOOK_AHEAD = 5000
_QUEUED = "origin_id = :origin_id AND state = 'queued'"
_DEFERRED = "origin_id = :origin_id AND state = 'deferred'"


class HostFailure(Struct):
    """A failure that counts against the whole host."""

    cause: Cause
    reason: str
    back_off: float
    retry_delay: float


class QueueFailure(Sweep, tag="fail"):
    """Fails all that waits on an origin. It stops short if the host answers meanwhile, or is to be tried again."""

    origin_id: int
    failing_since: float
    cause: Cause
    reason: str

    def stages(self) -> Sequence[Stage]:
        is_failing = "(SELECT failing_since FROM origins WHERE id = :origin_id) = :failing_since"
        # A robots.txt that is to be asked for again is left to use up its own retries.
        retries = f"state = 'deferred' AND tier <> {ROBOTS_TIER}"
        return [
            Stage("urls", _DEFERRED, self._fail, f"{retries} AND {is_failing}"),
            Stage("urls", _QUEUED, self._fail, f"state = 'queued' AND {is_failing}"),
        ]

    def _fail(self, tx: Tx, url_ids: list[int]) -> None:
        fail(tx, url_ids, RETRIES_USED_UP, self.cause, self.reason)
        origins.wake(tx, [self.origin_id])


class _Queued(NamedTuple):
    id: int
    tier: int
    priority: int


def count_against(tx: Tx, origin_id: int, trouble: HostFailure) -> None:
    launch_id, failures, failing_since = tx.one(
        """UPDATE origins SET failures = failures + 1, failing_since = COALESCE(failing_since, :now),
                  trouble = :reason, waited = waited + :wait
           WHERE id = :id RETURNING launch_id, failures, failing_since""",
        id=origin_id,
        now=tx.now,
        reason=storable(trouble.reason),
        wait=trouble.back_off,
    )
    if not is_hopeless(trouble.retry_delay, failures, tx.now - failing_since):
        if failures > 1:
            _try_elsewhere(tx, origin_id, failures)
        return
    reason = storable(f"the host kept failing: {trouble.reason}") or ""
    failure = QueueFailure(
        launch_id=launch_id,
        origin_id=origin_id,
        failing_since=failing_since,
        cause=trouble.cause,
        reason=reason,
    )
    are_few = (sweeps.are_few(tx, f"urls WHERE {each}", origin_id=origin_id) for each in (_QUEUED, _DEFERRED))
    sweeps.begin(tx, failure, is_small=all(are_few))
    origins.wake(tx, [origin_id])


def _try_elsewhere(tx: Tx, origin_id: int, failures: int) -> None:
    """Moves a URL from far down the queue to the front. Bad pages cluster, so this tests whether the host is down."""
    queued = tx.rows(
        _Queued,
        f"""SELECT id, tier, priority FROM urls WHERE origin_id = :id AND state = 'queued' AND tier > {ROBOTS_TIER}
            AND tries = 0 ORDER BY {BEST_FIRST} LIMIT {_LOOK_AHEAD}""",
        id=origin_id,
    )
    if queued:
        trial = queued[(len(queued) - 1) // (failures - 1)]  # the last, then the middle one, and so on
        tx.run(
            "UPDATE urls SET tier = :tier, priority = :priority, rank = -1 WHERE id = :id",
            id=trial.id,
            tier=queued[0].tier,
            priority=queued[0].priority,
        )


def fail(tx: Tx, url_ids: Collection[int], status: int, cause: Cause, reason: str) -> None:
    extras = tx.column(
        f"""UPDATE urls SET state = 'failed', status = :status, cause = :cause, reason = :reason, {VOID_IF_GUESS}
           WHERE id IN :ids RETURNING extra""",
        ids=url_ids,
        status=status,
        cause=cause,
        reason=storable(reason),
    )
    real = tx.column(f"SELECT id FROM urls WHERE id IN :ids AND NOT {IS_GUESS}", ids=url_ids)
    captures.log_unfetched(tx, real, status)
    for extra in filter(None, extras):
        if origin_id := read_extra(extra).robots_for:
            robots_files.settle(tx, {origin_id: robots_files.RobotsFile(error=reason, cause=cause)})
