"""When a reply comes too slowly to keep its host's other URLs waiting. Times are in idle timeouts."""

from typing import NamedTuple

LOOK_EVERY = 0.5
DRIP = 1024  # bytes a second

_SHORT_WAIT = 4  # for a reply whose end is not in sight
_LONG_WAIT = 20  # for one whose length says that it will have ended by then


class Progress(NamedTuple):
    waited: float  # since its first byte
    rate: float  # bytes a second, since the last look
    to_come: float | None  # at that rate, if its length is known


def is_too_slow(progress: Progress, *, last_try: bool) -> bool:
    """A first try gives way early, since the URL is asked for again after the others.

    The last gives up only on a drip. A steady download then has the whole of its time limit.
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
    """Follows one reply. Its times are seconds on any one clock."""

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
        """Whether it is too slow. Silence is left to the idle timeout."""
        self.look_at = now + LOOK_EVERY * self._unit
        if self._began is None or not self._bytes:
            return False
        rate = self._bytes / (now - self._since)
        self._since, self._bytes = now, 0
        to_come = None if bytes_left is None else bytes_left / rate / self._unit
        return is_too_slow(Progress((now - self._began) / self._unit, rate, to_come), last_try=self._last_try)
