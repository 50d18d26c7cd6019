"""A short-lived cache, so that subscribers who ask for the same thing share one read."""

import asyncio
import math
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")

TICK = 0.5
_LONGEST_REST = 10.0


class SharedReads:
    """Reads only when a subscriber asks, so a server with no subscribers does no polling."""

    def __init__(self) -> None:
        self._reads: dict[Hashable, asyncio.Future[Any]] = {}

    async def get(
        self, key: Hashable, read: Callable[[], T], fresh_for: float, *, sparingly: bool = False
    ) -> T:
        """Runs `read` in a thread, and caches its result or error for just under `fresh_for` seconds.

        With `sparingly`, a slow read is cached for longer, so that polling takes a small share of the time.
        """
        if key not in self._reads:
            loop = asyncio.get_running_loop()
            began = loop.time()

            def expire(done: asyncio.Future[Any]) -> None:
                if not done.cancelled():
                    done.exception()  # or asyncio warns of an unread error if all waiters left
                rest = min(_LONGEST_REST, 10 * (loop.time() - began)) if sparingly else 0.0
                loop.call_at(began + max(fresh_for - TICK / 5, rest), self._reads.pop, key)

            self._reads[key] = loop.run_in_executor(None, read)
            self._reads[key].add_done_callback(expire)
        result: T = await asyncio.shield(self._reads[key])
        return result


async def next_tick(interval: float = TICK) -> None:
    """Sleeps until the next multiple of `interval`, so that subscribers wake together and share reads."""
    now = asyncio.get_running_loop().time()
    await asyncio.sleep(math.floor(now / interval + 1.05) * interval - now)
