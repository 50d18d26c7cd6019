"""Shares the room's time among readers, so that none can crowd out the others or the staff."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.exceptions import HTTPException

MOST_WAITING = 300  # requests of one reader in one lane; a page may ask for this many pictures at once
LONGEST_WAIT = 60.0


class Lane:
    """One kind of work. A reader's `share` lasts until the answer is sent, and a `turn` only while it is made."""

    def __init__(self, *, at_once: int, for_one_reader: int) -> None:
        self._working = asyncio.Semaphore(at_once)
        self._for_one_reader = for_one_reader
        self._shares: dict[str, asyncio.Semaphore] = {}
        self._requests: Counter[str] = Counter()

    @asynccontextmanager
    async def share(self, reader: str) -> AsyncIterator[None]:
        if self._requests[reader] >= MOST_WAITING:
            raise HTTPException(429)
        self._requests[reader] += 1
        try:
            async with _held(self._shares.setdefault(reader, asyncio.Semaphore(self._for_one_reader))):
                yield
        finally:
            self._requests[reader] -= 1
            if not self._requests[reader]:
                del self._requests[reader], self._shares[reader]

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        async with _held(self._working):
            yield


@asynccontextmanager
async def _held(semaphore: asyncio.Semaphore) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(LONGEST_WAIT):
            await semaphore.acquire()
    except TimeoutError:
        raise HTTPException(503) from None
    try:
        yield
    finally:
        semaphore.release()
