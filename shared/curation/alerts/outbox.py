"""Alerts wait in the database until they are delivered. Unique keys stop two machines from raising the same alert."""

import uuid
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from hirsel.shared.frontier.seeds import to_json
from hirsel.shared.runtime.db.database import Tx

CLAIM = 30.0  # seconds for which one sender has an event to itself
LONGEST_PAUSE = 300.0
KEPT_FOR = 7 * 86400.0  # after delivery; longer than LOOK_BACK, so nothing is raised twice


class Alert(NamedTuple):
    key: str
    kind: str
    text: str
    details: dict[str, Any]


def new_among(tx: Tx, events: Sequence[Alert]) -> list[Alert]:
    known = set(tx.column("SELECT key FROM alerts WHERE key IN :keys", keys=[event.key for event in events]))
    return [event for event in events if event.key not in known]


def add(tx: Tx, events: Sequence[Alert]) -> None:
    at = datetime.fromtimestamp(tx.now, UTC)
    tx.each(
        """INSERT INTO alerts (key, body, raised_at, due_at) VALUES (:key, :body, :now, :now)
           ON CONFLICT DO NOTHING""",
        [
            {
                "key": key,
                "now": tx.now,
                "body": to_json(
                    {"version": 1, "id": uuid.uuid4(), "event": kind, "at": at, "text": text} | details
                ),
            }
            for key, kind, text, details in events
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


def any_due(tx: Tx) -> bool:
    return bool(
        tx.value("SELECT 1 FROM alerts WHERE due_at IS NOT NULL AND due_at <= :now LIMIT 1", now=tx.now)
    )


def waiting(tx: Tx) -> int:
    return int(tx.value("SELECT count(*) FROM alerts WHERE due_at IS NOT NULL"))


def claim(tx: Tx) -> Any:
    """Claims the alert that has been due longest, if any."""
    return tx.one(
        """UPDATE alerts SET due_at = :until, attempts = attempts + 1 WHERE id = (
               SELECT id FROM alerts WHERE due_at IS NOT NULL AND due_at <= :now ORDER BY due_at, id LIMIT 1)
           RETURNING id, body, attempts""",
        now=tx.now,
        until=tx.now + CLAIM,
    )


def settle(tx: Tx, alert: Any, *, delivered: bool) -> None:
    pause = min(2.0 ** min(alert.attempts - 2, 10), LONGEST_PAUSE)
    tx.run(
        "UPDATE alerts SET due_at = :due WHERE id = :id",
        id=alert.id,
        due=None if delivered else tx.now + pause,
    )
