"""Alerts wait in the database until they are delivered. Unique keys stop two machines from raising the same alert."""

import uuid
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from hirsel.shared.frontier.seeds import to_json
from hirsel.shared.runtime.db.database import Tx

CLAIM = 30.0  # seconds for which one sender has an event to itself
MAIL_CLAIM = 150.0  # a mail server is waited for at each of a dozen steps
LONGEST_PAUSE = 300.0
KEPT_FOR = 7 * 86400.0  # after delivery; longer than LOOK_BACK, so nothing is raised twice

_IS_WAITING = "due_at IS NOT NULL AND channel IN :channels"


class Recipient(NamedTuple):
    """The operator's webhook, or whom a job's schedule names."""

    channel: Literal["operator", "webhook", "email"] = "operator"
    address: str | None = None  # a webhook's is encrypted
    ranges: tuple[str, ...] | None = None  # the private ones that a webhook may be in; None allows all
    job_id: str | None = None


class Alert(NamedTuple):
    key: str
    kind: str
    text: str
    details: dict[str, Any]
    to: Recipient = Recipient()


class ClaimedAlert(NamedTuple):
    id: int
    body: str
    attempts: int
    raised_at: float
    channel: str
    address: str | None
    ranges: str | None  # with spaces between


def new_among(tx: Tx, events: Sequence[Alert]) -> list[Alert]:
    known = set(tx.column("SELECT key FROM alerts WHERE key IN :keys", keys=[event.key for event in events]))
    return [event for event in events if event.key not in known]


def add(tx: Tx, events: Sequence[Alert]) -> None:
    at = datetime.fromtimestamp(tx.now, UTC)
    tx.each(
        """INSERT INTO alerts (key, body, raised_at, due_at, channel, address, ranges, job_id)
           VALUES (:key, :body, :now, :now, :channel, :address, :ranges, :job_id) ON CONFLICT DO NOTHING""",
        [
            to._asdict()
            | {
                "ranges": None if to.ranges is None else " ".join(to.ranges),
                "key": key,
                "now": tx.now,
                "body": to_json(
                    {"version": 1, "id": uuid.uuid4(), "event": kind, "at": at, "text": text} | details
                ),
            }
            for key, kind, text, details, to in events
        ],
    )
    tx.run("DELETE FROM alerts WHERE due_at IS NULL AND raised_at < :old", old=tx.now - KEPT_FOR)


def keys_under(tx: Tx, prefix: str) -> list[str]:
    return tx.column(
        "SELECT key FROM alerts WHERE key >= :start AND key < :end", start=prefix, end=f"{prefix}~"
    )


def forget(tx: Tx, keys: Collection[str]) -> None:
    """Frees the keys of problems that have passed, so they can alert again. Unsent alerts are still sent."""
    tx.run("UPDATE alerts SET key = NULL WHERE key IN :keys", keys=keys)


def any_due(tx: Tx, channels: Collection[str]) -> bool:
    sql = f"SELECT 1 FROM alerts WHERE {_IS_WAITING} AND due_at <= :now LIMIT 1"
    return bool(tx.value(sql, now=tx.now, channels=channels))


def waiting(tx: Tx, channels: Collection[str]) -> int:
    return int(tx.value(f"SELECT count(*) FROM alerts WHERE {_IS_WAITING}", channels=channels))


def claim(tx: Tx, channels: Collection[str]) -> ClaimedAlert | None:
    """Claims the alert that has been due longest, if any."""
    rows = tx.rows(
        ClaimedAlert,
        f"""UPDATE alerts SET attempts = attempts + 1,
                   due_at = :now + CASE channel WHEN 'email' THEN {MAIL_CLAIM} ELSE {CLAIM} END
            WHERE id = (SELECT id FROM alerts WHERE {_IS_WAITING} AND due_at <= :now ORDER BY due_at, id LIMIT 1)
            RETURNING {", ".join(ClaimedAlert._fields)}""",
        now=tx.now,
        channels=channels,
    )
    return next(iter(rows), None)


def settle(tx: Tx, alert: ClaimedAlert, failure: str | None) -> None:
    """A schedule's alert is given up in the end, since its address may simply be wrong."""
    is_over = failure is None or (alert.channel != "operator" and alert.raised_at < tx.now - KEPT_FOR)
    pause = min(2.0 ** min(alert.attempts - 2, 10), LONGEST_PAUSE)
    tx.run(
        "UPDATE alerts SET due_at = :due, failure = :failure WHERE id = :id",
        id=alert.id,
        due=None if is_over else tx.now + pause,
        failure=failure,
    )


def failure_for(tx: Tx, job_id: str) -> str | None:
    """Why the latest of a job's own alerts have not all been delivered, if so."""
    failure: str | None = tx.value(
        """SELECT max(failure) FROM alerts WHERE job_id = :job
           AND raised_at = (SELECT max(raised_at) FROM alerts WHERE job_id = :job)""",
        job=job_id,
    )
    return failure
