"""Decides when a reply is too slow to keep its host's other URLs waiting. Times are multiples of the idle timeout."""

from typing import NamedTuple

LOOK_EVERY = 0.5
DRIP = 1024  # bytes a second; anything slower is a "drip"

_SHORT_WAIT = 4  # for a reply of unknown length
_LONG_WAIT = 20  # for a reply whose length shows that it will have ended by then


class TransferProgress(NamedTuple):
    waited: float  # since its first byte
    rate: float  # bytes a second, since the last check
    to_come: float | None  # time left at that rate, if the length is known


def is_too_slow(progress: TransferProgress, *, last_try: bool) -> bool:
    """Whether to cut the reply. A first try is cut early, since the URL is retried after the host's others.

    The last try is cut only if it drips, so a steady download gets its whole time limit.
    """
    drips = progress.rate < DRIP
    if progress.to_come is not None and progress.waited + progress.to_come <= (
        _SHORT_WAIT if drips and not last_try else _LONG_WAIT
    ):
        return False
    if last_try:
        return drips and progress.waited >= _SHORT_WAIT
    return drips or progress.to_come is not None or progress.waited >= _SHORT_WAIT


class Pace:
    """Measures the speed of one reply. Its arguments are in seconds, on any monotonic clock."""

    def __init__(self, now: float, idle_timeout: float, *, last_try: bool) -> None:
        self.look_at = now + LOOK_EVERY * idle_timeout
        self._unit, self._last_try = idle_timeout, last_try
        self._began: float | None = None
        self._since, self._bytes = now, 0

    def hear(self, now: float, size: int) -> None:
        if self._began is None:
            self._began = self._since = now
            self.look_at = now + LOOK_EVERY * self._unit
        else:
            self._bytes += size

    def look(self, now: float, bytes_left: int | None) -> bool:
        """Whether the reply is too slow. Complete silence is left to the idle timeout."""
        self.look_at = now + LOOK_EVERY * self._unit
        if self._began is None or not self._bytes:
            return False
        rate = self._bytes / (now - self._since)
        self._since, self._bytes = now, 0
        to_come = None if bytes_left is None else bytes_left / rate / self._unit
        return is_too_slow(
            TransferProgress((now - self._began) / self._unit, rate, to_come), last_try=self._last_try
        )
