"""Tickets, for requests to which a browser cannot add a header. Each opens one path, once, for a moment."""

import secrets
import threading
import time
from typing import Generic, TypeVar

LIFETIME = 30
MOST_KEPT = 10_000

T = TypeVar("T")


class Tickets(Generic[T]):
    def __init__(self) -> None:
        self._issued: dict[str, tuple[float, str, T]] = {}
        self._lock = threading.Lock()

    def issue(self, path: str, bearer: T) -> str:
        ticket = secrets.token_urlsafe(24)
        with self._lock:
            self._issued[ticket] = time.monotonic() + LIFETIME, path, bearer
            if len(self._issued) > MOST_KEPT:
                del self._issued[next(iter(self._issued))]
        return ticket

    def redeem(self, ticket: str, path: str) -> T | None:
        with self._lock:
            found = self._issued.pop(ticket, None)
        return found[2] if found and found[0] > time.monotonic() and found[1] == path else None
