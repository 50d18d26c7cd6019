"""The current time by the database's clock, so that all machines in a cluster write consistent dates."""

import time
from datetime import UTC, datetime

_behind = 0.0  # seconds by which this machine's clock is known to be behind


def now() -> float:
    return time.time() + _behind


def moment() -> datetime:
    return datetime.fromtimestamp(now(), UTC)


def set_by(reading: float, asked_at: float, answered_at: float) -> None:
    """Adjusts our offset, as little as possible, to fit a database `reading` taken between two local times."""
    global _behind
    _behind = min(max(_behind, reading - answered_at), reading - asked_at)
