"""The time of day by the database's clock, so that the dates that a cluster's machines write agree."""

import time
from datetime import UTC, datetime

_behind = 0.0  # seconds by which this machine's clock is known to be behind


def now() -> float:
    return time.time() + _behind


def moment() -> datetime:
    return datetime.fromtimestamp(now(), UTC)


def set_by(reading: float, asked_at: float, answered_at: float) -> None:
    """The database's clock was read between two times on ours. Only an error that this proves is mended."""
    global _behind
    _behind = min(max(_behind, reading - answered_at), reading - asked_at)
